"""One camera's frames as H.264 in an MP4 file. docs/records.md is the specification."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from tickguard.protocol.arrays import Image

PATTERN = "video.*.mp4"
TICK = Fraction(1, 1000)
FRAGMENT_US = 400_000  # what a kill loses of the frames that were encoded
KEY_EVERY = 30  # frames
MOST_BITS = 0.5  # for a pixel, on average. It bounds what a noisy picture takes of the disk
FAILURES = (av.FFmpegError, OSError)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """As an open file of one format, so that FFmpeg follows no playlist and no protocol."""
    with path.open("rb") as file, av.open(file, "r", format="mp4") as video:
        yield video


def add_h264(video: Any, width: int, height: int, rate: Fraction, **options: str) -> Any:
    """A stream whose frames each come out as they go in."""
    stream = video.add_stream("libx264", rate, {"tune": "zerolatency", **options})
    stream.width, stream.height, stream.thread_count = width, height, 1
    stream.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
    return stream


class VideoFile:
    """A new file in `folder`, in fragments, so that it can be read as far as it was written."""

    def __init__(self, folder: Path, camera: str, tick: int, like: Image, delay_ms: int) -> None:
        self._file, self.path = _create(folder, re.sub(r"[^\w-]", "_", camera)[:40])
        self._first = self.newest = tick
        self._frames = 0
        options = {"movflags": "empty_moov+default_base_moof", "flush_packets": "1"}
        options |= {"frag_duration": str(FRAGMENT_US), "video_track_timescale": "1000"}
        self._video = av.open(self._file, "w", format="mp4", options=options)
        about = {"camera": camera, "first_tick": tick, "delay_ms": delay_ms}
        self._video.metadata["comment"] = json.dumps(about)
        height, width, _ = like.shape
        most = str(max(round(MOST_BITS * width * height * KEY_EVERY), 100_000))  # in a second
        quality = {"preset": "ultrafast", "crf": "23", "maxrate": most, "bufsize": most}
        self._stream = add_h264(
            self._video, width, height, Fraction(KEY_EVERY), g=str(KEY_EVERY), **quality
        )
        self._stream.codec_context.time_base = TICK
        self._converter = av.video.reformatter.VideoReformatter()

    def add(self, tick: int, pixels: Image) -> None:
        """`tick` is after the last."""
        rgb = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
        frame = self._converter.reformat(rgb, format=self._stream.pix_fmt)
        frame.pts, frame.time_base = tick - self._first, TICK
        self._video.mux(self._stream.encode(frame))
        self.newest, self._frames = tick, self._frames + 1

    def close(self) -> None:
        """A file that a full disk left empty is removed."""
        try:
            with self._file:
                self._video.close()
        finally:
            with suppress(OSError):
                if not self.path.stat().st_size:
                    self.path.unlink()


def _create(folder: Path, stem: str) -> tuple[IO[bytes], Path]:
    for number in count(1):
        path = folder / PATTERN.replace("*", stem if number == 1 else f"{stem}.{number}")
        with suppress(FileExistsError):
            return path.open("xb", buffering=0), path
    raise AssertionError
