"""CRC-32/AUTOSAR in two parts, the low 8 bits and the high 24, so that no word needs 32."""

from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, ptr32

POLYNOMIAL_LOW = 0x2F  # 0xF4ACFB13, reflected
POLYNOMIAL_HIGH = 0xC8DF35
ONES_LOW = 0xFF  # the preset and the final XOR
ONES_HIGH = 0xFFFFFF
RESIDUE_LOW = 0xBF  # what is left after a frame and its own CRC
RESIDUE_HIGH = 0x904CDD


@micropython.viper
def fill_crc_table(m: ptr32) -> None:
    for byte in range(256):
        low = byte
        high = 0
        for _ in range(8):
            carry = low & 1
            low = low >> 1 | (high & 1) << 7
            high >>= 1
            if carry:
                low ^= POLYNOMIAL_LOW
                high ^= POLYNOMIAL_HIGH
        m[at.CRC_LOW + byte] = low
        m[at.CRC_HIGH + byte] = high
