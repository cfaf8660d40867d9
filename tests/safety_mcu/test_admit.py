import struct
from dataclasses import replace

import numpy as np
import pytest

from tests.kit import Desk, profile_of, words_of
from tickguard.protocol import wire
from tickguard.protocol.frames import cobs_encode, crc32
from tickguard.protocol.messages import most_knots, pack


@pytest.fixture(params=[0, wire.WRAP - 90], ids=["boot", "wrap"])
def desk(request):
    return Desk(first_tick=request.param).arm()


def with_word(body, word, value):
    place = 4 * (word - wire.BODY)
    return body[:place] + struct.pack("<I", value) + body[place + 4 :]


def sealed(plain):
    return cobs_encode(plain + struct.pack("<I", crc32(plain))) + b"\0"


SPOILED = {
    "no header": ("shape", lambda d: d.chunk().body()[:20]),
    "a word short": ("shape", lambda d: d.chunk().body()[:-4]),
    "a word over": ("shape", lambda d: d.chunk().body() + bytes(4)),
    "three joints": ("shape", lambda d: d.chunk(points=np.ones((8, 3), int)).body()),
    "three knots": ("shape", lambda d: d.chunk(points=np.ones((3, 2), int)).body()),
    "countless knots": ("shape", lambda d: with_word(d.chunk().body(), wire.CHUNK_KNOTS, 2**29)),
    "old evidence": ("stale", lambda d: d.chunk(evidence=d.tick - 499).body()),
    "future evidence": ("future", lambda d: d.chunk(evidence=d.tick + 3).body()),
    "start has passed": ("interval", lambda d: d.chunk(wait=1).body()),
    "start after lease": ("interval", lambda d: d.chunk(wait=501).body()),
    "too slow": ("range", lambda d: d.chunk(rate=wire.MIN_RATE - 1).body()),
    "too fast": ("range", lambda d: d.chunk(rate=wire.MAX_RATE + 1).body()),
    "whole phase": ("range", lambda d: d.chunk(phase=1 << 24).body()),
    "first point": ("range", lambda d: with_word(d.chunk().body(), wire.CHUNK_POINTS, 2**29)),
    "last point": ("range", lambda d: with_word(d.chunk().body(), wire.CHUNK_POINTS + 47, 2**31)),
    "wild start": ("range", lambda d: with_word(d.chunk().body(), wire.CHUNK_START, 2**30)),
}


@pytest.mark.parametrize("case", SPOILED)
def test_a_spoiled_chunk_is_refused_and_counted_by_its_reason(desk, case):
    reason, body = SPOILED[case]
    assert desk.ask(wire.CHUNK, body(desk)) == reason
    code = getattr(wire, f"REFUSED_{reason.upper()}")
    assert desk[wire.REFUSALS + code - 1] == 1
    assert desk[wire.REFUSAL_OF] == desk.sequence
    desk.run(600)
    assert (desk.state, desk[wire.ADMITTED]) == ("HOLD", 0)


@pytest.mark.parametrize("wait", [2, 500])
def test_the_earliest_and_latest_starts_are_admitted(desk, wait):
    chunk = desk.move(None, wait=wait)
    assert desk.tick == chunk.start - desk.envelope.lookahead


def test_the_largest_frame_is_admitted():
    desk = Desk(profile_of(joints=1)).arm()
    desk.move([1.0], knots=most_knots(1), wait=50)
    assert desk[wire.BAD_FRAMES] == 0


def test_a_repeated_or_overtaken_chunk_is_refused(desk):
    body = desk.chunk().body()
    assert desk.ask(wire.CHUNK, body) is None
    assert desk.ask(wire.CHUNK, body, sequence=desk.sequence) == "sequence"
    assert desk.ask(wire.CHUNK, body, sequence=desk.sequence - 1) == "sequence"


def test_sequence_numbers_wrap_and_skip_zero():
    desk = Desk()
    desk.sequence = wire.WRAP - 40
    desk.arm()
    desk.sequence = wire.WRAP
    assert desk.ask(wire.HEARTBEAT, sequence=0) == "range"
    desk.move([1, 1])
    assert desk[wire.ACTIVE] == 1


def test_each_connection_and_arming_has_a_new_link_id():
    desk = Desk()
    assert desk.ask(wire.ARM, link=0) == "link"
    desk.connect()
    first = desk.link
    desk.connect()
    assert desk.link == first
    desk.connect(nonce=8)
    second = desk.link
    desk.arm()
    assert len({0, first, second, desk.link}) == 4
    assert desk.ask(wire.CHUNK, desk.chunk().body(), link=second) == "link"


def test_a_host_with_other_limits_cannot_connect():
    for word in range(2):
        desk = Desk()
        fingerprint = list(desk.envelope.fingerprint)
        fingerprint[word] ^= 1
        assert desk.ask(wire.HELLO, pack(7, *fingerprint)) == "profile"
        desk.run(20)
        assert desk.link == 0


def test_a_malformed_greeting_or_request_is_refused():
    desk = Desk()
    hello = pack(7, *desk.envelope.fingerprint)
    assert desk.ask(wire.HELLO, hello[:-4]) == "shape"
    assert desk.ask(wire.HELLO, with_word(hello, wire.HELLO_NONCE, 2**31)) == "range"
    desk.connect()
    assert desk.ask(wire.ARM, b"") == "shape"
    assert desk.ask(99) == "shape"
    assert desk.ask(wire.ARM, pack(desk.tick + 2)) == "future"
    desk.run(200)
    assert desk.ask(wire.ARM, pack(desk.tick - 200)) == "stale"


def test_a_second_host_cannot_take_an_armed_robot(desk):
    link = desk.link
    assert desk.connect(nonce=8) == "state"
    assert (desk.link, desk.state) == (link, "HOLD")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_chunk_has_to_start_at_the_held_pose(desk, sign):
    offset = np.array([0, sign * desk.envelope.joints[1].join])
    desk.ask(wire.CHUNK, desk.chunk(points=desk.chunk().points + offset + sign).body())
    desk.run(30)
    assert (desk.state, desk[wire.REFUSAL]) == ("HOLD", wire.REFUSED_JOIN)
    desk.move(None, points=desk.chunk().points + offset)


def test_a_refused_chunk_leaves_the_running_one_untouched():
    traces = []
    for intrude in (False, True):
        desk = Desk().arm()
        chunk = desk.move([1, -1])
        desk.run(100)
        if intrude:
            onward = desk.continuation(chunk, wait=40)
            apart = replace(onward, start=onward.start - 7, points=onward.points + 2**25)
            desk.write(desk.frame(wire.CHUNK, apart.body()))
        desk.run(600)
        traces.append(desk.trace.command)
    assert desk[wire.REFUSALS + wire.REFUSED_JOIN - 1] == 1
    assert np.array_equal(*traces)


def test_a_joining_chunk_renews_the_lease_without_a_break(desk):
    chunk = desk.move([1.5, -1.5], knots=50)
    desk.run(300)
    onward = desk.continuation(chunk)
    assert desk.ask(wire.CHUNK, onward.body()) is None
    assert desk[wire.PENDING] == desk.sequence
    assert desk.until("BRAKE") == onward.evidence + 501
    assert desk[wire.ADMITTED] == 2


def test_a_newer_chunk_or_a_stop_supersedes_one_that_waits(desk):
    desk.ask(wire.CHUNK, desk.chunk([1, 1], wait=100).body())
    desk.ask(wire.CHUNK, desk.chunk([1, 1], wait=200).body())
    desk.run(150)
    desk.ask(wire.STOP, b"")
    desk.run(200)
    assert (desk[wire.REFUSALS + wire.REFUSED_SUPERSEDED - 1], desk[wire.ADMITTED]) == (2, 0)


def test_no_chunk_is_taken_while_braking(desk):
    desk.move([1.9, -1.9])
    desk.until("BRAKE")
    assert desk.ask(wire.CHUNK, desk.chunk().body()) == "state"


def test_no_frame_with_one_flipped_bit_acts():
    desk = Desk().arm()
    stop = desk.frame(wire.STOP)
    for bit in range(8, 8 * len(stop) - 8):
        spoiled = bytearray(stop)
        spoiled[bit // 8] ^= 1 << bit % 8
        desk.write(bytes(spoiled))
        desk.run(110)
    assert (desk.state, desk.cause) == ("HOLD", "none")
    assert desk[wire.BAD_FRAMES] >= 8 * len(stop) - 16


@pytest.mark.parametrize(
    "line",
    [
        sealed(struct.pack("<BBHII", 1, wire.STOP, 16, 0, 1)),
        sealed(struct.pack("<BBHII", wire.VERSION, wire.STOP, 20, 0, 1)),
        sealed(struct.pack("<BBHIIB", wire.VERSION, wire.STOP, 17, 0, 1, 1)),
        sealed(struct.pack("<BBHI", wire.VERSION, wire.STOP, 12, 0)),
        sealed(struct.pack("<BBHII", wire.VERSION, wire.STOP, 4096, 0, 1) + b"\1" * 4080),
        b"\x01\0",
        b"\xff" * 20_000 + b"\0",
    ],
    ids=["version", "length", "odd", "short", "long", "empty", "endless"],
)
def test_a_good_crc_alone_makes_no_frame_and_the_next_one_is_heard(line):
    desk = Desk(profile_of(timing={"heartbeat_ms": 1000})).arm()
    desk.write(line)
    desk.run(200)
    assert (desk.cause, desk[wire.BAD_FRAMES]) == ("none", 1)
    desk.move([1, 1])


@pytest.mark.parametrize("joints", [1, 8, 16])
def test_each_state_frame_is_the_row_of_its_tick(joints):
    desk = Desk(profile_of(joints, link={"state_ms": 5})).arm()
    desk.move([1.0] * joints)
    desk.run(100)
    assert [words_of(frame.body) for frame in desk.frames] == desk.rows[::5][: len(desk.frames)]
    assert len(desk.frames) >= len(desk.rows) // 5
