"""The files of work that can be resumed: a plan in JSON, and results that only ever grow."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError, file_error

MAX_PLAN_BYTES = 16 << 20
MAX_LINE_BYTES = 1 << 16

T = TypeVar("T", bound=Table)


class Journal:
    """A line of JSON for each result. It is locked until it is closed. `work` is for errors."""

    def __init__(self, path: Path, work: str) -> None:
        self.path = path
        try:
            self._file = path.open("a+b", buffering=0)
        except OSError as error:
            raise InputError(f"{path.parent}: cannot hold {work}: {error.strerror}") from None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{path.parent}: {work} is running in it now") from None
            self._file.truncate(sum(map(len, _whole_lines(path))))
            on_failure.pop_all()

    def add(self, result: Table) -> None:
        line = result.model_dump_json(exclude_defaults=True).encode() + b"\n"
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise file_error(f"{self.path}: cannot be written", error) from None

    def sync(self) -> None:
        """Wait for the disk, so that what was added outlasts a loss of power."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path, table: type[T]) -> Iterator[tuple[str, T]]:
    """Each result, after words on where it stands."""
    for count, line in enumerate(_whole_lines(path), 1):
        place = f"{path}: line {count}"
        yield place, _parse(line, table, place)


def read_json(path: Path, table: type[T], work: str) -> T:
    try:
        with path.open("rb") as file:
            return _parse(file.read(MAX_PLAN_BYTES), table, str(path))
    except OSError as error:
        missing = f"{path.name}: {error.strerror}"
        raise InputError(f"{path.parent}: not {work}'s folder: {missing}") from None


def _whole_lines(path: Path) -> Iterator[bytes]:
    """A kill may have torn the last."""
    try:
        with path.open("rb") as file:
            for line in iter(lambda: file.readline(MAX_LINE_BYTES), b""):
                if len(line) == MAX_LINE_BYTES or line.endswith(b"\n"):
                    yield line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _parse(text: bytes, table: type[T], place: str) -> T:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: damaged: it is not JSON of a size that is written") from None
    return check_table(data, table, place)
