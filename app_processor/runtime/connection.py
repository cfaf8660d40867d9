"""The host's hold on its governor: a transport, the link over it, and a restart if it dies."""

import math
import secrets
import time
from collections.abc import Callable

from tickguard.app_processor.runtime.events import EventLog
from tickguard.app_processor.runtime.link import Link
from tickguard.app_processor.runtime.restarter import Restarter
from tickguard.app_processor.runtime.transport import Transport
from tickguard.protocol.child import GRACE_S, Child
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

SILENCE_MS = 300  # beyond the heartbeat time, before the governor counts as lost
LONGEST_TURN_MS = 100  # a longer one is the host's own stall, and says nothing of the governor
STALL_NEWS_MS = 1000  # for how long such a stall may be what lies behind a stop
IDLE_S = 0.01


class Connection:
    """`reopen` starts a governor in place of one that died. It may be slow, and may fail."""

    def __init__(
        self,
        envelope: Envelope,
        transport: Transport,
        log: EventLog,
        seed: int,
        reopen: Callable[[], Transport] | None,
    ) -> None:
        self.transport, self._log = transport, log
        self.link = Link(envelope, seed + 1 if transport.virtual else secrets.randbits(30))
        self._reopen = reopen
        self._ended: Child | None = None
        self.restarter = Restarter(self._start_again, lambda text: log.alert("governor", text))
        self._silence_ms, self._listened_at = 0.0, transport.now()
        self._stall_ms, self._stalled_at = 0.0, -math.inf

    @property
    def stall_ms(self) -> float:
        """How long the host itself stood still just now; 0 if it did not."""
        return self._stall_ms if self._listened_at - self._stalled_at < STALL_NEWS_MS else 0.0

    @property
    def trouble(self) -> str:
        """Why the governor's state is not known; empty if it is."""
        link, transport = self.link, self.transport
        if self.restarter.cause:
            return "the governor's process ended, and is being started again"
        if transport.child and transport.child.wait() is not None:
            return "the governor's process ended"
        if not transport.is_open:
            return f"the port {transport.name} has gone"
        if self._silence_ms > link.envelope.profile.timing.heartbeat_ms + SILENCE_MS:
            return "the governor has fallen silent"
        if not link.connected:
            wrong = link.refusal == "profile"
            return f"the governor {'has another profile' if wrong else 'has not taken this host'}"
        return ""

    def tend(self, now: float) -> None:
        child = self.transport.child
        if transport := self.restarter.poll(now):
            self.transport, self.link = transport, Link(self.link.envelope, secrets.randbits(30))
        elif child and child is not self._ended and child.wait() is not None:
            self._ended = child
            if not child.killed:
                self._log.note("governor_died", f"the governor died: {child.ending()}")
            if self._reopen:
                self.restarter.begin(f"the governor failed: {child.ending()}", now)
                self._log.tick = None

    def exchange(self, data: bytes) -> bytes:
        if self.restarter.cause:
            time.sleep(IDLE_S)
            return b""
        return self.transport.exchange(data)

    def receive(self, data: bytes) -> list[State]:
        now = self.transport.now()
        states = self.link.receive(data, now) if data else []
        if now - self._listened_at > LONGEST_TURN_MS:
            self._stall_ms, self._stalled_at = now - self._listened_at, now
        listened, self._listened_at = min(max(now - self._listened_at, 0), LONGEST_TURN_MS), now
        self._silence_ms = 0.0 if states else self._silence_ms + listened
        return states

    def close(self) -> None:
        self.restarter.cancel(GRACE_S)
        self.transport.close()

    def _start_again(self) -> Transport:
        assert self._reopen
        self.transport.close()
        return self._reopen()
