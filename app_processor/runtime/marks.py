"""Marks: where episodes begin and end in a run, and how each ended."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Literal, get_args

from tickguard.app_processor.runtime.events import EventLog
from tickguard.protocol.errors import InputError, suggest

Kind = Literal["start", "success", "failure", "end"]
KINDS = get_args(Kind)


class Marks:
    """Any thread may mark. Each of `listeners` gets the kind of a mark that counts."""

    def __init__(self, log: EventLog) -> None:
        self._log, self._lock = log, threading.Lock()
        self.listeners: list[Callable[[str], object]] = []
        self.counts: Counter[str] = Counter()
        self.running = False

    @property
    def number(self) -> int:
        """Of the latest episode, from 1."""
        return self.counts["start"]

    def mark(self, kind: str, note: str = "") -> None:
        if kind not in KINDS:
            raise InputError(f"mark {kind}: {suggest(str(kind), KINDS)}")
        with self._lock:
            if not (kind == "start" or self.running):
                self._log.alert("mark", "a mark counted nothing: no episode is running")
                return
            self.counts[kind] += 1
            self.running = kind == "start"
            text = f"episode {self.number}: {kind}" + (f": {note}" if note else "")
            self._log.note("episode", text, episode=self.number, kind=kind)
        for listener in self.listeners:
            listener(kind)

    def status(self) -> dict[str, int | bool]:
        ends = {"successes": self.counts["success"], "failures": self.counts["failure"]}
        return {"number": self.number, "running": self.running, **ends}
