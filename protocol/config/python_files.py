"""Finding what a `python:FILE:NAME` flag names. It runs that file, which is the user's own code."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from tickguard.protocol.errors import InputError

PREFIX = "python:"


def is_python(spec: object) -> bool:
    return isinstance(spec, str) and spec.lower().startswith(PREFIX)


def anchored(spec: str, folder: Path) -> str:
    """With its file's path taken from `folder`. A module stays as it is."""
    where, _, name = spec[len(PREFIX) :].rpartition(":")
    return f"{PREFIX}{folder / Path(where).expanduser()}:{name}" if where.endswith(".py") else spec


def read_names(where: str) -> dict[str, Any]:
    """The globals of `file.py`, or of a module, which may lie in the working folder."""
    if not where.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return vars(importlib.import_module(where))
    if not (path := Path(where).expanduser()).is_file():
        raise InputError(f"{where}: no such file")
    sys.path.append(str(path.absolute().parent))
    return runpy.run_path(str(path))
