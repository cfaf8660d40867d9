"""The daemon's log: a JSON object a line, written by a thread that nobody waits for."""

import json
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tickguard.app_processor.record import JSON

LOG = "log.jsonl"
MAX_LOG_BYTES = 250_000  # then it becomes log.jsonl.1, in place of the one before
MAX_WAITING = 1000
MAX_TEXT_CHARS = 1000
RECENT = 40
STDERR = 2


class Journal:
    """Notes go to standard error, the log file, the status and the record."""

    def __init__(self, echo: bool = True) -> None:
        self.recent: deque[dict[str, JSON]] = deque(maxlen=RECENT)
        self.tick: int | None = None
        """The governor's, as last heard."""
        self.dropped = 0
        self._echo = echo
        self._path: Path | None = None
        self._record: Callable[[int, str, str], None] | None = None
        self._waiting: queue.Queue[dict[str, JSON] | None] = queue.Queue(MAX_WAITING)
        self._thread = threading.Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def keep_in(self, folder: Path, record: Callable[[int, str, str], None]) -> None:
        self._path, self._record = folder / LOG, record

    def note(self, event: str, text: str, level: str = "info", **fields: JSON) -> None:
        text = text[:MAX_TEXT_CHARS]
        stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = {"time": stamp, "level": level, "event": event, "text": text, "tick": self.tick}
        entry |= fields
        self.recent.append(entry)
        if self._record and self.tick is not None and event != "state":  # the rows tell of those
            self._record(self.tick, "warning" if level == "warning" else event, text)
        try:
            self._waiting.put_nowait(entry)
        except queue.Full:
            self.dropped += 1

    def warn(self, event: str, text: str, **fields: JSON) -> None:
        self.note(event, text, "warning", **fields)

    def close(self) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(None)
        self._thread.join(timeout=2.0)

    def _write(self) -> None:
        for entry in iter(self._waiting.get, None):
            line = (json.dumps(entry) + "\n").encode()
            if self._path:
                try:
                    _append(self._path, line)
                except OSError:
                    self.dropped += 1
            if self._echo:
                # Not through sys.stderr, whose lock a full pipe would keep past the exit.
                with suppress(OSError):
                    os.write(STDERR, _for_a_person(entry) if os.isatty(STDERR) else line)


def _append(path: Path, line: bytes) -> None:
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        if file.write(line) < len(line):
            file.truncate(size)
            raise OSError("the disk is full")
    if size > MAX_LOG_BYTES:
        path.replace(path.with_name(f"{LOG}.1"))


def _for_a_person(entry: dict[str, JSON]) -> bytes:
    text = "".join(c if c.isprintable() else " " for c in entry["text"])
    warning = "warning: " if entry["level"] == "warning" else ""
    return f"{time.strftime('%H:%M:%S')}  {warning}{text}\n".encode()
