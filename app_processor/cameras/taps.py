"""Every frame of a camera, for the record. A policy is shown only those that it asks for."""

import math
import statistics
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.cameras.base import Moment, View
from tickguard.protocol.arrays import Floats, Image

BACKLOG_MS = 1000  # frames that have waited longer for the encoder are lost
LEAD_IN_MS = 500  # of a live camera's frames from before a pause ends, so that none is missed


class Recent(NamedTuple):
    """What the host has heard from the governor since it was last asked."""

    ticks: Floats  # at which the poses were measured. There may be none
    poses: Floats
    start_tick: int
    clock_offset: float


class Tap(ABC):
    delay_ms = 0
    """From a frame's capture until the host has it."""
    lost = 0
    """How many frames it has had to drop."""

    @abstractmethod
    def frames(self, recent: Recent) -> Iterator[tuple[int, Image]]:
        """The new ones, each after the tick of its capture."""

    @abstractmethod
    def pause(self) -> None:
        """No frames are wanted until the next call for them, so none is lost."""


class LiveTap(Tap):
    """For a camera whose thread calls `offer`."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, float, Image]] = deque()  # arrival and capture, in ms
        self._delays: deque[float] = deque(maxlen=9)
        self._kept_ms, self._paused = 0, True
        self._lock = threading.Lock()

    def offer(self, pixels: Image, captured: float) -> None:
        """It never waits for the encoder. `captured` is on `time.monotonic()`."""
        now = time.monotonic() * 1000
        self._delays.append(now - captured * 1000)
        self.delay_ms = round(statistics.median(self._delays))
        with self._lock:
            self._waiting.append((now, captured * 1000, pixels))
            while self._waiting[0][0] < now - self._kept_ms:
                self._waiting.popleft()
                self.lost += not self._paused

    def frames(self, recent: Recent) -> Iterator[tuple[int, Image]]:
        self._kept_ms, self._paused = BACKLOG_MS, False
        for _ in range(len(self._waiting)):
            with self._lock:
                if not self._waiting:
                    return
                _, captured, pixels = self._waiting.popleft()
            yield math.floor(captured + recent.clock_offset), pixels

    def pause(self) -> None:
        self._kept_ms, self._paused = LEAD_IN_MS, True


class SampledTap(Tap):
    """For a camera that shows any moment on request: a simulated one, or a file.

    It is asked at each multiple of `period`, counted from tick 0 or `from_start`.
    """

    def __init__(
        self, view: Callable[[Moment], View], period: float, from_start: bool = False
    ) -> None:
        self._view, self._period, self._from_start = view, period, from_start
        self._last: tuple[float, Floats] | None = None
        self._shown = -math.inf

    def frames(self, recent: Recent) -> Iterator[tuple[int, Image]]:
        if not len(recent.ticks):
            return
        ticks, poses, period = recent.ticks, recent.poses, self._period
        if self._last and recent.ticks[-1] - self._last[0] <= BACKLOG_MS:
            ticks, poses = np.append(self._last[0], ticks), np.vstack([self._last[1], poses])
        elif self._last:
            self.lost += int((ticks[0] - self._last[0]) / period)
        self._last, zero = (ticks[-1], poses[-1]), recent.start_tick * self._from_start
        first, last = (math.floor((tick - zero) / period) for tick in (ticks[0], ticks[-1]))
        for due in (zero + period * number for number in range(first + 1, last + 1)):
            pose = np.array([[np.interp(due, ticks, joint) for joint in poses.T]])
            tick = math.ceil(due) if self._from_start else round(due)
            view = self._view(Moment(tick, pose, period, recent.start_tick))
            if view.tick > self._shown:
                self._shown = view.tick
                yield view.tick, view.frames[-1]

    def pause(self) -> None:
        self._last, self._shown = None, -math.inf
