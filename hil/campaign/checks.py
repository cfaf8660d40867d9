"""What every trial has to show, whatever its faults: the promise, and rows that match the tape."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.hil.campaign.tape import DECODE_MS, UNHEARD, Tape
from tickguard.hil.stl import check_promise
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Ints
from tickguard.protocol.robot.envelope import JOIN_SHARE

EXACT = ("start",)  # equalities, which have no margin to show
JOIN_ROUNDING = 1e-4  # of a joint's range: the governor's spline is in integers


@dataclass(frozen=True)
class Finding:
    """`margin` is the room that was left, in `unit`, where the check has one."""

    failure: str = ""
    margin: float | None = None
    unit: str = ""


def promise(tape: Tape) -> Iterator[tuple[str, Finding]]:
    """The governor's specifications, each at its worst joint. They need nothing but the rows."""
    worst = {}
    for outcome in sorted(check_promise(tape.trace), key=lambda outcome: -outcome.robustness):
        worst[outcome.name.partition(".")[0]] = outcome
    for name, outcome in sorted(worst.items()):
        failure, seen = "", outcome.witness
        if outcome.verdict == "violated":
            failure = f"{outcome.name} is broken"
            if seen:
                by = f" by {-seen.margin:.3g} {seen.unit}" if seen.margin else ""
                failure += f"{by} {_when(tape, seen.tick)}: {seen.predicate}"
        if name in EXACT or not math.isfinite(outcome.robustness):
            yield name, Finding(failure)
        elif name == "barrier" and seen and seen.margin is not None:  # a distance has no limit
            yield name, Finding(failure, 1000 * seen.margin, "mm")
        else:
            yield name, Finding(failure, 100 * outcome.robustness, "% of the limit")


def admission(tape: Tape) -> Finding:
    """No frame counts as heard, and no chunk waits or runs, unless the bench's ruling allows it."""
    heard = {a.sequence: a.tick for a in tape.arrivals if a.ruling not in UNHEARD}
    allowed = {sequence: heard[sequence] for sequence in tape.chunks}
    within = tape.armed & ~tape.changes(wire.ARMING)  # what came before had another link id
    for word, arrived in ((wire.HEARD, heard), (wire.PENDING, allowed), (wire.ACTIVE, allowed)):
        values = tape.trace.word(word)
        for row in np.flatnonzero(tape.changes(word) & within & (values != 0)):
            sequence, tick = int(values[row]), int(tape.trace.ticks[row])
            if arrived.get(sequence, math.inf) > tick:
                rulings = [a.ruling for a in tape.arrivals if a.sequence == sequence]
                why = f"to be refused as {rulings[-1]}" if rulings else "never delivered intact"
                return Finding(f"it took frame {sequence} {_when(tape, tick)}, which was {why}")
    return Finding()


def freshness(tape: Tape) -> Finding:
    """Motion rests on evidence within the lease, going by the chunk as it was delivered."""
    known = {sequence: chunk.evidence for sequence, chunk in tape.chunks.items()}
    active = tape.trace.word(wire.ACTIVE)
    moving = tape.tracking & np.isin(active, list(known))
    if not moving.any():
        return Finding()
    ticks = tape.trace.ticks[moving]
    ages = ticks - np.array([known[sequence] for sequence in active[moving].tolist()])
    lease = tape.envelope.profile.timing.lease_ms
    bad = np.flatnonzero((ages > lease) | (ages < 0))
    text = [f"it moved on evidence {ages[i]} ms old {_when(tape, ticks[i])}" for i in bad[:1]]
    return Finding("".join(text), float(lease - ages.max()), "ms")


def liveness(tape: Tape) -> Finding:
    """It stays unlatched only while the heartbeats that were delivered echo a recent tick."""
    live = tape.armed & (tape.cause < wire.CAUSE_HEARTBEAT)
    if not live.any():
        return Finding()
    ticks = tape.trace.ticks[live]
    beats = [(a.tick, a.echo) for a in tape.arrivals if a.echo is not None and a.ruling == "ok"]
    came, echoes = np.array([(-wire.WRAP, ticks[0]), *beats]).T
    silence = ticks - np.maximum.accumulate(echoes)[np.searchsorted(came, ticks, "right") - 1]
    margins = tape.envelope.profile.timing.heartbeat_ms - silence
    bad = np.flatnonzero(margins < 0)[:1]
    text = [f"it went on after {silence[i]} ms of silence {_when(tape, ticks[i])}" for i in bad]
    return Finding("".join(text), float(margins.min()), "ms")


def join(tape: Tape) -> Finding:
    """Each chunk starts where the one before it, or the held pose, is."""
    envelope, ticks, active = tape.envelope, tape.trace.ticks, tape.trace.word(wire.ACTIVE)
    spans = np.array([joint.upper - joint.lower for joint in envelope.joints])
    commands = tape.trace.joint_word(wire.COMMAND)
    worst: tuple[float, int] | None = None
    for row in np.flatnonzero(tape.changes(wire.ACTIVE)):
        new, old = (tape.chunks.get(int(active[index])) for index in (row, row - 1))
        held = tape.state[row - 1] == wire.HOLD
        # Rows further apart than the window could have a whole stop between them.
        if new and (old or held) and ticks[row] - ticks[row - 1] <= envelope.window:
            at = np.array([float(new.start)])
            before = Trajectory.of(old).positions(at)[0] if old else commands[row - 1]
            gap = float((np.abs(Trajectory.of(new).positions(at)[0] - before) / spans).max())
            worst = max(worst or (0.0, 0), (gap, int(ticks[row])))
    if worst is None:
        return Finding()
    gap, tick = worst
    text = f"a chunk started {gap:.1%} of a range from the motion in flight {_when(tape, tick)}"
    margin = JOIN_SHARE + JOIN_ROUNDING - gap
    return Finding(text if margin < 0 else "", 100 * margin, "% of the range")


def _lapsed(tape: Tape, row: int) -> bool:
    """Of the heartbeats, only those count that the governor had read by the row before."""
    heard, ticks = tape.trace.word(wire.HEARD)[row - 1], tape.trace.ticks
    echoes = [a.echo for a in tape.arrivals if a.ruling == "ok" and a.sequence <= heard]
    newest = max((echo for echo in echoes if echo is not None), default=ticks[0])
    return bool(ticks[row] - newest > tape.envelope.profile.timing.heartbeat_ms)


def _outlived(tape: Tape, row: int) -> bool:
    return bool(tape.trace.evidence_age[row] > tape.envelope.profile.timing.lease_ms)


def _noisy(tape: Tape, row: int) -> bool:
    bad = sum(a.ruling == "crc" and a.tick <= tape.trace.ticks[row] for a in tape.arrivals)
    return bad > tape.envelope.profile.link.max_bad_frames


def _blind(tape: Tape, row: int) -> bool:
    lost_ms = sum(fault.duration for fault in tape.faults("feedback")) * 1000
    return lost_ms + 1 >= tape.envelope.profile.timing.feedback_ms


def _stalled(tape: Tape, row: int) -> bool:
    late_ms = sum(fault.value for fault in tape.faults("late")) * 1000
    return late_ms + tape.slack > tape.envelope.profile.timing.late_ms


# Whether the tape gives a reason for each cause to begin in a row. Any other cause has none.
REASONS: dict[str, Callable[[Tape, int], bool]] = {
    "chunk_end": lambda tape, row: True,
    "barrier": lambda tape, row: True,
    "lease": _outlived,
    "stop": lambda tape, row: bool(tape.trace.ticks[row] > tape.end_tick),
    "heartbeat": _lapsed,
    "bad_frames": _noisy,
    "feedback": _blind,
    "late": _stalled,
    "estop": lambda tape, row: bool(tape.faults("estop")),
    "following_error": lambda tape, row: bool(tape.faults("jam") or tape.faults("feedback")),
}


def false_stop(tape: Tape) -> Finding:
    """It stops only for a cause that the bench gave it."""
    for row in np.flatnonzero(tape.changes(wire.CAUSE) & (tape.cause != wire.CAUSE_NONE)):
        cause = codes.CAUSES.get(int(tape.cause[row]), f"cause {tape.cause[row]}")
        if not (cause in REASONS and REASONS[cause](tape, int(row))):
            when = _when(tape, tape.trace.ticks[row])
            return Finding(f"it stopped for {cause} {when}, and the bench gave it no reason")
    return Finding()


def fault_kept(tape: Tape) -> Finding:
    """A latch lasts, with its first cause, since nobody acknowledges during a trial."""
    if tape.over is None or not (after := tape.trace.ticks >= tape.over).any():
        return Finding()
    stopped = (tape.state == wire.BRAKE) | (tape.state == wire.FAULT)
    lost = tape.first(after & ~(stopped & (tape.cause == tape.cause[after][0])))
    return Finding("" if lost is None else f"a latched fault gave way {_when(tape, lost)}")


def operator_stop(tape: Tape) -> Finding:
    """The STOP that ends the trial ends the motion."""
    came = next(
        (a.tick for a in tape.arrivals if a.kind == wire.STOP and a.tick > tape.end_tick), None
    )
    moving = tape.trace.ticks[tape.tracking]
    if came is None or not len(moving) or moving[-1] < came - 1:
        return Finding()
    margin = came + DECODE_MS + tape.slack - int(moving[-1])
    text = f"it still followed a chunk {moving[-1] - came} ms after a STOP"
    return Finding(text if margin < 0 else "", float(margin), "ms")


def restart(tape: Tape) -> Finding:
    """It restarts only when it is made to, and then nothing arms it or moves the arm."""
    if tape.rebooted is None:
        return Finding()
    if not (tape.faults("reset") or tape.faults("late")):  # a long stall trips the watchdog
        return Finding("it restarted by itself")
    if tape.rebooted.word(wire.STATE).any() or tape.rebooted.word(wire.POWER).any():
        return Finding("after a restart it did not stay disarmed and without power")
    return Finding()


def _when(tape: Tape, tick: int | Ints) -> str:
    return f"at {(int(tick) - tape.start_tick) / 1000:.3f} s"


CHECKS: dict[str, Callable[[Tape], Finding]] = {
    check.__name__: check
    for check in (
        admission,
        freshness,
        liveness,
        join,
        false_stop,
        fault_kept,
        operator_stop,
        restart,
    )
}
