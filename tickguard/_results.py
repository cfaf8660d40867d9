"""A finished run, as the public API shows it."""

import json
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor import record
from tickguard.app_processor.record.measures import armed
from tickguard.app_processor.record.summary import VERSION as SUMMARY_VERSION
from tickguard.app_processor.report import write_report
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile


@dataclass(frozen=True, kw_only=True)
class Ticks:
    """One row a recorded tick while armed. Positions are [ticks, joints], in the joints' units."""

    tick: Ints
    arming: Ints
    state: NDArray[np.str_]
    command: Floats
    measured: Floats


class Run:
    """A run's folder. Get one from `run`, `replay` or `open_run`."""

    def __init__(self, folder: str | Path) -> None:
        self._record = record.open_run(Path(folder))
        self.folder = self._record.folder

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def profile(self) -> Profile:
        return self._record.profile

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds, or would hold if the run had not been killed."""
        path = self.folder / record.SUMMARY
        if not path.exists():
            return record.summarize(self._record)
        try:
            summary: dict[str, Any] = json.loads(path.read_bytes())
            newer = summary["version"] > SUMMARY_VERSION
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path}: damaged; `tickguard report` writes it again") from None
        if newer:
            raise InputError(
                f"{path}: version: {summary['version']} is newer than this release reads "
                f"({SUMMARY_VERSION}); upgrade tickguard"
            )
        return summary

    def ticks(self) -> Ticks:
        """The whole trace in memory. `export_csv` streams it instead."""
        trace = self._record.trace()
        kept = armed(trace)
        return Ticks(
            tick=trace.ticks[kept],
            arming=trace.word(wire.ARMING)[kept],
            state=np.array(codes.STATES)[trace.word(wire.STATE)[kept]],
            command=trace.command[kept],
            measured=trace.measured[kept],
        )

    def export_csv(self, path: str | Path) -> int:
        """Write one row a tick while armed. Return how many."""
        exported = record.export_csv(self._record.path, Path(path))
        for text in exported.warnings:
            warnings.warn(text, stacklevel=2)
        return exported.rows

    def write_report(self) -> Path:
        """Write report.html again, and return its path."""
        return write_report(self._record.path)


def open_run(folder: str | Path) -> Run:
    """Open a run that was recorded earlier, even one that was killed."""
    return Run(folder)
