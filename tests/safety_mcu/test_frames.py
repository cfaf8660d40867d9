"""The governor's decoder against the host's, which shares no code with it."""

import struct

import pytest

from tests.tools.targets import decode_alike, frames, seeds
from tickguard.protocol import wire
from tickguard.protocol.frames import Frame, cobs_encode, crc32

GOOD = Frame(wire.STOP, 1, 1).encode()


def sealed(version, size, rest):
    plain = struct.pack("<BBH", version, wire.STOP, size) + rest
    return cobs_encode(plain + struct.pack("<I", crc32(plain))) + b"\0"


def nearly_good(bit):
    """A frame that leaves the CRC's register wrong in that bit alone."""
    error = 1 << bit
    for _ in range(32):  # the register's steps, backward
        error = (error ^ 0xC8DF352F) << 1 | 1 if error >> 31 else error << 1
    plain = struct.pack("<BBHII", wire.VERSION, wire.STOP, 16, 1, 1)
    return cobs_encode(plain + struct.pack("<I", crc32(plain) ^ error)) + b"\0"


def with_word(place, word):
    body = struct.pack("<10I", *(word * (index == place) for index in range(10)))
    return Frame(wire.CHUNK, 1, 1, body).encode()


LINES = {
    "version": sealed(1, 16, bytes(8)),
    "length": sealed(wire.VERSION, 20, bytes(8)) + sealed(wire.VERSION, 16 + 256, bytes(8)),
    "ragged": sealed(wire.VERSION, 17, bytes(9)) + sealed(wire.VERSION, 18, bytes(10)),
    "short": sealed(wire.VERSION, 12, bytes(4)),
    "longest": sealed(wire.VERSION, 4092, b"\1" * 4084),
    "longest of zeros": sealed(wire.VERSION, 4092, bytes(4084)),
    "too long": sealed(wire.VERSION, 4096, b"\1" * 4088) + sealed(wire.VERSION, 4093, bytes(4085)),
    "a block cut short": GOOD[:-1] + b"\xff\0" + GOOD[:-6] + b"\6" + GOOD[-5:],
    "scraps": b"\1\0\2\0\xff\0\1\1\0\2\7\0\0\0",
    "crc": b"".join(GOOD[:n] + bytes([GOOD[n] ^ 1]) + GOOD[n + 1 :] for n in range(1, 18)),
    "each bit of the register": b"".join(map(nearly_good, range(32))),
    "ranges": b"".join(with_word(p, 1 << bit) for p in (5, 6, 9) for bit in (28, 29, 30)),
}


@pytest.mark.parametrize("name", LINES)
def test_they_agree_on_edge_cases_in_pieces_of_any_size(name):
    for step in (1, 7, wire.RECEIVE_BYTES)[len(LINES[name]) > 2000 :]:
        decode_alike(GOOD + LINES[name] + GOOD[1:], step)


@pytest.mark.parametrize("first", range(4))
def test_they_agree_on_random_lines(first):
    for script in seeds("frames", 32)[first::4]:
        frames(script)
