"""Corrupt frames by the million, fed to the governor's own receiver."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tickguard.hil.campaign.broken import core_module
from tickguard.protocol import wire
from tickguard.protocol.frames import Frame, cobs_decode
from tickguard.protocol.messages import Chunk, most_knots, pack
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.compiler.library import bind
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.ports.linux.compiled import CompiledGovernor

BATCH = 250  # corruptions of one frame in one way
CHUNK_SHARE = 0.04  # of the frames, and most of the bytes

Bytes = NDArray[np.uint8]  # [BATCH, length]: COBS bytes, without their delimiters


def _spots(random: Generator, frames: Bytes, least: int = 0) -> tuple[Bytes, Bytes]:
    """Masks of one random place in each frame, and of all that comes after it."""
    places = np.arange(frames.shape[1]) - random.integers(least, frames.shape[1], (len(frames), 1))
    return (places == 0).astype(np.uint8), (places > 0).astype(np.uint8)


def _noise(random: Generator, frames: Bytes) -> Bytes:
    return random.integers(1, 256, frames.shape, np.uint8)


def _flips(least: int, most: int) -> Callable[[Generator, Bytes], Bytes]:
    def flip(random: Generator, frames: Bytes) -> Bytes:
        for _ in range(random.integers(least, most + 1)):
            bits = random.integers(8 * frames.shape[1], size=len(frames))
            frames[np.arange(len(frames)), bits >> 3] ^= (1 << (bits & 7)).astype(np.uint8)
        return frames

    return flip


def _burst(random: Generator, frames: Bytes) -> Bytes:
    since = np.cumsum(np.add(*_spots(random, frames)), axis=1)
    hit = (since > 0) & (since <= random.integers(2, 17, (len(frames), 1)))
    return np.where(hit, frames ^ _noise(random, frames), frames)


def _keep_framing(random: Generator, frames: Bytes) -> Bytes:
    """New data under the same COBS codes and header: nothing but the CRC can tell."""
    data, place = np.ones(frames.shape[1], bool), 0
    while place < len(data):
        data[place], place = False, place + int(frames[0, place])
    data[:5] = False
    hit = data & (random.random(frames.shape) < random.uniform(0.2, 1))
    return np.where(hit, _noise(random, frames), frames)


def _lose(random: Generator, frames: Bytes) -> Bytes:
    return np.asarray(frames[_spots(random, frames)[0] == 0]).reshape(len(frames), -1)


def _gain(random: Generator, frames: Bytes) -> Bytes:
    frames = np.column_stack([frames, frames[:, -1]])
    spot, after = _spots(random, frames)
    return np.where(spot, _noise(random, frames), np.where(after, np.roll(frames, 1, 1), frames))


def _swap(random: Generator, frames: Bytes) -> Bytes:
    spot = _spots(random, frames, 1)[0]
    earlier = np.where(np.roll(spot, -1, 1), np.roll(frames, -1, 1), frames)
    return np.where(spot, np.roll(frames, 1, 1), earlier)


def _truncate(random: Generator, frames: Bytes) -> Bytes:
    return np.where(np.add(*_spots(random, frames, 1)), np.uint8(0), frames)


def _run_together(random: Generator, frames: Bytes) -> Bytes:
    return np.column_stack([frames, _noise(random, frames)[:, :1], _truncate(random, frames)])


CORRUPTIONS: dict[str, Callable[[Generator, Bytes], Bytes]] = {
    "1 to 5 bits": _flips(1, 5),
    "6 to 32 bits": _flips(6, 32),
    "a burst": _burst,
    "data under good framing": _keep_framing,
    "a byte lost": _lose,
    "a byte gained": _gain,
    "two bytes swapped": _swap,
    "cut short": _truncate,
    "run into the next": _run_together,
}


@dataclass
class Tally:
    corrupted: Counter[str] = field(default_factory=Counter)  # by way
    admitted: int = 0
    intact: int = 0  # sent after each batch, to show that the receiver still hears
    intact_lost: int = 0
    bytes: int = 0


def corrupt_frames(
    envelope: Envelope,
    count: int,
    seed: int,
    broken: str | None = None,
    told: Callable[[int, str], None] = lambda done, words: None,
) -> Tally:
    """A frame counts as admitted if the receiver passes it, whatever later checks would say."""
    random, tally = np.random.default_rng(seed), Tally()
    core = core_module(broken)
    governor = (core.Governor if broken else CompiledGovernor)(envelope.words)
    memory = governor.m, governor.frames, governor.inbox
    receive = partial(core.receive, *memory) if broken else bind("receive", *memory)
    passed = partial(_passed, governor, receive)
    while (done := tally.corrupted.total()) < count:
        told(done, f"corrupt frames, {tally.admitted} admitted")
        line = _some_frame(random, len(envelope.joints)).encode()
        clean = np.frombuffer(line[1:-1], np.uint8)
        way = str(random.choice(list(CORRUPTIONS)))
        frames = CORRUPTIONS[way](random, np.tile(clean, (BATCH, 1)))
        if frames.shape[1] == len(clean):
            frames = frames[(frames != clean).any(axis=1)]
        frames = frames[: count - done]
        noise = np.column_stack([frames, np.zeros(len(frames), np.uint8)]).tobytes()
        plain = cobs_decode(line[1:-1])
        # COBS has two spellings of a full last block, and either is the frame that was sent.
        tally.admitted += sum(frame != plain for frame in passed(noise))
        tally.intact_lost += passed(line) != [plain]
        tally.corrupted[way] += len(frames)
        tally.intact += 1
        tally.bytes += len(noise)
    return tally


def _some_frame(random: Generator, joints: int) -> Frame:
    link, sequence, tick = (int(word) for word in random.integers(1, wire.WRAP, 3))
    if random.random() < CHUNK_SHARE:
        knots = int(wire.MIN_KNOTS * (most_knots(joints) / wire.MIN_KNOTS) ** random.random() ** 2)
        points = random.integers(wire.MAX_POSITION, size=(knots, joints))
        chunk = Chunk(
            tick, tick + 30, 0, int(random.integers(wire.MIN_RATE, wire.MAX_RATE)), points
        )
        return Frame(wire.CHUNK, link, sequence, chunk.body())
    bodies = {wire.STOP: b"", wire.DISARM: b"", wire.HELLO: pack(tick, link, sequence)}
    kind = int(random.choice([*bodies, wire.ARM, wire.ACKNOWLEDGE, wire.HEARTBEAT]))
    return Frame(kind, link, sequence, bodies.get(kind, pack(tick)))


def _passed(governor: Governor, receive: Callable[[], int], data: bytes) -> list[bytes]:
    """The frames that are called good, of bytes that come an inbox at a time."""
    m, frames, passed = governor.m, governor.frames, []
    for start in range(0, len(data), wire.RECEIVE_BYTES):
        inbox = data[start : start + wire.RECEIVE_BYTES]
        governor.inbox[: len(inbox)] = inbox
        m[at.UNREAD] = len(inbox)
        while m[at.UNREAD]:
            if receive():
                slot = 4 * m[at.INCOMING]
                size = int.from_bytes(frames[slot + 2 : slot + 4], "little")
                passed.append(bytes(frames[slot : slot + size]))
    return passed
