"""A uniform cubic B-spline in 32 bits. `chunk` is a frame's word offset in the frame buffer `w`."""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, ptr32

MAX_WALL_SAMPLES = 8  # beyond the segment's own two; further ones are skipped evenly


@micropython.viper
def load_segment(m: ptr32, w: ptr32, chunk: int, segment: int) -> None:
    """Turn four control points of each joint into the coefficients of a cubic in the phase."""
    joints = m[at.JOINTS]
    point = chunk + wire.CHUNK_POINTS + segment * joints
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        c0 = w[point]
        c1 = w[point + joints]
        c2 = w[point + 2 * joints]
        c3 = w[point + 3 * joints]
        bend = c0 - c1 + c2 - c1
        m[j + at.CUBIC] = c1 + bend // 6
        m[j + at.CUBIC + 1] = (c2 - c0 >> 1) + at.BIAS
        m[j + at.CUBIC + 2] = (bend >> 1) + at.BIAS
        m[j + at.CUBIC + 3] = (c3 - c0 + 3 * (c1 - c2)) // 6 + at.BIAS
        point += 1


@micropython.viper
def evaluate(m: ptr32, phase: int) -> None:
    """Set each TARGET by Horner's rule. Products with the 24-bit phase go 12 bits at a time."""
    high = phase >> 12
    low = phase & 0xFFF
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        x = m[j + at.CUBIC + 3] - at.BIAS
        top = x >> 12
        x = top * high + (top * low + (x & 0xFFF) * high >> 12) + m[j + at.CUBIC + 2] - at.BIAS
        top = x >> 12
        x = top * high + (top * low + (x & 0xFFF) * high >> 12) + m[j + at.CUBIC + 1] - at.BIAS
        top = x >> 12
        x = top * high + (top * low + (x & 0xFFF) * high >> 12) + m[j + at.CUBIC]
        if x < 0:  # by rounding alone, which always goes down
            x = 0
        m[j + at.TARGET] = x


@micropython.viper
def find_walls(m: ptr32, w: ptr32, chunk: int, segment: int) -> None:
    """Set FLOOR and CEILING from the samples between this segment and one full stop later.

    A joint that can always stop between them overshoots no sample, however the spline rings and
    however abruptly the samples halt.
    """
    joints = m[at.JOINTS]
    ticks = m[at.STOPPING]
    if ticks > 0xFFF:
        ticks = 0xFFF
    ahead = (ticks * (w[chunk + wire.CHUNK_RATE] >> 8) >> wire.PHASE_BITS - 8) + 1
    left = w[chunk + wire.CHUNK_KNOTS] - wire.MIN_KNOTS - segment
    if ahead > left:
        ahead = left
    skip = ((ahead - 1) // MAX_WALL_SAMPLES + 1) * joints
    if skip == 0:
        skip = joints
    first = chunk + wire.CHUNK_POINTS + (segment + 2) * joints
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        floor = ceiling = m[j + at.CUBIC]
        point = first + ahead * joints
        while point + skip > first:
            if point < first:
                point = first
            middle = w[point]
            sample = middle + (w[point - joints] - middle + w[point + joints] - middle) // 6
            if sample < floor:
                floor = sample
            elif sample > ceiling:
                ceiling = sample
            point -= skip
        m[j + at.FLOOR] = floor
        m[j + at.CEILING] = ceiling
        first += 1
