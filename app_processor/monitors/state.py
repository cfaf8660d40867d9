"""The monitors' state, and the .npz file that keeps it from one process to the next."""

import fcntl
import shutil
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from tickguard.app_processor.monitors.arrays import (
    LEAST_REFERENCE,
    MAX_TAPS,
    Taps,
    check_match,
    check_taps,
    check_version,
    read_npz,
    shapes_of,
    write_versioned,
)
from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.monitors.monitor import DriftMonitor
from tickguard.app_processor.monitors.settings import Settings
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

VERSION = 1
HISTORY = 200  # episodes that are kept for plots


class _Header(BaseModel):
    alarms: dict[str, int | None] = Field(max_length=MAX_TAPS)  # by tap, in the arrays' order
    first: str | None = None
    episodes: int = Field(0, ge=0, lt=1 << 53)
    set_aside: int = 0
    reference: tuple[str, ...] | None = None  # the taps that have one; early files kept none
    false_alarm: float | None = Field(None, ge=1e-12, lt=1)  # None while gathering the reference


class MonitorState:
    """The first episodes become the reference, and later ones are tested against it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.reference: Taps = {}
        """By tap, the episodes from when all was well. They outlast a restart."""
        self.gathered: list[Taps] = []
        self.monitor: DriftMonitor | None = None
        self.history: deque[Floats] = deque(maxlen=HISTORY)

    def take(self, episode: Mapping[str, Floats]) -> list[str]:
        """Add one episode. Return the taps whose alarm it raises."""
        if self.monitor:
            try:
                raised = self.monitor.update(episode)
            except InputError as error:
                raise InputError(f"{error}; if that is meant, take a --new-reference") from None
            self.history.append(self.monitor.log_values.copy())
            return raised
        source = f"reference episode {len(self.gathered)}"
        taps = check_taps({tap: [row] for tap, row in episode.items()}, source)
        check_match(shapes_of(self.gathered[0] if self.gathered else taps), taps, source)
        self.gathered.append(taps)
        if len(self.gathered) >= self._reference_size():
            fresh = {tap: np.vstack([each[tap] for each in self.gathered]) for tap in taps}
            self.reference = {
                tap: kept if (kept := self.reference.get(tap, rows)).shape == rows.shape else rows
                for tap, rows in fresh.items()
            }
            self.monitor = self._monitor(self.reference, self.settings.false_alarm)
            self.gathered = []
        return []

    def restarted(self) -> "MonitorState":
        """Without alarms or evidence, but with the reference. A tap that has none gathers one."""
        state = MonitorState(self.settings)
        state.reference = self.reference
        if self.monitor and self.monitor.shapes.keys() == self.reference.keys():
            state.monitor = self._monitor(self.reference, self.settings.false_alarm)
        return state

    def findings(self) -> Findings:
        if monitor := self.monitor:
            return Findings.of(monitor.alarms, self.history, monitor.episodes)
        wanted = max(self._reference_size() - len(self.gathered), 1)
        return Findings(false_alarm=self.settings.false_alarm, reference_wanted=wanted)

    def save(self, path: Path) -> None:
        """Replace the file atomically. Raise `OSError` if the disk fails."""
        arrays: dict[str, Any] = {}
        if monitor := self.monitor:
            head = _Header(
                alarms=monitor.alarms.episodes,
                first=monitor.alarms.first,
                episodes=monitor.episodes,
                set_aside=monitor.set_aside,
                false_alarm=monitor.alarms.false_alarm,
            )
            unused: list[list[Floats]] = list(monitor.unused)
            widths = [shape[0] for shape in monitor.shapes.values()]
            arrays = _learned_arrays(monitor) | {
                "history": np.reshape(self.history, (-1, len(widths)))
            }
        else:
            head = _Header(alarms=dict.fromkeys(self.gathered[0]) if self.gathered else {})
            unused = [[episode[tap][0] for tap in head.alarms] for episode in self.gathered]
            widths = [len(row) for row in unused[0]] if unused else []
        for index, width in enumerate(widths):
            arrays[f"unused.{index}"] = np.reshape([rows[index] for rows in unused], (-1, width))
        head.reference = tuple(self.reference)
        arrays |= {f"reference.{n}": rows for n, rows in enumerate(self.reference.values())}
        arrays["head"] = head.model_dump_json().encode()
        write_versioned(path, VERSION, arrays, compress=False)

    def load(self, path: Path) -> None:
        arrays = read_npz(path)
        try:
            check_version(path, arrays, VERSION)
            self._restore(_Header.model_validate_json(arrays["head"].item()), arrays, path)
        except InputError:
            raise
        except (KeyError, ValueError, TypeError, IndexError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
            raise InputError(
                f"{path}: damaged, or not the monitors' state: {cause}; "
                "`tickguard monitor --new-reference` puts it aside"
            ) from None

    def _restore(self, head: _Header, arrays: Taps, path: Path) -> None:
        unused = {tap: arrays[f"unused.{index}"] for index, tap in enumerate(head.alarms)}
        episodes = list(zip(*unused.values(), strict=True))
        if episodes:
            check_taps(unused, str(path))
        if head.reference is None:
            self.reference = _reference_among(unused, head)
        elif head.reference:
            stored = {tap: arrays[f"reference.{n}"] for n, tap in enumerate(head.reference)}
            self.reference = check_taps(stored, str(path), LEAST_REFERENCE)
        if head.false_alarm is None:
            self.gathered = [
                {tap: row[None] for tap, row in zip(unused, rows, strict=True)} for rows in episodes
            ]
            return
        blank = {
            tap: np.broadcast_to(0.0, (LEAST_REFERENCE, rows.shape[1]))
            for tap, rows in unused.items()
        }
        self.monitor = monitor = self._monitor(blank, head.false_alarm)
        monitor.unused = deque(map(list, episodes))
        monitor.alarms.episodes, monitor.alarms.first = head.alarms, head.first
        monitor.episodes, monitor.set_aside = head.episodes, head.set_aside
        for name, array in _learned_arrays(monitor).items():
            if arrays[name].shape != array.shape or not (arrays[name] < np.inf).all():
                raise ValueError(f"{name} does not fit")
            array[...] = arrays[name]
        self.history.extend(arrays["history"][-HISTORY:])
        self.findings()  # validates the restored values

    def _reference_size(self) -> int:
        return next(map(len, self.reference.values()), self.settings.reference)

    def _monitor(self, reference: Taps, false_alarm: float) -> DriftMonitor:
        return DriftMonitor(reference, false_alarm=false_alarm, causes=self.settings.causes)


def _reference_among(unused: Taps, head: _Header) -> Taps:
    """For a file that kept no reference: the unused episodes from well before any alarm."""
    count = next(map(len, unused.values()), 0)
    if alarms := [episode for episode in head.alarms.values() if episode is not None]:
        count -= head.episodes - min(alarms) + LEAST_REFERENCE  # an alarm takes about that many
    if head.false_alarm is None or count < LEAST_REFERENCE:
        return {}
    return {tap: rows[:count] for tap, rows in unused.items()}


def _learned_arrays(monitor: DriftMonitor) -> dict[str, Floats]:
    """The monitor's own arrays, by the names under which they are stored."""
    arrays = {"log_values": monitor.log_values, "streaks": monitor.cusum}
    for owner, part in [("bet", monitor.martingale), *enumerate(monitor.classifiers)]:
        arrays |= {f"{name}.{owner}": array for name, array in vars(part).items()}
    return arrays


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Lock the state file. Two processes would each use the same reference episodes."""
    try:
        lock = path.with_name(f".{path.name}.lock").open("a")
    except OSError as error:
        raise InputError(f"{path}: the monitors' state cannot be kept: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise InputError(f"{path}: a run or a daemon is using it; ask that one") from None
        yield


def restart(state: MonitorState, path: Path, new_reference: bool) -> MonitorState:
    """Save and return the restarted state, and keep the file as `.old`. The caller holds the lock.

    A change that was not mended raises its alarm again, unless it is to be the `new_reference`.
    """
    if state.monitor and not state.reference and not new_reference:
        raise InputError(
            f"{path}: an earlier release kept no reference in it; "
            "once all is well, restart with --new-reference"
        )
    state = MonitorState(state.settings) if new_reference else state.restarted()
    try:
        if path.is_file():
            shutil.copyfile(path, path.with_name(f"{path.name}.old"))
        state.save(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be replaced: {error.strerror}") from None
    return state
