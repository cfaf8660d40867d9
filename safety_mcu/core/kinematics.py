"""Kinematics: where each guarded point is, a given time along the line that is being checked."""

from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, ptr32

TWO_PI = 25736  # times 2^12


@micropython.viper
def pose_stages(b: ptr32, m: ptr32, halves: int) -> None:
    """Set each stage to where its joint would be, so many half ticks after PREVIOUS."""
    zero = bar.ZERO
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        count = m[at.JOINT + at.PREVIOUS + b[s + bar.JOINT] * at.STRIDE]
        count += (b[s + bar.RATE] - bar.MOST_COUNTS) * halves >> 1
        top = count >> 12
        high = b[s + bar.GAIN] >> 12
        place = top * (b[s + bar.GAIN] & 0xFFF) + (count & 0xFFF) * high >> 12
        place += top * high + b[s + bar.BIAS]
        if b[s + bar.SLIDES]:
            b[s + bar.SHIFT_Z] = place >> bar.SLIDE_BITS
        else:  # from the table's entry before it, by the first three terms of Taylor's series
            entry = bar.SINES + (place >> 16 & 0xFF)
            rest = (place & 0xFFFF) * TWO_PI >> 18
            sin = b[entry] - zero
            cos = b[entry + (bar.SINE_STEPS >> 2)] - zero
            b[s + bar.SIN] = (sin + (rest * (cos - (rest * sin >> 19)) >> 18) + 4 >> 3) + zero
            b[s + bar.COS] = (cos - (rest * (sin + (rest * cos >> 19)) >> 18) + 4 >> 3) + zero


@micropython.viper
def locate_points(b: ptr32) -> None:
    """Move each point's TO into its FROM, and work out a new TO."""
    zero = bar.ZERO
    for p in range(b[bar.POINTS], b[bar.POINTS_END], bar.POINT_WORDS):
        x = b[p + bar.OFFSET] - zero
        y = b[p + bar.OFFSET + 1] - zero
        z = b[p + bar.OFFSET + 2] - zero
        s = b[p + bar.STAGE]
        while s:
            cos = b[s + bar.COS] - zero
            sin = b[s + bar.SIN] - zero
            turned = (x * sin + y * cos >> bar.SINE_BITS) + b[s + bar.SHIFT_Y] - zero
            x = (x * cos - y * sin >> bar.SINE_BITS) + b[s + bar.SHIFT_X] - zero
            z += b[s + bar.SHIFT_Z] - zero
            cos = b[s + bar.TILT_COS] - zero
            sin = b[s + bar.TILT_SIN] - zero
            y = turned * cos - z * sin >> bar.SINE_BITS
            z = turned * sin + z * cos >> bar.SINE_BITS
            s = b[s + bar.NEXT]
        b[p + bar.FROM] = b[p + bar.TO]
        b[p + bar.FROM + 1] = b[p + bar.TO + 1]
        b[p + bar.FROM + 2] = b[p + bar.TO + 2]
        b[p + bar.TO] = x + zero
        b[p + bar.TO + 1] = y + zero
        b[p + bar.TO + 2] = z + zero
