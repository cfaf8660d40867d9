"""The daemon's log: a JSON object a line, written by a thread that nobody waits for."""

import json
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

from tickguard.app_processor.runtime.events import Entry
from tickguard.protocol.terminal import one_line

LOG = "log.jsonl"
MAX_LOG_BYTES = 250_000  # then it becomes log.jsonl.1, in place of the one before
MAX_WAITING = 1000
STDERR = 2


class LogFile:
    """Entries go to standard error and, once it is set, to a file in `folder`."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self._waiting: queue.Queue[Entry | None] = queue.Queue(MAX_WAITING)
        self._thread = threading.Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def add(self, entry: Entry | None) -> None:
        """It never waits: past a backlog, the entry is dropped."""
        with suppress(queue.Full):
            self._waiting.put_nowait(entry)

    def close(self) -> None:
        self.add(None)
        self._thread.join(timeout=2.0)

    def _write(self) -> None:
        for entry in iter(self._waiting.get, None):
            line = (json.dumps(entry) + "\n").encode()
            if self.folder:
                with suppress(OSError):
                    _append(self.folder / LOG, line)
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


def _for_a_person(entry: Entry) -> bytes:
    warning = "warning: " if entry["level"] == "warning" else ""
    return f"{time.strftime('%H:%M:%S')}  {warning}{one_line(entry['text'])}\n".encode()
