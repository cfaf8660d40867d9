"""Separation: the search for the direction in which two solids are farthest apart.

Safety does not rest on it. Along any direction, the gap is no more than the true distance.
"""

from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core.kinematics import dot, lowest, turned, within
from tickguard.safety_mcu.core.native import micropython, ptr32

MOST_CHORD = 11000  # along each axis, so that no place in a search passes 16 bits
TOUCHING = 3  # units between two cores, below which there is no telling a direction
UNIT = 0x8000
SHORT_UNIT = 0x7FFE  # a direction this long is no longer than a UNIT once it is rounded
FIRST_ROOT = 20000  # within a third of a length between 1 and the root of 3 half UNITs


@micropython.viper
def search(b: ptr32, g: int, r: int, pose: int) -> None:
    """Move a rule's NEAR toward the other core, over the piece from `pose`, and set its NORMAL.

    The place slides along each edge of its own core and along its chord, and then the other
    core's nearest place slides along that core's edges. Begun where it last ended, that is enough.
    """
    zero = bar.ZERO
    one = b[r + bar.SOLID]
    other = b[r + bar.OTHER]
    b[bar.COARSE] = int(b[g + bar.LIVE] > 0)
    for axis in range(3):
        copy(b, one + 3 * axis, bar.POINT)
        relate(b, r, pose, 0)
        copy(b, bar.POINT, bar.AXES + 3 * axis)
        for row in range(3):
            b[bar.BACK + 3 * row + axis] = b[bar.POINT + row]
    locate_near(b, r, pose + bar.FRAME_WORDS)
    copy(b, bar.POINT, bar.CHORD)
    locate_near(b, r, pose)
    for row in range(3):
        chord = (b[bar.CHORD + row] - b[bar.POINT + row]) * b[bar.SHARE] >> bar.SHARE_BITS
        chord = int(within(chord, MOST_CHORD))
        b[bar.CHORD + row] = chord + zero
        b[bar.POINT + row] = b[bar.POINT + row] + (chord >> 1)
    if b[bar.COARSE]:
        coarsen(b, r + bar.NEAR)
        for axis in range(3):
            b[bar.SMALL + bar.HALF + axis] = b[one + bar.HALF + axis] >> bar.COARSE_BITS
        one = bar.SMALL
    b[bar.WHEN] = zero
    slide(b, bar.CHORD, bar.WHEN, bar.SINE_HALF, other)
    for axis in range(3):
        slide(b, bar.AXES + 3 * axis, r + bar.NEAR + axis, b[one + bar.HALF + axis], other)
    cross_over(b, other, bar.WITNESS, bar.AXES, r + bar.NEAR)
    for axis in range(3):
        slide(b, bar.BACK + 3 * axis, bar.WITNESS + axis, b[other + bar.HALF + axis], one)
    cross_over(b, one, r + bar.NEAR, bar.BACK, bar.WITNESS)

    point_outward(b, other)
    carry(b, other, 0)
    if b[g + bar.FREE]:
        carry(b, b[other + bar.LINK] + pose, 0)
    set_normal(b, r)
    if b[bar.COARSE]:
        for axis in range(3):
            b[r + bar.NEAR + axis] = (b[r + bar.NEAR + axis] - zero << bar.COARSE_BITS) + zero
        reach_behind(b, r)


@micropython.viper
def coarsen(b: ptr32, place: int) -> None:
    for row in range(3):
        b[place + row] = (b[place + row] - bar.ZERO >> bar.COARSE_BITS) + bar.ZERO


@micropython.viper
def reach_behind(b: ptr32, r: int) -> None:
    """Set a live rule's BEHIND, from where its obstacle now is."""
    o = b[r + bar.OTHER]
    x = bar.ZERO - b[r + bar.NORMAL]
    y = bar.ZERO - b[r + bar.NORMAL + 1]
    z = bar.ZERO - b[r + bar.NORMAL + 2]
    reach = b[o + bar.RADIUS] - int(lowest(b, o, x, y, z))
    b[r + bar.BEHIND] = (reach << bar.COARSE_BITS) + bar.ZERO


@micropython.viper
def locate_near(b: ptr32, r: int, pose: int) -> None:
    copy(b, r + bar.NEAR, bar.POINT)
    carry(b, b[r + bar.SOLID], 1)
    relate(b, r, pose, 1)


@micropython.viper
def relate(b: ptr32, r: int, pose: int, is_place: int) -> None:
    """Take POINT, a place or a direction, from the first solid's link to the second solid."""
    other = b[r + bar.OTHER]
    carry(b, b[b[r + bar.SOLID] + bar.LINK] + pose, is_place)
    if b[other + bar.LINK] != b[bar.BASE]:
        fetch(b, b[other + bar.LINK] + pose, is_place)
    elif is_place & b[bar.COARSE]:
        coarsen(b, bar.POINT)
    fetch(b, other, is_place)


@micropython.viper
def carry(b: ptr32, frame: int, is_place: int) -> None:
    """Take POINT out of a frame."""
    x = int(turned(b, frame, bar.POINT))
    y = int(turned(b, frame + 1, bar.POINT))
    z = int(turned(b, frame + 2, bar.POINT))
    b[bar.POINT] = x + (b[frame + bar.ORIGIN] if is_place else bar.ZERO)
    b[bar.POINT + 1] = y + (b[frame + bar.ORIGIN + 1] if is_place else bar.ZERO)
    b[bar.POINT + 2] = z + (b[frame + bar.ORIGIN + 2] if is_place else bar.ZERO)


@micropython.viper
def fetch(b: ptr32, frame: int, is_place: int) -> None:
    """Take POINT into a frame."""
    x = b[bar.POINT] - (b[frame + bar.ORIGIN] if is_place else bar.ZERO)
    y = b[bar.POINT + 1] - (b[frame + bar.ORIGIN + 1] if is_place else bar.ZERO)
    z = b[bar.POINT + 2] - (b[frame + bar.ORIGIN + 2] if is_place else bar.ZERO)
    for axis in range(3):
        b[bar.POINT + axis] = int(dot(b, frame + 3 * axis, x, y, z)) + bar.ZERO


@micropython.viper
def slide(b: ptr32, axis: int, word: int, most: int, solid: int) -> None:
    """Move POINT along an axis toward a solid's core, by Newton's method.

    `word` is its place along that axis, which stays within `most` of zero. The first step may run
    past an edge, so the second may only come back. The third undoes both if they did harm.
    """
    if most == 0:
        return
    first = before = b[word] - bar.ZERO
    low = -most
    high = most
    farthest = 0
    for step in range(3):
        pull = stiffness = square = 0
        for row in range(3):
            outside = b[bar.POINT + row] - bar.ZERO
            outside -= int(within(outside, b[solid + bar.HALF + row]))
            if outside:
                along = b[axis + row] - bar.ZERO
                pull += outside * along
                stiffness += along * along
                square += (outside >> 1) * (outside >> 1)
        if step == 0:
            farthest = square
        after = before - pull // ((stiffness >> 15) + 1)
        after = low if after < low else high if after > high else after
        if step == 2:
            after = first if square > farthest else before
        if after == before and square <= farthest:
            return
        low = before if before < after else after
        high = before + after - low
        b[word] = after + bar.ZERO
        for row in range(3):
            move = (b[axis + row] - bar.ZERO) * (after - before) + bar.SINE_HALF >> bar.SINE_BITS
            b[bar.POINT + row] = b[bar.POINT + row] + move
        before = after


@micropython.viper
def cross_over(b: ptr32, solid: int, nearest: int, axes: int, start: int) -> None:
    """Find the place in a solid's core that is nearest to POINT, and let POINT be that place.

    It is then given in the frame that has these `axes`, where it was at `start`.
    """
    for row in range(3):
        place = int(within(b[bar.POINT + row] - bar.ZERO, b[solid + bar.HALF + row]))
        b[nearest + row] = place + bar.ZERO
    x = b[nearest] - b[bar.POINT]
    y = b[nearest + 1] - b[bar.POINT + 1]
    z = b[nearest + 2] - b[bar.POINT + 2]
    for axis in range(3):
        b[bar.POINT + axis] = b[start + axis] + int(dot(b, axes + 3 * axis, x, y, z))


@micropython.viper
def point_outward(b: ptr32, solid: int) -> None:
    """Turn POINT into the way from a solid's core to it, or from inside to the nearest face.

    Its longest coordinate is made half a UNIT, and NEAREST is what that was, or 0 from inside.
    """
    face = sign = 0
    highest = -bar.ZERO
    for row in range(3):
        place = b[bar.POINT + row] - bar.ZERO
        height = (place if place > 0 else -place) - b[solid + bar.HALF + row]
        if height > highest:
            highest = height
            face = row
            sign = place >> 30 | 1
    highest = b[bar.NEAREST] = highest if highest >= TOUCHING else 0
    for row in range(3):
        place = sign * bar.SINE_HALF if row == face else 0
        if highest:
            place = b[bar.POINT + row] - bar.ZERO
            place -= int(within(place, b[solid + bar.HALF + row]))
            place = place * bar.SINE_HALF // highest
        b[bar.POINT + row] = place + bar.ZERO


@micropython.viper
def set_normal(b: ptr32, r: int) -> None:
    """From POINT. Newton's method comes to its length from above, so it is never too long."""
    x = b[bar.POINT] - bar.ZERO
    y = b[bar.POINT + 1] - bar.ZERO
    z = b[bar.POINT + 2] - bar.ZERO
    square = x * x + y * y + z * z
    root = (FIRST_ROOT + square // FIRST_ROOT >> 1) + 1
    root = (root + square // root >> 1) + 1
    b[bar.NEAREST] = b[bar.NEAREST] * root >> bar.SINE_BITS - 1
    x = x * SHORT_UNIT // root
    y = y * SHORT_UNIT // root
    z = z * SHORT_UNIT // root
    b[r + bar.NORMAL] = x + bar.ZERO
    b[r + bar.NORMAL + 1] = y + bar.ZERO
    b[r + bar.NORMAL + 2] = z + bar.ZERO
    b[r + bar.BEHIND] = bar.ZERO - int(lowest(b, b[r + bar.OTHER], -x, -y, -z))


@micropython.viper
def copy(b: ptr32, source: int, target: int) -> None:
    b[target] = b[source]
    b[target + 1] = b[source + 1]
    b[target + 2] = b[source + 2]
