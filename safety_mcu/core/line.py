"""Line: the step and its stop as each stage makes them, and what has changed since the last."""

from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.droop import droop_of, weigh
from tickguard.safety_mcu.core.kinematics import place_links, within
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.travel import in_arcs


@micropython.viper
def size_up(b: ptr32, m: ptr32) -> None:
    """Measure the step's speed, and its time to stop."""
    ticks = 1
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        step = m[j + at.POSITION] - m[j + at.PREVIOUS]
        needed = ((step if step > 0 else -step) - 1) // m[j + at.ACCELERATION] + 1
        if needed > ticks:
            ticks = needed
    b[bar.HALVES] = ticks + 1

    fastest = swing = 0
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
        step = m[word + at.POSITION] - m[word + at.PREVIOUS]
        step = step if step > 0 else -step
        if step > fastest:
            fastest = step
        if m[at.QUIET] == m[at.WINDOW]:
            b[s + bar.PEAK] = b[s + bar.LAST_PEAK] = 0
        if m[at.RING_AT] == m[at.JOINTS_END]:
            b[s + bar.LAST_PEAK] = b[s + bar.PEAK]
            b[s + bar.PEAK] = 0
        speed = b[s + bar.SPEED] = int(in_arcs(b, s, step))
        if speed > b[s + bar.PEAK]:
            b[s + bar.PEAK] = speed
        swing += int(trail_of(b, s, m[at.WINDOW]))
    b[bar.FASTEST] = fastest
    b[bar.SWING] = swing


@micropython.viper
def trail_of(b: ptr32, s: int, window: int) -> int:
    peak = b[s + bar.PEAK] if b[s + bar.PEAK] > b[s + bar.LAST_PEAK] else b[s + bar.LAST_PEAK]
    return peak * window if peak * window < bar.MOST_ARCS else bar.MOST_ARCS


@micropython.viper
def draw_line(b: ptr32, m: ptr32) -> None:
    """Set each stage's RATE, so that the line from PREVIOUS ends where the stop would."""
    halves = b[bar.HALVES]
    rounding = (halves * halves >> 3) + halves  # extra counts that braking in integers travels
    longest = bar.MOST_COUNTS // b[bar.FASTEST]
    longest = longest if longest < bar.MOST_HALVES else bar.MOST_HALVES
    # What the allowances for smoothing can gain from an arc more of TRAIL, in arcs.
    steepness = 2 + (b[bar.SWING] >> bar.ARC_BITS + 1)
    probes = 0
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
        start = m[word + at.PREVIOUS]
        rate = m[word + at.POSITION] - start
        sign = rate >> 30 | 1
        slack = wobble = 0
        if rate:
            rate *= sign
            slack = rounding
            wobble = halves
            room = m[word + at.UPPER] - start if sign > 0 else start - m[word + at.LOWER]
            even = 2 * room // halves
            if rate > even:  # the end of its range will stop it before the others
                slack += room if rate > 2 * even else ((rate - even) * halves >> 1) + 1
                wobble += rate
                rate = even
            probes += (rate * longest >> 1) // b[s + bar.PROBE]
        b[s + bar.RATE] = sign * rate + bar.MOST_COUNTS
        b[s + bar.WOBBLE] = int(in_arcs(b, s, wobble))

        slack = int(in_arcs(b, s, slack))
        trail = int(trail_of(b, s, m[at.WINDOW]))
        b[s + bar.SWAY] = trail + slack if trail + slack < bar.MOST_ARCS else bar.MOST_ARCS
        grown = int(grow(b, s + bar.SLACK, slack)) + steepness * int(grow(b, s + bar.TRAIL, trail))
        doubt = b[s + bar.UNREST] + int(within(2 * b[s + bar.UNREST], b[s + bar.STICKING]))
        grown += int(grow(b, s + bar.DOUBT, doubt >> bar.DOUBT_BITS))
        grown += int(move_ends(b, s, start, start + sign * (rate * halves + 1 >> 1)))
        b[s + bar.SHIFT] = grown if grown < bar.MOST_ARCS else bar.MOST_ARCS
    b[bar.LONGEST] = longest // ((probes >> 4) + 1)


@micropython.viper
def move_ends(b: ptr32, s: int, start: int, end: int) -> int:
    """The most arcs by which the line, the drooped line or the measured arm has moved."""
    start = int(renew(b, s + bar.START, start))
    end = int(renew(b, s + bar.END, end))
    line = (start if start > end else end) + int(renew(b, s + bar.LAST_DROOP, b[s + bar.DROOP]))
    arm = int(renew(b, s + bar.LAST_MEASURED, b[s + bar.MEASURED]))
    return int(in_arcs(b, s, line if line > arm else arm))


@micropython.viper
def cut_line(b: ptr32) -> None:
    """Cut the line into pieces. One that is too short to show a direction is drawn on instead."""
    halves = b[bar.HALVES]
    pieces = halves // (bar.PROBES_IN_A_PIECE * b[bar.LONGEST] + 1) + 1
    pieces = pieces if pieces < b[bar.PIECES] else b[bar.PIECES]
    pieces = pieces if 2 * pieces <= halves else halves >> 1
    b[bar.SHARE] = 1 << bar.SHARE_BITS
    if b[bar.LONGEST] > halves:
        b[bar.SHARE] = (halves << bar.SHARE_BITS) // b[bar.LONGEST] + 1
        halves = b[bar.LONGEST]
    halves = b[bar.HALVES] = (halves - 1) // pieces + 1
    b[bar.LINE_END] = bar.LINE_POSE + pieces * bar.FRAME_WORDS
    b[bar.PLACED] = 0
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        b[s + bar.LENGTH] = int(in_arcs(b, s, (b[s + bar.RATE] - bar.MOST_COUNTS) * halves >> 1))


@micropython.viper
def place_line(b: ptr32) -> None:
    """Once in a tick: the frames at the ends of the line's pieces, and at the drooped pose."""
    if b[bar.PLACED]:
        return
    b[bar.PLACED] = 1
    halves = 0
    for pose in range(bar.LINE_POSE, b[bar.LINE_END] + 1, bar.FRAME_WORDS):
        place_links(b, pose, bar.START, halves)
        halves += b[bar.HALVES]
    weigh(b, bar.LINE_POSE + bar.FRAME_WORDS)
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        drooped = b[s + bar.START] + int(droop_of(b, s)) - bar.MOST_COUNTS
        b[s + bar.DROOPED] = int(within(drooped, bar.MOST_COUNTS)) + bar.MOST_COUNTS
    place_links(b, bar.DROOPED_POSE, bar.DROOPED, b[bar.HALVES])


@micropython.viper
def renew(b: ptr32, word: int, value: int) -> int:
    """Store a value, and return how far it is from the one before."""
    change = value - b[word]
    b[word] = value
    return change if change > 0 else -change


@micropython.viper
def grow(b: ptr32, word: int, value: int) -> int:
    """Store a value, and return by how much it passes the one before, or 0."""
    change = value - b[word]
    b[word] = value
    return change if change > 0 else 0
