"""Reading samples from one column of a CSV file."""

from pathlib import Path

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.text import read_text
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError


def read_samples(path: Path, column: str) -> Floats:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a file; give a CSV file")
        return read_text(path, ColumnSelector((column,), (column,)), timed=False).values[:, 0]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
