"""Columns of a Parquet or Arrow file in LeRobot's layout, read within a size limit."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tickguard.app_processor.datasets.info import EPISODE, refuse_lfs_pointer
from tickguard.app_processor.datasets.recording import cell_error
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError

MAX_UNPACKED_BYTES = 1 << 30  # of the columns read from one file; a small file can unpack to this


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Report any failure to read `file` as an `InputError`."""
    if not file.is_file():
        raise InputError(f"{file}: no such file; is the dataset complete?")
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, OverflowError, UnicodeDecodeError) as error:
        refuse_lfs_pointer(file)
        raise InputError(f"{file}: damaged, or not in LeRobot's layout: {error}") from None


def read_columns(file: Path, names: Sequence[str], required: Sequence[str] = ()) -> pa.Table:
    """The columns among `names` that the file has. Others, such as images, are not kept."""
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
    for name in required:
        if name not in table.column_names:
            raise InputError(f"{file}: no column '{name}'")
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


def episode_numbers(table: pa.Table) -> Ints:
    """Each row's episode: -1 for a null, and 0 throughout if there is no such column."""
    if EPISODE not in table.column_names:
        return np.zeros(len(table), np.int64)
    return np.asarray(table[EPISODE].cast(pa.int64()).fill_null(-1).to_numpy())


def matrix(table: pa.Table, name: str, source: str) -> Floats:
    """A column of vectors as [rows, width]."""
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
