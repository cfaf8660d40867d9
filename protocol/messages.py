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


def list_number(sequence: int) -> int:
    """By which a STATE names the list of obstacles that had this sequence number."""
    return sequence % wire.LIST_NUMBERS + 1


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


@dataclass(frozen=True)
class Setpoint:
    """A single action in counts, with the tick of its evidence."""

    evidence: int
    span: int  # ticks until the next is expected
    jumps: int  # a bit for each joint that goes to it as fast as it can
    stops: int  # and for each that must not run past its points
    points: Ints  # [2, joints]: the action, and where the next is expected

    def body(self) -> bytes:
        return Chunk(self.evidence, self.span, self.jumps, self.stops, self.points).body()


def read_motion(kind: int, body: bytes, near: int) -> Chunk | Setpoint | None:
    """None unless it is either, and as long as it says. Its ticks are unwrapped toward `near`."""
    words = np.frombuffer(body, "<u4").astype(np.int64)
    if len(words) < CHUNK_HEAD:
        return None
    evidence, start, phase, rate, joints, knots = words[:CHUNK_HEAD].tolist()
    if len(words) != CHUNK_HEAD + joints * knots:
        return None
    points = words[CHUNK_HEAD:].reshape(knots, joints)
    if kind == wire.CHUNK and knots >= wire.MIN_KNOTS:
        return Chunk(unwrap(evidence, near), unwrap(start, near), phase, rate, points)
    if kind == wire.SETPOINT and knots == wire.SETPOINT_KNOTS:
        return Setpoint(unwrap(evidence, near), start, phase, rate, points)
    return None


def state_row(body: bytes, joints: int) -> bytes | None:
    """A STATE's body in this release's layout; None if it is not of so many joints.

    Words that only its sender knows are left out, and those that it lacks are zero.
    """
    status, each = body[4 * wire.LAYOUT : 4 * wire.LAYOUT + 2].ljust(2, b"\0")
    if status <= wire.LAYOUT or len(body) != 4 * (status + each * joints):
        return None
    if (status, each) == (wire.STATUS_WORDS, wire.JOINT_WORDS):
        return body
    blocks = [(0, status, wire.STATUS_WORDS)]
    blocks += [(status + each * joint, each, wire.JOINT_WORDS) for joint in range(joints)]
    return b"".join(
        body[4 * first : 4 * (first + min(sent, known))].ljust(4 * known, b"\0")
        for first, sent, known in blocks
    )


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
    def listed(self) -> int:
        """The `list_number` of the obstacles that are in force, or 0."""
        return self.words[wire.LAYOUT] >> wire.LIST_SHIFT

    @property
    def hazard(self) -> int:
        """The cause that forbids arming now, or 0."""
        return 0 if self.armed else self.words[wire.FORBIDDEN_BY]
