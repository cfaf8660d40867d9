"""`locate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tickguard.commands import options as flag, output


@flag.taking(flag.PLACE, flag.ARMING)
def locate(
    robot: flag.Robot,
    camera: Annotated[
        list[str], Option(metavar="NAME=SOURCE", help="The depth camera, as for a run.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="A new file for its mount.")],
    sim: flag.Sim = False,
    virtual_time: flag.VirtualTime = False,
    yes: flag.Yes = False,
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Find where a fixed depth camera is, by moving the arm before it.

    It needs no marker. For example:

    tickguard locate --robot so101 --sim --camera desk=sim-depth:side --out desk.toml
    """
    from tickguard._assembly import Setup
    from tickguard._locate import find_mount
    from tickguard.app_processor.cameras.spec import parse_cameras

    given = flag.placed(flags, sim, False, yes)
    setup = Setup.pick(given | {"robot": robot, "virtual_time": virtual_time})
    found = find_mount(setup, parse_cameras(camera), out, given["ask"], progress=True)
    mount = found.mount
    if as_json:
        facts = found._asdict() | mount.model_dump(include={"offset", "rpy", "residual"})
        output.print_json(facts | {"mount": str(out)})
        return
    place = ", ".join(f"{metres:.3f}" for metres in mount.offset)
    print(
        f"The camera is at {place} m. In {found.poses} poses, {found.matched:.0%} of what moved "
        f"lies on the arm, {1000 * found.misfit:.1f} mm from it.\n"
        f"Residual: {1000 * mount.residual:.1f} mm, which the map adds to its margin.\n"
        f"Mount: {out}. Add ,mount={out} to the camera's flag, and locate it again if it is moved."
    )
