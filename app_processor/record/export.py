"""A run's armed ticks as a CSV file, at full precision."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.folder import REPORT, SUMMARY, TICKS, replacing
from tickguard.app_processor.record.layout import state_name
from tickguard.app_processor.record.measures import armed
from tickguard.app_processor.record.reader import Run, open_run
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError


@dataclass(frozen=True)
class ExportResult:
    rows: int
    warnings: list[str]


def export_csv(folder: Path, csv_path: Path) -> ExportResult:
    """Write one row a tick while armed."""
    run = open_run(folder)
    _check_target(run, csv_path)
    names = [f"{signal}.{name}" for signal in ("cmd", "pos") for name in run.profile.names]
    line = "%d,%d,%s" + ",%r" * len(names) + "\n"
    rows = missing = 0
    before = np.empty((0, 2), np.int64)
    with replacing(csv_path) as file, show_progress("exporting", unit="ticks") as progress:
        file.write(",".join(["tick", "arming", "state", *map(_cell, names)]) + "\n")
        for block in run.blocks():
            progress.advance(len(block))
            kept = armed(block)
            when = np.column_stack([block.ticks, block.word(wire.ARMING)])[kept]
            states = map(state_name, block.word(wire.STATE)[kept].tolist())
            poses = np.hstack([block.command, block.measured])[kept].tolist()
            columns = zip(when.tolist(), states, poses, strict=True)
            file.write("".join([line % (*at, state, *pose) for at, state, pose in columns]))
            rows += len(when)
            when = np.concatenate([before, when])
            step, rearmed = np.diff(when, axis=0).T
            missing += int(np.maximum(step[rearmed == 0] - 1, 0).sum())
            before = when[-1:]
    return ExportResult(rows, _warnings(run, rows, missing))


def _cell(name: str) -> str:
    """Quote a column's name if needed. Its prefix stops a spreadsheet reading it as a formula."""
    return name if re.fullmatch(r"[\w.-]+", name) else '"' + name.replace('"', '""') + '"'


def _check_target(run: Run, csv_path: Path) -> None:
    try:
        target = csv_path.resolve()
    except (OSError, RuntimeError) as error:
        raise InputError(f"{csv_path}: cannot be written: {error}") from None
    own = (run.path, *(run.folder / name for name in (TICKS, SUMMARY, REPORT)))
    # Ignore letter case, as macOS does.
    taken = {str(path.resolve()).lower() for path in own}
    if str(target).lower() in taken or target.suffix.lower() == ".mcap":
        raise InputError(f"{csv_path}: that name belongs to a run's own files; choose another")


def _warnings(run: Run, rows: int, missing: int) -> list[str]:
    warnings = []
    if not rows:
        warnings.append(f"{run.folder}: the governor was never armed, so there are no rows")
    if missing:
        warnings.append(
            f"{run.folder}: the record has {rows:,} of {rows + missing:,} armed ticks, as a board "
            "sends only some; differences between rows are not differences between ticks"
        )
    return warnings + run.warnings
