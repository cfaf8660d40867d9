"""A run's armed ticks as a CSV file, at full precision."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.folder import REPORT, SUMMARY, TICKS, replacing
from tickguard.app_processor.record.layout import state_name
from tickguard.app_processor.record.reader import Run, open_parts
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.trace import GAUGES, Trace, armed

LINES = 500  # that are formatted at once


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
    gauges: Floats  # [rows, GAUGES and joints], or with no columns


def rising_blocks(parts: list[Run]) -> Iterator[tuple[Run, Trace, int, int]]:
    """Each block with its part, and what to add to its ticks and to its armings.

    With that they go on rising where a daemon's governor started again.
    """
    if len({tuple((j.name, j.unit) for j in part.profile.joints) for part in parts}) > 1:
        folder = parts[0].folder.parent
        raise InputError(f"{folder}: the parts have different joints; give one part's folder")
    newest: tuple[int, int] | None = None
    later = armings = 0  # what is added to each
    for part, block in ((each, block) for each in parts for block in each.blocks()):
        tick, arming = block.ticks, block.word(wire.ARMING)
        if newest is not None:
            step = (int(tick[0]) + later - newest[0]) & wire.WRAP
            restarted = not 0 < step < wire.HALF or arming[0] + armings < newest[1]
            later = newest[0] + (1 if restarted else step) - int(tick[0])
            armings = newest[1] if restarted else armings
        newest = int(tick[-1]) + later, int(arming[-1]) + armings
        yield part, block, later, armings


def armed_rows(parts: list[Run], loads: bool = False) -> Iterator[ArmedRows]:
    for _, block, later, armings in rising_blocks(parts):
        tick, arming = block.ticks, block.word(wire.ARMING)
        kept = slice(None) if (held := armed(block)).all() else np.flatnonzero(held)
        state, poses = block.word(wire.STATE), (block.command[kept], block.measured[kept])
        gauges = np.hstack([poses[0][:, :0], *(getattr(block, g)[kept] for g in GAUGES * loads)])
        yield ArmedRows(tick[kept] + later, arming[kept] + armings, state[kept], *poses, gauges)


def export_csv(folder: Path, csv_path: Path, loads: bool = False) -> ExportResult:
    """Write one row a tick while armed, over no other file."""
    parts = open_parts(folder)
    _check_target(folder, parts, csv_path)
    signals = ("cmd", "pos", *GAUGES * loads)
    names = [f"{signal}.{name}" for signal in signals for name in parts[0].profile.names]
    rows = missing = 0
    before = np.empty((0, 2), np.int64)
    with (
        replacing(csv_path, ours=False) as file,
        show_progress("exporting", unit="ticks") as progress,
    ):
        head = ",".join(["tick", "arming", "state", *map(_cell, names)]) + "\n"
        file.buffer.write(head.encode(errors="replace"))
        for block in armed_rows(parts, loads):
            progress.advance(len(block.tick))
            when = np.column_stack([block.tick, block.arming])
            file.buffer.writelines(_lines(block))
            rows += len(when)
            when = np.concatenate([before, when])
            step, rearmed = np.diff(when, axis=0).T
            missing += int(np.maximum(step[rearmed == 0] - 1, 0).sum())
            before = when[-1:]
    warnings = [text for part in parts for text in part.warnings]
    return ExportResult(rows, _warnings(folder, rows, missing) + warnings)


def _lines(block: ArmedRows) -> Iterator[bytes]:
    """The rows as text, a few hundred at a time, with each position as `repr` writes it."""
    changes = np.flatnonzero(np.diff(block.arming) | np.diff(block.state)) + 1
    starts = sorted({*changes.tolist(), *range(0, len(block.tick), LINES)})
    for start, end in pairwise([*starts, len(block.tick)]):
        columns = [each[start:end] for each in (block.command, block.measured, block.gauges)]
        poses = np.empty((end - start, sum(each.shape[1] for each in columns)))
        np.concatenate(columns, axis=1, out=poses)
        values = block.tick[start:end].tolist()
        # orjson has the digits of `repr`, 20 times as fast, but spells an exponent otherwise.
        if (tiny := ~(np.abs(poses) >= 1e-4) & (poses != 0)).any():  # or NaN
            distinct, which = np.unique(poses[tiny], return_inverse=True)
            cells = np.empty((len(poses), 1 + poses.shape[1]), object)
            cells[:, 0] = values
            cells[:, 1:][tiny] = np.array([b"%r" % x for x in distinct.tolist()], object)[which]
            values = cells[np.column_stack([np.ones(len(poses), bool), tiny])].tolist()
            poses[tiny] = np.nan
        # From `[[a,null],[c,d]]` make a format. Single characters are replaced the fastest.
        text = orjson.dumps(poses, option=orjson.OPT_SERIALIZE_NUMPY)[1:-2]
        text = text.replace(b"n", b"%").replace(b"u", b"b").replace(b"l", b"")
        lead = f"{block.arming[start]},{state_name(block.state[start])},".encode()
        yield b"%d," % values[0]
        yield text.replace(b"]", b"\n%d").replace(b"[", lead) % tuple(values[1:])
        yield b"\n"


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
