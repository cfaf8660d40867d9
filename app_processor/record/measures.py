"""Limit use, counters and stops, computed from a run's rows block by block."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.record.layout import StoredScale, cause_name
from tickguard.app_processor.record.reader import Run
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.workspace import name_culprit
from tickguard.protocol.trace import Trace, armed, join

LIMIT_KINDS = ("position", "velocity", "acceleration", "jerk")
COUNTERS = (
    wire.BAD_FRAMES,
    wire.ADMITTED,
    *range(wire.REFUSALS, wire.REFUSALS + wire.CHUNK_REASONS),
)
SUPERSEDED = COUNTERS.index(wire.REFUSALS + wire.REFUSED_SUPERSEDED - 1)
SLACK = 1e-9  # as a share of a limit; it allows for rounding at the edge of the range
CARRIED_ROWS = 3  # kept from the previous block, because one jerk takes four rows


@dataclass(frozen=True)
class Stop:
    tick: int
    cause: str
    pose: dict[str, float]  # as measured
    joint: str | None = None
    barrier: str | None = None
    point: str | None = None


@dataclass(frozen=True)
class BlockMetrics:
    """One block of rows, and the values computed from it."""

    trace: Trace
    use: Floats  # [rows, LIMIT_KINDS, joints]: the share of each limit; 0 unless armed
    outward: Ints  # [joints]: rows at which the command went out of its range, or further out
    increments: Ints  # [rows, COUNTERS]: the rise of each counter at that row
    missing: int  # ticks that have no row
    stops: list[Stop]


def moving(trace: Trace) -> NDArray[np.bool_]:
    """Which rows are in TRACK or BRAKE."""
    return np.isin(trace.word(wire.STATE), (wire.TRACK, wire.BRAKE))


def measure(run: Run) -> Iterator[BlockMetrics]:
    carried = None
    for block in run.blocks():
        # Compare the first row with itself: a board's counts and cause may be an earlier run's.
        if carried is None:
            carried = Trace(run.scale, block.ticks[:1], block.rows[:1])
        both, old = join([carried, block]), len(carried)
        use = limit_use(both, run.scale)
        further = use[1:, 0] > np.maximum(use[:-1, 0], 1) + SLACK
        steps = _increments(both)[old - 1 :]
        steps[block.ticks >= run.end_tick, SUPERSEDED] = 0  # by the stop that closes the run
        yield BlockMetrics(
            block,
            use[old:],
            (further & _continues(both)[:, None])[old - 1 :].sum(axis=0),
            steps,
            int(np.maximum(np.diff(both.ticks[old - 1 :]) - 1, 0).sum()),
            _stops(both, old),
        )
        carried = Trace(run.scale, both.ticks[-CARRIED_ROWS:], both.rows[-CARRIED_ROWS:])


def _continues(trace: Trace) -> NDArray[np.bool_]:
    """For each row but the first: does it follow the one before within one arming?"""
    held, same = armed(trace), np.diff(trace.word(wire.ARMING)) == 0
    return np.asarray(held[1:] & held[:-1] & same & (np.diff(trace.ticks) > 0))


def limit_use(trace: Trace, scale: StoredScale) -> Floats:
    """The share of each limit that the command uses: [rows, LIMIT_KINDS, joints].

    Rates are divided differences of the exact command, each within one arming.
    With a row a tick they are the plain differences. Between sparser rows each is a weighted
    mean of those, so it can understate the peak but never overstates it.
    """
    profile = scale.profile
    use = np.zeros((len(trace), len(LIMIT_KINDS), len(profile.joints)))
    middle, half = (profile.upper + profile.lower) / 2, (profile.upper - profile.lower) / 2
    use[:, 0] = np.abs(trace.command - middle) / half * armed(trace)[:, None]
    valid = _continues(trace)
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


def _increments(trace: Trace) -> Ints:
    counts = trace.rows[:, COUNTERS].astype(np.int64)
    steps = np.diff(counts, axis=0) & wire.WRAP
    return np.where(steps < wire.HALF, steps, counts[1:])  # a count that fell began again at 0


def _stops(trace: Trace, old: int) -> list[Stop]:
    cause, braking = trace.word(wire.CAUSE), trace.word(wire.STATE) == wire.BRAKE
    begins = (np.diff(cause) != 0) | (braking[1:] & ~braking[:-1])
    rows = np.flatnonzero(begins & (cause[1:] != wire.CAUSE_NONE)) + 1
    profile, culprits = trace.envelope.profile, trace.word(wire.CULPRIT)
    measured = trace.measured if len(rows) else np.empty(0)
    return [
        Stop(
            int(trace.ticks[row]),
            cause_name(int(cause[row])),
            dict(zip(profile.names, measured[row].tolist(), strict=True)),
            **name_culprit(profile, int(cause[row]), int(culprits[row])),
        )
        for row in rows[rows >= old]
    ]
