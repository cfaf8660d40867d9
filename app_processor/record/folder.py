"""The file names of a run folder, and writing files without losing existing ones."""

import filecmp
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tickguard.protocol.errors import InputError, file_error

RECORD = "run.mcap"
TICKS = "ticks.bin"
SUMMARY = "summary.json"
REPORT = "report.html"
PARTS = "parts"  # of a daemon's or an evaluation's folder
EVALUATION = "evaluation.json"
RUNS = Path("runs")


def new_folder(command: str) -> Path:
    """A name under `runs/` that is not taken."""
    stem = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(RUNS.glob(f"{stem}*")))
    return RUNS / (f"{stem}-{taken + 1}" if taken else stem)


def part_folders(folder: Path) -> list[Path]:
    return sorted((folder / PARTS).glob("[0-9]" * 6))


def is_run(path: Path) -> bool:
    """Whether it is a record, a run's folder, or a folder of parts."""
    return path.suffix.lower() == ".mcap" or (path / RECORD).is_file() or bool(part_folders(path))


def check_new(folder: Path, what: str = "a run") -> None:
    """Refuse a place for a run, unless it is an empty folder or one that can be made."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"{folder}: cannot hold {what}, because {nearest} is not a folder")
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
def replacing(path: Path, ours: bool = True) -> Iterator[TextIO]:
    """Write a text file atomically: it appears at `path` only once it is complete.

    Unless the file there is `ours`, it is refused if anything would be lost with it.
    """
    try:
        if path.is_fifo() or path.is_char_device():  # it has no old text to keep
            with _open(path) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".tickguard-{os.getpid()}.part")
        try:
            with _open(draft) as file:
                yield file
            if not ours and target.exists() and not _adds_nothing(target, draft):
                raise InputError(
                    f"{path}: it exists, and is never overwritten; choose another name"
                )
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise file_error(f"{path}: cannot be written", error) from None


def _adds_nothing(old: Path, new: Path) -> bool:
    return old.is_file() and (not old.stat().st_size or filecmp.cmp(old, new, shallow=False))


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="replace", newline="")
