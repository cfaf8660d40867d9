"""An episode's camera frames, from a video or from pictures inside its table."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image as Picture

from tickguard.app_processor.cameras.video import opened
from tickguard.protocol.arrays import Image
from tickguard.protocol.errors import InputError


def from_cells(cells: Iterable[Any], source: str) -> Iterator[Image]:
    """Decode a column in which each row holds the `bytes` of a PNG or JPEG file."""
    for row, cell in enumerate(cells):
        try:
            file = io.BytesIO(cell.as_py()["bytes"])
            yield np.asarray(Picture.open(file, formats=("PNG", "JPEG")).convert("RGB"))
        except (OSError, TypeError, KeyError, ValueError, Picture.DecompressionBombError):
            raise InputError(f"{source}: row {row}: not a PNG or JPEG picture") from None


def from_video(path: Path, start_s: float, count: int, fps: float) -> Iterator[Image]:
    """Exactly `count` frames from `start_s` on, each within half a period of its row."""
    if not path.is_file():
        raise InputError(f"{path}: no such file; is the dataset complete? See --cameras")
    row = 0
    try:
        with opened(path) as video:
            video.seek(int(start_s * av.time_base))
            for frame in video.decode(video=0):
                place = round((frame.time - start_s) * fps)
                if place > row:
                    break
                if place == row:
                    yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
                    if (row := row + 1) == count:
                        return
    except (av.FFmpegError, OSError, IndexError, TypeError) as error:
        raise InputError(f"{path}: not an MP4 video that can be decoded: {error}") from None
    raise InputError(
        f"{path}: no frame at {start_s + row / fps:.3f} s, for row {row} of an episode of {count}"
    )
