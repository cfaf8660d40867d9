"""What a report shows of episodes: who was in control, how each ended, and pictures at stops."""

import base64
import io
import warnings
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from tickguard.app_processor.record import Run
from tickguard.app_processor.record.footage import read_footage
from tickguard.app_processor.record.marks import first_in_control, parse_mark
from tickguard.protocol.errors import InputError

PICTURE_SIZE = (400, 300)  # at the most
JPEG_QUALITY = 75

Span = tuple[float, float, str]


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


def pictures(run: Run, ticks: list[int]) -> dict[int, dict[str, str]]:
    """By tick and camera, the last frame to be captured by then, as an address that holds it."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    if not ticks:
        return found
    for camera, footage in read_footage([(run.folder, ticks[0], 0)]).items():
        numbers = footage.captured(ticks)
        try:
            frames = footage.decode(numbers[numbers >= 0])
            for tick, frame in zip(np.array(ticks)[numbers >= 0].tolist(), frames, strict=True):
                picture, file = frame.to_image(), io.BytesIO()
                picture.thumbnail(PICTURE_SIZE)
                picture.save(file, "JPEG", quality=JPEG_QUALITY)
                found[tick][camera] = (
                    "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
                )
        except InputError as error:  # the verdict does not rest on a video
            warnings.warn(str(error), stacklevel=2)
    return found
