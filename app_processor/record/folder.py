"""The file names of a run folder, and writing files without losing existing ones."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tickguard.protocol.errors import InputError

RECORD = "run.mcap"
TICKS = "ticks.bin"
SUMMARY = "summary.json"
REPORT = "report.html"
RUNS = Path("runs")


def new_folder(command: str) -> Path:
    """A name under `runs/` that is not taken."""
    stem = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(RUNS.glob(f"{stem}*")))
    return RUNS / (f"{stem}-{taken + 1}" if taken else stem)


def check_new(folder: Path) -> None:
    """Refuse a place for a run, unless it is an empty folder or one that can be made."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"{folder}: cannot hold a run, because {nearest} is not a folder")
        if nearest == folder and any(folder.iterdir()):
            holds = "a run" if (folder / RECORD).exists() else "other files"
            raise InputError(
                f"{folder}: already holds {holds}, and nothing is ever overwritten; "
                "choose a new or empty folder"
            )
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{folder}: no permission to write in {nearest}")


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a text file atomically: it replaces `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device has no old text to keep
            with _open(path) as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".tickguard-{os.getpid()}.part")
        try:
            with _open(draft) as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="replace", newline="")
