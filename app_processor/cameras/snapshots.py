"""Finding this machine's cameras, and a labelled sheet of what each one sees."""

import contextlib
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image as Picture, ImageDraw, ImageOps

from tickguard.app_processor.cameras import Feed, Moment
from tickguard.app_processor.cameras.opening import open_cameras
from tickguard.app_processor.cameras.spec import Spec
from tickguard.protocol.arrays import Image
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

DEVICES = Path("/dev")
NUMBERS_TRIED = 6  # where devices cannot be listed
TILE = (480, 360)
CAPTION = 52  # pixels


@dataclass(frozen=True)
class Snapshot:
    name: str
    source: str
    pixels: Image
    age_ms: float

    @property
    def size(self) -> str:
        return f"{self.pixels.shape[1]}x{self.pixels.shape[0]}"


def find_devices() -> dict[str, str]:
    """Sources by name. On Linux each is named by its socket, since numbers change on replugging."""
    if sys.platform != "linux":
        return {f"camera{number}": str(number) for number in range(NUMBERS_TRIED)}
    lasting = {link.resolve(): link for link in sorted(DEVICES.glob("v4l/by-path/*"))}
    nodes = sorted(DEVICES.glob("video[0-9]*"))
    sources = {node.name: str(lasting.get(node.resolve(), node)) for node in nodes}
    # A webcam's second node carries metadata and no picture.
    return {name: path for name, path in sources.items() if not path.endswith("-index1")}


def take(
    name: str, source: str, profile: Profile | None, simulate: Callable[[Spec], Feed] | None = None
) -> Snapshot:
    """Open one camera as a run does, look, and close it. A simulated robot stands at home."""
    with contextlib.closing(open_cameras({name: source}, simulate)) as cameras:
        pose = profile.home if profile else np.empty(0)
        view = cameras.look(Moment(0, pose[None], 1.0))[name]
        return Snapshot(name, source, view.frames[-1], cameras.age_ms)


def write_sheet(snapshots: list[Snapshot], path: Path) -> None:
    """Write them side by side as a new PNG file, each above its name and source."""
    columns = math.ceil(math.sqrt(len(snapshots)))
    width, height = TILE[0], TILE[1] + CAPTION
    sheet = Picture.new("RGB", (columns * width, math.ceil(len(snapshots) / columns) * height))
    for index, snapshot in enumerate(snapshots):
        tile = Picture.new("RGB", (width, height))
        tile.paste(ImageOps.pad(Picture.fromarray(snapshot.pixels), TILE))
        pen = ImageDraw.Draw(tile)
        pen.text((8, TILE[1] + 4), f"{snapshot.name}  {snapshot.size}", font_size=20)
        pen.text((8, TILE[1] + 30), snapshot.source[-72:], font_size=13)
        sheet.paste(tile, (index % columns * width, index // columns * height))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            sheet.save(file, "PNG")
    except OSError as error:
        raise InputError(f"--out {path}: {error.strerror}") from None
