"""Receive: bytes from the line become whole, checked frames, a bounded piece in each tick."""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import crc, memory as at
from tickguard.safety_mcu.core.native import micropython, ptr8, ptr32

NOISE_PER_FRAME = 1000  # the bucket leaks MAX_BAD_FRAMES of these in 1,000 ticks
MAX_NOISE = 2000000
HOPELESS = 2  # as RX_ZERO: this frame is already bad, so skip to its end


@micropython.viper
def receive(m: ptr32, frames: ptr8, inbox: ptr8) -> int:
    """Decode the inbox into the incoming slot. Stop and return 1 at the end of a good frame."""
    slot = m[at.INCOMING] << 2
    size = m[at.RX_SIZE]
    block = m[at.RX_BLOCK]
    zero = m[at.RX_ZERO]
    low = m[at.RX_CRC_LOW]
    high = m[at.RX_CRC_HIGH]
    read = m[at.READ_AT]
    end = read + m[at.UNREAD]
    good = 0
    bad = 0
    while end - read:
        byte = inbox[read]
        read += 1
        if not byte:
            if size >= wire.MIN_FRAME_BYTES and low == crc.RESIDUE_LOW and high == crc.RESIDUE_HIGH:
                good = int(is_framed(frames, slot, size, block))
            if good:
                break
            if size | block | zero:
                bad += 1
            size = block = zero = 0
            continue
        if block:
            block -= 1
        elif zero == HOPELESS:
            while end - read and inbox[read]:
                read += 1
            continue
        else:
            # A COBS code: the length of the next block. It stands for the last block's zero.
            block = byte - 1
            owed = zero
            zero = 1
            if byte == 0xFF:
                zero = 0
            too_long = size + owed + block > wire.MAX_FRAME_BYTES
            if too_long or (not size | owed and end - read and inbox[read] != wire.VERSION):
                size = block = 0
                zero = HOPELESS
                continue
            if not size:
                low = crc.ONES_LOW
                high = crc.ONES_HIGH
                m[at.RX_SCANNED] = m[at.RX_WILD] = 0
            if not owed:
                continue
            byte = 0
        frames[slot + size] = byte
        size += 1
        byte ^= low
        low = m[at.CRC_LOW + byte] ^ high & 0xFF
        high = m[at.CRC_HIGH + byte] ^ high >> 8

    if size:
        scan_range(m, frames, slot, size)
    if good:
        size = zero = 0
    if bad:
        m[wire.BAD_FRAMES] = m[wire.BAD_FRAMES] + bad & wire.WRAP
        if m[at.NOISE] < MAX_NOISE:
            m[at.NOISE] = m[at.NOISE] + bad * NOISE_PER_FRAME
    m[at.RX_SIZE] = size
    m[at.RX_BLOCK] = block
    m[at.RX_ZERO] = zero
    m[at.RX_CRC_LOW] = low
    m[at.RX_CRC_HIGH] = high
    m[at.UNREAD] = end - read
    if read == end:
        read = 0
    m[at.READ_AT] = read
    return good


@micropython.viper
def is_framed(frames: ptr8, slot: int, size: int, block: int) -> int:
    """Whether a frame with a good CRC is whole words, of our version and of its stated length."""
    if block or size & 3 or frames[slot] != wire.VERSION:
        return 0
    if frames[slot + 2] | frames[slot + 3] << 8 != size:
        return 0
    return 1


@micropython.viper
def scan_range(m: ptr32, frames: ptr8, slot: int, size: int) -> None:
    """Check each word's range as it arrives, since checking a whole chunk would overrun a tick.

    The newest word is left for later, since it may be the CRC.
    """
    word = m[at.RX_SCANNED]
    wild = m[at.RX_WILD]
    end = (size >> 2) - 1
    while word < end and word < wire.CHUNK_POINTS:
        wild |= frames[slot + (word << 2) + 3] >> 6  # below 2^30
        word += 1
    if word < end:
        for top in range(slot + (word << 2) + 3, slot + (end << 2), 4):
            wild |= frames[top] >> 5  # a control point is below 2^29
        word = end
    m[at.RX_SCANNED] = word
    m[at.RX_WILD] = wild
