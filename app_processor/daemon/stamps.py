"""Each status has a stamp, by which an order names the status that it answers."""

import math
import secrets
import time

from tickguard.app_processor.runtime.events import Entry, EventLog
from tickguard.protocol.errors import InputError, TickguardError

FRESH_S = 2.0  # a page disables its buttons after 1.5 s without a status
OVERTAKING = {"stop": "a stop", "disarm": "a disarming", "link": "a break in the line"}


class Stamps:
    """A stamp is `DAEMON@SECONDS`: a name for this start of the daemon, and its monotonic clock.

    The loop logs stops and faults under its lock. So `make` a stamp under that lock, with the
    state that it stands for, and `check` it under that lock, with the decision that rests on it.
    """

    def __init__(self, log: EventLog) -> None:
        self._daemon = secrets.token_hex(8)
        self._overtaken = -math.inf, ""
        log.listeners.append(self._hear)

    def make(self) -> str:
        return f"{self._daemon}@{time.monotonic()}"

    def check(self, verb: str, stamp: str | None) -> None:
        """Refuse a stamp that is old or overtaken. An order without one is taken as it comes."""
        if stamp is None:
            return
        daemon, seen = _read(verb, stamp)
        age, (when, what) = time.monotonic() - seen, self._overtaken
        if daemon != self._daemon:
            cause = "the daemon has restarted since the status that it answers"
        elif when >= seen:
            cause = f"{what} came after the status that it answers"
        elif not 0 <= age <= FRESH_S:
            cause = f"the status that it answers is {age:.1f} s old"
        else:
            return
        raise TickguardError(f"did not {verb}: {cause}; look again, then repeat it")

    def age(self, verb: str, stamp: str | None) -> float:
        """The seconds since a stamp was made."""
        daemon, seen = _read(verb, stamp or self.make())
        if daemon != self._daemon or not 0 <= (age := time.monotonic() - seen) < math.inf:
            raise TickguardError(f"did not {verb}: it answers no status of this daemon")
        return age

    def _hear(self, entry: Entry) -> None:
        faulty = entry.get("state") == "FAULT" or entry.get("hazard", "none") != "none"
        if what := "a fault" if faulty else OVERTAKING.get(entry["event"]):
            self._overtaken = time.monotonic(), what


def _read(verb: str, stamp: str) -> tuple[str, float]:
    daemon, _, seconds = stamp.partition("@")
    try:
        return daemon, float(seconds)
    except ValueError:
        raise InputError(f"{verb}: answers: should be the stamp of a status") from None
