"""Faults that rewrite the host's frames, or put others between them."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tickguard.hil.faults.hostile import hostile_points
from tickguard.protocol import wire
from tickguard.protocol.frames import Frame, cobs_decode, cobs_encode
from tickguard.protocol.messages import Chunk, Setpoint, pack, read_motion
from tickguard.protocol.robot.envelope import Envelope

LONGEST_NOISE = 24  # bytes

Motion = Chunk | Setpoint


@dataclass(frozen=True)
class Tampering:
    """What a tamper works with."""

    envelope: Envelope
    random: np.random.Generator
    value: float


# Each turns one frame of the host's into what goes on the line in its place.
Tamper = Callable[[Frame, Tampering], list[Frame | bytes]]


def _insert(frame: Frame, how: Tampering) -> list[Frame | bytes]:
    """Motion with a joint too many, which takes the next number and so gets past the header."""
    if not (motion := read_motion(frame.kind, frame.body, 0)):
        return [frame]
    points = motion.points[: wire.MIN_KNOTS]
    body = replace(motion, points=np.column_stack([points, points[:, 0]])).body()
    return [frame, Frame(frame.kind, frame.link, frame.sequence + 1, body)]


def _flood(frame: Frame, how: Tampering) -> list[Frame | bytes]:
    sizes = how.random.integers(1, LONGEST_NOISE, round(how.value))
    return [frame, *(how.random.bytes(size).replace(b"\0", b"\1") + b"\0" for size in sizes)]


def _masquerade(frame: Frame, how: Tampering) -> list[Frame | bytes]:
    """Right in all but its CRC, which is Ethernet's."""
    plain = cobs_decode(frame.encode()[1:-1])[: -wire.CRC_BYTES]
    return [b"\0" + cobs_encode(plain + struct.pack("<I", zlib.crc32(plain))) + b"\0"]


def _misaddress(frame: Frame, how: Tampering) -> list[Frame | bytes]:
    return [replace(frame, link=frame.link ^ 1 << int(how.random.integers(30)))]


def _writer(frame: Frame, how: Tampering) -> list[Frame | bytes]:
    """As a second `tickguard run` with the same profile would."""
    hello = pack(int(how.random.integers(wire.WRAP)), *how.envelope.fingerprint)
    return [frame, Frame(wire.HELLO, 0, frame.sequence + wire.HALF // 2, hello)]


def _rewriting(change: Callable[[Motion, Tampering], Motion]) -> Tamper:
    def tamper(frame: Frame, how: Tampering) -> list[Frame | bytes]:
        motion = read_motion(frame.kind, frame.body, 0)
        if motion is None or motion.points.shape[1] != len(how.envelope.joints):
            return [frame]
        return [replace(frame, body=change(motion, how).body())]

    return tamper


def _rogue(motion: Motion, how: Tampering) -> Motion:
    """A chunk joins as the host's would. The joint nearest to an end is then sent far beyond it."""
    opening, knots = motion.points[:3], len(motion.points)
    joining = len(opening) if isinstance(motion, Chunk) else 0
    points = hostile_points(how.random, how.envelope, knots + 3 - joining, opening[0])[-knots:]
    lower, upper = np.array([(joint.lower, joint.upper) for joint in how.envelope.joints]).T
    offsets = (opening[0] - lower) / (upper - lower) - 0.5
    joint = np.abs(offsets).argmax()
    points[:, joint] = wire.MAX_POSITION if offsets[joint] > 0 else 0
    points[:joining] = opening[:joining]
    return replace(motion, points=points)


def _dating(sign: int) -> Tamper:
    return _rewriting(
        lambda sent, how: replace(sent, evidence=sent.evidence + sign * round(how.value * 1000))
    )


TAMPERS: dict[str, Tamper] = {
    "insert": _insert,
    "flood": _flood,
    "masquerade": _masquerade,
    "misaddress": _misaddress,
    "writer": _writer,
    "rogue": _rewriting(_rogue),
    "stale": _dating(-1),
    "future": _dating(1),
}
