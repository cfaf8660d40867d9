"""The bodies of frames, as the host writes and reads them."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Ints
from tickguard.protocol.codes import is_armed
from tickguard.protocol.trace import unwrap

CHUNK_HEAD = wire.CHUNK_POINTS - wire.BODY


def pack(*words: int) -> bytes:
    """A body of words, each wrapped into the wire's range."""
    return struct.pack(f"<{len(words)}I", *(word & wire.WRAP for word in words))


def most_knots(joints: int) -> int:
    """How many control points of each joint fit in one frame."""
    return ((wire.MAX_FRAME_BYTES - wire.CRC_BYTES) // 4 - wire.CHUNK_POINTS) // joints


@dataclass(frozen=True)
class Chunk:
    """A uniform cubic B-spline in counts, with the tick of its evidence and of its start."""

    evidence: int
    start: int
    phase: int  # into the first segment at `start`
    rate: int  # phase a tick
    points: Ints  # [knots, joints]

    def body(self) -> bytes:
        knots, joints = self.points.shape
        head = pack(self.evidence, self.start, self.phase, self.rate, joints, knots)
        return head + self.points.astype("<u4").tobytes()


def read_chunk(body: bytes, near: int) -> Chunk | None:
    """None unless its length is what it says. Its ticks are unwrapped to lie nearest to `near`."""
    words = np.frombuffer(body, "<u4").astype(np.int64)
    if len(words) < CHUNK_HEAD:
        return None
    evidence, start, phase, rate, joints, knots = words[:CHUNK_HEAD].tolist()
    if knots < wire.MIN_KNOTS or len(words) != CHUNK_HEAD + joints * knots:
        return None
    points = words[CHUNK_HEAD:].reshape(knots, joints)
    return Chunk(unwrap(evidence, near), unwrap(start, near), phase, rate, points)


@dataclass(frozen=True, slots=True)
class State:
    """One STATE message. Index it by status word: `state[wire.CAUSE]`."""

    tick: int  # never wrapping
    body: bytes
    words: tuple[int, ...]

    @classmethod
    def read(cls, body: bytes, after: int = 0) -> Self:
        """Its tick is unwrapped to the first that is no earlier than `after`."""
        words = struct.unpack(f"<{len(body) // 4}I", body)
        return cls(after + (words[wire.TICK] - after & wire.WRAP), body, words)

    def __getitem__(self, word: int) -> int:
        return self.words[word]

    def joints(self, word: int) -> Ints:
        """One word of every joint, such as `wire.MEASURED`."""
        return np.array(self.words[wire.STATUS_WORDS + word :: wire.JOINT_WORDS], np.int64)

    def age(self, word: int) -> int:
        """Ticks since the one in a word such as `wire.EVIDENCE`."""
        return self.words[wire.TICK] - self.words[word] & wire.WRAP

    @property
    def armed(self) -> bool:
        return is_armed(self.words[wire.STATE])

    @property
    def hazard(self) -> int:
        """The cause that forbids arming now, or 0."""
        return 0 if self.armed else self.words[wire.FORBIDDEN_BY]
