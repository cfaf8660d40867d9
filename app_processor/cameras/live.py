"""A camera that runs by the wall clock, read by a thread of its own."""

import math
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.cameras.base import Camera, Feed, Frame, Moment, Scan, View
from tickguard.app_processor.cameras.depth import check_depth, shade
from tickguard.app_processor.cameras.taps import LiveTap
from tickguard.protocol.arrays import Depth, Floats, Image
from tickguard.protocol.errors import InputError, TickguardError

LATENCY_MS = 50.0  # from exposure to the driver's buffer, where none is declared
PATIENCE_S = 5.0  # for the first frames
FIRST_FRAMES = 3  # that differ, before it counts as working
REMEMBERED = 8  # frames. A driver that is stuck may cycle through its buffers
PER_PERIOD = 8  # frames kept for each row of history, at the most
REPEAT_PAUSE_S = 0.003  # a `read` that never waits must not starve the control loop
FAILURE_PAUSE_S = 0.05


class _Checked(NamedTuple):
    pixels: Image
    time: float
    measured: tuple[Depth, Floats] | None  # depth and intrinsics


class LiveFeed(Feed):
    """Only a frame unlike the recent ones is new: a working sensor's noise never repeats.

    A frame without a time is taken to be `latency_ms` older than the call that fetched it.
    `release` is called by the reading thread as it ends, since no driver survives it mid-read.
    """

    def __init__(
        self,
        camera: Camera,
        label: str,
        latency_ms: float = LATENCY_MS,
        release: Callable[[], None] = lambda: None,
    ) -> None:
        self.label = label
        self._camera, self._latency_s, self._release = camera, latency_ms / 1000, release
        self._frames: deque[_Checked] = deque()
        self._digests: deque[int] = deque(maxlen=REMEMBERED)
        self._ages: deque[float] = deque(maxlen=100)
        self._span_s = 0.0  # of the history that is asked for
        self._spacing_s = 0.0
        self._trouble = ""
        self._tap = LiveTap()
        self._lock = threading.Lock()
        self._working, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._read, name="camera", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Raise `InputError` unless frames come, and change."""
        if not self._working.wait(PATIENCE_S):
            raise InputError(self._trouble or f"it gave too few frames in {PATIENCE_S:g} s")

    def view(self, moment: Moment) -> View:
        period_s = moment.period / 1000
        with self._lock:
            self._span_s = period_s * (len(moment.poses) - 1)
            self._spacing_s = period_s / PER_PERIOD
            self.age_ms = max(self._ages, default=0.0) * 1000
            frames = list(self._frames)
        times = np.array([frame.time for frame in frames])
        wanted = times[-1] - period_s * np.arange(len(moment.poses))[::-1]
        # Of frames with one time, the last.
        nearest = len(frames) - 1 - np.abs(times[::-1] - wanted[:, None]).argmin(axis=1)
        tick = math.floor(times[-1] * 1000 + moment.clock_offset)
        return View(np.stack([frames[index].pixels for index in nearest]), tick, self._trouble)

    def scan(self, moment: Moment) -> Scan:
        with self._lock:
            _, captured, measured = self._frames[-1]
        assert measured
        return Scan(*measured, math.floor(captured * 1000 + moment.clock_offset), self._trouble)

    def tap(self) -> LiveTap:
        return self._tap

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=0.5)

    def _read(self) -> None:
        while not self._closing.is_set():
            try:
                is_new = self._keep(self._fetch())
                self._trouble = "" if is_new else "it keeps giving the same frame"
                if not is_new:
                    self._closing.wait(REPEAT_PAUSE_S)
            except Exception as error:  # a driver may raise anything, and may recover
                known = isinstance(error, TickguardError)
                self._trouble = str(error) if known else f"reading it raised {error!r:.200}"
                self._closing.wait(FAILURE_PAUSE_S)
        self._release()

    def _fetch(self) -> _Checked:
        began = time.monotonic()
        got = self._camera.read()
        frame = got if isinstance(got, Frame) else Frame(got, began - self._latency_s)
        pixels, captured, measured = frame.pixels, frame.time, None
        if frame.depth is not None:
            if frame.intrinsics is None:
                raise InputError("a frame with depth needs its intrinsics")
            measured = check_depth(frame.depth, frame.intrinsics)
            pixels = shade(measured[0]) if pixels is None else pixels
        if self._frames and self.has_depth != bool(measured):
            raise InputError("some of its frames have depth, and some have none")
        if not isinstance(pixels, np.ndarray):
            raise InputError(f"read() should return an array or a Frame, not {type(got).__name__}")
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            found = f"{pixels.dtype} {list(pixels.shape)}"
            raise InputError(f"a frame should be uint8 [height, width, 3], not {found}")
        if self._frames and pixels.shape != self._frames[-1].pixels.shape:
            raise InputError(f"its frames changed size, to {pixels.shape[1]}x{pixels.shape[0]}")
        if not -math.inf < captured <= time.monotonic():
            raise InputError("a frame's time should be seconds of time.monotonic(), and past")
        self.has_depth = bool(measured)
        return _Checked(np.array(pixels, order="C"), captured, measured)  # drivers reuse buffers

    def _keep(self, frame: _Checked) -> bool:
        # Depth can stick while the colour beside it goes on.
        digest = zlib.crc32((frame.measured[0] if frame.measured else frame.pixels).data)
        if digest in self._digests:
            return False
        frames = self._frames
        if frames and frame.time < frames[-1].time:
            raise InputError("its frames' times run backwards")
        self._digests.append(digest)
        self._tap.offer(frame.pixels, frame.time)
        with self._lock:
            if len(self._digests) >= FIRST_FRAMES:  # the very first waits for the sensor to start
                self._ages.append(time.monotonic() - frames[-1].time)
            if len(frames) > 1 and frames[-1].time - frames[-2].time <= self._spacing_s:
                frames.pop()
            frames.append(frame)
            while len(frames) > 1 and frames[1].time <= frame.time - self._span_s:
                frames.popleft()
        if len(self._digests) >= FIRST_FRAMES:
            self._working.set()
        return True


class StandIn(Feed):
    """For a camera that is not at hand: 640 x 480 at 30 frames a second, showing noise."""

    label = "a stand-in"
    age_ms = LATENCY_MS + 2 * 1000 / 30

    def __init__(self) -> None:
        self._pixels = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)

    def view(self, moment: Moment) -> View:
        return View(np.stack([self._pixels] * len(moment.poses)), moment.tick)
