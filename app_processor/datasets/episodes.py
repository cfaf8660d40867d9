"""The episodes of a LeRobot dataset, or of a lone table with LeRobot's columns."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tickguard.app_processor.datasets import frames, tables
from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.info import (
    ACTION,
    EPISODE,
    INTERVENTION,
    SCRIPTED,
    STATE,
    TIME,
    Info,
    read_info,
)
from tickguard.app_processor.datasets.raw_episodes import group_rows, is_chosen
from tickguard.app_processor.datasets.recording import Recording, check_size
from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.errors import InputError, suggest

MAX_EPISODES = 1_000_000


def read_episode(
    path: Path, wanted: ColumnSelector, episode: int | None, *, timed: bool
) -> Recording:
    """The actions of `episode`, or of the first. Rows are counted from 0, like `frame_index`."""
    info = read_info(path) if path.is_dir() else None
    file, number = (_data_file(path, info, episode or 0), episode or 0) if info else (path, episode)
    with tables.reading(file):
        table = tables.read_columns(file, (ACTION, TIME, EPISODE), required=[ACTION])
        if not len(table):
            raise InputError(f"{file}: no rows")
        if number and EPISODE not in table.column_names:
            raise InputError(f"{file}: no column '{EPISODE}' by which to find episode {number}")
        numbers = tables.episode_numbers(table)
        held = np.unique(numbers).tolist()
        number = held[0] if number is None else number
        if number not in held:
            raise InputError(f"{file}: no episode {number}; it has {held[0]} to {held[-1]}")
        notes, count = [], (info and info.total_episodes) or len(held)
        if episode is None and count > 1:
            notes.append(f"episode {number} of {count}; choose another with --episode")
        source = f"{path}: episode {number}"
        return _recording(
            table.filter(numbers == number), info, [(ACTION, wanted)], timed, source, notes
        )


def table_episodes(
    path: Path,
    actions: ColumnSelector,
    states: ColumnSelector | None,
    chosen: Sequence[range] | None,
    timed: bool,
    cameras: Sequence[str] | None,
) -> Iterator[Recording]:
    """Each chosen episode's actions, then its states. `cameras` of None reads all that it has."""
    info = read_info(path) if path.is_dir() else None
    keys = _camera_keys(path, info, cameras)
    embedded = [key for key in keys.values() if info and info.features[key].dtype == "image"]
    index = _index(path, info, keys, chosen) if info else {}
    files = [info.data_file(path, **_path_fields(info, entry)) for entry in index.values() if info]
    seen = set()
    for file in dict.fromkeys(files if info else [path]):
        with tables.reading(file):
            required = (ACTION, *embedded)
            table = tables.read_columns(
                file, (*required, STATE, TIME, EPISODE, INTERVENTION), required
            )
            vectors, notes = [(ACTION, actions), (STATE, states or actions)], []
            if STATE not in table.column_names:
                vectors[1] = vectors[0]
                notes.append(f"there is no column '{STATE}'; the actions stand in for it")
            for number, rows in group_rows(tables.episode_numbers(table)):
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
                    recording = _recording(part, info, vectors, timed, source, notes)
                    if index.get(number, {}).get(SCRIPTED):
                        recording = replace(recording, corrected=False)
                    yield replace(recording, cameras=decoders)
    if missing := index.keys() - seen:
        raise InputError(f"{path}: episode {min(missing)} has no rows; is the dataset complete?")


def _recording(
    table: pa.Table,
    info: Info | None,
    vectors: Sequence[tuple[str, ColumnSelector]],
    timed: bool,
    source: str,
    notes: Sequence[str],
) -> Recording:
    """One episode's rows, with the joints of each of the columns `vectors` side by side."""
    check_size(source, len(table))
    blocks, columns, notes, units = [], [], list(notes), None
    for key, wanted in vectors:
        values, names, remarks = _joint_values(table, key, info, wanted, source)
        blocks.append(values)
        columns += [f"{key}[{name}]" if len(vectors) > 1 else name for name in names]
        notes += remarks
        if key == ACTION and info and (declared := info.units(key)):
            units = ",".join(declared[name] for name in names)
    control = None
    if INTERVENTION in table.column_names:
        taken = tables.matrix(table, INTERVENTION, source)[:, 0] > 0
        control = np.where(taken, "operator", "policy")
    return Recording(
        source=source,
        columns=tuple(columns),
        values=np.hstack(blocks),
        rows=np.arange(len(table)),
        time_column=TIME,
        times=tables.floats(table[TIME]) if timed and TIME in table.column_names else None,
        stated_rate_hz=info.fps if info else None,
        warnings=tuple(dict.fromkeys(notes)),
        units=units,
        control=control,
        corrected=control is not None and "policy" in control,
    )


def _joint_values(
    table: pa.Table, key: str, info: Info | None, wanted: ColumnSelector, source: str
) -> tuple[Floats, tuple[str, ...], list[str]]:
    """A vector column in the robot's joint order, its elements' names, and any warning."""
    values, names = tables.matrix(table, key, source), info.names(key) if info else None
    width, source, notes = values.shape[1], f"{source}: {key}", []
    if names is None:
        names = [str(index) for index in range(width)]
        if wanted.chosen is None:
            if width != len(wanted.joints):
                raise InputError(
                    f"{source}: {width} unnamed values for {len(wanted.joints)} joints; "
                    "choose them by number, from 0, with --columns"
                )
            wanted = ColumnSelector(wanted.joints, tuple(names))
            notes.append("the values have no names; they are taken in the robot's joint order")
    if len(names) != width:
        raise InputError(
            f"{source}: meta/info.json names {len(names)} values, but the data has {width}"
        )
    found = wanted.find(names, source)
    return values[:, found], tuple(names[index] for index in found), notes


def _camera_keys(path: Path, info: Info | None, wanted: Sequence[str] | None) -> dict[str, str]:
    """Each camera's key in the dataset, by the name that `--camera NAME=SOURCE` will use."""
    features = info.features if info else {}
    keys = {
        key.removeprefix("observation.").removeprefix("images."): key
        for key, feature in features.items()
        if feature.dtype in ("image", "video") and not feature.is_depth
    }
    if wanted is None:
        if depth := [key for key, feature in features.items() if feature.is_depth]:
            warnings.warn(f"{path}: depth is not learned from: {', '.join(depth)}", stacklevel=2)
        in_videos = [name for name, key in keys.items() if features[key].dtype == "video"]
        if in_videos and not (path / "videos").is_dir():
            cause = f"its videos are not there, so the policy will not see {', '.join(in_videos)}"
            warnings.warn(f"{path}: {cause}", stacklevel=2)
            return {name: key for name, key in keys.items() if name not in in_videos}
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
    if info.is_v2:
        numbers = np.flatnonzero(is_chosen(np.arange(info.total_episodes or 1), chosen))
        return {number: {EPISODE: number} for number in numbers.tolist()}
    return {entry[EPISODE]: entry for entry in _v3_entries(path, chosen, keys.values())}


def _v3_entries(
    path: Path, chosen: Sequence[range] | None, videos: Iterable[str] = ()
) -> Iterator[dict[str, Any]]:
    """The chosen rows of `meta/episodes`, which say where each episode's table and `videos` are."""
    fields = ("chunk_index", "file_index", "from_timestamp")
    names = [EPISODE, SCRIPTED, "data/chunk_index", "data/file_index"]
    names += [f"videos/{key}/{field}" for key in videos for field in fields]
    for file in sorted(path.glob("meta/episodes/*/*.parquet")):
        with tables.reading(file):
            table = tables.read_columns(file, names)
            table = table.filter(table[EPISODE].is_valid())
            types = {n: "int64" if n.endswith("_index") else "float64" for n in table.column_names}
            table = table.filter(is_chosen(tables.episode_numbers(table), chosen))
            yield from table.cast(pa.schema(types)).to_pylist()


def _data_file(path: Path, info: Info, episode: int) -> Path:
    count = info.total_episodes
    if episode < 0 or (count is not None and episode >= count):
        raise InputError(f"{path}: no episode {episode}; it has {count}, numbered from 0")
    for entry in (
        [{EPISODE: episode}] if info.is_v2 else _v3_entries(path, [range(episode, episode + 1)])
    ):
        return info.data_file(path, **_path_fields(info, entry))
    raise InputError(f"{path}: meta/episodes does not list episode {episode}")


def _path_fields(info: Info, entry: Mapping[str, Any], part: str = "data") -> dict[str, int]:
    """The numbers that fill in the path of an episode's table, or of one of its videos."""
    if info.is_v2:
        return {"episode_chunk": entry[EPISODE] // info.chunks_size, EPISODE: entry[EPISODE]}
    return {name: entry.get(f"{part}/{name}") or 0 for name in ("chunk_index", "file_index")}


def _decoder(
    path: Path, info: Info, key: str, entry: Mapping[str, Any], table: pa.Table, source: str
) -> Callable[[], Iterator[Image]]:
    if info.features[key].dtype == "image":
        return partial(frames.from_cells, table[key], f"{source}: {key}")
    file = info.video_file(path, key, **_path_fields(info, entry, f"videos/{key}"))
    start_s = float(entry.get(f"videos/{key}/from_timestamp") or 0)
    return partial(frames.from_video, file, start_s, len(table), info.fps)
