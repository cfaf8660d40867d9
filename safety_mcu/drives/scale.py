"""Between the governor's counts and a servo's own steps, in 32-bit integers.

Each servo has a block of words, at `s` in its drive's array `b`, that opens with these.
"""

from tickguard.protocol import wire
from tickguard.safety_mcu.core.native import micropython, ptr32

STEP_BIAS = 0x100000  # added to a position in steps, which may lie whole turns below zero

BLOCK = 0  # its joint's block in the governor's memory
GAIN = 1  # counts a step
ORIGIN = 2  # the step whose count is least, biased
AT_ORIGIN = 3  # that count
REACH = 4  # steps from there that the wire can carry
REVERSED = 5  # 1 if the count rises as the step falls
LOW = 6  # the least step that it may be sent to, biased
HIGH = 7


@micropython.viper
def count_at(b: ptr32, s: int, step: int) -> int:
    steps = step - b[s + ORIGIN]
    if b[s + REVERSED]:
        steps = -steps
    if steps < 0:
        return 0
    if steps > b[s + REACH]:
        return wire.MAX_POSITION
    return b[s + AT_ORIGIN] + steps * b[s + GAIN]


@micropython.viper
def step_at(b: ptr32, s: int, count: int) -> int:
    """The nearest step."""
    steps = (count - b[s + AT_ORIGIN] + (b[s + GAIN] >> 1)) // b[s + GAIN]
    if b[s + REVERSED]:
        steps = -steps
    return b[s + ORIGIN] + steps
