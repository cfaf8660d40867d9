"""A made-up camera whose frames show their own number."""

import time
from functools import cache

import numpy as np
from PIL import Image as Picture

from tickguard.app_processor.cameras import Frame
from tickguard.protocol.arrays import Image

BITS = 16
LOOPED = 24  # frames of the scene
NOISE = 3.0  # levels of 255, as a webcam's indoors


@cache
def scene(width: int, height: int) -> list[Image]:
    """Detail at every scale, which pans to and fro as under a wrist camera, with sensor noise."""
    random, size = np.random.default_rng(0), (width + LOOPED * 2, height)
    layers = [
        np.asarray(
            Picture.fromarray(random.integers(0, 256, (cells, cells, 3), np.uint8)).resize(size)
        )
        for cells in (4, 16, 64, 256)
    ]
    wide = np.average(layers, axis=0, weights=(8, 4, 2, 1)).astype(np.float32)
    shifts = (4 * min(index, LOOPED - index) for index in range(LOOPED))
    return [
        (wide[:, x : x + width] + NOISE * random.standard_normal((height, width, 3), np.float32))
        .clip(0, 255)
        .astype(np.uint8)
        for x in shifts
    ]


def numbered(number: int, width: int, height: int) -> Image:
    """Its top eighth has the number's bits, in black and white."""
    pixels = scene(width, height)[number % LOOPED].copy()
    pixels[: height // 8] = 255 * (number >> np.arange(width) * BITS // width & 1)[:, None]
    return pixels


def number_of(pixels: Image) -> int:
    height, width, _ = pixels.shape
    middles = (2 * np.arange(BITS) + 1) * width // (2 * BITS)
    return int(((pixels[height // 16, middles, 1] > 127) << np.arange(BITS)).sum())


class CountingCamera:
    """Frame n is captured at `began + n / rate_hz`."""

    def __init__(self, size: tuple[int, int] = (640, 480), rate_hz: float = 30.0) -> None:
        scene(*size)
        self.began, self._size, self._rate_hz, self._count = time.monotonic(), size, rate_hz, 0

    def read(self) -> Frame:
        self._count += 1
        due = self.began + self._count / self._rate_hz
        while (left := due - time.monotonic()) > 0:
            time.sleep(left)
        return Frame(numbered(self._count, *self._size), due)
