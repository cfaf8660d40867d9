"""A depth frame with its noise, holes and flying pixels accounted for."""

import math
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.mapping.compiled import Call
from tickguard.app_processor.mapping.kernels.pixels import Pixels
from tickguard.protocol.arrays import Depth, Floats

SAMPLES = 6000  # pixels from which noise is measured
BANDS, STEPS = 4, 64  # of depth: those in which it is measured, and those of its table
MEDIAN_BEND = 0.6745 * math.sqrt(6)  # of a second difference, in sigmas
PERCOLATION = 0.593  # the share of random holes at which they all join
UNLIKELY = 16.0  # nats
FINE, COARSE = 0.3, 0.5  # a tile's side in voxels, without noise and with much
NOISY = 0.4  # a sigma in voxels


@dataclass(frozen=True)
class Tiles:
    """Squares of `size` pixels. Both arrays are [rows, columns], in metres."""

    depths: Floats  # of the nearest surface. For a hole, minus what it is taken to be
    bounds: Floats  # up to which the tile is surely empty
    size: int
    shape: tuple[int, ...]  # of the frame
    intrinsics: Floats


def to_tiles(
    depth: Depth, intrinsics: Floats, voxel: float, middle: float, size: int | None = None
) -> Tiles:
    """`middle` is the distance to the space that matters. The frame has passed `check_depth`."""
    pixels, (height, width) = depth.astype(np.float64).ravel(), depth.shape
    focal, step = float(intrinsics.diagonal()[:2].min()), 3 * middle / STEPS
    picks = np.arange(1, pixels.size - 1, max(pixels.size // SAMPLES, 1) | 1)
    triples = pixels[picks + np.array([[-1], [0], [1]])]
    sigmas = _sigmas(triples, np.linspace(0.0, step * (STEPS - 1), STEPS))
    room = np.empty(pixels.size, int), np.empty(pixels.size)
    frame = Pixels(pixels, width, height, focal, voxel, sigmas, step, *room)
    if size is None:
        side = np.interp(sigmas[STEPS // 3], [0, NOISY * voxel], [FINE, COARSE])
        size = max(int(focal * voxel * side / middle), 1)
    rows, columns = -(-height // size), -(-width // size)
    depths, bounds = np.empty((2, rows, columns))
    Call("drop_spray", frame)()
    Call("bridge", frame)(_speckle(triples))
    Call("pool", frame)(depths.ravel(), bounds.ravel(), size, rows, columns)
    return Tiles(depths, bounds, size, depth.shape, intrinsics)


def _sigmas(triples: Floats, depths: Floats) -> Floats:
    """The noise at those depths, from how far pixels lie off the line between their neighbours."""
    left, middle, right = triples[:, (triples.min(axis=0) > 0) & (triples[1] < depths[-1])]
    count = len(middle) // BANDS
    if not count:
        return np.zeros_like(depths)
    bands = middle.argsort()[: BANDS * count].reshape(BANDS, count)
    bends = np.partition(np.abs(left + right - 2 * middle)[bands], count // 2)[:, count // 2]
    return np.asarray(np.interp(depths, middle[bands[:, count // 2]], bends / MEDIAN_BEND))


def _speckle(triples: Floats) -> float:
    """The widest hole, in pixels, that this frame's scattered dropouts could make by chance."""
    between = triples[1, (triples[0] > 0) & (triples[2] > 0)]
    share = min(np.count_nonzero(between == 0) / max(len(between), 1), PERCOLATION * 2 / 3)
    return max(UNLIKELY / math.log(PERCOLATION / share), 2.0) if share else 2.0
