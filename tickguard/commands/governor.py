"""`governor`: the safety side alone, for a host that comes by a serial line or a socket."""

import contextlib
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tickguard.commands import options as flag, output

if TYPE_CHECKING:
    from tickguard.protocol.robot.profile import Profile

POLL_S = 0.1


def governor(
    robot: flag.Robot,
    link: Annotated[
        str,
        Option(
            metavar="URL",
            help="The line to the host: a serial port, or listen://[ADDRESS]:PORT for TCP. "
            "Without an address only this computer can connect.",
        ),
    ],
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    dry_run: flag.DryRun = False,
) -> None:
    """Run the governor alone, on an arm's own drives.

    It runs until Ctrl-C. `run`, `replay` and `daemon` reach it with --port.
    """
    from tickguard.app_processor.motion.grid import check_line
    from tickguard.protocol.errors import InputError
    from tickguard.protocol.robot.envelope import Envelope, load_profile
    from tickguard.protocol.robot.wiring import AS_IN_PROFILE, read_wiring
    from tickguard.safety_mcu.ports.linux.arm import ArmGovernor
    from tickguard.safety_mcu.ports.linux.listen import ListeningLine, open_link
    from tickguard.safety_mcu.ports.linux.realtime import claim_real_time

    profile = load_profile(robot)
    check_line(profile)
    if not drive and not profile.drives:
        raise InputError("--drive: say what moves the arm, as in feetech:/dev/ttyACM0")
    wirings = read_wiring(profile, drive or [AS_IN_PROFILE], calibration or ())
    with (
        contextlib.closing(open_link(link, profile)) as line,
        contextlib.closing(ArmGovernor(Envelope(profile), wirings, dry_run)) as arm,
    ):
        output.warn(arm.warnings)
        if isinstance(line, ListeningLine):
            link = line.url
            if not line.is_local:
                warnings.warn(f"whoever can reach {link} can move the arm", stacklevel=1)
        ended = threading.Event()
        printer = threading.Thread(target=_print_states, args=(arm.m, profile, ended), daemon=True)
        printer.start()  # before the priority is taken, which a thread would inherit
        granted = ", ".join(claim_real_time()) or "no real-time priority"
        mode = ", without torque" if dry_run else ""
        print(f"Governing {profile.name} at {link}{mode} ({granted})", flush=True)
        try:
            arm.serve(line)
        finally:
            ended.set()
            printer.join()
    print("Stopped. Torque is left as it was.", file=sys.stderr)


def _print_states(m: Sequence[int], profile: "Profile", ended: threading.Event) -> None:
    """Each change of state, from a thread: a terminal may keep a line waiting."""
    from tickguard.app_processor.runtime.explain import cause_text
    from tickguard.protocol import codes, wire

    told = wire.DISARMED, wire.CAUSE_NONE, 0
    while not ended.wait(POLL_S):
        now = m[wire.STATE], m[wire.CAUSE], m[wire.CULPRIT]
        if now != told:
            told = now
            print(f"{codes.STATES[now[0]]:5}  {cause_text(m, profile)}".rstrip(), file=sys.stderr)
