"""One frame's evidence for each cell.

A cell is projected into the frame, and is seen free only if every tile under it is empty to beyond
its far side. So nothing slips between rays, and the cost goes with the cells and not the pixels.
"""

import math
from typing import NamedTuple

from tickguard.protocol.arrays import Floats, Ints, Vector, Vectors

HIT, MISS = 0.85, -1.2  # log-odds. A miss says more: the whole cell was seen through
LEAST_ODDS, MOST_ODDS = -2.0, 3.5
BAND = 3.0  # voxels, at which the signed distance is truncated
MOST_WEIGHT = 16.0
RIM = 1.5  # pixels that a thing may reach beyond the centre of its last
CONTESTED = 0.1  # s for which one camera's hit outweighs another's miss
UNSEEN = -1.0  # in place of a bound: it tells nothing
ALONG_X, ALONG_Y, ALONG_Z, FIRST = 0, 1, 2, 3


class Cells(NamedTuple):
    odds: Floats  # below 0 is free, and above it occupied
    stamps: Floats  # when each was last in view
    viewers: Ints  # whose evidence it has
    signed: Floats
    weights: Floats
    nx: int
    ny: int
    nz: int
    voxel: float


class Sight(NamedTuple):
    lows: Floats  # by level k and tile: the least bound of the 2^k by 2^k tiles from there
    depths: Floats  # by tile
    grid: Vectors  # in the camera's frame: a step along each axis, and the first cell's centre
    levels: int
    rows: int
    columns: int
    per_pixel: float  # tiles
    width: float
    height: float
    fx: float
    fy: float
    cx: float  # from the frame's edge
    cy: float
    is_fixed: int


def fuse(cells: Cells, sight: Sight, time: float, viewer: int) -> None:
    x, y, z = sight.grid[ALONG_X], sight.grid[ALONG_Y], sight.grid[ALONG_Z]
    deep = (abs(x[2]) + abs(y[2]) + abs(z[2])) / 2
    for i in range(cells.nx):
        for j in range(cells.ny):
            for k in range(cells.nz):
                centre = sight.grid[FIRST] + x * (1.0 * i) + y * (1.0 * j) + z * (1.0 * k)
                if centre[2] > deep * 1.001:
                    _fuse_cell(
                        cells, sight, (i * cells.ny + j) * cells.nz + k, centre, deep, time, viewer
                    )


def _fuse_cell(
    cells: Cells, sight: Sight, at: int, centre: Vector, deep: float, time: float, viewer: int
) -> None:
    u = sight.fx * centre[0] / centre[2] + sight.cx
    v = sight.fy * centre[1] / centre[2] + sight.cy
    if u < 0 or u >= sight.width or v < 0 or v >= sight.height:
        return
    tile = int(v * sight.per_pixel) * sight.columns + int(u * sight.per_pixel)
    ahead, band = sight.depths[tile] - centre[2], BAND * cells.voxel
    if sight.depths[tile] > 0 and ahead > -band and time >= cells.stamps[at]:
        weight = cells.weights[at]
        cells.signed[at] = (cells.signed[at] * weight + min(ahead, band)) / (weight + 1)
        cells.weights[at] = min(weight + 1, MOST_WEIGHT)

    nearest = _nearest(sight, centre, 0.5, deep)
    is_free = nearest > centre[2] + deep
    if not is_free:  # its eighths hug it more closely than its bounding box does
        is_free = nearest >= 0 and _are_eighths_free(sight, centre, deep / 2) > 0
    odds, is_own = cells.odds[at], cells.viewers[at] == viewer
    if is_free:
        if time < cells.stamps[at] + (CONTESTED if odds > 0 and not is_own else 0.0) and odds != 0:
            return
        odds = max(odds + MISS, LEAST_ODDS)
    elif nearest >= centre[2] - deep or (sight.depths[tile] > 0 and abs(ahead) <= 1.5 * deep):
        odds = min(max(odds, 0.0) + HIT, MOST_ODDS)  # a new thing counts at once
    elif nearest < 0 and is_own and odds > 0 and (sight.is_fixed or odds <= HIT):
        odds = 0.0  # no miss can clear the edge of a view, of a thing that left or a flying pixel
    elif nearest < 0 or odds > 0 or (odds < 0 and not is_own):
        return
    else:  # hidden, and from the very camera that saw it free
        odds = 0.0
    cells.stamps[at] = time if is_free else max(time, cells.stamps[at])
    cells.odds[at], cells.viewers[at] = odds, viewer


def _are_eighths_free(sight: Sight, centre: Vector, deep: float) -> int:
    for eighth in range(8):
        part = centre
        for axis in range(3):
            part = part + sight.grid[axis] * (0.25 if eighth >> axis & 1 else -0.25)
        if _nearest(sight, part, 0.25, deep) <= part[2] + deep:
            return 0
    return 1


def _nearest(sight: Sight, centre: Vector, half: float, deep: float) -> float:
    """The least bound under a cube, which reaches `half` a voxel and `deep` along the view.

    One that is partly out of view is UNSEEN, unless something is in it.
    """
    across, down, wide, high = centre[0] / centre[2], centre[1] / centre[2], 0.0, 0.0
    for axis in range(3):
        step = sight.grid[axis]
        wide += abs(step[0] - across * step[2])
        high += abs(step[1] - down * step[2])
    scale = half / (centre[2] - deep)
    u, du = sight.fx * across + sight.cx, sight.fx * wide * scale
    v, dv = sight.fy * down + sight.cy, sight.fy * high * scale
    rim = RIM - 0.5  # from the edge of a pixel
    left = int(min(max((u - du - rim) * sight.per_pixel, 0.0), sight.columns - 1.0))
    right = int(min(max((u + du + rim) * sight.per_pixel, 0.0), sight.columns - 1.0)) + 1
    top = int(min(max((v - dv - rim) * sight.per_pixel, 0.0), sight.rows - 1.0))
    bottom = int(min(max((v + dv + rim) * sight.per_pixel, 0.0), sight.rows - 1.0)) + 1
    level, shorter = 0, min(right - left, bottom - top)
    while level + 1 < sight.levels and 2 << level <= shorter:
        level += 1
    side, least, row = 1 << level, math.inf, top
    while row < bottom:
        first = (level * sight.rows + min(row, bottom - side)) * sight.columns
        column = left
        while column < right:
            least = min(least, sight.lows[first + min(column, right - side)])
            column += side
        row += side
    is_cut = u < du or u + du > sight.width or v < dv or v + dv > sight.height
    return UNSEEN if is_cut and least > centre[2] + deep else least
