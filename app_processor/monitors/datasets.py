"""A LeRobot dataset, or a single table with the same columns, as taps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tickguard.app_processor.datasets import tables
from tickguard.app_processor.datasets.info import ACTION, EPISODE, read_info
from tickguard.app_processor.monitors import taps
from tickguard.app_processor.monitors.arrays import LARGEST
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

STATE = "observation.state"
LEAST_ROWS = 4  # for a third difference


def dataset_episodes(path: Path) -> Iterator[dict[str, Floats]]:
    """Each episode's row for every tap, in the order of the episodes' numbers."""
    for file in _files(path):
        with tables.reading(file):
            table = tables.read_columns(file, (ACTION, STATE, EPISODE))
            for name in (ACTION, EPISODE):
                if name not in table.column_names:
                    raise InputError(f"{file}: no column '{name}'")
            if not len(table):
                continue
            numbers = table[EPISODE].cast("int64").fill_null(-1).to_numpy()
            columns = {
                name: tables.matrix(table, name, str(file))
                for name in (ACTION, STATE)
                if name in table.column_names
            }
        order = np.argsort(numbers, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            source = f"{path}: episode {numbers[rows[0]]}"
            yield _episode({name: values[rows] for name, values in columns.items()}, source)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    read_info(path)
    if not (files := sorted(path.glob("data/**/*.parquet"))):
        raise InputError(f"{path}: no Parquet file under data; is the dataset complete?")
    return files


def _episode(columns: dict[str, Floats], source: str) -> dict[str, Floats]:
    for name, values in columns.items():
        if len(values) < LEAST_ROWS:
            raise InputError(
                f"{source}: {len(values)} rows, where at least {LEAST_ROWS} are needed"
            )
        if len(bad := np.argwhere(~(np.abs(values) < LARGEST))):
            cause = f"{values[tuple(bad[0])]} is not a number that can be used"
            raise InputError(f"{source}: row {bad[0, 0]}, column '{name}': {cause}")
    episode = taps.Episode()
    episode.add(taps.action_taps(columns[ACTION]))
    if STATE in columns:
        episode.add(taps.state_taps(columns[STATE]))
    return episode.rows()
