"""A `VideoWriter` in a process of its own, where it can be slow, hang or crash."""

import atexit
import math
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from tickguard.app_processor.cameras.video import RETRY_S, VideoWriter
from tickguard.protocol.arrays import Image
from tickguard.protocol.child import Child
from tickguard.protocol.errors import TickguardError

HANG_S = 10.0


class VideoProcess:
    """Pixels go through a file in memory. A socket would take each frame in several turns of the
    scheduler, and on a busy computer those add up to more than a frame's period.
    """

    def __init__(self, record: Path) -> None:
        self._record, self._pixels = record, _file_in_memory()
        self._failure, self._retry_at = "", 0.0
        self._child: Child | None = self._start()

    def add_all(self, camera: str, frames: list[tuple[int, Image]], delay_ms: int) -> list[str]:
        """Return, for each, why it is lost if it is."""
        try:
            if not self._child and time.monotonic() >= self._retry_at:
                self._child = self._start()
            buffers = [np.ascontiguousarray(pixels).data for _, pixels in frames]
            os.pwritev(self._pixels.fileno(), buffers, 0)
        except (TickguardError, OSError) as error:
            self._fail(error)
        ticks, shape = [tick for tick, _ in frames], frames[0][1].shape
        return self._call("take", camera, ticks, shape, delay_ms) or [self._failure] * len(frames)

    def end_files(self) -> None:
        self._call("end_files")

    def close(self) -> None:
        self.end_files()
        if self._child:
            self._child.close()
        self._pixels.close()

    def _start(self) -> Child:
        shared, one_thread = self._pixels.fileno(), {"OPENBLAS_NUM_THREADS": "1"}
        return Child(
            "the video encoder",
            _Encoder,
            self._record,
            shared,
            descriptors=[shared],
            environment=one_thread,
        ).started()

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._child and self._child.call(method, *arguments, within_s=HANG_S)
        except TickguardError as error:
            return self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self._child:
            self._child.close()
        self._child, self._failure, self._retry_at = None, str(error), time.monotonic() + RETRY_S


class _Encoder(VideoWriter):
    def __init__(self, record: Path, shared: int) -> None:
        super().__init__(record)
        self._shared = shared
        atexit.register(self.close)
        # It gets its share of the processor, but takes it from no one as it wakes.
        with suppress(AttributeError, OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))

    def take(
        self, camera: str, ticks: list[int], shape: tuple[int, ...], delay_ms: int
    ) -> list[str]:
        data = os.pread(self._shared, len(ticks) * math.prod(shape), 0)
        frames = np.frombuffer(data, np.uint8).reshape(-1, *shape)
        return self.add_all(camera, list(zip(ticks, frames, strict=True)), delay_ms)


def _file_in_memory() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("frames"), "rb")
    return tempfile.TemporaryFile()
