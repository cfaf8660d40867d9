"""A LeRobot dataset, or a single table with the same columns, as taps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tickguard.app_processor.datasets import tables
from tickguard.app_processor.datasets.info import ACTION, EPISODE, STATE, read_info
from tickguard.app_processor.datasets.raw_episodes import group_rows
from tickguard.app_processor.monitors import taps
from tickguard.app_processor.monitors.arrays import LARGEST
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

LEAST_ROWS = 4  # for a third difference


def dataset_episodes(path: Path) -> Iterator[dict[str, Floats]]:
    """Each episode's row for every tap, in the order of the episodes' numbers."""
    for file in _files(path):
        with tables.reading(file):
            table = tables.read_columns(file, (ACTION, STATE, EPISODE), (ACTION, EPISODE))
            if not len(table):
                continue
            numbers = tables.episode_numbers(table)
            columns = {
                name: tables.matrix(table, name, str(file))
                for name in (ACTION, STATE)
                if name in table.column_names
            }
        for number, rows in group_rows(numbers):
            source = f"{path}: episode {number}"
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
