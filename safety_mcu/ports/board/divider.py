"""The RP2040's hardware divider, which compiled code uses for `//`: a Cortex-M0+ cannot divide.

An interrupt that divides too saves and restores it, if the last quotient has not been read.
"""

from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.viper import ptr32

SIO = 0xD0000000

# Its registers, in words.
SIGNED_DIVIDEND = 26
SIGNED_DIVISOR = 27
QUOTIENT = 28
REMAINDER = 29
STATUS = 30
READY = 1


@micropython.viper
def floor_divide(dividend: int, divisor: int) -> int:
    """For a positive divisor."""
    sio = ptr32(SIO)
    sio[SIGNED_DIVIDEND] = dividend
    sio[SIGNED_DIVISOR] = divisor
    while not sio[STATUS] & READY:
        pass
    too_high: int = sio[REMAINDER] >> 31
    quotient: int = sio[QUOTIENT]
    return quotient + too_high
