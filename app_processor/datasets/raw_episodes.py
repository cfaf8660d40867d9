"""Episodes as a CSV file holds them, and choosing among episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.recording import Recording
from tickguard.app_processor.datasets.text import read_text
from tickguard.protocol.arrays import Ints
from tickguard.protocol.errors import InputError

EPISODE_COLUMNS = ("episode_index", "episode")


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
