"""Writing episodes as a LeRobot dataset of version 3.0."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tickguard.app_processor.cameras.video import add_h264, pixel_format
from tickguard.app_processor.datasets.info import (
    ACTION,
    EPISODE,
    INTERVENTION,
    SCRIPTED,
    STATE,
    SUCCESS,
    TIME,
    Info,
)
from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.episodes import Episode
from tickguard.protocol.arrays import Image
from tickguard.protocol.robot.units import conversion

LAYOUT = {
    "codebase_version": "v3.0",
    "chunks_size": 1000,
    "data_files_size_in_mb": 100,
    "video_files_size_in_mb": 200,
    "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
    "video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
}
FIRST = {"chunk_index": 0, "file_index": 0}
# A trainer reads single frames, so every second one is a key frame, as in LeRobot's own files.
ENCODING = {"g": 2, "crf": 23, "preset": "ultrafast"}
QUANTILES = (1, 10, 50, 90, 99)
SAMPLED_FRAMES, SAMPLED_LINES = 20, 24  # of an episode's pictures, for their statistics
# LeRobot reads its tasks with pandas, and takes their texts from the index.
TASKS_AS_INDEX = {
    "index_columns": ["task"],
    "columns": [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": held,
            "metadata": None,
        }
        for name, kind, held in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}

Columns = dict[str, Any]
"""By feature, an array whose first axis is the rows."""


def write_dataset(
    folder: Path,
    episodes: Sequence[Episode],
    cameras: Sequence[str],
    units: Sequence[str],
    robot_type: str,
) -> None:
    """Into an empty folder. The episodes have no gaps, one whole rate, and the same joints."""
    tasks = list(dict.fromkeys(episode.task for episode in episodes))
    starts = np.cumsum([0, *(len(episode.tick) for episode in episodes)]).tolist()
    tables = [
        _columns(episode, number, starts[number], tasks.index(episode.task), units)
        for number, episode in enumerate(episodes)
    ]
    keys = {f"observation.images.{name}": name for name in cameras}
    about = LAYOUT | {"robot_type": robot_type, "fps": round(episodes[0].rate_hz)}
    about |= {"total_episodes": len(episodes), "total_frames": starts[-1]}
    about |= {"total_tasks": len(tasks), "splits": {"train": f"0:{len(episodes)}"}}
    about["features"] = _features(episodes[0], tables[0], keys, units)
    info = Info.model_validate(about)

    _write_tables(info.data_file(folder, **FIRST), [_table(columns) for columns in tables])
    pixels = _write_videos(folder, info, episodes, keys)
    samples = [columns | more for columns, more in zip(tables, pixels, strict=True)]
    entries = [
        _entry(info, episode, number, starts[number], samples[number])
        for number, episode in enumerate(episodes)
    ]
    _write_tables(
        folder / "meta/episodes/chunk-000/file-000.parquet", [pa.Table.from_pylist(entries)]
    )
    texts = pa.table({"task_index": range(len(tasks)), "task": tasks})
    texts = texts.replace_schema_metadata({"pandas": json.dumps(TASKS_AS_INDEX)})
    _write_tables(folder / "meta/tasks.parquet", [texts])
    whole = {key: np.concatenate([each[key] for each in samples]) for key in samples[0]}
    statistics = {key: _statistics(values, starts[-1]) for key, values in whole.items()}
    for name, content in (("stats.json", statistics), ("info.json", about)):
        (folder / "meta" / name).write_text(json.dumps(content, indent=4) + "\n")


def _columns(episode: Episode, number: int, first: int, task: int, units: Sequence[str]) -> Columns:
    scale, offset = np.array(list(map(conversion, units, episode.profile.joints))).T
    rows = np.arange(len(episode.tick))
    return {
        ACTION: ((episode.command - offset) / scale).astype(np.float32),
        STATE: ((episode.measured - offset) / scale).astype(np.float32),
        INTERVENTION: episode.control == "operator",
        SUCCESS: (rows == rows[-1]) & (episode.outcome == "success"),
        TIME: (rows / episode.rate_hz).astype(np.float32),
        "frame_index": rows,
        EPISODE: np.full_like(rows, number),
        "index": first + rows,
        "task_index": np.full_like(rows, task),
    }


def _features(
    episode: Episode, columns: Columns, keys: dict[str, str], units: Sequence[str]
) -> dict[str, Any]:
    features: dict[str, Any] = {
        key: {"dtype": values.dtype.name, "shape": values.shape[1:] or (1,), "names": None}
        for key, values in columns.items()
    }
    for key in (ACTION, STATE):
        features[key] |= {"names": [f"{n}.pos" for n in episode.profile.names], "units": units}
    for key, name in keys.items():
        width, height = episode.footage[name].size
        video = {"height": height, "width": width, "channels": 3, "fps": round(episode.rate_hz)}
        told = video | ENCODING | {"codec": "h264", "pix_fmt": pixel_format(width, height)}
        features[key] = {
            "dtype": "video",
            "shape": (height, width, 3),
            "names": ("height", "width", "channels"),
            "info": {f"video.{field}": value for field, value in told.items()}
            | {"has_audio": False, "is_depth_map": False},
        }
    return features


def _entry(info: Info, episode: Episode, number: int, first: int, samples: Columns) -> Columns:
    """An episode's row of `meta/episodes`."""
    length = len(episode.tick)
    entry = {EPISODE: number, "tasks": [episode.task], "length": length, SCRIPTED: episode.scripted}
    entry |= {"dataset_from_index": first, "dataset_to_index": first + length}
    places: dict[str, Any] = {"data": FIRST, "meta/episodes": FIRST}
    for key, values in samples.items():
        places[f"stats/{key}"] = _statistics(values, length)
        if info.features[key].dtype == "video":
            times = {"from_timestamp": 0.0, "to_timestamp": length / episode.rate_hz}
            places[f"videos/{key}"] = _video_place(info, number) | times
    return entry | {f"{part}/{k}": v for part, table in places.items() for k, v in table.items()}


def _statistics(values: Any, count: int) -> dict[str, Any]:
    """Pixels, [pixels, 3, 1, 1], count from 0 to 1."""
    values = values / 255 if values.dtype == np.uint8 else values.astype(np.float64)
    values = values[:, None] if values.ndim == 1 else values
    figures = {name: getattr(values, name)(axis=0) for name in ("min", "max", "mean", "std")}
    quantiles = np.percentile(values, QUANTILES, axis=0)
    figures |= {f"q{share:02}": each for share, each in zip(QUANTILES, quantiles, strict=True)}
    return {name: each.tolist() for name, each in figures.items()} | {"count": [count]}


def _table(columns: Columns) -> pa.Table:
    def column(values: Any) -> pa.Array:
        if values.size == len(values):  # LeRobot stores a vector of one element as a number
            return pa.array(values.ravel())
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

    return pa.table({key: column(values) for key, values in columns.items()})


def _write_tables(path: Path, tables: list[pa.Table]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file, pq.ParquetWriter(file, tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)


def _video_place(info: Info, number: int) -> dict[str, int]:
    """Each episode has files of its own, so that they can be encoded side by side."""
    return dict(zip(FIRST, divmod(number, info.chunks_size), strict=True))


def _write_videos(
    folder: Path, info: Info, episodes: Sequence[Episode], keys: dict[str, str]
) -> list[Columns]:
    """Return a sample of each episode's pixels."""
    pool = ThreadPoolExecutor(os.cpu_count())
    ending: list[bool] = []
    total = len(keys) * sum(len(episode.tick) for episode in episodes)

    def write(number: int, key: str) -> Image:
        episode, path = episodes[number], info.video_file(folder, key, **_video_place(info, number))
        footage, rate, sample = episode.footage[keys[key]], Fraction(round(episode.rate_hz)), []
        every, step = -(-len(episode.tick) // SAMPLED_FRAMES), -(-footage.size[1] // SAMPLED_LINES)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file, av.open(file, "w", format="mp4") as video:
            stream = add_h264(video, footage.size, rate, ENCODING)
            for row, frame in enumerate(footage.decode(footage.seen(episode.tick))):
                if ending:
                    break
                if not row % every:
                    sample.append(frame.to_ndarray(format="rgb24")[::step, ::step].reshape(-1, 3))
                frame.pts, frame.time_base, frame.pict_type = row, 1 / rate, 0
                video.mux(stream.encode(frame))
                progress.advance(1)
        return np.concatenate(sample)[..., None, None]

    with show_progress("encoding", total=total, unit="frames") as progress:
        try:
            jobs = [{key: pool.submit(write, n, key) for key in keys} for n in range(len(episodes))]
            return [{key: job.result() for key, job in each.items()} for each in jobs]
        finally:
            ending.append(True)
            pool.shutdown(cancel_futures=True)
