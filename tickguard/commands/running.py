"""`demo`, `run` and `replay`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tickguard
from tickguard.commands import options as flag
from tickguard.commands.daemon import demo_view
from tickguard.commands.records import end_with
from tickguard.protocol.errors import InputError

DEMO_FAULTS = ("stall@2.5+0.9", "bitflip@5.5+2:3e-5")


@flag.taking(flag.STREAM, flag.BENCH)
def demo(
    seconds: Annotated[
        float | None,
        Option(metavar="S", help="How long to run. Default: 10, or with --view until Ctrl-C."),
    ] = None,
    out: flag.Out = None,
    view: Annotated[
        bool, Option("--view", help="Watch in a browser, and inject the faults yourself.")
    ] = False,
    box: Annotated[
        bool, Option("--box", help="Put a box in the arm's way, which a depth camera sees.")
    ] = False,
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Watch a policy drive a simulated arm through faults.

    The arm reaches round a pillar, the policy stalls, and the line turns noisy. With --box
    it swings from side to side, waits for a box to leave, and brakes when its camera freezes.
    """
    from tickguard.app_processor.record.folder import new_folder

    faults: Sequence[str] = DEMO_FAULTS
    scene: dict[str, Any] = {"policy": "demo"}
    if box:
        from tickguard.hil.box import CAMERA, FAULTS, POLICY

        faults, scene = FAULTS, {"policy": POLICY, "camera": [CAMERA]}
    if view:
        if flags.pop("virtual_time") or flags.pop("faults") or flags.pop("governor") != "python":
            raise InputError("--view: it cannot go with --virtual-time, --fault or --governor")
        end_with(demo_view(seconds, out, **flags, **scene), as_json)
        return
    flags["faults"] = [*faults, *(flags["faults"] or ())]
    seconds, out = 10.0 if seconds is None else seconds, out or new_folder("demo")
    flags |= flag.keywords(scene)
    result = tickguard.run("so101", seconds=seconds, out=out, progress=True, **flags)
    end_with(result, as_json)


@flag.taking(
    flag.PLACE,
    flag.ARMING,
    flag.STREAM,
    flag.BENCH,
    flag.VIDEO,
    flag.LOADING,
    flag.HOLDS,
    flag.LEADING,
)
def run(
    robot: flag.Robot,
    policy: flag.Policy,
    sim: flag.Sim = False,
    plant: flag.Plant = None,
    dry_run: flag.DryRun = False,
    yes: flag.Yes = False,
    seconds: Annotated[
        float | None, Option(metavar="S", help="How long to run. Default: until Ctrl-C.")
    ] = None,
    out: flag.Out = None,
    monitor: flag.Monitor = None,
    as_json: flag.Json = False,
    latency_ms: flag.Latency = None,
    model: flag.Model = None,
    **flags: Any,
) -> None:
    """Run a policy through the governor.

    Say where the arm is with one of --sim, --port and --drive. For example:

    tickguard run --robot so101 --policy demo --sim --seconds 10
    """
    flags |= {"seconds": seconds, "monitor": monitor, "latency_ms": latency_ms}
    keywords = flag.placed(flags | {"progress": True}, sim, dry_run, yes)
    end_with(tickguard.run(robot, policy, out=out, plant=plant, model=model, **keywords), as_json)


@flag.taking(flag.PLACE, flag.ARMING, flag.STREAM, flag.BENCH)
def replay(
    file: Annotated[Path, Argument(help="A CSV file, a LeRobot dataset or a run.")],
    robot: flag.Robot,
    out: flag.Out = None,
    episode: Annotated[
        int | None, Option(metavar="N", help="Which episode, from 0. Default: the first.")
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
    plant: flag.Plant = None,
    dry_run: flag.DryRun = False,
    yes: flag.Yes = False,
    as_json: flag.Json = False,
    model: flag.Model = None,
    **flags: Any,
) -> None:
    """Stream a recording through the governor.

    It tells how much the governor altered each joint, and why.
    """
    flags |= {"episode": episode, "rate_hz": rate, "units": units, "columns": columns}
    sim = sim or (flags["port"] is None and not flags["drive"])
    keywords = flag.placed(flags | {"progress": True}, sim, dry_run, yes)
    result = tickguard.replay(file, robot, out=out, plant=plant, model=model, **keywords)
    end_with(result, as_json, alterations=True)
