"""The host's framing: little-endian words, CRC-32/AUTOSAR, COBS and zero delimiters."""

import struct
from dataclasses import dataclass

import crcmod

from tickguard.protocol import wire

HEADER = struct.Struct("<BBHII")
MAX_ENCODED_BYTES = wire.MAX_FRAME_BYTES + wire.MAX_FRAME_BYTES // 254 + 1

# crcmod's `initCrc` is the preset XOR the final mask, so 0 here means a preset of all ones.
crc32 = crcmod.mkCrcFun(0x1F4ACFB13, initCrc=0, rev=True, xorOut=0xFFFFFFFF)


@dataclass(frozen=True, slots=True)
class Frame:
    kind: int
    link: int
    sequence: int
    body: bytes = b""
    version: int = wire.VERSION

    def encode(self) -> bytes:
        """The bytes on the line. The opening delimiter ends whatever noise came before."""
        size = HEADER.size + len(self.body) + wire.CRC_BYTES
        plain = HEADER.pack(self.version, self.kind, size, self.link, self.sequence) + self.body
        return b"\0" + cobs_encode(plain + struct.pack("<I", crc32(plain))) + b"\0"


def line_bytes(body_words: int) -> int:
    """The most bytes that a frame with such a body takes on the line."""
    size = HEADER.size + 4 * body_words + wire.CRC_BYTES
    return size + size // 254 + 3


class Deframer:
    """Cuts a byte stream into good frames, and counts the rest."""

    def __init__(self) -> None:
        self.bad_frames = 0
        self.other_version: int | None = None
        """Of the latest frame that was bad only for its version."""
        self._partial = b""

    def feed(self, data: bytes) -> list[Frame]:
        *whole, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: MAX_ENCODED_BYTES + 1]
        if not any(whole):
            return []
        frames = [_decode(encoded) for encoded in whole if encoded]
        good = [frame for frame in frames if frame and frame.version == wire.VERSION]
        for frame in frames:
            if frame and frame.version != wire.VERSION:
                self.other_version = frame.version
        self.bad_frames += len(frames) - len(good)
        return good

    @property
    def mismatch(self) -> str:
        """What to do about a governor that speaks another version; empty if none has."""
        if self.other_version is None:
            return ""
        older = self.other_version < wire.VERSION
        mend = "deploy its firmware again, or upgrade it" if older else "upgrade tickguard here"
        return (
            f"the governor speaks version {self.other_version} of the wire protocol, "
            f"not {wire.VERSION}: {mend}"
        )


def _decode(encoded: bytes) -> Frame | None:
    plain = cobs_decode(encoded)
    if not wire.MIN_FRAME_BYTES <= len(plain) <= wire.MAX_FRAME_BYTES or len(plain) % 4:
        return None
    version, kind, size, link, sequence = HEADER.unpack_from(plain)
    checked, crc = plain[: -wire.CRC_BYTES], plain[-wire.CRC_BYTES :]
    if (size, crc32(checked)) != (len(plain), int.from_bytes(crc, "little")):
        return None
    return Frame(kind, link, sequence, checked[HEADER.size :], version)


# The `cobs` package ships no wheels, and would make every install need a compiler.
def cobs_encode(plain: bytes) -> bytes:
    out = bytearray()
    for run in plain.split(b"\0"):
        for start in range(0, len(run) + 1, 254):
            block = run[start : start + 254]
            out.append(len(block) + 1)
            out += block
    return bytes(out)


def cobs_decode(encoded: bytes) -> bytes:
    """The bytes that `encoded` stands for; none if its last block is cut short."""
    out, place, size = bytearray(encoded), 0, len(encoded)
    no_zero = [0]  # the codes that no zero comes before: the first, and any after a full block
    while place < size:
        code, out[place] = out[place], 0
        place += code
        if code == 0xFF:
            no_zero.append(place)
    if place > size:
        return b""
    for place in reversed(no_zero):
        del out[place : place + 1]
    return bytes(out)
