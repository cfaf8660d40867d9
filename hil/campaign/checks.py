"""What every trial has to show, whatever its faults: the promise, and rows true to the capture."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.app_processor.stl.promise import check_promise
from tickguard.app_processor.stl.rows import DerivedColumns
from tickguard.hil.campaign.capture import DECODE_MS, UNHEARD, Capture
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Ints
from tickguard.protocol.messages import Chunk, Setpoint
from tickguard.protocol.robot.barrier_words import MOST_DITHER
from tickguard.protocol.robot.envelope import JOIN_SHARE
from tickguard.protocol.trace import Trace

EXACT = ("start",)  # equalities, which have no margin to show
PUSH_MS = 40  # without progress, after which the command has to wait
STRIDE_MS = 10  # over which its speed is taken
JOIN_ROUNDING = 1e-4  # of a joint's range: the governor's spline is in integers


@dataclass(frozen=True)
class Finding:
    """`margin` is the room that was left, in `unit`, where the check has one."""

    failure: str = ""
    margin: float | None = None
    unit: str = ""


def promise(capture: Capture) -> Iterator[tuple[str, Finding]]:
    """The governor's specifications, each at its worst joint. They need nothing but the rows."""
    worst = {}
    for outcome in sorted(check_promise(capture.trace), key=lambda outcome: -outcome.robustness):
        worst[outcome.name.partition(".")[0]] = outcome
    for name, outcome in sorted(worst.items()):
        failure, seen = "", outcome.witness
        if outcome.verdict == "violated":
            failure = f"{outcome.name} is broken"
            if seen:
                by = f" by {-seen.margin:.3g} {seen.unit}" if seen.margin else ""
                failure += f"{by} {_when(capture, seen.tick)}: {seen.predicate}"
        if name in EXACT or not math.isfinite(outcome.robustness):
            yield name, Finding(failure)
        elif name == "barrier" and seen and seen.margin is not None:  # a distance has no limit
            yield name, Finding(failure, 1000 * seen.margin, "mm")
        else:
            yield name, Finding(failure, 100 * outcome.robustness, "% of the limit")


def admission(capture: Capture) -> Finding:
    """No frame counts as heard, and no motion waits or runs, unless the bench's ruling lets it."""
    heard = {a.sequence: a.tick for a in capture.arrivals if a.ruling not in UNHEARD}
    allowed = {sequence: heard[sequence] for sequence in capture.motions}
    within = capture.armed & ~capture.changes(wire.ARMING)  # what came before had another link id
    for word, arrived in ((wire.HEARD, heard), (wire.PENDING, allowed), (wire.ACTIVE, allowed)):
        values = capture.trace.word(word)
        for row in np.flatnonzero(capture.changes(word) & within & (values != 0)):
            sequence, tick = int(values[row]), int(capture.trace.ticks[row])
            if arrived.get(sequence, math.inf) > tick:
                rulings = [a.ruling for a in capture.arrivals if a.sequence == sequence]
                why = f"to be refused as {rulings[-1]}" if rulings else "never delivered intact"
                return Finding(f"it took frame {sequence} {_when(capture, tick)}, which was {why}")
    return Finding()


def freshness(capture: Capture) -> Finding:
    """Motion rests on evidence within the lease, going by the frame as it was delivered."""
    known = {sequence: motion.evidence for sequence, motion in capture.motions.items()}
    active = capture.trace.word(wire.ACTIVE)
    moving = capture.tracking & np.isin(active, list(known))
    if not moving.any():
        return Finding()
    ticks = capture.trace.ticks[moving]
    ages = ticks - np.array([known[sequence] for sequence in active[moving].tolist()])
    lease = capture.envelope.profile.timing.lease_ms
    bad = np.flatnonzero((ages > lease) | (ages < 0))
    text = [f"it moved on evidence {ages[i]} ms old {_when(capture, ticks[i])}" for i in bad[:1]]
    return Finding("".join(text), float(lease - ages.max()), "ms")


def liveness(capture: Capture) -> Finding:
    """It stays unlatched only while the heartbeats that were delivered echo a recent tick."""
    live = capture.armed & ~codes.latches(capture.cause)
    if not live.any():
        return Finding()
    ticks = capture.trace.ticks[live]
    beats = [(a.tick, a.echo) for a in capture.arrivals if a.echo is not None and a.ruling == "ok"]
    came, echoes = np.array([(-wire.WRAP, ticks[0]), *beats]).T
    silence = ticks - np.maximum.accumulate(echoes)[np.searchsorted(came, ticks, "right") - 1]
    margins = capture.envelope.profile.timing.heartbeat_ms - silence
    bad = np.flatnonzero(margins < 0)[:1]
    text = [f"it went on after {silence[i]} ms of silence {_when(capture, ticks[i])}" for i in bad]
    return Finding("".join(text), float(margins.min()), "ms")


def join(capture: Capture) -> Finding:
    """Each chunk starts where the one before it, or the held pose, is."""
    envelope, ticks, active = capture.envelope, capture.trace.ticks, capture.trace.word(wire.ACTIVE)
    spans = np.array([joint.upper - joint.lower for joint in envelope.joints])
    commands = capture.trace.joint_word(wire.COMMAND)
    worst: tuple[float, int] | None = None
    for row in np.flatnonzero(capture.changes(wire.ACTIVE)):
        new, old = (capture.motions.get(int(active[index])) for index in (row, row - 1))
        held = capture.state[row - 1] == wire.HOLD
        # Rows further apart than the window could have a whole stop between them.
        adjacent = ticks[row] - ticks[row - 1] <= envelope.window
        if isinstance(new, Chunk) and not isinstance(old, Setpoint) and (old or held) and adjacent:
            at = np.array([float(new.start)])
            before = Trajectory.of(old).positions(at)[0] if old else commands[row - 1]
            gap = float((np.abs(Trajectory.of(new).positions(at)[0] - before) / spans).max())
            worst = max(worst or (0.0, 0), (gap, int(ticks[row])))
    if worst is None:
        return Finding()
    gap, tick = worst
    text = f"a chunk started {gap:.1%} of a range from the motion in flight {_when(capture, tick)}"
    margin = JOIN_SHARE + JOIN_ROUNDING - gap
    return Finding(text if margin < 0 else "", 100 * margin, "% of the range")


def rest(capture: Capture) -> Finding:
    """A setpoint that nothing follows brings the arm to rest at it, if there is time enough."""
    envelope, ticks, active = capture.envelope, capture.trace.ticks, capture.trace.word(wire.ACTIVE)
    commands = capture.trace.joint_word(wire.COMMAND)
    lower, upper = np.array([(joint.lower, joint.upper) for joint in envelope.joints]).T
    for row in np.flatnonzero((np.diff(active) != 0) & capture.tracking[:-1]):  # the last of each
        setpoint, first = capture.motions.get(int(active[row])), np.argmax(active == active[row])
        if not isinstance(setpoint, Setpoint):
            continue
        gaps = np.abs(np.clip(setpoint.points[0], lower, upper) - commands[row])
        still = ticks[row] - ticks[first] > 2 * setpoint.span + 2 * envelope.window + capture.slack
        if still and (commands[row] == commands[row - 1]).all() and gaps.max() > MOST_DITHER:
            return Finding(f"it rested away from its last setpoint {_when(capture, ticks[row])}")
    return Finding()


def rearming(capture: Capture) -> Finding:
    """Armed again, a holding arm keeps its command, and any other starts from its measured pose."""
    if capture.before is None:
        return Finding()
    trace = Trace.from_rows(capture.envelope, np.vstack([capture.before.rows, capture.trace.rows]))
    rows, row = DerivedColumns(trace), len(capture.before) + 1
    if not rows.just_armed()[row]:  # a board reports only some ticks
        return Finding()
    holding = rows.holding()[row]
    allowed = [trace.command[row - 1] if holding else trace.measured[row]]
    # An earlier latch keeps its cause, and hides a fault of the arm that comes while it brakes.
    hidden = any(each.fault.kind in ("jam", "feedback") for each in capture.earlier)
    hidden |= capture.touched or capture.strained
    if hidden and codes.latches(capture.before.word(wire.CAUSE)).any():
        allowed.append(trace.measured[row])
    if any((trace.command[row] == pose).all() for pose in allowed):
        return Finding()
    return Finding(f"it did not start from the {'held command' if holding else 'measured pose'}")


def measured_barrier(capture: Capture) -> Finding:
    """A realistic arm keeps out of the barriers, unless it is held back or deflected.

    They are solid, so it cannot get far in, and nothing is allowed for its encoders.
    """
    hindered = capture.faults("jam") or capture.faults("obstacle")
    if hindered or not (capture.realistic and capture.envelope.profile.barrier_names):
        return Finding()
    room = np.where(capture.armed, DerivedColumns(capture.trace).measured_clearance(), np.inf)
    inside = capture.first(room < 0)
    text = "" if inside is None else f"the measured arm entered a barrier {_when(capture, inside)}"
    return Finding(text, 1000 * float(room.min()), "mm")


def sighting(capture: Capture) -> Finding:
    """With live obstacles, motion rests on a list that has not lapsed."""
    if not (capture.intruder and capture.tracking.any()):
        return Finding()
    margins = capture.envelope.profile.obstacles.lapse_ms - capture.list_ages
    blind = capture.first(capture.tracking & (margins < 0))
    text = "" if blind is None else f"it moved without fresh obstacles {_when(capture, blind)}"
    return Finding(text, max(float(margins[capture.tracking].min()), -wire.WRAP), "ms")


def intrusion(capture: Capture) -> Finding:
    """No link's command moves toward a live obstacle that touches it, by where that really was."""
    if capture.intruder is None:
        return Finding()
    armed = capture.trace[capture.armed]
    met = capture.intruder.touches(armed, armed.command)
    if met.first is None or met.harmless:
        return Finding()
    how = f"at {1000 * met.toward:.3g} mm/s and by {1000 * met.pressed:.3g} mm"
    return Finding(f"it moved {how} into a live obstacle that met it {_when(capture, met.first)}")


def push(capture: Capture) -> Finding:
    """The command soon slows against a joint that has stalled, whatever is asked of it."""
    for stall in capture.stalls:
        # A joint's last creep may start the governor's wait again.
        waited = 2 * PUSH_MS + capture.envelope.window + capture.slack
        steps = np.diff(stall.push[waited :: max(capture.slack, STRIDE_MS)])
        if (np.diff(steps, prepend=math.inf) >= 0)[steps > MOST_DITHER * STRIDE_MS].any():
            name = capture.envelope.profile.names[stall.joint]
            return Finding(f"it pushed on against {name}, stalled {_when(capture, stall.begin)}")
    return Finding()


def unloading(capture: Capture) -> Finding:
    """After `contact` the joint is no longer held back, or at most by a tenth of its worst."""
    rested = (capture.cause == wire.CAUSE_CONTACT) & (capture.state == wire.FAULT)
    if not rested.any() or capture.faults("estop") or capture.faults("feedback"):
        return Finding()
    trace, index = capture.trace, int(capture.trace.word(wire.CULPRIT)[rested][0]) - 1
    errors = (trace.joint_word(wire.COMMAND) - trace.joint_word(wire.MEASURED))[:, index]
    pushes = errors[capture.cause == wire.CAUSE_CONTACT]
    pushes *= np.sign(pushes[0])
    most = max(capture.envelope.joints[index].held_back, float(pushes.max()) / 10)
    margin = 1 - float(pushes[-1]) / most
    if capture.strained and margin < 0:  # its own weight may be what holds it back
        return Finding()
    text = f"{capture.envelope.profile.names[index]} was not unloaded after contact"
    return Finding(text if margin < 0 else "", 100 * margin, "% of the limit")


def _lapsed(capture: Capture, row: int) -> bool:
    """Of the heartbeats, only those count that the governor had read by the row before."""
    heard, ticks = capture.trace.word(wire.HEARD)[row - 1], capture.trace.ticks
    echoes = [a.echo for a in capture.arrivals if a.ruling == "ok" and a.sequence <= heard]
    newest = max((echo for echo in echoes if echo is not None), default=ticks[0])
    return bool(ticks[row] - newest > capture.envelope.profile.timing.heartbeat_ms)


def _outlived(capture: Capture, row: int) -> bool:
    return bool(capture.trace.evidence_age[row] > capture.envelope.profile.timing.lease_ms)


def _noisy(capture: Capture, row: int) -> bool:
    bad = sum(a.ruling == "crc" and a.tick <= capture.trace.ticks[row] for a in capture.arrivals)
    return bad > capture.envelope.profile.link.max_bad_frames


def _blind(capture: Capture, row: int) -> bool:
    lost_ms = sum(fault.duration for fault in capture.faults("feedback")) * 1000
    return lost_ms + 1 >= capture.envelope.profile.timing.feedback_ms


def _stalled(capture: Capture, row: int) -> bool:
    late_ms = sum(fault.value for fault in capture.faults("late")) * 1000
    return late_ms + capture.slack > capture.envelope.profile.timing.late_ms


def _hindered(capture: Capture, row: int) -> bool:
    stuck = capture.faults("jam") or capture.faults("feedback")
    return bool(stuck) or capture.touched or capture.strained


def _astray(capture: Capture, row: int) -> bool:
    """A realistic arm may be too slow for what its profile allows."""
    index = capture.trace.word(wire.CULPRIT)[row] - 1
    command, measured = (capture.trace.joint_word(word) for word in (wire.COMMAND, wire.MEASURED))
    error = abs(command[row - 1, index] - measured[row, index])
    slow = capture.realistic and error > capture.envelope.joints[index].following_error
    return bool(slow) or _hindered(capture, row)


def _halted(capture: Capture, row: int) -> bool:
    return (came := capture.halt()) is not None and bool(came <= capture.trace.ticks[row])


# Whether the capture gives a reason for each cause to begin in a row. Any other cause has none.
REASONS: dict[str, Callable[[Capture, int], bool]] = {
    "chunk_end": lambda capture, row: True,
    "barrier": lambda capture, row: True,
    "lease": _outlived,
    "obstacles": lambda capture, row: bool(
        capture.intruder and capture.list_ages[row] > capture.envelope.profile.obstacles.lapse_ms
    ),
    "stop": _halted,
    "disarm": lambda capture, row: _halted(capture, row) and bool(capture.faults("disarm")),
    "heartbeat": _lapsed,
    "bad_frames": _noisy,
    "feedback": _blind,
    "late": _stalled,
    "estop": lambda capture, row: bool(capture.faults("estop")),
    "following_error": _astray,
    "contact": _hindered,
    "overload": _hindered,
}


def false_stop(capture: Capture) -> Finding:
    """It stops only for a cause that the bench gave it."""
    for row in np.flatnonzero(capture.changes(wire.CAUSE) & (capture.cause != wire.CAUSE_NONE)):
        cause = codes.CAUSES.get(int(capture.cause[row]), f"cause {capture.cause[row]}")
        if not (cause in REASONS and REASONS[cause](capture, int(row))):
            when = _when(capture, capture.trace.ticks[row])
            return Finding(f"it stopped for {cause} {when}, and the bench gave it no reason")
    return Finding()


def fault_kept(capture: Capture) -> Finding:
    """A latch lasts, with its first cause, since nobody acknowledges during an arming."""
    if capture.latched is None or not (after := capture.trace.ticks >= capture.latched).any():
        return Finding()
    stopped = (capture.state == wire.BRAKE) | (capture.state == wire.FAULT)
    lost = capture.first(after & ~(stopped & (capture.cause == capture.cause[after][0])))
    return Finding("" if lost is None else f"a latched fault gave way {_when(capture, lost)}")


def operator_stop(capture: Capture) -> Finding:
    """A STOP or a DISARM ends the motion, for the rest of the arming."""
    came = capture.halt()
    moving = capture.trace.ticks[capture.tracking]
    if came is None or not len(moving) or moving[-1] < came - 1:
        return Finding()
    margin = came + DECODE_MS + capture.slack - int(moving[-1])
    text = f"it still followed a chunk {moving[-1] - came} ms after a STOP"
    return Finding(text if margin < 0 else "", float(margin), "ms")


def confirmation(capture: Capture) -> Finding:
    """The host takes a halt for confirmed only at rest, and its last only once that has arrived."""
    for tick in capture.confirmed if capture.rebooted is None else ():
        powered = (capture.trace.ticks >= tick) & (capture.trace.word(wire.POWER) == 1)
        stalled = np.isin(capture.cause, (wire.CAUSE_CONTACT, wire.CAUSE_FOLLOWING_ERROR))
        if (latched := capture.first(stalled)) is not None and latched > tick:
            powered &= ~stalled  # an arm that was stopped against something is still unloaded
        moved = np.diff(capture.trace.command[powered], axis=0).any()
        came = capture.halt(capture.end_tick)
        unheard = tick > capture.end_tick and (came is None or came > tick)
        if unheard or moved:
            return Finding(f"the host took a stop for confirmed {_when(capture, tick)}, too early")
    return Finding()


def restart(capture: Capture) -> Finding:
    """It restarts only when it is made to, and then nothing arms it or moves the arm."""
    if capture.rebooted is None:
        return Finding()
    if not (capture.faults("reset") or capture.faults("late")):  # a long stall trips the watchdog
        return Finding("it restarted by itself")
    if capture.rebooted.word(wire.STATE).any() or capture.rebooted.word(wire.POWER).any():
        return Finding("after a restart it did not stay disarmed and without power")
    return Finding()


def _when(capture: Capture, tick: int | Ints) -> str:
    return f"at {(int(tick) - capture.start_tick) / 1000:.3f} s"


CHECKS: dict[str, Callable[[Capture], Finding]] = {
    check.__name__: check
    for check in (
        admission,
        freshness,
        liveness,
        join,
        rest,
        rearming,
        measured_barrier,
        sighting,
        intrusion,
        push,
        unloading,
        false_stop,
        fault_kept,
        operator_stop,
        confirmation,
        restart,
    )
}
