"""`cameras`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError

if TYPE_CHECKING:
    from rich.text import Text

    from tickguard.app_processor.cameras.snapshots import Snapshot

THUMBNAIL = (48, 36)  # characters across, and two pixels to a line


def cameras(
    cameras: flag.Cameras = None,
    robot: Annotated[
        str | None, Option(help="Show this robot's simulated cameras in place of the devices.")
    ] = None,
    model: Annotated[Path | None, Option(help="Your own MJCF or URDF to draw.")] = None,
    out: Annotated[Path | None, Option(help="A new PNG file. Default: one under runs/.")] = None,
    as_json: flag.Json = False,
) -> None:
    """Show a labelled snapshot from each camera.

    Without --camera it tries all that it finds, and prints the flag for each.
    """

    from tickguard.app_processor.cameras.snapshots import write_sheet
    from tickguard.app_processor.record.folder import new_folder

    out = out or new_folder("cameras").with_suffix(".png")
    if out.suffix.lower() != ".png" or out.exists():
        raise InputError(f"--out {out}: it must be a new file whose name ends in .png")
    with show_progress("looking"):
        snapshots = _look(cameras or [], robot, model)
    write_sheet(snapshots, out)
    if as_json:
        found = {
            s.name: {"source": s.source, "size": s.size, "age_ms": s.age_ms} for s in snapshots
        }
        output.print_json({"cameras": found, "sheet": str(out)})
        return
    console = output.console()
    for snapshot in snapshots:
        age = f", frames up to {snapshot.age_ms:.0f} ms old" if snapshot.age_ms else ""
        console.out(f"--camera {snapshot.name}={snapshot.source}  ({snapshot.size}{age})")
        if console.color_system and not console.no_color:
            console.print(_thumbnail(snapshot), soft_wrap=True)
    console.out(f"Snapshots: {out}")


def _look(flags: list[str], robot: str | None, model: Path | None) -> "list[Snapshot]":
    from tickguard._assembly import simulated_cameras
    from tickguard.app_processor.cameras.realsense import find_realsenses
    from tickguard.app_processor.cameras.snapshots import find_devices, take
    from tickguard.app_processor.cameras.spec import parse_cameras
    from tickguard.protocol.robot.envelope import load_profile

    profile, sources = load_profile(robot) if robot else None, parse_cameras(flags)
    if profile and not sources:
        from tickguard.firmware_sim.arm.render import camera_names

        sources = {name: f"sim:{name}" for name in camera_names(profile, model)} or {"view": "sim"}
    if sources:
        simulate = simulated_cameras(profile, model)
        return [take(name, source, profile, simulate) for name, source in sources.items()]
    snapshots = []
    realsenses = {f"depth{serial}": f"realsense:{serial}" for serial in find_realsenses()}
    for name, source in (find_devices() | realsenses).items():
        try:
            snapshots.append(take(name, source, None))
        except InputError as error:
            warnings.warn(str(error), stacklevel=1)
    if not snapshots:
        raise InputError("no camera was found; name one with --camera, or try --robot so101")
    return snapshots


def _thumbnail(snapshot: "Snapshot") -> "Text":
    import numpy as np
    from PIL import Image, ImageOps
    from rich.text import Text

    pixels = np.asarray(ImageOps.pad(Image.fromarray(snapshot.pixels), THUMBNAIL))
    text = Text()
    for upper, lower in zip(pixels[::2], pixels[1::2], strict=True):
        for above, below in zip(upper, lower, strict=True):
            text.append("▀", f"#{above.tobytes().hex()} on #{below.tobytes().hex()}")
        text.append("\n")
    return text
