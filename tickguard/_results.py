"""A finished run, as the public API shows it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard._export import export_lerobot
from tickguard.app_processor import record
from tickguard.app_processor.record.episodes import Episode, read_episodes
from tickguard.app_processor.record.export import armed_rows
from tickguard.app_processor.record.parts import merge
from tickguard.app_processor.record.summary import read_summary
from tickguard.app_processor.report import write_report
from tickguard.protocol import codes
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import GAUGES


@dataclass(frozen=True, kw_only=True)
class Ticks:
    """One row a recorded tick while armed. Positions are [ticks, joints], in the joints' units.

    So are `load` and `heat`, as shares, and `temperature`, in Celsius. What no drive gave is NaN.
    """

    tick: Ints
    arming: Ints
    state: NDArray[np.str_]
    command: Floats
    measured: Floats
    load: Floats
    temperature: Floats
    heat: Floats


class Run:
    """A run's folder, or a daemon's whole. Get one from `run`, `replay` or `open_run`."""

    def __init__(self, folder: str | Path) -> None:
        self._path = Path(folder)
        self._parts = record.open_parts(self._path)
        self.folder = self._path if self._path.is_dir() else self._path.parent

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def profile(self) -> Profile:
        return self._parts[-1].profile

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds, or would hold if the run had not been killed.

        Its `verdict` is `clean`, `stopped`, `violated` or `incomplete`.
        """
        return merge([read_summary(part) for part in self._parts])

    def ticks(self) -> Ticks:
        """The whole trace in memory. `export_csv` streams it instead."""
        counts, empty = np.empty(0, np.int64), np.empty((0, len(self.profile.joints)))
        blocks = [(counts, counts, counts, empty, empty, np.tile(empty, len(GAUGES)))]
        blocks += armed_rows(self._parts, loads=True)
        tick, arming, state, *poses, gauges = map(np.concatenate, zip(*blocks, strict=True))
        arrays = *poses, *np.hsplit(gauges, len(GAUGES))
        by_joint = dict(zip(("command", "measured", *GAUGES), arrays, strict=True))
        return Ticks(tick=tick, arming=arming, state=np.array(codes.STATES)[state], **by_joint)

    def episodes(self, *, rate_hz: float = 30.0) -> list[Episode]:
        """From one mark to the next, or each arming where there are none. Resets are left out."""
        return read_episodes(self._path, rate_hz)

    def export_csv(self, path: str | Path, *, loads: bool = False) -> int:
        """Write one row a tick while armed, over no other file. Return how many.

        `loads` adds each joint's load, temperature and heat.
        """
        exported = record.export_csv(self._path, Path(path), loads)
        for text in exported.warnings:
            warnings.warn(text, stacklevel=2)
        return exported.rows

    def export_lerobot(
        self,
        folder: str | Path,
        *,
        rate_hz: int = 30,
        cameras: Sequence[str] | None = None,
        task: str = "",
        failures: bool = False,
        robot_type: str | None = None,
    ) -> int:
        """Write the episodes as a LeRobot dataset, in a new folder. Return how many."""
        options = rate_hz, cameras, task, failures, robot_type
        return len(export_lerobot([self._path], Path(folder), *options))

    def write_report(self) -> Path:
        """Judge the run anew, write summary.json and report.html again, and return the page."""
        vars(self).pop("summary", None)
        return write_report(self._path, anew=True)


def open_run(folder: str | Path) -> Run:
    """Open a run that was recorded earlier, even one that was killed."""
    return Run(folder)
