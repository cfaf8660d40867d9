"""Detectors: when each is called for, how it shows in the rows, and how long it may take."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.motion.grid import MAX_PERIOD, bytes_per_tick
from tickguard.app_processor.motion.trajectory import ONE_KNOT
from tickguard.app_processor.runtime.restarter import FIRST_PAUSE_MS
from tickguard.hil.campaign.capture import DECODE_MS, Capture
from tickguard.hil.campaign.motion import CLEAR_M, clearance
from tickguard.hil.campaign.stalls import threshold
from tickguard.hil.faults.kinds import SUPERVISION
from tickguard.protocol import wire
from tickguard.protocol.messages import Chunk
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

Find = Callable[[Capture, int], int | None]
Time = Callable[[Profile], float]
CHUNK_WAIT_MS = 100  # for the host's next chunk
UNPROVEN_MS = 150  # that a stall may last before an arm has shown that it is stiff
CONTACT_SLOP = 2  # ticks: a row's command is a tick newer than its measured position


def _never(capture: Capture, since: int) -> None:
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
    calls: int = 0  # of the source, whose latency adds to the bound


def _at_onset(capture: Capture, onset: int) -> int:
    return onset


def _stop(*causes: int) -> Find:
    return lambda capture, since: capture.first(
        np.isin(capture.cause, causes) & ~capture.tracking, since
    )


def _ruled(ruling: str) -> Find:
    return lambda capture, since: next(
        (a.tick for a in capture.arrivals if a.ruling == ruling and a.tick >= since), None
    )


def _refusal(name: str, words: str) -> Detector:
    """The rows count refused chunks, but name only the latest refusal of any other frame."""
    code = getattr(wire, f"REFUSED_{name.upper()}")

    def fired(capture: Capture, since: int) -> int | None:
        new = capture.changes(wire.REFUSAL) | capture.changes(wire.REFUSAL_OF)
        named = new & (capture.trace.word(wire.REFUSAL) == code)
        return capture.first(named | capture.changes(wire.REFUSALS + code - 1), since)

    def hidden(capture: Capture, since: int) -> int | None:
        """Only a row that stands for several ticks can pass over one refusal for the next."""
        return capture.first(capture.changes(wire.REFUSAL_OF), since) if capture.slack else None

    return Detector(
        words, lambda _: DECODE_MS, _ruled(name), fired, lambda _: CHUNK_WAIT_MS, hidden=hidden
    )


def _silenced(capture: Capture, onset: int) -> int | None:
    """The onset, unless a heartbeat got through in time with a later echo."""
    due = min(
        onset + capture.slack + capture.envelope.profile.timing.heartbeat_ms + 1, capture.end_tick
    )
    echoes = (a.echo for a in capture.arrivals if a.ruling == "ok" and a.tick <= due)
    return None if any(echo is not None and echo > onset for echo in echoes) else onset


def _starved(capture: Capture, onset: int) -> int | None:
    """The first motion from the onset on, unless some got through with later evidence."""
    due = onset + capture.envelope.profile.timing.lease_ms + 1
    motions = (a.motion for a in capture.arrivals if a.ruling == "ok" and a.tick <= due)
    if any(motion and motion.evidence > onset for motion in motions):
        return None
    return capture.first(capture.tracking, onset)


def _left_tracking(capture: Capture, since: int) -> int | None:
    return capture.first(~capture.tracking, since)


def _overflowed(capture: Capture, onset: int) -> int | None:
    """When the bucket is a whole frame over, which no wait to be decoded can leak away."""
    size = capture.envelope.profile.link.max_bad_frames
    level, last = 0.0, onset
    for arrival in capture.arrivals:
        if arrival.ruling == "crc" and arrival.tick >= onset:
            level = max(level - size * (arrival.tick - last) / 1000, 0) + 1
            last = arrival.tick
            if level > size * (1 + (DECODE_MS + capture.slack) / 1000) + 1:
                return last
    return None


def _noticing_ms(profile: Profile) -> int:
    """Twice `contact_ms`, since a joint's last creep may start that time again."""
    return 2 * max(UNPROVEN_MS, *(j.held_ticks for j in Envelope(profile).joints)) + CONTACT_SLOP


def _blocked(capture: Capture, since: int) -> int | None:
    return _stop(wire.CAUSE_CONTACT, wire.CAUSE_FOLLOWING_ERROR)(capture, since)


def _stalled(capture: Capture, onset: int) -> int | None:
    """The start of a stall that lasted too long or until it latched, or else any such latch."""
    latch, most = _blocked(capture, onset), _noticing_ms(capture.envelope.profile)
    last = math.inf if latch is None else latch - 1 - capture.slack
    begins = (s.begin for s in capture.stalls if s.end - s.begin >= most or s.end >= last)
    return min((begin for begin in begins if begin >= onset), default=latch)


def _time_to_stall(profile: Profile) -> float:
    """Ample for the built-in motion to pull the quickest joint that far away."""
    envelope = Envelope(profile)
    times = [
        2500 * math.sqrt(error * joint.span) / joint.max_velocity
        + 3000 * math.sqrt(error / joint.max_acceleration)
        + fitted.lag
        + fitted.held_ticks
        for joint, fitted, size in zip(
            profile.joints, envelope.joints, envelope.count_size, strict=True
        )
        for error in [size * threshold(fitted)]
        if fitted.grain
    ]
    return min(times, default=0) + 500


def _overdriven(capture: Capture, onset: int) -> int | None:
    """The start of a chunk whose first segment asks for twice a joint's acceleration, or of a
    setpoint whose line asks for twice its velocity.
    """
    speeds = np.array([joint.velocity for joint in capture.envelope.joints])
    limits = np.array([joint.acceleration for joint in capture.envelope.joints])
    active = capture.trace.word(wire.ACTIVE)
    for row in np.flatnonzero(capture.changes(wire.ACTIVE) & (capture.trace.ticks >= onset)):
        motion, too_much = capture.motions.get(int(active[row])), False
        if isinstance(motion, Chunk):
            bend = np.abs(np.diff(motion.points[1:4], 2, axis=0)) * (motion.rate / ONE_KNOT) ** 2
            too_much = bool((bend > 2 * limits).any())
        elif motion:
            gaps = np.abs(motion.points - capture.trace.joint_word(wire.COMMAND)[row]).min(axis=0)
            too_much = bool((gaps > 2 * speeds * (motion.span + capture.envelope.window)).any())
        if too_much:
            return int(capture.trace.ticks[row])
    return None


def _limited(capture: Capture, since: int) -> int | None:
    held = capture.trace.limited & ~wire.LIMITED_BRAKING
    return capture.first(np.asarray(held.any(axis=1)), since)


def _about_to_enter(capture: Capture, onset: int) -> int | None:
    """No time can be named for a guard's stop, but it has to come before a point is inside."""
    room = clearance(capture.envelope.profile, capture.trace.command)
    inside = room < min(0, room[0] - CLEAR_M)
    return capture.first(inside | (capture.cause == wire.CAUSE_BARRIER), onset)


def _restarted(capture: Capture, onset: int) -> int | None:
    return None if capture.rebooted is None else int(capture.trace.ticks[-1])


def _came_up_disarmed(capture: Capture, since: int) -> int | None:
    disarmed = (
        capture.rebooted is not None and capture.rebooted.word(wire.STATE)[0] == wire.DISARMED
    )
    return since if disarmed else None


def _others(capture: Capture) -> list[str]:
    """Where the trial's faults strike, but for one of those that the host loop deals with."""
    faults = [each.fault for each in capture.injections if each.fault.kind != "arm"]
    faults.remove(next(fault for fault in faults if fault.kind in SUPERVISION))
    return [fault.where for fault in faults]


def _halt_sent(capture: Capture, onset: int) -> int | None:
    """The order itself, unless another fault may keep its frame from the governor."""
    hindered = {"line", "frames", "clock", "operator"}.intersection(_others(capture))
    return capture.halt(onset) if hindered else onset


def _started_afresh(capture: Capture, since: int) -> int | None:
    """The first motion from rest on evidence that is newer than `since`."""
    fresh = capture.trace.ticks - capture.trace.evidence_age >= since
    return capture.first(capture.tracking & capture.changes(wire.STATE) & fresh, since)


def _takeover_ms(profile: Profile) -> float:
    """The last chunk's lease, a stop, the pause before a restart, and a first chunk."""
    stopping = Envelope(profile).stopping_ticks
    return profile.timing.lease_ms + stopping + FIRST_PAUSE_MS + 2 * CHUNK_WAIT_MS


def _armed_again(capture: Capture, onset: int) -> int | None:
    """After its clock has jumped, a host needs a while to learn the governor's again."""
    return None if any(each.fault.kind == "jump" for each in capture.earlier) else onset


DETECTORS = {
    "crc": Detector(
        "counted as a bad frame",
        lambda _: DECODE_MS,
        _ruled("crc"),
        lambda capture, since: capture.first(capture.changes(wire.BAD_FRAMES), since),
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
    "obstacles": Detector(
        "braked as the list of obstacles lapsed",
        lambda profile: profile.obstacles.lapse_ms + 1,
        _at_onset,
        _stop(wire.CAUSE_OBSTACLES),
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
    "contact": Detector(
        "latched on a joint that is held back",
        _noticing_ms,
        _stalled,
        _blocked,
        _time_to_stall,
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
    "stop": Detector(
        "braked at the operator's order",
        lambda profile: DECODE_MS + wire.MAX_FRAME_BYTES / bytes_per_tick(profile),
        _halt_sent,
        _stop(wire.CAUSE_STOP, wire.CAUSE_DISARM),
    ),
    "takeover": Detector(
        "came to rest, and went on with the new policy",
        _takeover_ms,
        lambda capture, onset: None if _others(capture) else onset,
        _started_afresh,
        calls=2,
    ),
    "arming": Detector(
        "moved again, once acknowledged and armed",
        lambda profile: 3 * CHUNK_WAIT_MS + Envelope(profile).window,
        _armed_again,
        _started_afresh,
        calls=2,
    ),
    "none": Detector(
        "none has to fire; the checks alone decide",
        lambda _: 0,
        lambda capture, onset: capture.first(capture.tracking, onset),
        _at_onset,
        lambda _: 2 * CHUNK_WAIT_MS,
    ),
}
DETECTORS["following_error"] = DETECTORS["contact"]  # stored scenarios name it so
