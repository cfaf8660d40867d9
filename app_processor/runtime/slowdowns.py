"""Telling the user that the tool falls short of a policy's goals."""

from collections import Counter
from collections.abc import Callable
from typing import Any

REPEAT_AFTER = 5000  # ticks between two warnings with one cause


class Slowdowns:
    """Counts the predictions that inverse kinematics slowed, by cause, and warns of them."""

    def __init__(self) -> None:
        self.warn: Callable[[str], object] = lambda text: None
        self._counts: Counter[str] = Counter()
        self._told: dict[str, int] = {}

    def see(self, note: str, tick: int) -> None:
        if not note:
            return
        self._counts[note] += 1
        if note not in self._told or abs(tick - self._told[note]) >= REPEAT_AFTER:
            self._told[note] = tick
            self.warn(note)

    def outcome(self) -> dict[str, Any]:
        """What it adds to a run's summary."""
        return {"tool_slowed": dict(self._counts)} if self._counts else {}
