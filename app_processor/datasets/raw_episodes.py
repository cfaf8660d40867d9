"""Episodes as their files hold them: from a CSV file, or from a recorded run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.recording import Recording
from tickguard.app_processor.datasets.text import read_text
from tickguard.app_processor.record import open_run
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
    """Each unbroken stretch in which the governor followed chunks. Its commands are the actions."""
    run = open_run(path)
    joints = {joint.name: joint for joint in run.profile.joints}
    if missing := [name for name in profile.names if name not in joints]:
        raise InputError(f"{path}: its robot '{run.profile.name}' has no joint '{missing[0]}'")
    columns = [run.profile.names.index(name) for name in profile.names]
    parts, stops = [], 0
    for block in run.blocks():
        tracking = block.word(wire.STATE) == wire.TRACK
        stretches = stops + np.cumsum(~tracking)
        stops = int(stretches[-1])
        # A board sends only some ticks, so none of its rows is skipped.
        sparse = np.diff(block.ticks, prepend=block.ticks[0] - 1) > 1
        kept = tracking & (sparse | (block.ticks % RUN_STRIDE == 0))
        poses = block.command[kept][:, columns], block.measured[kept][:, columns]
        parts.append(np.column_stack([stretches[kept], block.ticks[kept], *poses]))
    table = np.concatenate(parts) if parts else np.empty((0, 2))
    found = [table[rows] for _, rows in group_rows(table[:, 0].astype(np.int64)) if len(rows) > 1]
    if not found:
        raise InputError(f"{path}: the arm never followed a chunk in this run")
    for rows in (rows for number, rows in enumerate(found) if is_chosen(number, chosen)):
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
