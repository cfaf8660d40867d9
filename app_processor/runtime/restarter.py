"""Starting a part again after it has died, without holding up the host loop."""

import math
import threading
from collections.abc import Callable
from concurrent import futures
from typing import Generic, Protocol, TypeVar

from tickguard.protocol.errors import TickguardError

FIRST_PAUSE_MS = 250.0
LONGEST_PAUSE_MS = 30_000.0
STABLE_MS = 10_000.0  # after a part has lived this long, the pauses start again from the first


class Closable(Protocol):
    def close(self) -> None: ...


Part = TypeVar("Part", bound=Closable)


class Restarter(Generic[Part]):
    """Calls `start` after a pause, which doubles while the part keeps dying. Times are host ms.

    `start` runs on a thread of its own, or in virtual time `inline`. `warn` is told of each pause.
    """

    def __init__(
        self, start: Callable[[], Part], warn: Callable[[str], object], inline: bool = False
    ) -> None:
        self.restarts = 0
        self.cause = ""
        """Why the part is down; empty while it is up."""
        self._start, self._warn, self._inline = start, warn, inline
        self._pause, self._due, self._born = 0.0, math.inf, math.inf
        self._attempt: futures.Future[Part] | None = None

    def begin(self, cause: str, now: float) -> None:
        """The part has died, or has failed to start."""
        last = 0.0 if now - self._born >= STABLE_MS else self._pause
        self._pause = min(max(2 * last, FIRST_PAUSE_MS), LONGEST_PAUSE_MS)
        self.cause, self._due, self._born = cause, now + self._pause, math.inf
        self._warn(f"{cause}; retry in {self._pause / 1000:g} s")

    def poll(self, now: float) -> Part | None:
        """The new part, once it is up."""
        if now < self._due:
            return None
        if (attempt := self._attempt) is None:
            attempt = self._attempt = futures.Future()
            if self._inline:
                self._try(attempt)
            else:
                threading.Thread(target=self._try, args=(attempt,), daemon=True).start()
        if not attempt.done():
            return None
        self._attempt = None
        try:
            part = attempt.result()
        except Exception as error:  # whatever it is, the host loop has to live
            self.begin(str(error) if isinstance(error, TickguardError) else repr(error), now)
            return None
        self.cause, self._due, self._born = "", math.inf, now
        self.restarts += 1
        return part

    def cancel(self, wait_s: float = 0.0) -> None:
        """Give up. A part that is starting is closed once it is up."""
        attempt, self._attempt, self.cause, self._due = self._attempt, None, "", math.inf
        if attempt:
            futures.wait([attempt], wait_s)
            attempt.add_done_callback(lambda done: done.exception() or done.result().close())

    def _try(self, attempt: "futures.Future[Part]") -> None:
        try:
            attempt.set_result(self._start())
        except Exception as error:
            attempt.set_exception(error)
