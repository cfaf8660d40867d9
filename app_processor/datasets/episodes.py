"""One episode's actions, from a LeRobot dataset or from a lone table with LeRobot's columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tickguard.app_processor.datasets.columns import Wanted
from tickguard.app_processor.datasets.info import Info, read_info
from tickguard.app_processor.datasets.recording import Recording, cell_error, check_size
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

MAX_UNPACKED_BYTES = 1 << 30
"""Of the columns that are read from one file, which can pack that into a few bytes."""

ACTION, TIME, EPISODE = "action", "timestamp", "episode_index"


def read_episode(path: Path, wanted: Wanted, episode: int | None, *, timed: bool) -> Recording:
    """Read `episode`, or else the first one. Rows are counted from 0, like `frame_index`."""
    info = read_info(path) if path.is_dir() else None
    file, count = path, None
    number = episode
    if info:
        number, count = episode or 0, info.total_episodes
        file = data_file(path, info, number)
    with reading(file):
        table = read_columns(file, (ACTION, TIME, EPISODE))
        if ACTION not in table.column_names:
            raise InputError(f"{file}: no column '{ACTION}'")
        table, number, held = _select(table, number, file)
        source = f"{path}: episode {number}"
        check_size(source, len(table))
        actions, columns, warnings = joint_values(table, ACTION, info, wanted, source)
        timed = timed and TIME in table.column_names
        times = floats(table[TIME]) if timed else None

    if episode is None and (count or held) > 1:
        warnings.insert(0, f"episode {number} of {count or held}; choose another with --episode")
    return Recording(
        source=source,
        columns=columns,
        values=actions,
        rows=np.arange(len(actions)),
        time_column=TIME,
        times=times,
        stated_rate_hz=info.fps if info else None,
        warnings=tuple(warnings),
    )


def joint_values(
    table: pa.Table, key: str, info: Info | None, wanted: Wanted, source: str
) -> tuple[Floats, tuple[str, ...], list[str]]:
    """A vector column in the robot's joint order, its elements' names, and any warning."""
    values, names, warnings = matrix(table, key, source), info.names(key) if info else None, []
    width, source = values.shape[1], f"{source}: {key}"
    if names is None:
        names = [str(index) for index in range(width)]
        if wanted.chosen is None:
            if width != len(wanted.joints):
                raise InputError(
                    f"{source}: {width} unnamed values for {len(wanted.joints)} joints; "
                    "choose them by number, from 0, with --columns"
                )
            wanted = Wanted(wanted.joints, tuple(names))
            warnings.append("the values have no names; they are taken in the robot's joint order")
    if len(names) != width:
        raise InputError(
            f"{source}: meta/info.json names {len(names)} values, but the data has {width}"
        )
    found = wanted.find(names, source)
    return values[:, found], tuple(names[index] for index in found), warnings


def data_file(folder: Path, info: Info, episode: int) -> Path:
    count = info.total_episodes
    if episode < 0 or (count is not None and episode >= count):
        raise InputError(f"{folder}: no episode {episode}; it has {count}, numbered from 0")
    if info.codebase_version.startswith("v2"):
        chunk = episode // info.chunks_size
        return info.data_file(folder, episode_chunk=chunk, episode_index=episode)
    place = ("data/chunk_index", "data/file_index")
    for index in sorted(folder.glob("meta/episodes/*/*.parquet")):
        with reading(index):
            table = read_columns(index, (EPISODE, *place))
            rows = table.filter(pc.equal(table[EPISODE], episode))
            if len(rows):
                chunk, file = (rows[name].cast(pa.int64())[0].as_py() or 0 for name in place)
                return info.data_file(folder, chunk_index=chunk, file_index=file)
    raise InputError(f"{folder}: meta/episodes does not list episode {episode}")


@contextmanager
def reading(file: Path) -> Iterator[None]:
    if not file.is_file():
        raise InputError(f"{file}: no such file; is the dataset complete?")
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, OverflowError, UnicodeDecodeError) as error:
        with file.open("rb") as raw:
            if raw.read(24).startswith(b"version https://git-lfs"):
                raise InputError(f"{file}: only a Git LFS pointer; run 'git lfs pull'") from None
        raise InputError(f"{file}: damaged, or not in LeRobot's layout: {error}") from None


def read_columns(file: Path, names: Sequence[str]) -> pa.Table:
    """Those of `names` that the file has. Images in other columns are never kept."""
    if file.suffix.lower() == ".parquet":
        with pq.ParquetFile(file) as parquet:
            fields = [field for field in parquet.schema_arrow if field.name in names]
            batches = parquet.iter_batches(4096, columns=[field.name for field in fields])
            table = _gather(batches, fields, file)
    else:
        mapped = pa.memory_map(str(file))
        indexed = mapped.read(6) == b"ARROW1"
        mapped.seek(0)
        batches = reader = (pa.ipc.open_file if indexed else pa.ipc.open_stream)(mapped)
        if indexed:
            batches = map(reader.get_batch, range(reader.num_record_batches))
        table = _gather(batches, [field for field in reader.schema if field.name in names], file)
    table.validate(full=True)
    return table


def _gather(batches: Iterable[pa.RecordBatch], fields: list[pa.Field], file: Path) -> pa.Table:
    # Sizes are counted while reading: asking pyarrow for a damaged column's metadata aborts Python.
    kept, size = [], 0
    for batch in batches:
        kept.append(batch.select([field.name for field in fields]))
        size += kept[-1].nbytes
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{file}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB"
            )
    return pa.Table.from_batches(kept, pa.schema(fields))


def _select(table: pa.Table, episode: int | None, file: Path) -> tuple[pa.Table, int, int]:
    """The episode's rows, its number, and how many episodes the table holds."""
    if not len(table):
        raise InputError(f"{file}: no rows")
    if EPISODE not in table.column_names:
        if episode:
            raise InputError(f"{file}: no column '{EPISODE}' by which to find episode {episode}")
        return table, 0, 1
    numbers = table[EPISODE].cast(pa.int64()).fill_null(-1).to_numpy()
    held = np.unique(numbers)
    episode = int(held[0]) if episode is None else episode
    if episode not in held.tolist():
        raise InputError(f"{file}: no episode {episode}; it has {held[0]} to {held[-1]}")
    return table.filter(numbers == episode), episode, len(held)


def matrix(table: pa.Table, name: str, source: str) -> Floats:
    column = table[name].combine_chunks()
    if not pa.types.is_nested(column.type):
        # LeRobot stores a vector of one element as a plain number.
        return floats(column)[:, None]
    widths = pc.list_value_length(column).fill_null(0).to_numpy()
    odd = (widths != widths[0]) | (widths == 0)
    if odd.any():
        row = int(odd.argmax())
        cause = f"{widths[row]} values, where row 0 has {widths[0]}" if row else "no values"
        raise cell_error(source, row, name, cause)
    return floats(column.flatten()).reshape(len(column), -1)


def floats(column: pa.Array) -> Floats:
    """A null becomes NaN."""
    return np.asarray(column.cast(pa.float64()).fill_null(np.nan), dtype=np.float64)
