"""What happens on the host, in words: for the terminal, the status, the log file and the record."""

from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from tickguard.protocol.arrays import Floats

MAX_TEXT_CHARS = 1000
RECENT = 40
SWAPPED = "changed to "  # and the name, in an event of the kind "policy"
OBSTACLES_TOPIC = "/obstacles"
MAP_TOPIC = "/map"
TASKED = "the task is now: "  # and its text, in one of the kind "task"
HOLDING = "holding still ("  # then the cause, `): ` and words, in one of the kind "hold"

Entry = dict[str, Any]
"""`time`, `level`, `event`, `text` and `tick`, and any fields of that event's own."""


class Recorder:
    """Where a run is written down. No call may wait. This one keeps nothing."""

    def rows(self, data: bytes) -> None:
        """Whole rows of the trace."""

    def event(self, tick: int, kind: str, text: str, **fields: list[str]) -> None:
        """Something that happened, in words. `fields` name the `barriers` and `joints` in it."""

    def proposal(
        self, tick: int, start: float, period: float, positions: Floats, latency_ms: float
    ) -> None:
        """A source's raw chunk, whose row `i` is due at tick `start + i * period`."""

    def message(self, topic: str, tick: int, fields: dict[str, Any]) -> None:
        """One of any other topic in the record's `layout.schemas`. Values are JSON, or arrays."""


class EventLog:
    """Any thread may add to it. Each of `listeners` gets every entry, and must not wait."""

    def __init__(self, *listeners: Callable[[Entry], object]) -> None:
        self.listeners = list(listeners)
        self.recent: deque[Entry] = deque(maxlen=RECENT)
        self.tick: int | None = None
        """The governor's, as last heard."""

    def note(self, event: str, text: str, level: str = "info", **fields: object) -> None:
        stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry: Entry = {"time": stamp, "level": level, "event": event}
        entry |= {"text": text[:MAX_TEXT_CHARS], "tick": self.tick, **fields}
        self.recent.append(entry)
        for listener in self.listeners:
            listener(entry)

    def alert(self, event: str, text: str) -> None:
        self.note(event, text, "warning")

    def record_in(self, recorder: Recorder) -> None:
        """From now on. States and injected faults are left out, since the record has its own."""

        def record(entry: Entry) -> None:
            if entry["tick"] is not None and entry["event"] not in ("state", "fault"):
                kind = "warning" if entry["level"] == "warning" else entry["event"]
                recorder.event(entry["tick"], kind, entry["text"])

        self.listeners.append(record)
