"""A run's armed ticks as a CSV file, at full precision."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.folder import REPORT, SUMMARY, TICKS, replacing
from tickguard.app_processor.record.layout import state_name
from tickguard.app_processor.record.reader import Run, open_parts
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.trace import armed


@dataclass(frozen=True)
class ExportResult:
    rows: int
    warnings: list[str]


class ArmedRows(NamedTuple):
    tick: Ints
    arming: Ints
    state: Ints
    command: Floats
    measured: Floats


def armed_rows(parts: list[Run]) -> Iterator[ArmedRows]:
    """Block by block. Ticks and armings go on rising where a daemon's governor started again."""
    if len({tuple((j.name, j.unit) for j in part.profile.joints) for part in parts}) > 1:
        folder = parts[0].folder.parent
        raise InputError(f"{folder}: the parts have different joints; give one part's folder")
    newest, shift = None, np.zeros(2, np.int64)
    for block in (block for part in parts for block in part.blocks()):
        when = np.column_stack([block.ticks, block.word(wire.ARMING)])
        if newest is not None:
            step = (when[0, 0] + shift[0] - newest[0]) & wire.WRAP
            restarted = not 0 < step < wire.HALF or when[0, 1] + shift[1] < newest[1]
            shift[0] = newest[0] + (1 if restarted else step) - when[0, 0]
            shift[1] = newest[1] if restarted else shift[1]
        when, kept = when + shift, armed(block)
        newest, (tick, arming) = when[-1], when[kept].T
        yield ArmedRows(
            tick, arming, block.word(wire.STATE)[kept], block.command[kept], block.measured[kept]
        )


def export_csv(folder: Path, csv_path: Path) -> ExportResult:
    """Write one row a tick while armed, over no other file."""
    parts = open_parts(folder)
    _check_target(folder, parts, csv_path)
    names = [f"{signal}.{name}" for signal in ("cmd", "pos") for name in parts[0].profile.names]
    line = "%d,%d,%s" + ",%r" * len(names) + "\n"
    rows = missing = 0
    before = np.empty((0, 2), np.int64)
    with (
        replacing(csv_path, ours=False) as file,
        show_progress("exporting", unit="ticks") as progress,
    ):
        file.write(",".join(["tick", "arming", "state", *map(_cell, names)]) + "\n")
        for block in armed_rows(parts):
            progress.advance(len(block.tick))
            when = np.column_stack([block.tick, block.arming])
            states = map(state_name, block.state.tolist())
            poses = np.hstack([block.command, block.measured]).tolist()
            columns = zip(when.tolist(), states, poses, strict=True)
            file.write("".join([line % (*at, state, *pose) for at, state, pose in columns]))
            rows += len(when)
            when = np.concatenate([before, when])
            step, rearmed = np.diff(when, axis=0).T
            missing += int(np.maximum(step[rearmed == 0] - 1, 0).sum())
            before = when[-1:]
    warnings = [text for part in parts for text in part.warnings]
    return ExportResult(rows, _warnings(folder, rows, missing) + warnings)


def _cell(name: str) -> str:
    """Quote a column's name if needed. Its prefix stops a spreadsheet reading it as a formula."""
    return name if re.fullmatch(r"[\w.-]+", name) else '"' + name.replace('"', '""') + '"'


def _check_target(folder: Path, parts: list[Run], csv_path: Path) -> None:
    """The run's own names are refused even while they are free, as it may write them later."""
    target = Path(os.path.realpath(csv_path))
    folders = {folder, *(part.folder for part in parts)}
    own = [each / name for each in folders for name in (TICKS, SUMMARY, REPORT)]
    # Ignore letter case, as macOS does.
    taken = {str(path.resolve()).lower() for path in own}
    if str(target).lower() in taken or target.suffix.lower() == ".mcap":
        raise InputError(f"{csv_path}: that name belongs to a run's own files; choose another")


def _warnings(folder: Path, rows: int, missing: int) -> list[str]:
    warnings = []
    if not rows:
        warnings.append(f"{folder}: the governor was never armed, so there are no rows")
    if missing:
        warnings.append(
            f"{folder}: the record has {rows:,} of {rows + missing:,} armed ticks (a board "
            "sends only some); differences between rows are not differences between ticks"
        )
    return warnings
