"""Obstacles: the shapes that the host says are near the arm, and how they swell with age.

Their rules are in groups of their own, so no list can loosen a fixed barrier.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.line import grow, renew
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.states import brake, settle
from tickguard.safety_mcu.core.watch import LONG_AGO

ASKEW = 0x40000  # a thousandth, in a product of two halved axes


@micropython.viper
def take_obstacles(m: ptr32, w: ptr32, b: ptr32, words: int) -> int:
    """Put the incoming list in force, whole or not at all. Return a reason to refuse it, or 0."""
    frame = m[at.INCOMING]
    if b[bar.STAGES_END] == 0 or b[bar.SLOTS] == 0 or words < wire.OBSTACLES_FIRST:
        return wire.REFUSED_SHAPE
    count = w[frame + wire.OBSTACLES_COUNT]
    if count > b[bar.SLOTS] or words != wire.OBSTACLES_FIRST + count * wire.OBSTACLE_WORDS:
        return wire.REFUSED_SHAPE
    return int(take_list(m, w, b, count))


@micropython.viper
def take_list(m: ptr32, w: ptr32, b: ptr32, count: int) -> int:
    b[bar.SPENT] = bar.LIST_WORK
    frame = m[at.INCOMING]
    evidence = w[frame + wire.OBSTACLES_EVIDENCE]
    age = m[wire.TICK] - evidence & wire.WRAP
    if age >= wire.HALF:
        return wire.REFUSED_FUTURE
    first = frame + wire.OBSTACLES_FIRST
    end = first + count * wire.OBSTACLE_WORDS
    for given in range(first, end, wire.OBSTACLE_WORDS):
        if w[given + wire.OBSTACLE_NEWER] > age:
            return wire.REFUSED_FUTURE
        if not (int(is_in_range(w, given)) and int(is_square(w, given))):
            return wire.REFUSED_RANGE

    known = b[bar.OBSTACLES_END] if m[at.LISTED] else 0
    b[bar.OBSTACLES_END] = b[bar.OBSTACLES]
    for given in range(first, end, wire.OBSTACLE_WORDS):
        o = b[bar.OBSTACLES_END]
        moved = int(move_obstacle(b, w, o, given))
        b[o + bar.LOSS] = (moved if o < known else bar.MOST_SWELL) << bar.FINE_BITS
        b[o + bar.SEEN] = evidence + w[given + wire.OBSTACLE_NEWER] & wire.WRAP
        b[bar.OBSTACLES_END] = o + bar.OBSTACLE_WORDS
    b[bar.EVIDENCE] = evidence
    m[at.LISTED] = w[frame + wire.SEQUENCE] % wire.LIST_NUMBERS + 1
    m[at.WATCHING] = 1
    renew_rules(b, count)
    return 0


@micropython.viper
def is_in_range(w: ptr32, given: int) -> int:
    for word in range(bar.FRAME_WORDS):
        value = w[given + word] - bar.ZERO
        most = 1 << bar.SINE_BITS if word < bar.ORIGIN else bar.MOST_CENTER
        if value > most or -value > most:
            return 0
    for word in range(4):  # its halves and its radius
        if w[given + wire.OBSTACLE_HALF + word] > bar.MOST_HALF:
            return 0
    return 1


@micropython.viper
def is_square(w: ptr32, given: int) -> int:
    """Whether its axes are of unit length and at right angles, as a search takes them to be."""
    for axis in range(3):
        one = given + 3 * axis
        other = given if axis == 2 else one + 3
        square = -1 << 2 * bar.SINE_BITS - 2
        product = 0
        for row in range(3):
            part = w[one + row] - bar.ZERO >> 1
            square += part * part
            product += part * (w[other + row] - bar.ZERO >> 1)
        if square > ASKEW or -square > ASKEW or product > ASKEW or -product > ASKEW:
            return 0
    return 1


@micropython.viper
def move_obstacle(b: ptr32, w: ptr32, o: int, given: int) -> int:
    """Fill a slot. Return the most units by which the new shape passes the old."""
    moved = int(renew(b, o + bar.RADIUS, w[given + wire.OBSTACLE_RADIUS]))
    for axis in range(3):
        turn = 0
        for row in range(3):
            turn += int(renew(b, o + 3 * axis + row, w[given + 3 * axis + row]))
        half = w[given + wire.OBSTACLE_HALF + axis]
        moved += int(renew(b, o + bar.HALF + axis, half)) + (turn * half + 0x7FFF >> bar.SINE_BITS)
        moved += int(renew(b, o + bar.ORIGIN + axis, w[given + bar.ORIGIN + axis]))
    b[o + bar.PACE] = w[given + wire.OBSTACLE_SPEED]
    return moved << bar.COARSE_BITS


@micropython.viper
def renew_rules(b: ptr32, count: int) -> None:
    """Bring in the rules of so many obstacles, and forget what no longer holds of each."""
    for g in range(b[bar.STAGES_END], b[bar.FIXED], bar.GROUP_WORDS):
        b[g + bar.RULES_END] = b[g + bar.RULES] + count * b[g + bar.LIVE]
        for r in range(b[g + bar.RULES], b[g + bar.RULES_END], bar.RULE_WORDS):
            b[r + bar.DISTANCE] = bar.UNKNOWN
            loss = b[b[r + bar.OTHER] + bar.LOSS]
            if loss:
                spare = b[r + bar.SPARE] - loss
                b[r + bar.SPARE] = spare if spare > 0 else 0
                b[r + bar.SOFT] = 0  # its next check lifts that to where the arm then is


@micropython.viper
def watch_obstacles(b: ptr32, m: ptr32) -> None:
    """In every armed tick: brake if a list is needed, and there is none that is fresh."""
    age = m[wire.TICK] - b[bar.EVIDENCE] & wire.WRAP
    if age > LONG_AGO:
        m[at.LISTED] = 0
    b[bar.GROUPS] = b[bar.STAGES_END] if m[at.LISTED] else b[bar.FIXED]
    lapsed = age > b[bar.LAPSE] or m[at.LISTED] == 0
    if lapsed and m[at.WATCHING] | b[bar.REQUIRED] and m[wire.STATE] == wire.TRACK:
        brake(m, wire.CAUSE_OBSTACLES, 0)
        if m[at.QUIET] == m[at.WINDOW]:  # fresh motion only renews the lease of an arm that waits
            settle(m)


@micropython.viper
def swell_obstacles(b: ptr32, m: ptr32) -> None:
    """By all that each can cover until this step's stop has brought the arm to rest."""
    rest = m[wire.TICK] + b[bar.HALVES] + b[bar.SETTLING]
    for o in range(b[bar.OBSTACLES], b[bar.OBSTACLES_END], bar.OBSTACLE_WORDS):
        ticks = rest - b[o + bar.SEEN] & wire.WRAP
        swell = bar.MOST_SWELL
        if b[o + bar.PACE] <= (bar.MOST_SWELL << bar.FINE_BITS) // ticks:
            swell = b[o + bar.PACE] * ticks + 15 >> bar.FINE_BITS
        b[o + bar.LOSS] = int(grow(b, o + bar.SWELL, swell)) << bar.FINE_BITS
