"""Recording a run without blocking the code that drives the arm."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tickguard.app_processor.record.folder import RECORD, check_new
from tickguard.app_processor.record.layout import (
    JSON,
    MAX_EVENT_CHARS,
    MAX_PROPOSAL_VALUES,
    Proposal,
    StoredScale,
    encode_message,
)
from tickguard.app_processor.record.reader import open_run, raw_rows
from tickguard.app_processor.record.sink import Sink
from tickguard.app_processor.record.summary import summarize, write_summary
from tickguard.app_processor.runtime.events import Recorder
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile

FLUSH_S = 0.5  # what a killed process loses, at most
FLUSH_ROWS = 1000  # the same in virtual time
MAX_WAITING_ROW_BYTES = 8 << 20  # half a minute of an eight-joint arm
MAX_WAITING_MESSAGE_BYTES = 8 << 20  # of proposals and events
MESSAGE_OVERHEAD_BYTES = 512  # the memory of a queued proposal or event, beside its contents


class RunWriter(Recorder):
    """Makes a run folder and records into it.

    With `background`, a thread does the writing: calls return at once, and what a slow or full
    disk cannot take is dropped and counted. Without it, the same calls make the same file.
    """

    def __init__(
        self, folder: Path, profile: Profile, about: dict[str, JSON], *, background: bool
    ) -> None:
        check_new(folder)
        self.folder = folder
        self._scale = StoredScale.of(profile)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._sink = Sink(folder / RECORD, self._scale, about)
        except OSError as error:
            raise InputError(f"{folder}: cannot hold a run: {error.strerror}") from None
        if self._sink.error:
            self._sink.close({}, {})
            (folder / RECORD).unlink()
            raise InputError(self._sink.error)
        self._row_bytes = self._scale.row_bytes
        self._lock = threading.Lock()  # guards the queues; never held during disk I/O
        self._rows = bytearray()
        self._messages: deque[Callable[[], None]] = deque()
        self._message_bytes = 0
        self._dropped = dict.fromkeys(self._sink.lost, 0)
        self._source: Path | None = None
        self._followed = 0
        self._summary: dict[str, JSON] | None = None
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        if background:
            self._thread = threading.Thread(target=self._work, name="record", daemon=True)
            self._thread.start()

    def rows(self, data: bytes) -> None:
        """Whole trace rows, in order of time."""
        if len(data) % self._row_bytes:
            raise ValueError(f"{len(data)} bytes are not whole rows of {self._row_bytes}")
        with self._lock:
            if len(self._rows) < MAX_WAITING_ROW_BYTES:
                self._rows += data
            else:
                self._dropped["rows"] += len(data) // self._row_bytes
        if not self._thread and len(self._rows) >= FLUSH_ROWS * self._row_bytes:
            self._drain()

    def follow(self, path: Path) -> None:
        """Copy the rows that another process appends to `path`, and delete it at the finish."""
        self._source = path

    def proposal(
        self, tick: int, start: float, period: float, positions: Floats, latency_ms: float
    ) -> None:
        """A source's raw chunk in joint units, whose row i is due at tick `start + i * period`."""
        kept = np.array(positions[: MAX_PROPOSAL_VALUES // len(self._scale.count_size)], np.float64)
        proposal = Proposal(int(tick), start, period, kept, latency_ms)
        self._enqueue("proposals", kept.nbytes, partial(self._sink.proposal, proposal))

    def event(self, tick: int, kind: str, text: str, **fields: list[str]) -> None:
        """Record an event. The first "start" event gives the run's `start_tick`."""
        text = text[:MAX_EVENT_CHARS]
        write = partial(self._sink.event, int(tick), kind, text, **fields)
        self._enqueue("events", len(text), write)

    def message(self, topic: str, tick: int, fields: dict[str, JSON]) -> None:
        data = encode_message(int(tick), fields)
        self._enqueue("events", len(data), partial(self._sink.message, topic, int(tick), data))

    def finish(self, outcome: dict[str, JSON]) -> dict[str, JSON]:
        """Close the record, then write and return its summary.

        A disk error is not raised. The summary's `record_error` reports it.
        """
        if self._summary is not None:
            return self._summary
        self._closing.set()
        if self._thread:
            self._thread.join()
        self._drain()
        dropped = {kind: count + self._sink.lost[kind] for kind, count in self._dropped.items()}
        self._sink.close(outcome, dropped)
        error = self._sink.error
        if self._source and not error:
            with suppress(OSError):
                self._source.unlink()
        run = open_run(self.folder)
        if not run.finished:
            run = replace(run, outcome=outcome, dropped=dropped)
        self._summary = summarize(run, error)
        with suppress(TickguardError):  # it can be made again from the record
            write_summary(self.folder, self._summary)
        return self._summary

    def _enqueue(self, kind: str, size: int, write: Callable[[], None]) -> None:
        with self._lock:
            if self._message_bytes < MAX_WAITING_MESSAGE_BYTES:
                self._messages.append(write)
                self._message_bytes += size + MESSAGE_OVERHEAD_BYTES
            else:
                self._dropped[kind] += 1
        if not self._thread and self._message_bytes >= MAX_WAITING_MESSAGE_BYTES:
            self._drain()

    def _work(self) -> None:
        while not self._closing.wait(FLUSH_S):
            self._drain()

    def _drain(self) -> None:
        with self._lock:
            rows, self._rows = self._rows, bytearray()
            messages, self._messages, self._message_bytes = self._messages, deque(), 0
        for write in messages:
            write()
        self._sink.rows(self._scale.to_rows(rows))
        if self._source and not self._sink.error:
            try:
                for block in raw_rows(self._source, self._scale, self._followed):
                    self._followed += len(block)
                    self._sink.rows(block, self._followed)
            except InputError as error:
                self._sink.error = str(error)
        self._sink.flush()
