"""The daemon's control loop, and the operator's orders to it.

One thread calls `turn`, which waits for nothing but the line. Orders come from other threads,
and return once the governor has confirmed them. Only `arm` ever lets the arm move.
"""

import math
import threading
from collections import deque
from collections.abc import Callable

from tickguard.app_processor.daemon.connection import Connection
from tickguard.app_processor.daemon.journal import Journal
from tickguard.app_processor.daemon.supply import Ready, Supply
from tickguard.app_processor.daemon.words import describe
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.streamer import Pilot, Recorder
from tickguard.app_processor.runtime.workers import ThreadWorker, Worker
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.messages import State

PATIENCE_S = 3.0  # for the governor to confirm an order, braking aside
RECENT_STATES = 16
HALTS = (wire.STOP, wire.DISARM)
STARVED = (wire.CAUSE_LEASE, wire.CAUSE_CHUNK_END)
OPERATOR = "the operator"


class Helm:
    def __init__(
        self,
        connection: Connection,
        supply: Supply,
        recorder: Recorder,
        journal: Journal,
        *,
        host_filter: bool = True,
        hire: Callable[[Source], Worker] = ThreadWorker,
    ) -> None:
        self.connection, self.supply, self.journal = connection, supply, journal
        self.envelope = envelope = connection.link.envelope
        self.lock = threading.Condition()
        """Over everything here, and notified at each turn. Hold it briefly."""
        self.armed = False
        """Whether an operator's `arm` still stands."""
        self.pilot: Pilot | None = None
        self.states: deque[State] = deque(filter(None, [connection.link.state]), RECENT_STATES)
        self.trouble = ""
        """Why the governor's state is not known; empty if it is."""
        self.losses = 0
        self._recorder, self._host_filter, self._hire = recorder, host_filter, hire
        self._flown: Ready | None = None
        self._worker: Worker | None = None
        self._halts = 0
        self._leaving = False
        self._ordering = threading.Lock()
        self._told: tuple[int, ...] = ()
        self._why: dict[int, str] = {}  # what lay behind a cause that ended this arming
        braking = max(joint.velocity / joint.acceleration for joint in envelope.joints)
        self._stopping_s = PATIENCE_S + (braking + envelope.window) / 1000

    @property
    def pose(self) -> Floats:
        with self.lock:
            return self.envelope.to_units(self.states[-1].joints(wire.MEASURED))

    def explain(self, state: State) -> str:
        """The governor's account of its state, with what the host knows of the reason."""
        why = self._why.get(state[wire.CAUSE])
        return describe(state, self.envelope.profile) + (f" ({why})" if why else "")

    def turn(self) -> None:
        """Once round the loop."""
        connection = self.connection
        with self.lock:
            connection.tend()
            self._watch()
            if self.armed:
                self._fly(connection.station.now())
            data = connection.link.transmit(connection.station.now())
        data = connection.exchange(data)
        with self.lock:
            for state in connection.link.receive(data, connection.station.now()):
                self._see(state)
            self.lock.notify_all()

    def arm(self, acknowledge: bool = False) -> None:
        halts = self._halts  # a stop that comes while this waits must win
        with self._ordering:
            if self.armed:
                return
            self._check_line()
            if (ready := self.supply.ready) is None:
                raise TickguardError(f"the policy is restarting: {self.supply.status()['error']}")
            ready.source.check_start(self.pose)
            with self.lock:
                self._settle()
                if self.states[-1][wire.STATE] == wire.FAULT:
                    if not acknowledge:
                        cause = self.explain(self.states[-1])
                        raise TickguardError(f"a fault is latched: {cause}; acknowledge it first")
                    self._acknowledge(halts)
                self._demand(wire.ARM, "arm", halts)
                self.armed, self._why = True, {}
                self.supply.begin()
                self.journal.note("arm", "armed")

    def acknowledge(self) -> None:
        halts = self._halts
        with self._ordering, self.lock:
            self._settle()
            if self.states[-1][wire.STATE] == wire.FAULT:
                self._acknowledge(halts)

    def halt(self, kind: int, by: str = OPERATOR) -> None:
        """STOP or DISARM, repeated until it is confirmed, even after this has given up."""
        name = "stop" if kind == wire.STOP else "disarm"
        with self.lock:
            if self.armed and by != OPERATOR:
                self._why[wire.CAUSE_STOP] = f"after {by}"
            self._ground(wire.STOP if self.trouble else kind)  # no fall, whenever it is back
            self.journal.note(name, f"{by} asked to {name}")
            self._settle()

    def await_change(self) -> None:
        """Wait until the arm has come to rest and the supply's newest source has taken over."""
        patience = self.envelope.profile.timing.lease_ms / 1000 + self._stopping_s
        with self.lock:
            self.lock.wait_for(lambda: not self.armed or self._flown is self.supply.ready, patience)

    def leave(self) -> bool:
        """From the loop's own thread: brake for good. Return whether that was confirmed."""
        with self.lock:
            self._leaving = True
            self._ground(wire.STOP)
        deadline = self.connection.station.now() + self._stopping_s * 1000
        while self._is_halting() and not self.trouble and self.connection.station.now() < deadline:
            self.turn()
        return not self._is_halting()

    def _watch(self) -> None:
        trouble = self.connection.trouble
        if trouble and not self.trouble:
            self.losses += 1
            self._ground(wire.STOP)  # in case it is back before it has missed the heartbeat
            self.journal.warn("link", trouble)
        elif self.trouble and not trouble:
            self._told = ()
            self.journal.note("link", "the governor is back; nothing moves until it is armed")
        self.trouble = trouble

    def _see(self, state: State) -> None:
        if self.states and not 0 < state.tick - self.states[-1].tick < wire.HALF:
            self.states.clear()  # the governor has restarted
        self.states.append(state)
        self.journal.tick = state.tick
        if not self.connection.station.records_ticks:
            self._recorder.rows(state.body)
        if self.pilot:
            self.pilot.see(state)
        if self.armed and (not state.armed or state[wire.CAUSE] == wire.CAUSE_STOP):
            self.armed, self._why = False, dict.fromkeys(STARVED, self._lack())
            self._land()
        if (told := (state[wire.STATE], state[wire.CAUSE])) != self._told:
            self._told = told
            name, cause = codes.STATES[told[0]], codes.CAUSES[told[1]]
            text = f"{name}: {self.explain(state)}"
            level = "warning" if told[0] == wire.FAULT else "info"
            self.journal.note("state", text, level, state=name, cause=cause)

    def _fly(self, now: float) -> None:
        state, ready, timing = self.states[-1], self.supply.ready, self.envelope.profile.timing
        if self._flown is not ready:
            self._land()  # with no more chunks, the governor brings the arm to rest
            if ready and state[wire.STATE] == wire.HOLD and not state[wire.PENDING]:
                self._take_off(ready, state)
        # The governor latches only once a first chunk has run; an arming must not wait for ever.
        waited = state.age(wire.EVIDENCE) - timing.lease_ms - timing.resume_ms
        if state[wire.STATE] == wire.HOLD and not state[wire.CAUSE] and waited > PATIENCE_S * 1000:
            self._why[wire.CAUSE_STOP] = why = f"no motion came: {self._lack() or 'no answer'}"
            self.journal.warn("stop", f"stopped, as {why}")
            self._ground(wire.STOP)
        if self.pilot:
            self.pilot.step(now)

    def _lack(self) -> str:
        """Why no motion comes, if that is known."""
        if self.pilot:
            return self.pilot.warning
        error = self.supply.status()["error"]
        return f"the policy failed: {error}" if error else ""

    def _take_off(self, ready: Ready, state: State) -> None:
        start = state.tick + self.envelope.lookahead + math.ceil(ready.latency_ms)
        self._recorder.event(start, "start", "the first row is due")
        self._flown, self._worker = ready, self._hire(ready.source)
        self.pilot = Pilot(
            self.connection.link,
            ready.source,
            self._worker,
            self._recorder,
            start_tick=start,
            latency_ms=ready.latency_ms,
            host_filter=self._host_filter,
        )

    def _land(self) -> None:
        if self._worker:  # closing waits a while for a call in flight
            threading.Thread(target=self._worker.close, daemon=True).start()
        self.pilot = self._worker = self._flown = None

    def _ground(self, kind: int) -> None:
        self.armed = False
        self._halts += 1
        self._land()
        if self.connection.link.request != wire.DISARM:
            self.connection.link.ask(kind)
            self.connection.link.send(kind)  # a STATE on its way may confirm it before it is sent

    def _is_halting(self) -> bool:
        return self.connection.link.request in HALTS

    def _check_line(self) -> None:
        if self.trouble:
            raise TickguardError(f"{self.trouble}; a governor that hears no heartbeat stops")

    def _settle(self) -> None:
        """Wait for a stop or a disarming to be confirmed."""
        self.lock.wait_for(lambda: self.trouble or not self._is_halting(), self._stopping_s)
        self._check_line()
        if self._is_halting():
            raise TickguardError("the governor has not confirmed the stop; use the emergency stop")

    def _acknowledge(self, halts: int) -> None:
        cause = describe(self.states[-1], self.envelope.profile)
        self._demand(wire.ACKNOWLEDGE, "clear the fault", halts)
        self.journal.note("acknowledge", f"the operator cleared a fault: {cause}")

    def _demand(self, kind: int, verb: str, halts: int) -> None:
        link = self.connection.link
        if halts == self._halts and not self._leaving:
            link.ask(kind)
            self.lock.wait_for(lambda: link.request != kind, PATIENCE_S)
        if halts != self._halts or self._leaving:
            raise TickguardError(f"did not {verb}: {self.trouble or 'a stop came first'}")
        if link.request == kind:
            cause = codes.REFUSAL_TEXT.get(link.refusal) or "it does not answer"
            self._ground(wire.STOP)  # it may yet obey a copy that is on its way
            raise TickguardError(f"the governor will not {verb}: {cause}")
