"""`home`, `park` and `disarm`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from tickguard.commands import control
from tickguard.commands import options as flag
from tickguard.commands.records import print_run

if TYPE_CHECKING:
    from tickguard._assembly import Setup
from tickguard.protocol.errors import InputError


def home(
    robot: flag.Robot,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    port: flag.Port = None,
    speed: flag.Speed = 1.0,
    yes: flag.Yes = False,
    out: flag.Out = None,
    as_json: flag.Json = False,
) -> None:
    """Move a real arm slowly to its home pose, and hold it."""
    from tickguard._moves import move

    print_run(move(_setup(locals()), "home", not yes, out), as_json)


def park(
    robot: flag.Robot,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    port: flag.Port = None,
    speed: flag.Speed = 1.0,
    hold: Annotated[bool, Option("--hold", help="Keep torque on at the end.")] = False,
    yes: flag.Yes = False,
    out: flag.Out = None,
    as_json: flag.Json = False,
) -> None:
    """Move a real arm slowly to its park pose, and let go.

    Torque goes off only if it got there; if not, the exit status is 1.
    """
    from tickguard._moves import move

    run = move(_setup(locals()), "park", not yes, out, releases=not hold)
    print_run(run, as_json)
    if run.summary.get("released"):
        print("Parked. Torque is off.", file=sys.stderr)
    elif not hold:
        raise Exit(1)


def disarm(
    socket: flag.Socket = None,
    robot: Annotated[
        str | None, Option(help="For an arm without a daemon.", rich_help_panel=flag.ARM)
    ] = None,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    port: flag.Port = None,
    yes: flag.Yes = False,
    as_json: flag.Json = False,
) -> None:
    """Brake, then turn torque off. An unparked arm falls."""
    if not (robot or drive or calibration or port):
        control.disarm(socket, as_json)
        return
    if socket or not robot:
        raise InputError("give --socket for a daemon's arm, or --robot with --drive or --port")
    from tickguard._moves import let_go

    parked = let_go(_setup(locals()), not yes)
    if as_json:
        print(json.dumps({"released": True, "parked": parked}))


def _setup(flags: dict[str, Any]) -> "Setup":
    from tickguard._assembly import Setup

    return Setup.pick(
        flags | {"drives": flags["drive"] or (), "calibrations": flags["calibration"] or ()}
    )
