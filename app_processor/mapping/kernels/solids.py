"""Distances to rounded boxes, and growing a box over cells while it keeps clear of spheres."""

import math

from tickguard.protocol.arrays import Floats, Ints, Vector, Vectors

PROJECTIONS = 4


def touch(
    solids: Vectors, rays: Vectors, nears: Floats, fars: Floats, pads: Floats, found: Ints
) -> None:
    """Whether each stretch of a ray from the origin comes within its pad of a solid.

    A solid is five rows: its axes, its centre, and its half edges with its radius.
    """
    for each in range(len(found)):
        ray, found[each] = rays[each], 0
        for first in range(0, len(solids), 5):
            if _touches(solids, first, ray, nears[each], fars[each], pads[each]):
                found[each] = 1
                break


def _touches(solids: Vectors, first: int, ray: Vector, near: float, far: float, pad: float) -> int:
    """It goes to and fro between the ray and the box, each time to the nearest point."""
    centre, half = solids[first + 3], solids[first + 4]
    on_box, reach = centre, pad + half[3]
    for turn in range(PROJECTIONS if near < far else 1):
        place = ray * (min(max((on_box @ ray) / (ray @ ray), near), far) if near < far else near)
        offset = place - centre
        bound = half[0] + half[1] + half[2] + reach
        if turn == 0 and offset @ offset > bound * bound:
            return 0
        x, y, z = solids[first], solids[first + 1], solids[first + 2]
        on_box = centre + x * min(max(offset @ x, -half[0]), half[0])
        on_box = on_box + y * min(max(offset @ y, -half[1]), half[1])
        on_box = on_box + z * min(max(offset @ z, -half[2]), half[2])
        if (place - on_box) @ (place - on_box) <= reach * reach:
            return 1
    return 0


def survey_cells(cells: Vectors, spheres: Vectors, least: Floats, nearest: Ints) -> None:
    """For each sphere's centre: the distance to the nearest cell, and which that is."""
    for sphere in range(len(spheres)):
        centre, square, found = spheres[sphere], math.inf, 0
        for each in range(len(cells)):
            offset = cells[each] - centre
            if offset @ offset < square:
                square, found = offset @ offset, each
        least[sphere], nearest[sphere] = math.sqrt(square), found


def grow(cells: Vectors, spheres: Vectors, taken: Ints, jump: float) -> None:
    """Take cells in turn into a box along the axes, if it then stays out of every sphere.

    A cell that is over `jump` from the box so far is left. A sphere's radius is its fourth number.
    """
    culprit, first = 0, 0
    low, high = cells[first], cells[first]
    for each in range(len(taken)):
        cell = cells[each]
        apart = _outside(cell, low, high)
        taken[each] = apart <= jump * jump
        if apart > 0 and taken[each]:
            lower, higher = low, high
            lower[0], higher[0] = min(low[0], cell[0]), max(high[0], cell[0])
            lower[1], higher[1] = min(low[1], cell[1]), max(high[1], cell[1])
            lower[2], higher[2] = min(low[2], cell[2]), max(high[2], cell[2])
            for _ in range(len(spheres)):  # from the one that was last in the way
                sphere = spheres[culprit]
                if _outside(sphere, lower, higher) < sphere[3] * sphere[3]:
                    taken[each] = 0
                    break
                culprit = culprit + 1 if culprit + 1 < len(spheres) else 0
            if taken[each]:
                low, high = lower, higher
    if jump < math.inf:
        for each in range(len(taken)):
            taken[each] = _outside(cells[each], low, high) == 0


def _outside(place: Vector, low: Vector, high: Vector) -> float:
    """The square of its distance from the box."""
    under, over = low - place, place - high
    x, y, z = max(under[0], over[0]), max(under[1], over[1]), max(under[2], over[2])
    square: float = max(x, 0.0) * x + max(y, 0.0) * y + max(z, 0.0) * z
    return square
