"""From a frame's pixels to the depth up to which each tile of them is surely empty."""

import math
from typing import NamedTuple

from tickguard.protocol.arrays import Floats, Ints

OPEN = -1e-9  # a hole that was not bridged
SHADOW = 0.03  # m: the widest hole that a stereo camera leaves beside an edge
STEEP = 4.0  # an edge's step in depth is more than this many times the width of its hole
APART_SIGMAS = 5.0  # between two surfaces that can be told apart
SURE_SIGMAS = 3.5
WORST_SIGMAS = 4.5  # how low the lowest pixel of a frame falls
NOISE_VOXELS = 0.5  # what noise may cost, before pixels are averaged
FEW_VOXELS = 0.1  # and what it may cost that they are few, before those round the tile join in
BIAS, BIAS_SHARE = 0.001, 0.002  # m, and of the depth: error that does not show as noise
SPRAYED = 9  # of the frame's 16 parts. A line crosses at most 7


class Pixels(NamedTuple):
    depth: Floats  # 0 for no return. A bridged hole gets minus its depth
    width: int
    height: int
    focal: float
    voxel: float
    sigmas: Floats  # of the noise, at even steps of depth from 0
    step: float
    stack: Ints  # room for every pixel
    beside: Floats  # and for its nearest neighbour


def drop_spray(frame: Pixels) -> None:
    """Make holes of lone returns in mid-air, if they are all over the frame. A few are things."""
    count, parts, sprayed = 0, 0, 0
    for row in range(frame.height):
        for column in range(frame.width):
            at = row * frame.width + column
            before = frame.depth[at - 1 if column else at]
            beside = max(before, frame.depth[at + 1 if column + 1 < frame.width else at])
            depth = frame.depth[at]
            if depth > 0 and beside - depth > _apart(frame, depth) and _is_lone(frame, row, column):
                part = 1 << (4 * int(4 * row / frame.height) + int(4 * column / frame.width))
                sprayed += (parts & part) == 0
                parts |= part
                frame.stack[count] = at
                count += 1
    if sprayed >= SPRAYED:
        for lone in range(count):
            frame.depth[frame.stack[lone]] = 0.0


def bridge(frame: Pixels, speckle: float) -> None:
    """Give the depth beside it to each hole that is speckle, under a voxel, or along an edge."""
    wide = 0
    for at in range(len(frame.depth)):
        if frame.depth[at] == 0:
            wide += _bridge_hole(frame, at, speckle)
    if wide:
        for row in range(frame.height):
            _bridge_edges(frame, row * frame.width, 1, frame.width)
        for column in range(frame.width):
            _bridge_edges(frame, column, frame.width, frame.height)


def pool(frame: Pixels, depths: Floats, bounds: Floats, size: int, rows: int, columns: int) -> None:
    """For each tile: its nearest surface's depth, negative if it is bridged, and a lower bound."""
    for row in range(rows):
        for column in range(columns):
            top, bottom = row * size, min(row * size + size, frame.height)
            left, right = column * size, min(column * size + size, frame.width)
            least, bridged = math.inf, math.inf
            for y in range(top, bottom):
                for at in range(y * frame.width + left, y * frame.width + right):
                    if frame.depth[at] > 0:
                        least = min(least, frame.depth[at])
                    else:
                        bridged = min(bridged, -frame.depth[at])
            sigma = _sigma(frame, min(least, bridged))
            depth, bound = -bridged, bridged
            if bridged >= least - APART_SIGMAS * sigma and bridged > -OPEN:
                total, count, within = 0.0, 0.0, min(APART_SIGMAS * sigma, least / 2)
                more = size < 4 and SURE_SIGMAS * sigma > size * FEW_VOXELS * frame.voxel
                left, right = max(left - more, 0), min(right + more, frame.width)
                for y in range(max(top - more, 0), min(bottom + more, frame.height)):
                    for at in range(y * frame.width + left, y * frame.width + right):
                        near = abs(frame.depth[at] - least) <= within
                        total += frame.depth[at] * near
                        count += near
                depth = total / count
                excused = max(WORST_SIGMAS * sigma - NOISE_VOXELS * frame.voxel, 0.0)
                bound = min(depth - SURE_SIGMAS * sigma / math.sqrt(count), least + excused)
            depths[row * columns + column] = depth
            bounds[row * columns + column] = max(bound * (1 - BIAS_SHARE) - BIAS, 0.0)


def _sigma(frame: Pixels, depth: float) -> float:
    sigma: float = frame.sigmas[int(min(depth / frame.step + 0.5, len(frame.sigmas) - 1.0))]
    return sigma


def _apart(frame: Pixels, depth: float) -> float:
    return frame.voxel / 2 + APART_SIGMAS * _sigma(frame, depth)


def _is_lone(frame: Pixels, row: int, column: int) -> int:
    """Whether it stands before nearly all of the 5 by 5 round it, with one companion at most."""
    depth = frame.depth[row * frame.width + column]
    apart = _apart(frame, depth)
    alike, nearer, farther = 0, 0, 0
    for y in range(max(row - 2, 0), min(row + 3, frame.height)):
        for x in range(max(column - 2, 0), min(column + 3, frame.width)):
            other = frame.depth[y * frame.width + x]
            alike += abs(other - depth) <= apart
            nearer += other > 0 and other < depth - apart
            farther += other > depth + apart
    return 1 if alike <= 2 and farther > 3 * (alike + nearer) else 0


def _bridge_hole(frame: Pixels, first: int, speckle: float) -> int:
    """Flood the hole that has this pixel. Return 1 if it stays open."""
    done, count, nearest = 0, 1, math.inf
    top, bottom, left, right = frame.height, 0, frame.width, 0
    frame.stack[done], frame.depth[first] = first, OPEN
    while done < count:
        at = frame.stack[done]
        done += 1
        row = int(at / frame.width)
        column = at - row * frame.width
        top, bottom = min(top, row), max(bottom, row)
        left, right = min(left, column), max(right, column)
        beside = math.inf
        for side in range(4):
            y, x = row + (side == 0) - (side == 1), column + (side == 2) - (side == 3)
            if y >= 0 and y < frame.height and x >= 0 and x < frame.width:
                other = y * frame.width + x
                if frame.depth[other] > 0:
                    beside = min(beside, frame.depth[other])
                elif frame.depth[other] == 0:
                    frame.stack[count], frame.depth[other] = other, OPEN
                    count += 1
        frame.beside[done - 1], nearest = beside, min(nearest, beside)
    extent = max(bottom - top, right - left) + 1
    if nearest == math.inf or extent > max(speckle, frame.focal * frame.voxel / nearest):
        return 1
    for each in range(count):
        beside = frame.beside[each]
        frame.depth[frame.stack[each]] = -(beside if beside < math.inf else nearest)
    return 0


def _bridge_edges(frame: Pixels, first: int, stride: int, count: int) -> None:
    """Along one line, a narrow hole between a near and a far surface belongs to the near one."""
    last = -1  # the latest return
    for place in range(count):
        depth = frame.depth[first + place * stride]
        if depth > 0:
            if last >= 0 and place > last + 1:
                before = frame.depth[first + last * stride]
                near, holes = min(before, depth), place - last - 1
                width = holes * near / frame.focal
                is_edge = abs(before - depth) > max(STEEP * width, frame.voxel)
                if is_edge and (holes <= 2 or width <= SHADOW):
                    for at in range(last + 1, place):
                        if frame.depth[first + at * stride] == OPEN:
                            frame.depth[first + at * stride] = -near
            last = place
