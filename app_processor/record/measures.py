"""What the rows of a run say, block by block: limit use, counts and stops."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.record.layout import StoredScale, cause_name
from tickguard.app_processor.record.reader import Run, join
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.workspace import name_culprit
from tickguard.protocol.trace import Trace

LIMIT_KINDS = ("position", "velocity", "acceleration", "jerk")
COUNTERS = (
    wire.BAD_FRAMES,
    wire.ADMITTED,
    *range(wire.REFUSALS, wire.REFUSALS + wire.CHUNK_REASONS),
)
SUPERSEDED = COUNTERS.index(wire.REFUSALS + wire.REFUSED_SUPERSEDED - 1)
SLACK = 1e-9  # of a limit: a float's rounding at the very edge of the range
CARRIED_ROWS = 3  # from one block to the next: jerk takes four rows


@dataclass(frozen=True)
class Stop:
    tick: int
    cause: str
    joint: str | None = None
    barrier: str | None = None
    point: str | None = None


@dataclass(frozen=True)
class Measures:
    """One block of rows, and what follows from them and the rows before."""

    trace: Trace
    use: Floats  # [rows, LIMIT_KINDS, joints]: the share of each limit; 0 unless armed
    outward: Ints  # [joints]: rows at which the command went out of its range, or further out
    counted: Ints  # [rows, COUNTERS]: what each gained at that row
    missing: int  # ticks that have no row
    stops: list[Stop]


def armed(trace: Trace) -> NDArray[np.bool_]:
    """Which rows hold a command. A fault keeps the drives powered, so its rows do."""
    return np.asarray((trace.word(wire.STATE) != wire.DISARMED) & (trace.word(wire.ARMING) > 0))


def measure(run: Run) -> Iterator[Measures]:
    carried = None
    for block in run.blocks():
        # The first row is its own past: a board's counts and cause may be an earlier run's.
        if carried is None:
            carried = Trace(run.scale, block.ticks[:1], block.rows[:1])
        both, old = join([carried, block]), len(carried)
        use = _limit_use(both, run.scale)
        further = use[1:, 0] > np.maximum(use[:-1, 0], 1) + SLACK
        gains = _gains(both)[old - 1 :]
        gains[block.ticks >= run.end_tick, SUPERSEDED] = 0  # by the stop that closes the run
        yield Measures(
            block,
            use[old:],
            (further & _unbroken(both)[:, None])[old - 1 :].sum(axis=0),
            gains,
            int(np.maximum(np.diff(both.ticks[old - 1 :]) - 1, 0).sum()),
            _stops(both, old),
        )
        carried = Trace(run.scale, both.ticks[-CARRIED_ROWS:], both.rows[-CARRIED_ROWS:])


def _unbroken(trace: Trace) -> NDArray[np.bool_]:
    """For each row but the first: does it follow the one before within one arming?"""
    held, same = armed(trace), np.diff(trace.word(wire.ARMING)) == 0
    return np.asarray(held[1:] & held[:-1] & same & (np.diff(trace.ticks) > 0))


def _limit_use(trace: Trace, scale: StoredScale) -> Floats:
    """Divided differences of the exact command, each within one arming.

    With a row a tick they are the plain differences. Between sparser rows each is a weighted
    mean of those, so it can understate the peak but never overstates it.
    """
    profile = scale.profile
    use = np.zeros((len(trace), len(LIMIT_KINDS), len(profile.joints)))
    middle, half = (profile.upper + profile.lower) / 2, (profile.upper - profile.lower) / 2
    use[:, 0] = np.abs(trace.command - middle) / half * armed(trace)[:, None]
    valid = _unbroken(trace)
    exact = trace.joint_word(wire.COMMAND) * scale.window + trace.joint_word(wire.FRACTION)
    rate = exact.astype(np.float64)
    for order, kind in enumerate(LIMIT_KINDS[1:], 1):
        spans = np.maximum(trace.ticks[order:] - trace.ticks[:-order], 1) / order
        rate = np.diff(rate, axis=0) / spans[:, None]
        limits = np.array([getattr(joint, f"max_{kind}") for joint in profile.joints])
        share = np.array(scale.count_size) / (scale.window * TICK_S**order * limits)
        use[order:, order] = np.abs(rate) * share * valid[:, None]
        valid = valid[1:] & valid[:-1]
    return use


def _gains(trace: Trace) -> Ints:
    counts = trace.rows[:, COUNTERS].astype(np.int64)
    gains = np.diff(counts, axis=0) & wire.WRAP
    return np.where(gains < wire.HALF, gains, counts[1:])  # a count that fell began again at 0


def _stops(trace: Trace, old: int) -> list[Stop]:
    cause, braking = trace.word(wire.CAUSE), trace.word(wire.STATE) == wire.BRAKE
    begins = (np.diff(cause) != 0) | (braking[1:] & ~braking[:-1])
    rows = np.flatnonzero(begins & (cause[1:] != wire.CAUSE_NONE)) + 1
    profile, culprits = trace.envelope.profile, trace.word(wire.CULPRIT)
    return [
        Stop(
            int(trace.ticks[row]),
            cause_name(int(cause[row])),
            **name_culprit(profile, int(cause[row]), int(culprits[row])),
        )
        for row in rows[rows >= old]
    ]
