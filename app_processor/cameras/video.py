"""Cameras' frames as H.264 in MP4 files. docs/records.md is the specification."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tickguard.app_processor.cameras.base import VIDEOS
from tickguard.protocol.arrays import Image
from tickguard.protocol.errors import InputError

ENCODER = "libx264"
QUALITY = {"preset": "ultrafast", "tune": "zerolatency", "crf": "20"}
TICK = Fraction(1, 1000)
FRAGMENT_US = 400_000  # what a kill loses of the frames that were encoded
USUAL_HZ = 30  # a key frame comes after this many, whatever the camera's rate
MOST_BITS = 0.5  # for a pixel, on average. It bounds what a noisy picture takes of the disk
LEAST_BITS = 500_000  # of that bound, in a second
JITTER_TICKS = 100  # by which the host's reckoning of the governor's clock may step back
RETRY_S = 5.0
FAILURES = (av.FFmpegError, OSError)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """As an open file of one format, so that FFmpeg follows no playlist and no protocol."""
    with path.open("rb") as file, av.open(file, "r", format="mp4") as video:
        yield video


def check_encoder() -> None:
    if ENCODER not in av.codecs_available:
        raise InputError(
            f"this build of PyAV has no {ENCODER} to write video with; install PyPI's wheel of "
            "`av`, or add --no-video"
        )


def add_h264(video: Any, size: tuple[int, int], rate: Fraction, options: dict[str, Any]) -> Any:
    """A stream whose frames each come out as they go in."""
    stream = video.add_stream(ENCODER, rate, {k: str(v) for k, v in (QUALITY | options).items()})
    stream.width, stream.height, stream.thread_count = *size, 1
    stream.pix_fmt = pixel_format(*size)
    return stream


def pixel_format(width: int, height: int) -> str:
    return "yuv444p" if width % 2 or height % 2 else "yuv420p"


class VideoWriter:
    """Writes beside `record`. Where that is a daemon's link, it follows it from part to part."""

    def __init__(self, record: Path) -> None:
        self._record, self._folder = record, record.parent
        self._files: dict[str, _VideoFile] = {}
        self._failure, self._retry_at = "", 0.0

    def add_all(self, camera: str, frames: list[tuple[int, Image]], delay_ms: int) -> list[str]:
        return [self.add(camera, tick, pixels, delay_ms) for tick, pixels in frames]

    def add(self, camera: str, tick: int, pixels: Image, delay_ms: int) -> str:
        """Return why the frame is lost, if it is."""
        if (folder := Path(os.path.realpath(self._record)).parent) != self._folder:
            self.end_files()
            self._folder, self._retry_at = folder, 0.0
        if time.monotonic() < self._retry_at:
            return self._failure
        try:
            if camera not in self._files:
                self._files[camera] = _VideoFile(folder, camera, tick, pixels, delay_ms)
            if tick < (file := self._files[camera]).newest - JITTER_TICKS:
                return "the governor's clock has started again"
            file.add(max(tick, file.newest + 1), pixels)
        except FAILURES as error:
            self.end_files()
            self._failure = f"{folder}: {error.strerror}"
            self._retry_at = time.monotonic() + RETRY_S
            return self._failure
        return ""

    def end_files(self) -> None:
        """The next frame begins a new one."""
        while self._files:
            self._files.popitem()[1].close()

    close = end_files


class _VideoFile:
    """In fragments, so that it can be read as far as it was written."""

    def __init__(self, folder: Path, camera: str, tick: int, like: Image, delay_ms: int) -> None:
        self._file, self._path = _create(folder, re.sub(r"[^\w-]", "_", camera)[:40])
        self._first, self.newest = tick, tick - 1
        options = {"movflags": "empty_moov+default_base_moof", "flush_packets": "1"}
        options |= {"frag_duration": str(FRAGMENT_US), "video_track_timescale": "1000"}
        self._video = av.open(self._file, "w", format="mp4", options=options)
        about = {"camera": camera, "first_tick": tick, "delay_ms": delay_ms}
        self._video.metadata["comment"] = json.dumps(about)
        height, width, _ = like.shape
        most = max(round(MOST_BITS * width * height * USUAL_HZ), LEAST_BITS)
        bounds = {"g": USUAL_HZ, "maxrate": most, "bufsize": most}
        self._stream = add_h264(self._video, (width, height), Fraction(USUAL_HZ), bounds)
        self._stream.codec_context.time_base = TICK
        self._converter = VideoReformatter()

    def add(self, tick: int, pixels: Image) -> None:
        rgb = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
        frame = self._converter.reformat(rgb, format=self._stream.pix_fmt)
        frame.pts, frame.time_base, self.newest = tick - self._first, TICK, tick
        self._video.mux(self._stream.encode(frame))

    def close(self) -> None:
        """A file that a full disk left empty is removed."""
        with suppress(*FAILURES), self._file:
            self._video.close()
        with suppress(OSError):
            if not self._path.stat().st_size:
                self._path.unlink()


def _create(folder: Path, stem: str) -> tuple[IO[bytes], Path]:
    for number in count(1):
        path = folder / VIDEOS.replace("*", stem if number == 1 else f"{stem}.{number}")
        with suppress(FileExistsError):
            return path.open("xb", buffering=0), path
    raise AssertionError
