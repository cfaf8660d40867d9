import re
from pathlib import Path

import e2e
import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.kit import Desk, profile_of
from tickguard.protocol import codes, wire
from tickguard.protocol.frames import Deframer, Frame, cobs_decode, cobs_encode, crc32, line_bytes
from tickguard.protocol.messages import Chunk, Setpoint, pack, state_row

SPECIFICATION = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
POINTS = np.array([[0x10000000], [0x10000000], [0x10000000], [0x10100000]])
FRAMES = {
    "HELLO": Frame(wire.HELLO, 0, 1, pack(7, 0x01234567, 0x089ABCDE)),
    "ARM": Frame(wire.ARM, 8, 2, pack(1000)),
    "HEARTBEAT": Frame(wire.HEARTBEAT, 9, 3, pack(1010)),
    "CHUNK": Frame(wire.CHUNK, 9, 4, Chunk(1010, 1060, 0, 503316, POINTS).body()),
    "STOP": Frame(wire.STOP, 9, 5),
    "DISARM": Frame(wire.DISARM, 9, 6),
    "ACKNOWLEDGE": Frame(wire.ACKNOWLEDGE, 9, 7, pack(2000)),
    "SETPOINT": Frame(wire.SETPOINT, 9, 8, Setpoint(2010, 20, 1, 0, POINTS[2:]).body()),
}


def golden(name):
    """The specification's own test vectors are the fixture of the present wire version."""
    lines = re.search(rf"^{name} +((?:[0-9a-f]{{2,}}\s+)+)", SPECIFICATION, re.MULTILINE)
    return bytes.fromhex(lines[1])


@pytest.mark.parametrize("name", FRAMES)
def test_frames_are_the_golden_bytes(name):
    assert FRAMES[name].encode() == golden(name)
    assert Deframer().feed(golden(name)) == [FRAMES[name]]


def test_the_governors_first_state_is_the_golden_bytes():
    desk = Desk(profile_of(1), pose=[-2.0])
    desk.run(5)
    assert desk.frames[0].encode() == golden("STATE")


@pytest.mark.parametrize(("status", "each"), [(29, 4), (33, 6), (29, 3)])
def test_a_state_with_other_words_is_read_for_those_that_are_known(status, each):
    head = [*range(wire.LAYOUT), status | each << 8, *[7] * (status - 29)]
    joints = [range(100 * joint, 100 * joint + each) for joint in (1, 2)]
    body = pack(*head, *joints[0], *joints[1])
    known = [word for joint in joints for word in (*joint, 0)[: wire.JOINT_WORDS]]
    assert state_row(body, 2) == pack(*head[: wire.STATUS_WORDS], *known)
    assert state_row(body, 3) is state_row(body[:40], 2) is state_row(b"", 0) is None


def test_the_specification_names_every_code():
    for table in (codes.CAUSES, codes.REFUSALS, codes.LIMITS):
        for code, name in table.items():
            assert not code or re.search(rf"\| {code} \| `{name}`", SPECIFICATION), name


def test_the_crc_has_its_catalogued_check_value():
    assert crc32(b"123456789") == 0x1697D06A


@given(st.binary(max_size=300))
def test_the_crc_is_autosars(data):
    assert crc32(data) == e2e.crc.calculate_crc32_p4(data)


@pytest.mark.parametrize(
    ("plain", "encoded"),
    [
        (b"\0", b"\1\1"),
        (b"\x11\x22\0\x33", b"\3\x11\x22\2\x33"),
        (b"\x11\0\0\0", b"\2\x11\1\1\1"),
        (bytes(range(1, 256)), b"\xff" + bytes(range(1, 255)) + b"\2\xff"),
        (bytes(range(2, 256)) + b"\0", b"\xff" + bytes(range(2, 256)) + b"\1\1"),
    ],
)
def test_cobs_gives_the_published_examples(plain, encoded):
    assert cobs_encode(plain) == encoded
    assert cobs_decode(encoded) == plain


@given(st.lists(st.integers(0, 600), max_size=4))
def test_cobs_round_trips_without_a_zero(runs):
    plain = b"\0".join(b"x" * run for run in runs)
    assert b"\0" not in cobs_encode(plain)
    assert cobs_decode(cobs_encode(plain)) == plain


@pytest.mark.parametrize("words", [0, 60, 61, 62, 63, 64, 125, 1019])
def test_the_size_on_the_line_is_never_underestimated(words):
    frame = Frame(wire.CHUNK, 0x01010101, 0x01010101, b"\1" * 4 * words)
    assert len(frame.encode()) <= line_bytes(words)


@given(st.binary(max_size=200), st.integers(1, 50))
def test_a_frame_is_found_after_any_noise_in_pieces_of_any_size(noise, piece):
    line, deframer = noise + FRAMES["CHUNK"].encode(), Deframer()
    pieces = (line[start : start + piece] for start in range(0, len(line), piece))
    assert [frame for part in pieces for frame in deframer.feed(part)] == [FRAMES["CHUNK"]]


def test_the_host_counts_a_frame_with_any_flipped_bit_as_bad():
    line = FRAMES["CHUNK"].encode()
    for bit in range(8, 8 * len(line) - 8):
        spoiled, deframer = bytearray(line), Deframer()
        spoiled[bit // 8] ^= 1 << bit % 8
        assert deframer.feed(bytes(spoiled)) == []
        assert deframer.bad_frames
