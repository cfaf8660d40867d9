"""Reading a user's small file whole, up to a limit."""

import os
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tickguard.protocol.errors import InputError

MAX_FILE_BYTES = 1 << 20

M = TypeVar("M", bound=BaseModel)


def expand_home(path: str | Path) -> Path:
    """An unknown `~name` stays as it is, to be reported as a file that is not there."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than the limit of {limit >> 20} MiB")
    return raw


def read_utf8(path: Path) -> str:
    try:
        return TextIOWrapper(BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_json(path: Path, model: type[M]) -> M:
    try:
        return model.model_validate_json(read_utf8(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join(map(str, [path, *first["loc"], first["msg"]]))) from None
