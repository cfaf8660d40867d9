"""`firmware build`, `deploy`, `selftest`, `history` and `emulator`."""

import contextlib
import dataclasses
import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import tickguard
from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.commands.records import print_run
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.drive_kinds import BOARD_KINDS

app = typer.Typer(no_args_is_help=True, help="Put the governor on a MicroPython board.")

Drives = Annotated[
    list[str] | None,
    Option(
        "--drive",
        metavar="KIND",
        help=f"{', '.join(BOARD_KINDS)}, or profile for all of its drives. For a bench: model "
        "(servos modelled on the board; the default) or plant (an arm simulated on the host).",
    ),
]
Link = Annotated[str, Option(help="uart, or usb for a Pico's bench build on its own cable.")]
LinkPort = Annotated[str, Option(metavar="URL", help="The serial line to the board's governor.")]


@app.command()
def build(
    robot: flag.Robot,
    out: Annotated[Path, Option(help="A folder for governor.mpy and main.py.")],
    board: Annotated[str, Option(help="pico, pico2, nucleo-f446re or nucleo-f429zi.")] = "pico",
    drives: Drives = None,
    calibrations: flag.Calibrations = None,
    link: Link = "uart",
    as_json: flag.Json = False,
) -> None:
    """Compile the governor with a robot's limits."""
    from tickguard.protocol.robot.envelope import Envelope, load_profile
    from tickguard.safety_mcu.firmware.boards import find_board
    from tickguard.safety_mcu.firmware.build import Firmware, read_drive

    profile = load_profile(robot)
    drive = read_drive(profile, drives or (), calibrations or ())
    firmware = Firmware(Envelope(profile), find_board(board), drive, link)
    sizes = firmware.write(out)
    listed = ", ".join(f"{name} ({size} bytes)" for name, size in sizes.items())
    heap = firmware.heap_needed(sum(sizes.values()))
    most = firmware.board.heap_bytes
    tick = math.ceil(firmware.bound.worst_us(firmware.board))
    room = f"It needs up to {tick} us of a tick, and {heap} bytes of heap of {most}."
    facts = firmware.facts() | {"files": sizes, "heap_bytes": heap, "worst_tick_us": tick}
    output.show(as_json, facts, f"{out}: {listed}", room, _describe(facts))


@app.command()
def deploy(
    robot: flag.Robot,
    port: Annotated[str, Option(metavar="URL", help="The board's REPL, such as /dev/ttyACM0.")],
    drives: Drives = None,
    calibrations: flag.Calibrations = None,
    link: Link = "uart",
    as_json: flag.Json = False,
) -> None:
    """Build for the board at a port, copy it there, start it and verify its fingerprint."""

    from tickguard.protocol.robot.envelope import Envelope, load_profile
    from tickguard.safety_mcu.firmware import deploy as deployment
    from tickguard.safety_mcu.firmware.build import Firmware, read_drive

    profile = load_profile(robot)
    drive = read_drive(profile, drives or (), calibrations or ())
    draft = Firmware(Envelope(profile), drive=drive, link=link, checked=False)
    with show_progress("deploying"):
        firmware = deployment.deploy(
            port,
            lambda board: dataclasses.replace(draft, board=board, checked=True),
            output.console(stderr=True).print,
        )
    facts = firmware.facts()
    output.show(as_json, facts, "It has started.", _describe(facts))


def _describe(facts: dict[str, object]) -> str:
    drive = "a bench build, whose drive is the {drive}" if facts["bench"] else "driving {drive}"
    hashes = "limits {fingerprint}, firmware {firmware}"
    return f"{{robot}} on a {{board}}, {drive}; {hashes}".format(**facts)


@app.command()
def selftest(
    robot: flag.Robot,
    port: LinkPort,
    seconds: Annotated[float, Option(help="How long to time its ticks.")] = 10.0,
    as_json: flag.Json = False,
) -> None:
    """Measure a board's tick, its link's round trip and the line's errors. No real arm moves."""

    from tickguard.app_processor.runtime.transport import SerialTransport
    from tickguard.hil.board import selftest as test
    from tickguard.protocol.robot.envelope import Envelope, load_profile

    if not (math.isfinite(seconds) and 0 < seconds <= 600):
        raise InputError(f"--seconds {seconds}: it must be above 0, and 600 at most")
    envelope = Envelope(load_profile(robot))
    with (
        contextlib.closing(SerialTransport(port, envelope.profile)) as transport,
        show_progress("measuring the board"),
    ):
        found = test.selftest(transport, envelope, seconds)
    if as_json:
        output.print_json(dataclasses.asdict(found))
    else:
        load = "following chunks" if found.armed else "disarmed, so without the cost of motion"
        print(f"board       {found.board}, firmware {found.firmware}, drive {found.drive}")
        print(f"tick        {found.tick_mean_us:.0f} us on average, {found.tick_worst_us} at worst")
        print(f"            over {found.ticks} ticks, {load}")
        print(f"lateness    {found.lateness_worst_us} us at worst")
        print(f"round trip  {found.round_trip_median_ms} ms, {found.round_trip_worst_ms} at worst")
        print(f"errors      {found.error_rate:.2g} of the frames")
        print(f"last boot   {'by the watchdog' if found.watchdog_reset else 'ordinary'}")
        print("\n".join(f"FAILED: {problem}" for problem in found.problems) or "Passed.")
    raise typer.Exit(1 if found.problems else 0)


@app.command()
def history(
    robot: flag.Robot, port: LinkPort, out: flag.Out = None, as_json: flag.Json = False
) -> None:
    """Read the last ticks that a board kept, after a fault, into a run folder."""

    from tickguard.app_processor.record.folder import new_folder
    from tickguard.app_processor.runtime.transport import SerialTransport
    from tickguard.hil.board.history import save_history
    from tickguard.protocol.robot.envelope import Envelope, load_profile

    envelope = Envelope(load_profile(robot))
    folder = out or new_folder("history")
    with (
        contextlib.closing(SerialTransport(port, envelope.profile)) as transport,
        show_progress("reading the board's record"),
    ):
        save_history(transport, envelope, folder)
    print_run(tickguard.open_run(folder), as_json)


@app.command()
def emulator() -> None:
    """Build the emulated RP2040, once. On Debian: it installs the ARM toolchain with apt."""
    from tickguard.firmware_sim.boards.emulator.process import install

    install()
