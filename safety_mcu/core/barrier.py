"""Barrier: a step is kept only if the stop after it is clear. Otherwise the arm brakes instead.

Joints brake in step, so the step and its stop lie on one line in joint space. A joint that its
range holds back strays from that line by a known SLACK. docs/barriers.md has the whole argument.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.aim import aim_to_stop
from tickguard.safety_mcu.core.clearance import (
    find_broken,
    find_speeding,
    measure_planes,
    measure_spheres,
    take_stock,
)
from tickguard.safety_mcu.core.kinematics import locate_points, pose_stages
from tickguard.safety_mcu.core.limit import limit
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.states import brake

TOO_FAST = wire.WRAP  # a culprit that names nothing: the stop is too long to be checked


@micropython.viper
def guard(b: ptr32, m: ptr32) -> None:
    """Check the step that `limit` has just made, and undo it if its stop is not clear."""
    before = 0 if m[at.QUIET] == m[at.WINDOW] else b[bar.FASTEST]
    if int(size_up(b, m)):
        return
    culprit = int(check_line(b, m))
    if culprit == 0:
        return

    b[bar.SPARE] = 0
    if before <= b[bar.DITHER] and b[bar.FASTEST] <= b[bar.DITHER]:
        # The step is only rounding noise, too small to have a direction. Hold still this tick.
        for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
            word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
            m[word + at.POSITION] = m[word + at.PREVIOUS]
        return
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.POSITION] = m[j + at.PREVIOUS]
        m[j + at.PREVIOUS] = m[j + at.EARLIER]
    brake(m, wire.CAUSE_BARRIER, culprit)
    aim_to_stop(m)
    limit(m)


@micropython.viper
def size_up(b: ptr32, m: ptr32) -> int:
    """Measure the step's speed and its time to stop. Return 1 if no barrier is in reach."""
    if m[at.QUIET] == m[at.WINDOW]:  # at rest: SPARE did not count the travel while braking
        b[bar.SPARE] = b[bar.PEAK] = b[bar.LAST_PEAK] = 0
    if m[at.RING_AT] == m[at.JOINTS_END]:
        b[bar.LAST_PEAK] = b[bar.PEAK]
        b[bar.PEAK] = 0

    ticks = 1
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        step = m[j + at.POSITION] - m[j + at.PREVIOUS]
        needed = ((step if step > 0 else -step) - 1) // m[j + at.ACCELERATION] + 1
        if needed > ticks:
            ticks = needed
    speed = fastest = 0
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
        step = m[word + at.POSITION] - m[word + at.PREVIOUS]
        if step:
            step = step if step > 0 else -step
            speed += step // b[s + bar.COUNTS] + 1
            if step > fastest:
                fastest = step
    b[bar.FASTEST] = fastest
    if speed == 0:
        return 1

    speed = speed if speed < bar.MOST_SPEED else bar.MOST_SPEED
    if speed > b[bar.PEAK]:
        b[bar.PEAK] = speed
    peak = b[bar.PEAK] if b[bar.PEAK] > b[bar.LAST_PEAK] else b[bar.LAST_PEAK]
    trail = (peak * m[at.WINDOW] >> bar.FINE_BITS) + 1
    b[bar.SPEED] = speed
    b[bar.HALVES] = ticks + 1
    b[bar.TRAIL] = trail
    if trail > b[bar.LEVER] or speed == bar.MOST_SPEED:
        return 0
    # While TRAIL is below LEVER, smoothing moves a point by less than TRAIL, and adds less than
    # PEAK to its speed.
    if speed + peak > b[bar.SLOWEST] or speed * ticks + (trail << bar.FINE_BITS) > b[bar.SPARE]:
        return 0
    b[bar.SPARE] = b[bar.SPARE] - speed
    return 1


@micropython.viper
def draw_line(b: ptr32, m: ptr32) -> None:
    """Set each stage's RATE, so that the line from PREVIOUS ends where the stop would."""
    halves = b[bar.HALVES]
    rounding = (halves * halves >> 3) + halves  # extra counts that braking in integers travels
    longest = bar.MOST_COUNTS // b[bar.FASTEST]
    longest = longest if longest < bar.MOST_HALVES else bar.MOST_HALVES
    length = far = slack = wobble = 0
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
        start = m[word + at.PREVIOUS]
        rate = m[word + at.POSITION] - start
        sign = rate >> 30 | 1
        if rate:
            counts = b[s + bar.COUNTS]
            rate *= sign
            room = m[word + at.UPPER] - start if sign > 0 else start - m[word + at.LOWER]
            even = 2 * room // halves
            if rate > even:  # the end of its range will stop it before the others
                slack += (room if rate > 2 * even else (rate - even) * halves >> 1) // counts + 1
                wobble += rate // counts + 1
                rate = even
            slack += rounding // counts + 1
            wobble += halves // counts + 1
            length += (rate * halves >> 1) // counts + 1
            far += (rate * longest >> 1) // counts + 1
        b[s + bar.RATE] = sign * rate + bar.MOST_COUNTS
    b[bar.LENGTH] = (length >> bar.FINE_BITS) + 1
    b[bar.SLACK] = (slack >> bar.FINE_BITS) + 1
    b[bar.WOBBLE] = wobble
    b[bar.LONGEST] = longest // ((far >> bar.FINE_BITS) // b[bar.PROBE] + 1)


@micropython.viper
def check_line(b: ptr32, m: ptr32) -> int:
    """Check the line piece by piece. Return the CULPRIT of a rule that it may break, or 0."""
    if b[bar.SPEED] == bar.MOST_SPEED or b[bar.TRAIL] > bar.MOST_LENGTH:
        return TOO_FAST
    draw_line(b, m)
    lever = b[bar.LEVER]
    halves = b[bar.HALVES]
    length = b[bar.LENGTH]
    pieces = 4 * length // lever + 1
    pieces = pieces if pieces < b[bar.PIECES] else b[bar.PIECES]
    pieces = pieces if 2 * pieces <= halves else halves >> 1
    if length > pieces * bar.MOST_LENGTH or b[bar.SLACK] > bar.MOST_LENGTH:
        return TOO_FAST
    b[bar.SHARE] = 1 << bar.SHARE_BITS
    if b[bar.LONGEST] > halves:  # too short to show a direction, so look farther along it
        b[bar.SHARE] = (halves << bar.SHARE_BITS) // b[bar.LONGEST] + 1
        halves = b[bar.LONGEST]
        length = b[bar.PROBE]
        pieces = 1
    elif pieces > 1:
        whole = halves
        halves = (halves - 1) // pieces + 1
        length = length * halves // whole + 1
        if length > bar.MOST_LENGTH:
            return TOO_FAST

    bend = length * length // lever + 1
    trail = b[bar.TRAIL]
    margin = b[bar.SLACK] + trail * trail // (6 * lever) + 1
    peak = trail // m[at.WINDOW] + 1
    surplus = peak * (trail + b[bar.SLACK]) // (lever >> bar.FINE_BITS) + 1
    pose_stages(b, m, 0)
    locate_points(b)
    for piece in range(pieces):
        pose_stages(b, m, (piece + 1) * halves)
        locate_points(b)
        measure_planes(b)
        if b[bar.PLANES_END] < b[bar.RULES_END]:
            measure_spheres(b)
        if piece == 0:
            take_stock(b, m[wire.ARMING])
        culprit = int(find_broken(b, bend, margin))
        if culprit == 0 and b[bar.SPEED] + surplus > b[bar.SLOWEST]:
            culprit = int(find_speeding(b, bend, halves, surplus))
        if culprit:
            return culprit
    return 0
