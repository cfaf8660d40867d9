"""Devices and video files, through OpenCV."""

import math
import os
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tickguard.app_processor.cameras.base import Feed, Frame, Moment, View
from tickguard.app_processor.cameras.live import LATENCY_MS, LiveFeed
from tickguard.app_processor.cameras.taps import SampledTap
from tickguard.protocol.arrays import Image
from tickguard.protocol.errors import InputError

MAX_FPS = 1000
STAMP_WITHIN_S = 60.0  # a driver's time stamp that is further off is on some other clock


def open_device(
    device: int | str,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    latency_ms: float = LATENCY_MS,
) -> LiveFeed:
    """Start reading a device, by number or path. `size` is width and height."""
    cv2 = _opencv()
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    if not capture.isOpened():
        raise InputError("no such camera, or it is in use, or this user may not read it")
    if size:
        # Uncompressed, two cameras at 640x480 already fill a USB 2 bus.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    if fps:
        capture.set(cv2.CAP_PROP_FPS, fps)
    width = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
    height = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    rate = capture.get(cv2.CAP_PROP_FPS)
    if (size and size != (width, height)) or (fps and abs(rate - fps) > 0.05 * fps):
        capture.release()
        raise InputError(f"it has no such mode; the nearest is size={width}x{height},fps={rate:g}")
    return LiveFeed(_Device(capture, latency_ms), f"device {device}", release=capture.release)


class _Device:
    def __init__(self, capture: Any, latency_ms: float) -> None:
        self._capture, self._latency_s = capture, latency_ms / 1000
        self._captured = -math.inf

    def read(self) -> Frame:
        began = time.monotonic()
        delivered, pixels = self._capture.read()
        if not delivered:
            raise InputError("the device gives no frames; check its cable")
        # Video4Linux stamps each buffer, which tells a frame that has lain in the driver's queue.
        stamp = self._capture.get(_opencv().CAP_PROP_POS_MSEC) / 1000
        fetched = min(stamp, began) if abs(stamp - began) < STAMP_WITHIN_S else began
        self._captured = max(self._captured, fetched - self._latency_s)
        return Frame(pixels[..., ::-1], self._captured)


class VideoFeed(Feed):
    """A file played once from `start_tick`, by the governor's clock. After its end it ages.

    Its frames may be alike: compression makes them so in any still scene.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.label, self._path = f"video {path.name}", path
        self._frames: dict[int, Image] = {}  # by index, from the oldest that is still wanted
        self._newest = -1
        self._rewind()
        fps = fps or self._capture.get(_opencv().CAP_PROP_FPS)
        if not 0 < fps <= MAX_FPS:
            raise InputError("the file states no frame rate; add one, as in ,fps=30")
        self._period = self.age_ms = 1000 / fps

    def view(self, moment: Moment) -> View:
        ticks = moment.tick - moment.period * np.arange(len(moment.poses))[::-1]
        wanted = [max(int((tick - moment.start_tick) / self._period + 1e-6), 0) for tick in ticks]
        if wanted[0] < min(self._frames):
            self._rewind()
        while self._newest < wanted[-1] and self._decode():
            if self._newest <= wanted[0]:
                self._frames = {self._newest: self._frames[self._newest]}
        oldest = min(wanted[0], self._newest)
        self._frames = {index: self._frames[index] for index in range(oldest, self._newest + 1)}
        frames = np.stack([self._frames[min(index, self._newest)] for index in wanted])
        shown = math.floor(moment.start_tick + self._newest * self._period)
        trouble = "its video has ended" if self._newest < wanted[-1] else ""
        return View(np.ascontiguousarray(frames[..., ::-1]), min(shown, moment.tick), trouble)

    def tap(self) -> SampledTap:
        own = VideoFeed(self._path, 1000 / self._period)  # with a place of its own in the file
        return SampledTap(own.view, self._period, from_start=True)

    def _rewind(self) -> None:
        cv2 = _opencv()
        # An absolute path, which FFmpeg cannot take for a protocol such as `concat:`.
        self._capture = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG)
        self._frames, self._newest = {}, -1
        if not self._decode():
            raise InputError("not a video that OpenCV can decode")

    def _decode(self) -> bool:
        decoded, pixels = self._capture.read()
        if decoded:
            self._newest += 1
            self._frames[self._newest] = pixels
        return bool(decoded)


def _opencv() -> ModuleType:
    # Failures are raised with their cause; the libraries' own lines would only repeat them.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        import cv2
    except ImportError:
        raise InputError("it needs OpenCV; install tickguard with its cameras extra") from None
    module: ModuleType = cv2
    return module
