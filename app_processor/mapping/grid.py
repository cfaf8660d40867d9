"""Cubic cells, and the evidence that each holds. Nothing here checks its input."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.mapping.compiled import Call
from tickguard.app_processor.mapping.kernels.cells import Cells, Sight
from tickguard.app_processor.mapping.tiles import Tiles, to_tiles
from tickguard.protocol.arrays import Bools, Depth, Floats
from tickguard.protocol.errors import InputError

FREE, UNKNOWN, OCCUPIED = range(3)
MOST_CELLS = 256**3  # about 1 GB
LEVELS = 5


class Grid:
    """Free space lapses after `lapse` seconds. The arrays are of its `shape`."""

    def __init__(self, lower: Floats, upper: Floats, voxel: float, lapse: float) -> None:
        self.lower, self.upper, self.voxel, self.lapse = lower, upper, voxel, lapse
        counts = np.maximum(np.ceil((upper - lower) / voxel - 1e-9), 1)
        if counts.prod() > MOST_CELLS:
            raise InputError(
                f"voxel: {voxel:g} m makes {counts.prod():.3g} cells, and the limit is "
                f"{MOST_CELLS:.3g}; use a larger voxel"
            )
        self.shape: tuple[int, int, int] = tuple(counts.astype(int).tolist())
        self.odds, self.stamps, self.signed, self.weights = np.zeros((4, *self.shape))
        self.stamps[:] = -math.inf
        arrays = (each.ravel() for each in (self.odds, self.stamps, self.signed, self.weights))
        odds, stamps, signed, weights = arrays
        viewers = np.zeros(len(odds), int)
        self._cells = Cells(odds, stamps, viewers, signed, weights, *self.shape, voxel)

    def tiles(
        self, depth: Depth, intrinsics: Floats, pose: Floats, size: int | None = None
    ) -> Tiles:
        centre, diagonal = (self.lower + self.upper) / 2, math.dist(self.lower, self.upper)
        middle = max(math.dist(centre, pose[:3, 3]), diagonal / 2)
        return to_tiles(depth, intrinsics, self.voxel, middle, size)

    def fuse(
        self, tiles: Tiles, pose: Floats, time: float, viewer: int, is_fixed: bool = False
    ) -> None:
        """`viewer` is a number for the camera."""
        lows = np.empty((min(LEVELS, min(tiles.bounds.shape).bit_length()), *tiles.bounds.shape))
        lows[0] = window = tiles.bounds
        for level in range(1, len(lows)):
            half = 1 << level - 1
            window = np.minimum(window[half:], window[:-half])
            out = lows[level, : len(window), : window.shape[1] - half]
            window = np.minimum(window[:, half:], window[:, :-half], out=out)
        steps = np.diag([self.voxel] * 3 + [1.0])
        steps[:3, 3] = self.lower + self.voxel / 2
        steps = np.array(np.linalg.solve(pose, steps).T, float, order="C")
        (fx, _, cx), (_, fy, cy), _ = tiles.intrinsics.tolist()
        (levels, rows, columns), (height, width) = lows.shape, tiles.shape
        lens = 1 / tiles.size, float(width), float(height), fx, fy, cx + 0.5, cy + 0.5
        arrays = lows.ravel(), tiles.depths.ravel(), steps
        sight = Sight(*arrays, levels, rows, columns, *lens, is_fixed)
        Call("fuse", self._cells, sight)(time, viewer)

    def in_view(self, time: float) -> Bools:
        """The cells that a camera has lately looked at, whether or not it could see them."""
        return self.stamps >= time - self.lapse

    def free(self, time: float) -> Bools:
        return (self.odds < 0) & self.in_view(time)

    def cells(self, time: float) -> NDArray[np.uint8]:
        return (~self.free(time)).astype(np.uint8) + (self.odds > 0)


def spread(values: NDArray[Any], combine: np.ufunc = np.logical_or) -> NDArray[Any]:
    """Each value combined with those of all its neighbours, the diagonal ones too."""
    for axis in range(values.ndim):
        before, values = values.swapaxes(0, axis), values.copy()
        after = values.swapaxes(0, axis)
        combine(after[1:], before[:-1], out=after[1:])
        combine(after[:-1], before[1:], out=after[:-1])
    return values
