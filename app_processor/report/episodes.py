"""What a report shows of episodes: who was in control, how each ended, and pictures at stops."""

import base64
import io
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from tickguard.app_processor.record import Run
from tickguard.app_processor.record.footage import read_footage
from tickguard.app_processor.record.marks import first_in_control, parse_mark
from tickguard.protocol.errors import InputError

PICTURE_SIZE = (400, 300)  # at the most
JPEG_QUALITY = 75

Span = tuple[float, float, str]


class Picture(NamedTuple):
    camera: str
    address: str  # that holds it
    age_ms: int


def spans(parts: Iterable[tuple[Run, int]], whole: list[float]) -> dict[str, list[Span]]:
    """In seconds from each part's tick. There are none for a run with no marks and one source."""
    changes: list[tuple[float, str]] = []
    episodes: list[Span] = []
    began: float | None = None
    for run, zero in parts:
        changes = changes or [(whole[0], first_in_control(run))]
        for event in run.events():
            time = (event.tick - zero) / 1000
            if event.kind == "control":
                changes.append((time, event.text))
            elif event.kind == "episode":
                kind = parse_mark(event)[0]
                if began is not None:
                    episodes.append(
                        (began, time, kind if kind in ("success", "failure") else "episode")
                    )
                began = time if kind == "start" else None
    if began is not None:
        episodes.append((began, whole[1], "episode"))
    ends = [*(time for time, _ in changes[1:]), whole[1]]
    control = [(time, end, who) for (time, who), end in zip(changes, ends, strict=True)]
    return {"control": control, "episodes": episodes} if episodes or len(control) > 1 else {}


def pictures(run: Run, ticks: list[int]) -> dict[int, list[Picture]]:
    """By tick, each camera's last frame to be captured by then."""
    found: dict[int, list[Picture]] = defaultdict(list)
    for camera, footage in read_footage([(run.folder, ticks[0], 0)] if ticks else []).items():
        numbers = footage.captured(ticks)
        shown, numbers = np.array(ticks)[numbers >= 0], numbers[numbers >= 0]
        ages = (shown - footage.ticks[numbers]).tolist()
        try:
            for tick, age, frame in zip(shown.tolist(), ages, footage.decode(numbers), strict=True):
                found[tick].append(Picture(camera, _as_address(frame.to_image()), age))
        except InputError as error:  # the verdict does not rest on a video
            warnings.warn(str(error), stacklevel=2)
    return found


def _as_address(image: Image) -> str:
    file = io.BytesIO()
    image.thumbnail(PICTURE_SIZE)
    image.save(file, "JPEG", quality=JPEG_QUALITY)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
