"""Finding what a `python:FILE:NAME` flag names. It runs that file, which is the user's own code."""

import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tickguard.protocol.errors import InputError, describe_error, suggest

PREFIX = "python:"


def is_python(spec: object) -> bool:
    return isinstance(spec, str) and spec.lower().startswith(PREFIX)


def anchored(spec: str, folder: Path) -> str:
    """With its file's path taken from `folder`. A module stays as it is."""
    where, _, name = spec[len(PREFIX) :].rpartition(":")
    return f"{PREFIX}{folder / Path(where).expanduser()}:{name}" if where.endswith(".py") else spec


def read_named(spec: str) -> object:
    """What `python:FILE:NAME` names."""
    where, _, name = spec[len(PREFIX) :].rpartition(":")
    if not (is_python(spec) and where and name.isidentifier()):
        raise InputError(f"{spec}: write python:file.py:NAME or python:module:NAME")
    try:
        names = read_names(where)
    except (Exception, SystemExit) as error:  # the file may raise anything
        raise InputError(f"{spec}: {describe_error(error)}") from None
    if name not in names:
        own = [key for key in names if not key.startswith("_")]
        advice = f"; {suggest(name, own)}" if own else ""
        raise InputError(f"{spec}: it has no '{name}'{advice}")
    return names[name]


def read_function(flag: str, given: object) -> Callable[..., Any]:
    """A user's function, as it is or by its `python:FILE:NAME`."""
    found = read_named(given) if isinstance(given, str) else given
    if not callable(found):
        raise InputError(f"{flag}: should be a function, not {type(found).__name__}")
    return found


def read_names(where: str) -> dict[str, Any]:
    """The globals of `file.py`, or of a module, which may lie in the working folder."""
    if not where.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return vars(importlib.import_module(where))
    if not (path := Path(where).expanduser()).is_file():
        raise InputError(f"{where}: no such file")
    sys.path.append(str(path.absolute().parent))
    return runpy.run_path(str(path))
