"""The RP2040's hardware divider, which compiled code uses for `//`: a Cortex-M0+ cannot divide.

An interrupt that divides too saves and restores it, if the last quotient has not been read.
"""

from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.ports.board.viper import ptr32, wait_cycles

SIO = 0xD0000000
DIVISION_CYCLES = 8

# Its registers, in words.
SIGNED_DIVIDEND = 26
SIGNED_DIVISOR = 27
QUOTIENT = 28
REMAINDER = 29


@micropython.viper
def floor_divide(dividend: int, divisor: int) -> int:
    """For a positive divisor."""
    sio = ptr32(SIO)
    sio[SIGNED_DIVIDEND] = dividend
    sio[SIGNED_DIVISOR] = divisor
    wait_cycles(DIVISION_CYCLES)
    too_high: int = sio[REMAINDER] >> 31
    quotient: int = sio[QUOTIENT]
    return quotient + too_high
