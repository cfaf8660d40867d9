"""Every episode of a LeRobot dataset, or of a lone table with LeRobot's columns."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tickguard.app_processor.datasets import frames
from tickguard.app_processor.datasets.columns import Wanted
from tickguard.app_processor.datasets.episodes import (
    ACTION,
    EPISODE,
    TIME,
    floats,
    joint_values,
    read_columns,
    reading,
)
from tickguard.app_processor.datasets.info import Info, read_info
from tickguard.app_processor.datasets.raw_episodes import Take, group_rows, is_chosen
from tickguard.app_processor.datasets.recording import Recording, check_size
from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.errors import InputError, suggest

STATE = "observation.state"
MAX_EPISODES = 1_000_000


def table_takes(
    path: Path,
    actions: Wanted,
    states: Wanted | None,
    chosen: Sequence[range] | None,
    timed: bool,
    cameras: Sequence[str] | None,
) -> Iterator[Take]:
    """`cameras` names those to read; None is all that the dataset has."""
    info = read_info(path) if path.is_dir() else None
    keys = _camera_keys(path, info, cameras)
    embedded = [key for key in keys.values() if info and info.features[key].dtype == "image"]
    index = _index(path, info, keys, chosen) if info else {}
    files = [info.data_file(path, **_place(info, entry)) for entry in index.values() if info]
    seen = set()
    for file in dict.fromkeys(files if info else [path]):
        with reading(file):
            table = read_columns(file, (ACTION, STATE, TIME, EPISODE, *embedded))
            for name in (ACTION, *embedded):
                if name not in table.column_names:
                    raise InputError(f"{file}: no column '{name}'")
            numbers = np.zeros(len(table), np.int64)
            if EPISODE in table.column_names:
                numbers = table[EPISODE].cast(pa.int64()).fill_null(-1).to_numpy()
            for number, rows in group_rows(numbers):
                if number in index if info else is_chosen(number, chosen):
                    seen.add(number)
                    source, part = f"{path}: episode {number}", table.take(rows)
                    if len(part) < 2:
                        warnings.warn(f"{source}: one row only; left out", stacklevel=2)
                        continue
                    decoders = {
                        name: _decoder(path, info, key, index[number], part, source)
                        for name, key in keys.items()
                        if info
                    }
                    yield Take(_recording(part, info, actions, states, timed, source), decoders)
    if missing := index.keys() - seen:
        raise InputError(f"{path}: episode {min(missing)} has no rows; is the dataset complete?")


def _recording(
    table: pa.Table,
    info: Info | None,
    actions: Wanted,
    states: Wanted | None,
    timed: bool,
    source: str,
) -> Recording:
    check_size(source, len(table))
    notes: list[str] = []

    def vector(key: str, wanted: Wanted) -> tuple[Floats, tuple[str, ...]]:
        values, names, remarks = joint_values(table, key, info, wanted, source)
        notes.extend(remarks)
        return values, tuple(f"{key}[{name}]" for name in names)

    asked = measured = vector(ACTION, actions)
    if STATE in table.column_names:
        measured = vector(STATE, states or actions)
    else:
        notes.append(f"there is no column '{STATE}'; the actions stand in for it")
    return Recording(
        source=source,
        columns=asked[1] + measured[1],
        values=np.hstack([asked[0], measured[0]]),
        rows=np.arange(len(table)),
        time_column=TIME,
        times=floats(table[TIME]) if timed and TIME in table.column_names else None,
        stated_rate_hz=info.fps if info else None,
        warnings=tuple(dict.fromkeys(notes)),
    )


def _camera_keys(path: Path, info: Info | None, wanted: Sequence[str] | None) -> dict[str, str]:
    """The feature of each camera, by the name that `--camera NAME=SOURCE` will use."""
    features = info.features if info else {}
    keys = {
        key.removeprefix("observation.").removeprefix("images."): key
        for key, feature in features.items()
        if feature.dtype in ("image", "video") and not feature.is_depth
    }
    if wanted is None:
        if depth := [key for key, feature in features.items() if feature.is_depth]:
            warnings.warn(f"{path}: depth is not learned from: {', '.join(depth)}", stacklevel=2)
        filmed = [name for name, key in keys.items() if features[key].dtype == "video"]
        if filmed and not (path / "videos").is_dir():
            cause = f"its videos are not there, so the policy will not see {', '.join(filmed)}"
            warnings.warn(f"{path}: {cause}", stacklevel=2)
            return {name: key for name, key in keys.items() if name not in filmed}
        return keys
    for name in wanted:
        if name not in keys:
            hint = suggest(name, keys) if keys else "it has none"
            raise InputError(f"{path}: no camera '{name}'; {hint}")
    return {name: keys[name] for name in wanted}


def _index(
    path: Path, info: Info, keys: Mapping[str, str], chosen: Sequence[range] | None
) -> dict[int, dict[str, Any]]:
    """For each chosen episode, its row of `meta/episodes`, or before v3 its number alone."""
    if (info.total_episodes or 0) > MAX_EPISODES:
        raise InputError(f"{path}: more than the limit of {MAX_EPISODES:,} episodes")
    entries = []
    if info.codebase_version.startswith("v2"):
        entries = [{EPISODE: number} for number in range(info.total_episodes or 1)]
    else:
        fields = ("chunk_index", "file_index", "from_timestamp")
        names = [EPISODE, "data/chunk_index", "data/file_index"]
        names += [f"videos/{key}/{field}" for key in keys.values() for field in fields]
        for file in sorted(path.glob("meta/episodes/*/*.parquet")):
            with reading(file):
                table = read_columns(file, names)
                entries += table.filter(table[EPISODE].is_valid()).to_pylist()
    return {each[EPISODE]: each for each in entries if is_chosen(each[EPISODE], chosen)}


def _place(info: Info, entry: Mapping[str, Any], part: str = "data") -> dict[str, int]:
    """The fields of the path of an episode's table, or of one of its videos."""
    if info.codebase_version.startswith("v2"):
        return {"episode_chunk": entry[EPISODE] // info.chunks_size, EPISODE: entry[EPISODE]}
    return {name: entry.get(f"{part}/{name}") or 0 for name in ("chunk_index", "file_index")}


def _decoder(
    path: Path, info: Info, key: str, entry: Mapping[str, Any], table: pa.Table, source: str
) -> Callable[[], Iterator[Image]]:
    if info.features[key].dtype == "image":
        return partial(frames.from_cells, table[key], f"{source}: {key}")
    file = info.video_file(path, key, **_place(info, entry, f"videos/{key}"))
    start_s = float(entry.get(f"videos/{key}/from_timestamp") or 0)
    return partial(frames.from_video, file, start_s, len(table), info.fps)
