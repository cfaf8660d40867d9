"""Episodes as their files hold them: from a CSV file, or from a recorded run."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.recording import Recording
from tickguard.app_processor.datasets.text import read_text
from tickguard.app_processor.monitors.runs import find_runs
from tickguard.app_processor.record import Run, open_run
from tickguard.app_processor.record.marks import read_marks
from tickguard.protocol import wire
from tickguard.protocol.arrays import Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.profile import Profile

EPISODE_COLUMNS = ("episode_index", "episode")
RUN_STRIDE = 10  # ticks between the rows that are kept of a run


def csv_episodes(
    path: Path,
    actions: ColumnSelector,
    states: ColumnSelector | None,
    chosen: Sequence[range] | None,
    timed: bool,
) -> Iterator[Recording]:
    """The file's one episode, or each that a column `episode_index` or `episode` marks."""
    whole = read_text(path, actions, timed=timed)
    measured = whole if states is None else read_text(path, states, timed=False)
    values = np.hstack([whole.values, measured.values])
    whole = replace(whole, columns=whole.columns + measured.columns, values=values)
    numbers = _episode_column(path, actions)
    if numbers is None:
        if is_chosen(0, chosen):
            yield whole
        return
    for number, rows in group_rows(numbers.values[:, -1].clip(-1e15, 1e15).astype(np.int64)):
        if is_chosen(number, chosen):
            source = f"{path}: episode {number}"
            times = None if whole.times is None else whole.times[rows]
            yield replace(
                whole, source=source, values=values[rows], rows=whole.rows[rows], times=times
            )


def run_episodes(
    path: Path, profile: Profile, chosen: Sequence[range] | None
) -> Iterator[Recording]:
    """Each unbroken stretch in which the governor followed chunks. Its commands are the actions.

    Episodes that were marked `failure` are left out.
    """
    found: list[Recording] = []
    failures, ends_failed = 0, False
    # Newest first, since an episode's outcome may be marked in a later part of a daemon's folder.
    for run in map(open_run, reversed(find_runs(path))):
        marks, kinds = read_marks(run)
        failed = [*(kind == "failure" for kind in kinds), ends_failed]
        failures, ends_failed = failures + kinds.count("failure"), failed[0]
        found[:0] = _stretches(run, profile, marks, failed)
    if not found:
        but = ", other than in episodes marked failure" * bool(failures)
        raise InputError(f"{path}: the arm never followed a chunk in this run{but}")
    if failures:
        warnings.warn(f"{path}: episodes marked failure are left out: {failures}", stacklevel=2)
    return (each for number, each in enumerate(found) if is_chosen(number, chosen))


def _stretches(run: Run, profile: Profile, marks: Ints, failed: list[bool]) -> Iterator[Recording]:
    """`failed` tells of the time before each of the ticks `marks`, and of that after the last."""
    path = run.folder
    joints = {joint.name: joint for joint in run.profile.joints}
    if missing := [name for name in profile.names if name not in joints]:
        raise InputError(f"{path}: its robot '{run.profile.name}' has no joint '{missing[0]}'")
    columns = [run.profile.names.index(name) for name in profile.names]
    parts, stops = [], 0
    for block in run.blocks():
        tracking = block.word(wire.STATE) == wire.TRACK
        tracking &= ~np.take(failed, np.searchsorted(marks, block.ticks))
        stretches = stops + np.cumsum(~tracking)
        stops = int(stretches[-1])
        # A board sends only some ticks, so none of its rows is skipped.
        sparse = np.diff(block.ticks, prepend=block.ticks[0] - 1) > 1
        kept = tracking & (sparse | (block.ticks % RUN_STRIDE == 0))
        poses = block.command[kept][:, columns], block.measured[kept][:, columns]
        parts.append(np.column_stack([stretches[kept], block.ticks[kept], *poses]))
    table = np.concatenate(parts) if parts else np.empty((0, 2))
    groups = (table[rows] for _, rows in group_rows(table[:, 0].astype(np.int64)))
    for rows in (rows for rows in groups if len(rows) > 1):
        yield Recording(
            source=f"{path}: from tick {rows[0, 1]:.0f}",
            columns=profile.names * 2,
            values=rows[:, 2:],
            rows=rows[:, 1].astype(np.int64),
            times=(rows[:, 1] - rows[0, 1]) * TICK_S,
            units=",".join(joints[name].unit for name in profile.names),
        )


def group_rows(numbers: Ints) -> Iterator[tuple[int, Ints]]:
    """Each number, in ascending order, with the rows that hold it."""
    order = np.argsort(numbers, kind="stable")
    distinct, starts = np.unique(numbers[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def is_chosen(episodes: int | Ints, chosen: Sequence[range] | None) -> Any:
    """Whether an episode, or each of an array of them, is in a span of `chosen`. None is all."""
    found = np.full(np.shape(episodes), chosen is None)
    for span in chosen or ():
        found |= (span.start <= episodes) & (episodes < span.stop)
    return found


def _episode_column(path: Path, actions: ColumnSelector) -> Recording | None:
    for name in EPISODE_COLUMNS:
        names = (*actions.names, name)
        try:
            return read_text(path, ColumnSelector(names, names), timed=False)
        except InputError as error:
            if not str(error).startswith(f"{path}: no column '{name}'"):
                raise
    return None
