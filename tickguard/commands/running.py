"""`demo`, `run` and `replay`."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tickguard
from tickguard.commands import options as flag
from tickguard.commands.daemon import demo_view
from tickguard.commands.records import print_run
from tickguard.protocol.errors import InputError

DEMO_FAULTS = ("stall@2.5+0.9", "bitflip@5.5+2:3e-5")


def demo(
    seconds: Annotated[
        float | None,
        Option(metavar="S", help="How long to run. Default: 10, or with --view until Ctrl-C."),
    ] = None,
    out: flag.Out = None,
    view: Annotated[
        bool, Option("--view", help="Watch in a browser, and inject the faults yourself.")
    ] = False,
    speed: flag.Speed = 1.0,
    host_filter: flag.HostFilter = True,
    as_json: flag.Json = False,
    virtual_time: flag.VirtualTime = False,
    seed: flag.Seed = 0,
    governor: flag.Governor = "python",
    faults: flag.Faults = None,
) -> None:
    """Watch a policy drive a simulated arm through faults.

    The arm reaches round a pillar, the policy stalls, and the line turns noisy.
    """
    from tickguard.app_processor.record.folder import new_folder

    if view:
        if virtual_time or faults or governor != "python":
            raise InputError("--view: it cannot go with --virtual-time, --fault or --governor")
        print_run(demo_view(seconds, out, speed=speed, seed=seed, host_filter=host_filter), as_json)
        return
    result = tickguard.run(
        "so101",
        "demo",
        seconds=10.0 if seconds is None else seconds,
        out=out or new_folder("demo"),
        speed=speed,
        virtual_time=virtual_time,
        seed=seed,
        governor=governor,
        faults=[*DEMO_FAULTS, *(faults or ())],
        host_filter=host_filter,
        progress=True,
    )
    print_run(result, as_json)


def run(
    robot: flag.Robot,
    policy: flag.Policy,
    sim: flag.Sim = False,
    port: flag.Port = None,
    plant: flag.Plant = None,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    dry_run: flag.DryRun = False,
    speed: flag.Speed = 1.0,
    yes: flag.Yes = False,
    seconds: Annotated[
        float | None, Option(metavar="S", help="How long to run. Default: until Ctrl-C.")
    ] = None,
    out: flag.Out = None,
    task: flag.Task = "",
    cameras: flag.Cameras = None,
    device: flag.Device = "cpu",
    steps: flag.Steps = None,
    seams: flag.Seams = None,
    int8: flag.Int8 = False,
    threads: flag.Threads = 1,
    monitor: flag.Monitor = None,
    host_filter: flag.HostFilter = True,
    as_json: flag.Json = False,
    virtual_time: flag.VirtualTime = False,
    seed: flag.Seed = 0,
    governor: flag.Governor = "python",
    faults: flag.Faults = None,
    latency_ms: flag.Latency = None,
    model: flag.Model = None,
) -> None:
    """Run a policy through the governor.

    Say where the arm is with one of --sim, --port and --drive. For example:

    tickguard run --robot so101 --policy demo --sim --seconds 10
    """
    from tickguard.app_processor.cameras.spec import parse_cameras

    keywords = _keywords(locals(), tickguard.run, least=1)
    keywords["cameras"] = parse_cameras(cameras or ())
    print_run(tickguard.run(**keywords), as_json)


def replay(
    file: Annotated[Path, Argument(help="A CSV file or a LeRobot dataset.")],
    robot: flag.Robot,
    out: flag.Out = None,
    episode: Annotated[
        int | None, Option(metavar="N", help="A dataset's episode. Default: the first.")
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="HZ", help="Samples a second, in place of the time stamps.")
    ] = None,
    units: Annotated[
        str | None,
        Option(help="The file's: rad, deg, m, mm or normalized. Default: the profile's."),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The joints' columns, in order. Default: by name.")
    ] = None,
    sim: Annotated[bool, Option("--sim", help="Simulate the arm: the default.")] = False,
    port: flag.Port = None,
    plant: flag.Plant = None,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    dry_run: flag.DryRun = False,
    speed: flag.Speed = 1.0,
    yes: flag.Yes = False,
    host_filter: flag.HostFilter = True,
    as_json: flag.Json = False,
    virtual_time: flag.VirtualTime = False,
    seed: flag.Seed = 0,
    governor: flag.Governor = "python",
    faults: flag.Faults = None,
    model: flag.Model = None,
) -> None:
    """Stream a recording through the governor.

    It tells how much the governor altered each joint, and why.
    """
    keywords = _keywords(locals(), tickguard.replay, least=0)
    print_run(tickguard.replay(file, rate_hz=rate, **keywords), as_json, alterations=True)


def _keywords(flags: dict[str, Any], function: Callable[..., object], least: int) -> dict[str, Any]:
    """A command's flags as the keywords of its function. `least` of them have to place the arm."""
    drives = flags["drive"] or ()
    if not least <= flags["sim"] + (flags["port"] is not None) + bool(drives) <= 1:
        raise InputError("say where the arm is, with one of --sim, --port URL and --drive")
    keywords = {name: flags[name] for name in signature(function).parameters if name in flags}
    return keywords | {
        "drives": drives,
        "calibrations": flags["calibration"] or (),
        "faults": flags["faults"] or (),
        "ask": bool(drives) and not (flags["yes"] or flags["dry_run"]),
        "progress": True,
    }
