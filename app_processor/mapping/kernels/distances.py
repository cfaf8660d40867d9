"""Euclidean distances to the blocked cells, in voxels.

From a corner of the grid, the nearest point of a cell is a corner too, so the transform of the
corners is exact. A squared distance less the square of the place is concave, so what is
interpolated between corners, less that square's bulge, is a lower bound.
"""

import math
from typing import NamedTuple

from tickguard.protocol.arrays import Floats, Ints


class Field(NamedTuple):
    squares: Floats  # by corner
    blocked: Floats  # by cell
    nx: int  # cells
    ny: int
    nz: int


def spread(
    squares: Floats, roots: Ints, heights: Floats, starts: Floats, count: int, stride: int
) -> None:
    """Felzenszwalb and Huttenlocher's lower envelope of parabolas, along each line of one axis."""
    for block in range(int(len(squares) / (count * stride))):
        for first in range(block * count * stride, block * count * stride + stride):
            last = -1
            for place in range(count):
                height, start = squares[first + place * stride] + place * place, -math.inf
                if height < math.inf:
                    while last >= 0:
                        start = (height - heights[last]) / (2 * (place - roots[last]))
                        if start > starts[last]:
                            break
                        last -= 1
                    last += 1
                    roots[last], heights[last], starts[last] = place, height, start
            lowest = 0
            for place in range(count if last >= 0 else 0):
                while lowest < last and starts[lowest + 1] < place:
                    lowest += 1
                squares[first + place * stride] = heights[lowest] + place * (
                    place - 2 * roots[lowest]
                )


def query(field: Field, places: Floats, found: Floats) -> None:
    """`places` has x, y and z of each, in voxels and within the grid."""
    for each in range(len(found)):
        x, y, z = places[3 * each], places[3 * each + 1], places[3 * each + 2]
        i, j, k = min(int(x), field.nx - 1), min(int(y), field.ny - 1), min(int(z), field.nz - 1)
        u, v, w = x - i, y - j, z - k
        square = -u * (1 - u) - v * (1 - v) - w * (1 - w)
        for corner in range(8):
            di, dj, dk = corner >> 2, corner >> 1 & 1, corner & 1
            weight = (u if di else 1 - u) * (v if dj else 1 - v) * (w if dk else 1 - w)
            at = ((i + di) * (field.ny + 1) + j + dj) * (field.nz + 1) + k + dk
            square += weight * field.squares[at]
        if square < 1:  # the bound is loosest here, and only the cells next to it can be nearer
            square = 1.0
            for a in range(max(i - 1, 0), min(i + 2, field.nx)):
                for b in range(max(j - 1, 0), min(j + 2, field.ny)):
                    for c in range(max(k - 1, 0), min(k + 2, field.nz)):
                        if field.blocked[(a * field.ny + b) * field.nz + c]:
                            square = min(square, _beside(x, a) + _beside(y, b) + _beside(z, c))
        found[each] = math.sqrt(square)


def _beside(place: float, cell: int) -> float:
    gap = max(abs(place - cell - 0.5) - 0.5, 0.0)
    return gap * gap
