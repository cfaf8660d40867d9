"""What the fuzzer runs. Each target takes any bytes, and asserts what must hold whatever they are.

A fuzzer would never guess a checksum, so its bytes are a script of pieces: each goes out either
as it is or sealed as a good packet, and then perhaps spoiled.
"""

import contextlib
import json
import struct
from functools import cache

import crcmod
import numpy as np

from tests.kit import Desk, assert_limits, profile_of, words_of
from tests.safety_mcu.strict import StrictLockstep
from tests.safety_mcu.tables import list_words, two_links
from tickguard import Obstacle
from tickguard.app_processor.stl.outcome import evaluate
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.trace_signals import TraceSignals
from tickguard.hil.barriers.trials import least_margin
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import Deframer, Frame, cobs_encode, crc32
from tickguard.protocol.messages import Setpoint, pack
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.receive import MAX_NOISE, NOISE_PER_FRAME, receive
from tickguard.safety_mcu.drives import bus_memory as on

crc16 = crcmod.mkCrcFun(0x18005, initCrc=0, rev=False)


def pieces(data):
    """(way, knob, payload) for each piece."""
    while len(data) >= 3:
        (way, knob, size), data = data[:3], data[3:]
        yield way, knob, data[:size]
        data = data[size:]


def spoiled(packet, way, knob):
    if way & 0xC0 == 0xC0 and packet:
        place = knob % len(packet)
        return packet[:place] + bytes([packet[place] ^ 1 << (way >> 3 & 7)]) + packet[place + 1 :]
    return packet


@cache
def boot_memory():
    return Governor(Desk(profile_of(1)).envelope.words).m


def frames(data):
    """The governor's decoder and the host's agree on every frame, good or bad."""
    line = b""
    for way, knob, payload in pieces(data):
        body = (payload * (1 + 4 * knob * (way >> 2 & 1)))[: wire.MAX_FRAME_BYTES - 8]
        sealed = cobs_encode(payload + struct.pack("<I", crc32(payload))) + b"\0"
        whole = Frame(way, knob, 1, body[: len(body) & ~3]).encode()
        line += spoiled((payload, sealed, whole, whole[1:])[way & 3], way, knob)
    decode_alike(line, 1 + sum(data[-1:]) % wire.RECEIVE_BYTES)


def decode_alike(line, step):
    host, m, store = Deframer(), boot_memory()[:], bytearray(at.FRAME_BYTES)
    m[at.INCOMING], m[wire.BAD_FRAMES] = at.SLOT_WORDS, wire.WRAP
    slot = 4 * at.SLOT_WORDS
    for start in range(0, len(line), step):
        inbox = line[start : start + step]
        expected, m[at.UNREAD] = host.feed(inbox), len(inbox)
        while m[at.UNREAD]:
            if receive(m, store, inbox):
                frame = expected.pop(0)
                words = (frame.link, frame.sequence, *words_of(frame.body))
                assert store[slot + 1] == frame.kind
                assert words_of(store[slot + 4 : slot + 4 + 4 * len(words)]) == words
                head, points = words[: wire.CHUNK_POINTS - 1], words[wire.CHUNK_POINTS - 1 :]
                wild = max(head) > wire.WRAP or max(points, default=0) > wire.MAX_POSITION
                assert bool(m[at.RX_WILD]) == wild
        assert not expected
        assert m[wire.BAD_FRAMES] == host.bad_frames - 1 & wire.WRAP
        assert min(m[at.NOISE], MAX_NOISE) == min(host.bad_frames * NOISE_PER_FRAME, MAX_NOISE)
    assert not any(store[:slot] + store[slot + wire.MAX_FRAME_BYTES :])


@cache
def armed_desk():
    desk = Desk(profile_of(1), first_tick=wire.WRAP - 120, runtime=StrictLockstep).arm()
    return desk, dict(vars(desk)), list(desk.m), bytes(desk.lockstep.governor.frames)


def messages(data):
    """Good frames with any contents keep the limits, 32 bits and the bounds of every array."""
    desk, fields, words, store = armed_desk()
    vars(desk).update(fields | {"rows": fields["rows"][-4:], "frames": [], "_deframer": Deframer()})
    desk.m[:], desk.lockstep.governor.frames[:] = words, store
    desk.lockstep._backlog.clear()
    for way, knob, payload in list(pieces(data))[:6]:
        given = np.array(words_of(payload[: len(payload) & ~3]), np.int64)
        if way & 0x10 and len(given) > 3:  # a chunk that is timely, and joins
            points = np.concatenate([np.tile(desk.command, 3), given[3:] >> 3])[:, None]
            chunk = desk.chunk(wait=4, phase=given[0] >> 16, rate=given[1] >> 8, points=points)
            body = chunk.body()
        elif way & 0x4F == 0x40 | wire.SETPOINT and len(given) > 3:  # one that is timely
            body = Setpoint(desk.tick, given[0] >> 23, *given[:2], given[2:4, None] >> 3).body()
        else:
            body = pack(desk.tick) * (way >> 5 & 1) + given.astype("<u4").tobytes()
        desk.write(desk.frame(wire.CHUNK if way & 0x10 else way & 0xF, body))
        desk.run(3 + knob // 8)
    if len(desk.trace) > 3:
        assert_limits(desk.trace)


@cache
def guarded_desk():
    desk = Desk(two_links().envelope.profile, first_tick=wire.WRAP - 120, runtime=StrictLockstep)
    governor = desk.arm().lockstep.governor
    return desk, dict(vars(desk)), list(desk.m), list(governor.b)


def obstacles(data):
    """Lists with any contents keep 32 bits, the arrays' bounds and the fixed barriers."""
    desk, fields, words, table = guarded_desk()
    vars(desk).update(fields | {"rows": fields["rows"][-4:], "frames": [], "_deframer": Deframer()})
    desk.m[:], desk.lockstep.governor.b[:] = words, table
    desk.lockstep._backlog.clear()
    for way, knob, payload in list(pieces(data))[:4]:
        given = np.resize(np.frombuffer(payload + b"\x80", np.int8), (way % 5, 11)) / 128
        shapes = [
            Obstacle.block(
                x[:3] * 9 ** x[9], abs(x[3:6]) * 9 ** x[10], rpy=3 * x[6:9], speed=x[0] ** 2
            )
            for x in given
        ]
        body = list_words(desk.envelope.barriers, shapes, desk.tick - knob)
        if way & 0x40:
            body[knob % len(body)] = int.from_bytes(payload[:4], "little") >> way % 16
        desk.write(desk.frame(wire.OBSTACLES, np.array(body, "<u4").tobytes()))
        goal = desk.envelope.to_counts(np.array([[knob / 64 - 2, way / 64 - 2]] * 2))
        desk.write(desk.frame(wire.SETPOINT, Setpoint(desk.tick, 20, 3, 3, goal).body()))
        desk.run(4 + knob // 8)
    assert least_margin(desk.envelope.profile, desk.trace.command) > 0


@cache
def idle_bus(kind):
    from tests.safety_mcu.drives.benches import Bench, strict_bundle

    bench = Bench(kind, names=strict_bundle(kind)).arm()
    return bench.lockstep.drive, bench.m, list(bench.lockstep.drive.words), list(bench.m)


def feetech_reply(sender, payload):
    inner = bytes([sender, len(payload) + 1]) + payload
    return b"\xff\xff" + inner + bytes([~sum(inner) & 0xFF])


def dynamixel_reply(sender, payload):
    inner = (b"\x55" + payload).replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
    packet = b"\xff\xff\xfd\0" + struct.pack("<BH", sender, len(inner) + 2) + inner
    return packet + struct.pack("<H", crc16(packet))


def servos(data):
    """Only a whole reply with a good checksum is believed, in whatever pieces it arrives."""
    if len(data) < 2:
        return
    kind, seal = (("feetech", feetech_reply), ("dynamixel", dynamixel_reply))[data[0] & 1]
    drive, m, bus_words, words = idle_bus(kind)
    request = 1 << (data[0] >> 1) % 5
    request = request if request & drive.packets else on.SAMPLE
    b, blocks, ends = drive.words, range(on.SERVO, len(bus_words), on.SERVO_WORDS), []
    for step in (len(drive.inbox), 1 + data[1] % 7):
        b[:], m[:] = bus_words, words
        for s in blocks:
            b[s + on.IN_PACKETS], b[s + on.STAGE] = request, data[1] >> 5
        b[on.REQUEST], b[on.AWAITED], b[on.RX_AT] = request, len(blocks), 0
        drive.compose(b, request)
        size, line = b[on.LENGTH] + 1, b""
        for way, knob, payload in pieces(data[2:]):
            fitted = payload.ljust(size, b"\0")[:size]
            forms = payload, seal(knob % 5, payload[:200]), *[seal(knob % 5, fitted)] * 2
            line += spoiled(forms[way & 3], way, knob)
        for start in range(0, len(line), step):
            part = line[start : start + step]
            drive.inbox[: len(part)] = part
            drive.scan(m, b, len(part))
        ends.append((list(b), list(m)))
    assert ends[0] == ends[1]
    believed = [b[s + on.ID] for s in blocks if not b[s + on.IN_PACKETS]]
    assert b[on.AWAITED] == len(blocks) - len(believed)
    for sender in believed:
        assert holds_reply(kind, line, sender, size)
    assert (
        max(list(m)[at.JOINT + wire.MEASURED : m[at.JOINTS_END] : at.STRIDE]) <= wire.MAX_POSITION
    )


def holds_reply(kind, line, sender, size):
    if kind == "feetech":
        parts = (line[start : start + size + 5] for start in range(len(line)))
        return any(part == feetech_reply(sender, part[4:-1].ljust(size)) for part in parts)
    for start in range(len(line) - 7):
        if line[start : start + 5] == b"\xff\xff\xfd\0" + bytes([sender]):
            part = line[start : start + 7 + int.from_bytes(line[start + 5 : start + 7], "little")]
            if part == dynamixel_reply(
                sender, part[8:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd")
            ):
                return True
    return False


@cache
def short_trace():
    desk = Desk().arm()
    desk.move([1, -1])
    return TraceSignals(desk.trace, desk.tick - 20)


def formulas(data):
    """Any text gives an outcome that is sound JSON, or one message."""
    with contextlib.suppress(InputError), np.errstate(all="raise", under="ignore"):
        outcome = evaluate(Specification("fuzz", data.decode(errors="replace")), short_trace())
        json.dumps(outcome.to_json(), allow_nan=False)
        if outcome.verdict != "undecided" and outcome.robustness:
            assert (outcome.robustness > 0) == (outcome.verdict == "holds")


TARGETS = {target.__name__: target for target in (frames, messages, obstacles, servos, formulas)}
FORMULAS = (
    "always(abs(cmd.a - pos.a) <= 1.5 scale 0.1)",
    "state == HOLD until[0.001,0.02] (moving and not cause != none)",
    'always[0,inf](armed implies eventually[0,0.01](-1 < min(vel."b" / 2, 1e3 * time) < 2))',
)


@cache
def seeds(name, count):
    """Where the fuzzer starts, and what the tests run in its place."""
    random = np.random.default_rng(0)
    if name == "formulas":
        return [formula.encode() for formula in FORMULAS]

    def piece():
        pool = random.choice([0, 1, 0x1F, 0x20, 0x3F, 0x40, 0xFD, 0xFF], random.integers(1, 4))
        payload = random.choice(pool, random.choice([0, 4, 12, 24, 40, 255])).astype(np.uint8)
        if len(payload) and random.random() < 0.5:
            payload[random.integers(len(payload))] = random.integers(256)
        return random.bytes(2) + bytes([len(payload)]) + payload.tobytes()

    head = 2 * (name == "servos")
    return [
        random.bytes(head) + b"".join(piece() for _ in range(4)) + random.bytes(1)
        for _ in range(count)
    ]
