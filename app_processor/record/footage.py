"""A record's videos: which frame goes with which tick."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tickguard.app_processor.cameras.base import VIDEOS
from tickguard.protocol.arrays import Image, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.trace import unwrap

STALE_TICKS = 1000  # a frame that is further from a moment does not show it
JITTER = 0.5  # of a frame's period


class Clip(NamedTuple):
    """One file."""

    path: Path
    size: tuple[int, int]  # width and height
    zero: int  # the tick at the start of the file
    delay: int  # ticks from a frame's capture until the host had it
    ticks: Ints  # of each frame's capture


class Footage:
    """One camera's frames, in one file or in several."""

    def __init__(self, clips: list[Clip]) -> None:
        self._clips = clips = sorted(clips, key=lambda clip: clip.zero)
        self.size = clips[0].size
        self.ticks = np.concatenate([clip.ticks for clip in clips])
        self._owners = np.repeat(np.arange(len(clips)), [len(clip.ticks) for clip in clips])
        self._arrivals = np.maximum.accumulate(self.ticks + clips[0].delay)
        self._period = float(np.median(np.diff(self.ticks))) if len(self.ticks) > 1 else 0.0

    def shows(self, ticks: Ints) -> bool:
        """Whether any frame is of that time."""
        first, last = np.searchsorted(self.ticks, [ticks[0] - STALE_TICKS, ticks[-1] + 1])
        return bool(last > first)

    def captured(self, ticks: Iterable[int]) -> Ints:
        """The number of the last frame to be captured by each tick, or -1 if it is stale."""
        at = np.array(list(ticks), np.int64)
        numbers = np.searchsorted(self.ticks, at, "right") - 1
        return np.where(at - self.ticks[numbers] > STALE_TICKS, -1, numbers)

    def seen(self, ticks: Ints) -> Ints:
        """The number of the newest frame that had arrived at each of rising `ticks`.

        Where frames come just as the rows do, jitter would repeat one and skip the next. So the
        frame after the last is taken if it is nearly right.
        """
        arrivals, slack = self._arrivals, JITTER * self._period
        earliest = np.searchsorted(arrivals, ticks[0] - STALE_TICKS).clip(max=len(arrivals) - 1)
        numbers, least, most = (
            (np.searchsorted(arrivals, ticks + early, "right") - 1).clip(earliest)
            for early in (0, -slack, slack)
        )
        if len(ticks) > 1 and abs(np.median(np.diff(ticks)) - self._period) < slack / 2:
            for row in range(1, len(ticks)):
                if least[row] <= numbers[row - 1] + 1 <= most[row]:
                    numbers[row] = numbers[row - 1] + 1
        numbers = np.maximum.accumulate(numbers)
        if stale := int((abs(ticks - arrivals[numbers]) > STALE_TICKS + self._period).sum()):
            path = self._clips[self._owners[numbers[0]]].path
            text = f"{path}: frames are missing, so {stale} rows repeat an old picture"
            warnings.warn(text, stacklevel=2)
        return numbers

    def pictures(self, ticks: Ints) -> Iterator[Image]:
        from av.video.reformatter import VideoReformatter

        converter = VideoReformatter()
        for frame in self.decode(self.seen(ticks)):
            yield np.asarray(converter.reformat(frame, format="rgb24").to_ndarray(), np.uint8)

    def decode(self, numbers: Ints) -> Iterator[Any]:
        """PyAV's frames, for numbers that do not fall."""
        from tickguard.app_processor.cameras.video import FAILURES, opened

        for owner, group in groupby(numbers.tolist(), lambda number: self._owners[number]):
            clip, now = self._clips[owner], -STALE_TICKS - 1
            try:
                with opened(clip.path) as video:
                    stream = video.streams.video[0]
                    for wanted in (self.ticks[list(group)] - clip.zero).tolist():
                        if wanted - now > STALE_TICKS:
                            video.seek(wanted, stream=stream)
                            frames = video.decode(stream)
                        while now < wanted:
                            now = (frame := next(frames)).pts
                        yield frame
            except (*FAILURES, StopIteration) as error:
                raise InputError(f"{clip.path}: damaged: {error or 'it ends early'}") from None


def read_footage(folders: Iterable[tuple[Path, int, int]]) -> dict[str, Footage]:
    """By camera. Each folder comes with its record's first tick, and what to add to its ticks."""
    clips = defaultdict(list)
    for folder, first_tick, shift in folders:
        for path in sorted(folder.glob(VIDEOS)):
            camera, clip = _read_clip(path, first_tick, shift)
            if clip and len(clip.ticks):
                clips[camera].append(clip)
    return {camera: Footage(each) for camera, each in clips.items()}


def _read_clip(path: Path, near: int, shift: int) -> tuple[str, Clip | None]:
    from tickguard.app_processor.cameras.video import FAILURES, opened

    try:
        with opened(path) as video:
            about, stream, times = json.loads(video.metadata["comment"]), video.streams.video[0], []
            with suppress(*FAILURES):  # a kill may have cut the last fragment short
                for packet in video.demux(stream):
                    if packet.size and not packet.is_corrupt:
                        times.append(packet.pts)
            zero, size = (
                unwrap(int(about["first_tick"]), near) + shift,
                (stream.width, stream.height),
            )
            ticks = zero + np.array(times, np.int64)
            return str(about["camera"]), Clip(path, size, zero, int(about["delay_ms"]), ticks)
    except (*FAILURES, LookupError, TypeError, ValueError):
        warnings.warn(f"{path}: damaged, or not a video made by tickguard; left out", stacklevel=2)
        return "", None
