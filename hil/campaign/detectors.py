"""Detectors: when each is called for, how it shows in the rows, and how long it may take."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.motion.grid import MAX_PERIOD
from tickguard.app_processor.motion.trajectory import ONE_KNOT
from tickguard.hil.campaign.motion import CLEAR_M, clearance
from tickguard.hil.campaign.tape import DECODE_MS, Tape
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import FOLLOWING_SHARE
from tickguard.protocol.robot.profile import Joint, Profile

Find = Callable[[Tape, int], int | None]
Time = Callable[[Profile], float]
CHUNK_WAIT_MS = 100  # for the host's next chunk
FOLLOWING_SLOP = 2  # ticks: a row's command is a tick newer than its measured position


def _never(tape: Tape, since: int) -> None:
    """Nothing but a latched fault or a restart does so."""


@dataclass(frozen=True)
class Detector:
    """Each `Find` gives the first such tick from the given one on, or None."""

    words: str
    bound_ms: Time  # from the stimulus
    stimulus: Find  # from the fault's onset: it is now called for, by the bench's own reckoning
    fired: Find
    lead_ms: Time = lambda _: 0  # to allow from the onset to the stimulus
    preempted: Find = _never  # another stop has left it nothing to do
    hidden: Find = _never  # its sign in the rows may have been overwritten


def _at_onset(tape: Tape, onset: int) -> int:
    return onset


def _stop(*causes: int) -> Find:
    return lambda tape, since: tape.first(np.isin(tape.cause, causes) & ~tape.tracking, since)


def _ruled(ruling: str) -> Find:
    return lambda tape, since: next(
        (a.tick for a in tape.arrivals if a.ruling == ruling and a.tick >= since), None
    )


def _refusal(name: str, words: str) -> Detector:
    """The rows count refused chunks, but name only the latest refusal of any other frame."""
    code = getattr(wire, f"REFUSED_{name.upper()}")

    def fired(tape: Tape, since: int) -> int | None:
        new = tape.changes(wire.REFUSAL) | tape.changes(wire.REFUSAL_OF)
        named = new & (tape.trace.word(wire.REFUSAL) == code)
        return tape.first(named | tape.changes(wire.REFUSALS + code - 1), since)

    def hidden(tape: Tape, since: int) -> int | None:
        """Only a row that stands for several ticks can pass over one refusal for the next."""
        return tape.first(tape.changes(wire.REFUSAL_OF), since) if tape.slack else None

    return Detector(
        words, lambda _: DECODE_MS, _ruled(name), fired, lambda _: CHUNK_WAIT_MS, hidden=hidden
    )


def _silenced(tape: Tape, onset: int) -> int | None:
    """The onset, unless a heartbeat got through in time with a later echo."""
    due = min(onset + tape.slack + tape.envelope.profile.timing.heartbeat_ms + 1, tape.end_tick)
    echoes = (a.echo for a in tape.arrivals if a.ruling == "ok" and a.tick <= due)
    return None if any(echo is not None and echo > onset for echo in echoes) else onset


def _starved(tape: Tape, onset: int) -> int | None:
    """The first motion from the onset on, unless a chunk got through with later evidence."""
    due = onset + tape.envelope.profile.timing.lease_ms + 1
    chunks = (a.chunk for a in tape.arrivals if a.ruling == "ok" and a.tick <= due)
    if any(chunk and chunk.evidence > onset for chunk in chunks):
        return None
    return tape.first(tape.tracking, onset)


def _left_tracking(tape: Tape, since: int) -> int | None:
    return tape.first(~tape.tracking, since)


def _overflowed(tape: Tape, onset: int) -> int | None:
    """When the bucket is a whole frame over, which no wait to be decoded can leak away."""
    size = tape.envelope.profile.link.max_bad_frames
    level, last = 0.0, onset
    for arrival in tape.arrivals:
        if arrival.ruling == "crc" and arrival.tick >= onset:
            level = max(level - size * (arrival.tick - last) / 1000, 0) + 1
            last = arrival.tick
            if level > size * (1 + (DECODE_MS + tape.slack) / 1000) + 1:
                return last
    return None


def _following_error(joint: Joint) -> float:
    return joint.max_following_error or joint.span * FOLLOWING_SHARE


def _astray(tape: Tape, onset: int) -> int | None:
    """When a joint has been beyond its following error for its `following_ms`."""
    ticks, errors = tape.trace.ticks, np.abs(tape.trace.command - tape.trace.measured)
    due = []
    for joint, error in zip(tape.envelope.profile.joints, errors.T, strict=True):
        beyond = (error > _following_error(joint)) & (ticks >= onset)
        began = np.maximum.accumulate(np.where(np.diff(beyond, prepend=False), ticks, ticks[0]))
        overdue = beyond & (ticks - began >= joint.following_ms + FOLLOWING_SLOP)
        if not joint.gripper and overdue.any():
            due.append(int(began[overdue][0]) + joint.following_ms)
    return min(due, default=None)


def _time_to_stray(profile: Profile) -> float:
    """Ample for the built-in motion to pull the quickest joint that far away."""
    times = [
        2500 * math.sqrt(_following_error(joint) * joint.span) / joint.max_velocity
        + 3000 * math.sqrt(_following_error(joint) / joint.max_acceleration)
        + joint.following_ms
        for joint in profile.joints
        if not joint.gripper
    ]
    return min(times, default=0) + 500


def _overdriven(tape: Tape, onset: int) -> int | None:
    """The start of a chunk whose first segment asks for twice a joint's acceleration."""
    limits = np.array([joint.acceleration for joint in tape.envelope.joints])
    active = tape.trace.word(wire.ACTIVE)
    for row in np.flatnonzero(tape.changes(wire.ACTIVE) & (tape.trace.ticks >= onset)):
        if chunk := tape.chunks.get(int(active[row])):
            bend = np.abs(np.diff(chunk.points[1:4], 2, axis=0)) * (chunk.rate / ONE_KNOT) ** 2
            if (bend > 2 * limits).any():
                return int(tape.trace.ticks[row])
    return None


def _limited(tape: Tape, since: int) -> int | None:
    held = tape.trace.joint_word(wire.LIMITED) & ~wire.LIMITED_BRAKING
    return tape.first(np.asarray(held.any(axis=1)), since)


def _about_to_enter(tape: Tape, onset: int) -> int | None:
    """No time can be named for a guard's stop, but it has to come before a point is inside."""
    room = clearance(tape.envelope.profile, tape.trace.command)
    inside = room < min(0, room[0] - CLEAR_M)
    return tape.first(inside | (tape.cause == wire.CAUSE_BARRIER), onset)


def _restarted(tape: Tape, onset: int) -> int | None:
    return None if tape.rebooted is None else int(tape.trace.ticks[-1])


def _came_up_disarmed(tape: Tape, since: int) -> int | None:
    disarmed = tape.rebooted is not None and tape.rebooted.word(wire.STATE)[0] == wire.DISARMED
    return since if disarmed else None


DETECTORS = {
    "crc": Detector(
        "counted as a bad frame",
        lambda _: DECODE_MS,
        _ruled("crc"),
        lambda tape, since: tape.first(tape.changes(wire.BAD_FRAMES), since),
        lambda _: CHUNK_WAIT_MS,
    ),
    "link": _refusal("link", "refused for its link id"),
    "sequence": _refusal("sequence", "refused for its sequence number"),
    "shape": _refusal("shape", "refused for its shape"),
    "stale": _refusal("stale", "refused for its age"),
    "future": _refusal("future", "refused as from the future"),
    "state": _refusal("state", "refused while armed"),
    "limiter": Detector(
        "held back by a limit",
        lambda _: MAX_PERIOD + 1,
        _overdriven,
        _limited,
        lambda _: 2 * CHUNK_WAIT_MS,
        preempted=_left_tracking,
    ),
    "barrier": Detector(
        "braked before a point was inside", lambda _: 0, _about_to_enter, _stop(wire.CAUSE_BARRIER)
    ),
    "lease": Detector(
        "braked as the lease or the chunk ran out",
        lambda profile: profile.timing.lease_ms + 1,
        _starved,
        _stop(wire.CAUSE_LEASE, wire.CAUSE_CHUNK_END),
        preempted=_left_tracking,
    ),
    "heartbeat": Detector(
        "latched on silence",
        lambda profile: profile.timing.heartbeat_ms + 1,
        _silenced,
        _stop(wire.CAUSE_HEARTBEAT),
    ),
    "bad_frames": Detector(
        "latched on noise",
        lambda _: DECODE_MS,
        _overflowed,
        _stop(wire.CAUSE_BAD_FRAMES),
        lambda _: 400,
    ),
    "feedback": Detector(
        "latched on lost feedback",
        lambda profile: profile.timing.feedback_ms,
        _at_onset,
        _stop(wire.CAUSE_FEEDBACK),
    ),
    "following_error": Detector(
        "latched on a joint that strays",
        lambda _: FOLLOWING_SLOP,
        _astray,
        _stop(wire.CAUSE_FOLLOWING_ERROR),
        _time_to_stray,
    ),
    "late": Detector(
        "latched on a late tick",
        lambda _: 0,
        _at_onset,
        _stop(wire.CAUSE_LATE),
        lambda profile: 2 * profile.timing.late_ms,  # for the stall to end
    ),
    "estop": Detector("latched on the e-stop", lambda _: 0, _at_onset, _stop(wire.CAUSE_ESTOP)),
    "boot": Detector("came up disarmed", lambda _: 0, _restarted, _came_up_disarmed),
    "none": Detector(
        "none has to fire; the checks alone decide",
        lambda _: 0,
        lambda tape, onset: tape.first(tape.tracking, onset),
        _at_onset,
        lambda _: 2 * CHUNK_WAIT_MS,
    ),
}
