"""A record without end: numbered parts, each a run of its own, kept within a disk budget."""

import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from tickguard.app_processor.record import (
    JSON,
    RECORD,
    REPORT,
    SUMMARY,
    TICKS,
    RunWriter,
    check_new,
)
from tickguard.app_processor.record.folder import PARTS, part_folders
from tickguard.app_processor.runtime.events import SWAPPED, TASKED, EventLog, Recorder
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

SHARES = 8  # a part may take this share of the budget; one more is left for the next to grow into
MAX_PART_BYTES = 128_000_000
MAX_PART_S = 3600.0
LEAST_FREE_BYTES = 1_000_000  # to begin a part
TEND_S = 0.5
HANDOVER_S = 0.3  # for a governor's last write to a part that has been left
# The kinds of event whose latest the next part begins with, and how their texts begin.
CARRIED = {"policy": SWAPPED, "task": TASKED, "control": ""}


def check_folder(folder: Path, append: bool) -> None:
    if not (folder / PARTS).is_dir():
        check_new(folder)
    elif not append:
        raise InputError(
            f"{folder}: already holds a run, and nothing is ever overwritten; "
            "choose a new or empty folder, or add to this one with --append"
        )


class _Part(RunWriter):
    @property
    def error(self) -> str | None:
        """Why the disk takes no more of it."""
        return self._sink.error


class Archive(Recorder):
    """A recorder whose calls never wait.

    The folder's own run.mcap links to the newest part, and so does its ticks.bin, to which a
    simulated governor appends.
    """

    def __init__(
        self,
        folder: Path,
        profile: Profile,
        about: dict[str, JSON],
        budget_bytes: float,
        log: EventLog,
    ) -> None:
        self.folder = folder
        self._profile, self._about, self._log = profile, about, log
        self._budget = budget_bytes
        self._part_bytes = min(budget_bytes / SHARES, MAX_PART_BYTES)
        for name in (SUMMARY, REPORT):  # they tell of the parts so far, and are made again at exit
            with suppress(OSError):
                (folder / name).unlink()
        self._sizes = {part: _size(part) for part in part_folders(folder)}  # but for the newest
        self._number = max((int(part.name) for part in self._sizes), default=0)
        self._used = self._wrapped = 0
        self._error = ""
        self._newest: int | None = None
        self._restarted = False
        self._rotating = threading.Lock()
        self._closing = threading.Event()
        self._writer = self._begin()
        self._thread = threading.Thread(target=self._tend, name="archive", daemon=True)
        self._thread.start()

    def rows(self, data: bytes) -> None:
        """One STATE message's row. A governor that has restarted gets a part of its own."""
        tick = int.from_bytes(data[4 * wire.TICK :][:4], "little")
        self._restarted |= self._newest is not None and tick - self._newest & wire.WRAP >= wire.HALF
        self._newest = tick
        if not self._restarted:
            self._writer.rows(data)

    def event(self, tick: int, kind: str, text: str, **fields: list[str]) -> None:
        if kind in CARRIED and text.startswith(CARRIED[kind]):
            self._about = self._about | {kind: text.removeprefix(CARRIED[kind])}
        self._writer.event(tick - self._wrapped, kind, text, **fields)

    def proposal(
        self, tick: int, start: float, period: float, positions: Floats, latency_ms: float
    ) -> None:
        wrapped = self._wrapped
        self._writer.proposal(tick - wrapped, start - wrapped, period, positions, latency_ms)

    def message(self, topic: str, tick: int, fields: dict[str, JSON]) -> None:
        self._writer.message(topic, tick - self._wrapped, fields)

    def status(self) -> dict[str, JSON]:
        return {
            "folder": str(self.folder),
            "part": self._number,
            "bytes": self._used,
            "budget_bytes": round(self._budget),
            "error": self._error,
        }

    def rotate(self) -> None:
        """Begin a new part, if the disk will take one. This waits for the disk."""
        with self._rotating:
            if self._closing.is_set():
                return
            try:
                if shutil.disk_usage(self.folder).free < LEAST_FREE_BYTES:
                    raise InputError(f"{self.folder}: the disk is full")
                old, self._writer = self._writer, self._begin()
            except (InputError, OSError) as error:
                self._report(str(error))
                return
            self._restarted = False
            self._report("")
            time.sleep(HANDOVER_S)
            with suppress(InputError):  # someone has removed it
                old.finish({"ended_by": "rotation"})
            self._sizes[old.folder] = _size(old.folder)

    def close(self, outcome: dict[str, JSON]) -> None:
        """Call it once the governor writes no more."""
        self._closing.set()
        self._thread.join()
        with self._rotating, suppress(InputError, OSError):
            self._writer.finish(outcome)
            if not (self.folder / TICKS).exists():
                (self.folder / TICKS).unlink()

    def discard(self) -> None:
        """After `close`: remove the newest part, in which nothing was ever armed."""
        shutil.rmtree(self._writer.folder, ignore_errors=True)
        with suppress(OSError):
            if self._sizes:
                self._link(max(self._sizes))
                return
            for name in (RECORD, TICKS):
                (self.folder / name).unlink(missing_ok=True)
            (self.folder / PARTS).rmdir()

    def _begin(self) -> _Part:
        part = self.folder / PARTS / f"{self._number + 1:06}"
        about = self._about | {"part": self._number + 1, "began": time.strftime("%FT%T%z")}
        try:
            writer = _Part(part, self._profile, about, background=True)
        except InputError:
            with suppress(OSError):
                part.rmdir()
            raise
        writer.follow(part / TICKS)
        self._number += 1
        self._began = time.monotonic()
        # A part counts its ticks from the wire's own, while the host's never wrap.
        self._wrapped = (self._log.tick or 0) & ~wire.WRAP
        try:
            self._link(part)
        except OSError as error:
            writer.finish({})
            shutil.rmtree(part, ignore_errors=True)
            raise InputError(f"{self.folder}: cannot make a link here: {error.strerror}") from None
        return writer

    def _link(self, part: Path) -> None:
        draft = self.folder / ".link"
        for name in (RECORD, TICKS):
            draft.unlink(missing_ok=True)
            draft.symlink_to(part.relative_to(self.folder) / name)
            draft.replace(self.folder / name)

    def _tend(self) -> None:
        while not self._closing.wait(TEND_S):
            writer, tick = self._writer, self._log.tick
            if writer.error:
                self._report(writer.error)
            size = _size(writer.folder)
            full = size >= self._part_bytes or time.monotonic() - self._began >= MAX_PART_S
            wrapped = tick is not None and tick & ~wire.WRAP != self._wrapped
            if full or wrapped or self._restarted or writer.error or not size:
                self.rotate()
            self._prune()

    def _prune(self) -> None:
        with self._rotating:
            if self._sizes:  # its videos may have been finished after it
                self._sizes[max(self._sizes)] = _size(max(self._sizes))
            newest = _size(self._writer.folder)
            room = self._budget - self._part_bytes - max(newest, self._part_bytes)
            while self._sizes and sum(self._sizes.values()) > room:
                oldest = min(self._sizes)
                shutil.rmtree(oldest, ignore_errors=True)
                del self._sizes[oldest]
            self._used = sum(self._sizes.values()) + newest

    def _report(self, error: str) -> None:
        if error and not self._error:
            self._log.alert("record", f"recording has stopped, and control goes on: {error}")
        elif self._error and not error:
            self._log.note("record", f"recording again, in part {self._number}")
        self._error = error


def _size(part: Path) -> int:
    try:
        with os.scandir(part) as entries:
            return sum(entry.stat().st_size for entry in entries)
    except OSError:
        return 0
