"""`teleop`."""

from typing import Annotated, Any

from typer import Option

from tickguard.commands import options as flag
from tickguard.commands.records import end_with

SHOWING = "Demonstrations"


@flag.taking(flag.PLACE, flag.ARMING, flag.STREAM, flag.VIDEO)
def teleop(
    robot: flag.Robot,
    leader: Annotated[
        list[str], flag.in_panel(flag.LEADER, flag.LEADERS, "--leader", metavar="LEADER")
    ],
    leader_calibration: flag.LeaderCalibrations = None,
    leader_option: flag.LeaderOptions = None,
    rate: Annotated[
        float, flag.in_panel(flag.LEADER, "Readings in a second.", metavar="HZ")
    ] = 100.0,
    task: Annotated[str, flag.in_panel(SHOWING, "The instruction that they carry out.")] = "",
    camera: Annotated[
        list[str] | None,
        flag.in_panel(SHOWING, "As for `run`. Repeatable.", "--camera", metavar="NAME=SOURCE"),
    ] = None,
    sim: flag.Sim = False,
    plant: flag.Plant = None,
    dry_run: flag.DryRun = False,
    yes: flag.Yes = False,
    seconds: Annotated[
        float | None, Option(metavar="S", help="How long to run. Default: until Space or Ctrl-C.")
    ] = None,
    out: flag.Out = None,
    view: Annotated[bool, Option("--view", help="Serve the live view on loopback.")] = False,
    as_json: flag.Json = False,
    model: flag.Model = None,
    ideal: flag.Ideal = False,
    **flags: Any,
) -> None:
    """Follow a leader arm, a LeRobot teleoperator or the keyboard, and record demonstrations.

    Enter starts an episode. + ends it as a success, and - as a failure.

    Say where the follower is with one of --sim, --port and --drive. For example:

    tickguard teleop --robot so101 --leader keyboard --sim --view
    """
    from tickguard._live.teleop import teleop

    keywords = flag.placed(flags | {"task": task, "camera": camera}, sim, dry_run, yes)
    keywords |= {"out": out, "plant": plant, "model": model, "ideal": ideal, "view": view}
    leading = leader, leader_calibration or (), leader_option or ()
    end_with(teleop(robot, *leading, rate, seconds, **keywords), as_json)
