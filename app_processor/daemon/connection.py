"""The daemon's hold on its governor: the line, the link over it, and a new start if it dies."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from tickguard.app_processor.daemon.journal import Journal
from tickguard.app_processor.daemon.supply import Backoff
from tickguard.app_processor.runtime.link import Link
from tickguard.protocol.errors import TickguardError

SILENCE_MS = 300  # beyond the heartbeat time, before the governor counts as lost
IDLE_S = 0.01


class Station(Protocol):
    """The far end of the line, as `hil.stations` has it."""

    @property
    def name(self) -> str: ...
    @property
    def records_ticks(self) -> bool: ...
    @property
    def granted(self) -> tuple[str, ...]: ...
    @property
    def is_open(self) -> bool: ...
    @property
    def has_died(self) -> bool: ...
    @property
    def pid(self) -> int | None: ...
    def now(self) -> float: ...
    def exchange(self, data: bytes) -> bytes: ...
    def close(self) -> None: ...


class Connection:
    """`reopen` starts another governor in place of one that died. It may wait, and may fail."""

    def __init__(
        self, station: Station, link: Link, reopen: Callable[[], Station], journal: Journal
    ) -> None:
        self.station, self.link = station, link
        self.restarts = 0
        self._reopen, self._journal = reopen, journal
        self._backoff = Backoff()
        self._reviver: threading.Thread | None = None
        self._fresh: Station | None = None
        self._closing = threading.Event()

    @property
    def trouble(self) -> str:
        """Why the governor's state is not known; empty if it is."""
        link, station = self.link, self.station
        if self._reviver:
            return "the governor's process ended, and is being started again"
        if not station.is_open:
            return f"the port {station.name} has gone"
        if station.now() - link.heard_at > link.envelope.profile.timing.heartbeat_ms + SILENCE_MS:
            return "the governor has fallen silent"
        if not link.connected:
            wrong = link.refusal == "profile"
            return f"the governor {'has another profile' if wrong else 'has not taken this host'}"
        return ""

    def tend(self) -> None:
        if self._fresh:
            self.station, self._fresh, self._reviver = self._fresh, None, None
            self.link = Link(self.link.envelope, secrets.randbits(30))
            self.restarts += 1
        elif not self._reviver and self.station.has_died:
            self._reviver = threading.Thread(target=self._revive, name="governor", daemon=True)
            self._reviver.start()

    def exchange(self, data: bytes) -> bytes:
        if self._reviver:
            time.sleep(IDLE_S)
            return b""
        return self.station.exchange(data)

    def close(self) -> None:
        self._closing.set()
        if self._reviver:
            self._reviver.join()
        if station := self._fresh if self._reviver else self.station:
            station.close()

    def _revive(self) -> None:
        with suppress(OSError):
            self.station.close()
        self._journal.tick = None
        while not self._closing.wait(self._backoff.pause()):
            try:
                self._fresh = self._reopen()
            except (TickguardError, OSError) as error:
                self._journal.warn("governor", f"the governor did not start: {error}")
            else:
                self._backoff.started()
                return
