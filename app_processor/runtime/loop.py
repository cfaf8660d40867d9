"""The one host loop, for every run, move, daemon and campaign trial, in real or virtual time.

A turn takes what the source has proposed, sends what is due, and reads the governor's answer.
Orders return once the governor has confirmed them, and only `arm` ever lets the arm move.
"""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass

from tickguard.app_processor.motion.barrier_filter import AtBarrier
from tickguard.app_processor.motion.margins import inside_barrier_warning
from tickguard.app_processor.runtime.connection import SILENCE_MS, Connection
from tickguard.app_processor.runtime.contact import judging_ms, may_be_blocked
from tickguard.app_processor.runtime.events import EventLog, Recorder
from tickguard.app_processor.runtime.explain import describe, hazard_text
from tickguard.app_processor.runtime.heat import HeatWarner
from tickguard.app_processor.runtime.link import Link
from tickguard.app_processor.runtime.marks import Marks
from tickguard.app_processor.runtime.obstacles import ObstacleFeed
from tickguard.app_processor.runtime.streamer import Streamer
from tickguard.app_processor.runtime.supervisor import PolicySupervisor, WarmSource
from tickguard.app_processor.runtime.transport import HOST_PERIOD, Transport
from tickguard.app_processor.runtime.workers import Worker, worker_for
from tickguard.protocol import codes, service, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.messages import State, pack
from tickguard.protocol.robot.envelope import Envelope

PATIENCE_MS = 3000  # for the governor to answer, braking aside
SETTLING_MS = 500  # for the drives to answer and the arm to stand still; later, an order is stale
START_DELAY = 250  # ticks from arming to the first row, besides the source's latency
RECENT_STATES = 16
QUESTIONS = 3
STARVED = (wire.CAUSE_LEASE, wire.CAUSE_CHUNK_END)
DELAYED = (wire.CAUSE_LATE, wire.CAUSE_HEARTBEAT)
OPERATOR = "the operator"


class RefusedError(TickguardError):
    """An order was not carried out."""


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    seed: int = 0
    speed: float = 1.0  # the share of its velocity limits that the governor is armed with
    host_filter: bool = True  # fit chunks to the limits and barriers before they are sent
    at_barrier: AtBarrier = "slide"
    synchronous: bool = False  # ask for the next chunk only when the last has ended


def start_delay(envelope: Envelope, latency_ms: float) -> int:
    """Ticks from arming to `start_tick`."""
    return START_DELAY + envelope.lookahead + math.ceil(latency_ms)


class HostLoop:
    """Only the thread `driver` turns it. An order from that thread turns it until it is confirmed,
    and an order from any other thread waits. Without a `supervisor`, an armed robot only holds.
    """

    state: State
    """The newest, once `connect` has returned."""

    def __init__(
        self,
        envelope: Envelope,
        transport: Transport,
        supervisor: PolicySupervisor | None = None,
        *,
        recorder: Recorder | None = None,
        log: EventLog | None = None,
        options: StreamOptions | None = None,
        reopen: Callable[[], Transport] | None = None,
    ) -> None:
        self.envelope, self.supervisor = envelope, supervisor
        self.recorder, self.log = recorder or Recorder(), log or EventLog()
        self.options, self.marks = options or StreamOptions(), Marks(self.log)
        self.connection = Connection(envelope, transport, self.log, self.options.seed, reopen)
        self.obstacles = ObstacleFeed(envelope, self.connection, self.log, self.recorder)
        self.driver = threading.current_thread()
        self.lock = threading.RLock()
        """Over everything here. Hold it briefly."""
        self.watchers: list[Callable[[HostLoop], object]] = []
        """Called at the end of each turn. None may wait."""
        self.make_worker: Callable[[WarmSource], Worker] = self._make_worker
        self.armed = False
        """Whether the last `arm` still stands."""
        self.first_motion_ms: float = PATIENCE_MS
        """How long an arming waits for motion, beyond `lease_ms` and `resume_ms`."""
        self.interrupted = False
        self.start_tick: int | None = None
        """When the first row of the latest arming, reset or episode after it was due."""
        self.override: WarmSource | None = None
        """What `hand_to` has put in the place of the supervisor's source."""
        self.streaming: WarmSource | None = None
        self.streamer: Streamer | None = None
        self.states: deque[State] = deque(maxlen=RECENT_STATES)
        self.trouble = ""
        """Why the governor's state is not known; empty if it is."""
        self.losses = 0
        self.dropped: Counter[str] = Counter()
        """Answers that finished streams never sent, by reason; `last_warning` explains the last."""
        self.last_warning = ""
        self._handed = self._anew = False  # until the stream has changed
        self._worker: Worker | None = None
        self._connected = False
        self._halts, self._halting_ms = 0, PATIENCE_MS + envelope.stopping_ticks
        self._ordering = threading.Lock()
        self._heat = HeatWarner(envelope.profile.names, self.log)
        self._logged: tuple[int, ...] = ()
        self._inside = ""  # the warning last given for standing inside a barrier
        self._why: dict[int, str] = {}  # what lay behind a cause that ended this arming

    @property
    def transport(self) -> Transport:
        return self.connection.transport

    @property
    def link(self) -> Link:
        return self.connection.link

    @property
    def tick(self) -> float:
        """The governor's tick now, as well as the host can tell."""
        return self.link.tick_at(self.transport.now())

    @property
    def pose(self) -> Floats:
        return self.envelope.to_units(self.state.joints(wire.MEASURED))

    @property
    def command(self) -> Floats:
        return self.envelope.to_units(self.state.joints(wire.COMMAND))

    @property
    def source(self) -> WarmSource | None:
        """What is to move the arm; None while a policy is being restarted."""
        return self.override or (self.supervisor.ready if self.supervisor else None)

    def explain(self, state: State) -> str:
        """The governor's account of its state, with what the host knows of the reason."""
        lapsed = state[wire.CAUSE] == wire.CAUSE_OBSTACLES
        why = self.obstacles.trouble if lapsed else self._why.get(state[wire.CAUSE])
        return describe(state, self.envelope.profile) + (f" ({why})" if why else "")

    def turn(self) -> None:
        """Once round the loop. It waits for nothing but the line."""
        connection = self.connection
        with self.lock:
            now = connection.transport.now()
            if self._connected:
                connection.tend(now)
                self._watch_connection()
            if self.supervisor:
                self.supervisor.tend(now)
                if self.armed:
                    self._stream(now)
            self.obstacles.tend(now)  # behind any motion on the line
            data = connection.link.transmit(now)
        data = connection.exchange(data)
        with self.lock:
            for state in connection.receive(data):
                self._see(state)
            for watcher in self.watchers:
                watcher(self)

    def wait(self, done: Callable[[], object], most_ms: float = math.inf) -> None:
        """Keep the loop turning until `done`, or for `most_ms` at the most."""
        deadline = self.transport.now() + most_ms
        while not done() and self.transport.now() < deadline:
            if threading.current_thread() is self.driver:
                self.turn()
            else:
                time.sleep(HOST_PERIOD / 1000)

    def interrupt(self) -> None:
        """Ask whoever drives the loop to brake and end. Safe in a signal handler."""
        self.interrupted = True

    def connect(self) -> None:
        """Raise `InputError` unless a governor with the same profile answers."""
        link, profile = self.link, self.envelope.profile

        def is_foreign() -> bool:
            return link.foreign or link.refusal == "profile" or bool(link.deframer.mismatch)

        self.wait(lambda: link.connected or is_foreign() or self.interrupted, PATIENCE_MS)
        self._connected = link.connected
        if link.connected:
            return
        if self.interrupted:
            raise KeyboardInterrupt
        if is_foreign():
            other_limits = f"its limits are not those of {profile.name}: use one profile"
            cause = link.deframer.mismatch or other_limits
        elif link.state is None:
            cause = f"no governor answers at {profile.link.baud} baud"
        elif link.state.armed:
            cause = "another host has it armed"
        else:
            cause = "it speaks but does not hear: check the wire from this host to it"
        raise InputError(f"{self.transport.name}: {cause}")

    def sense(self) -> Floats:
        """The measured pose, once the drives have answered."""

        def is_fresh() -> bool:
            return self.state.age(wire.SENSED) <= self.envelope.profile.timing.feedback_ms

        self.wait(lambda: is_fresh() or self.trouble or self.interrupted, SETTLING_MS)
        self._check_line()
        if not is_fresh():
            raise RefusedError("the drives do not answer: check their power")
        return self.pose

    def is_bench_build(self) -> bool:
        """Whether a board says that its arm is only a model. Any other governor does not answer."""
        link, word = self.link, slice(4 * service.BENCH, 4 * service.BENCH + 4)
        for _ in range(QUESTIONS):
            with self.lock:
                link.send(wire.ASK, pack(service.STATUS, 0))
            self.wait(lambda: link.answer, SETTLING_MS / QUESTIONS)
            if link.answer:
                break
        return any(link.answer[word])

    def check_start(self) -> None:
        """Raise unless the source may start from where the arm is. Warn of a barrier it is in."""
        pose = self.sense()
        self._check_hazard("arm")
        if self.supervisor:
            if (ready := self.source) is None:
                raise RefusedError(f"the policy is restarting: {self.supervisor.error}")
            ready.source.check_start(pose)
        if (inside := inside_barrier_warning(self.envelope, pose)) and inside != self._inside:
            self.log.alert("barrier", inside)
        self._inside = inside

    def arm(
        self,
        acknowledge: bool = False,
        start_in: int | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """Turn torque on and start the source, `start_in` ticks from now or after `start_delay`.

        `check` may refuse it by raising. It is called under the lock, once all waiting is over.
        """
        halts = self._halts  # a stop that comes while this waits must win
        with self._ordering:
            if self.armed:
                return
            self.check_start()
            if self._has_fault_at_rest(check):
                if not acknowledge:
                    cause = self.explain(self.state)
                    raise RefusedError(f"a fault is latched: {cause}; acknowledge it first")
                self._acknowledge(halts)
            self._request(wire.ARM, "arm", halts)
            with self.lock:
                self._check_not_halted("arm", halts)
                self.armed, self._why, self._inside = True, {}, ""
                self.log.note("arm", "armed")
                if self.supervisor and (ready := self.source):  # it may have changed hands
                    if not self.override:
                        self.supervisor.begin()
                    self.start_tick = self._first_row_due(ready, start_in)
                    self._begin_stream(ready, self.start_tick)

    def acknowledge(self, check: Callable[[], None] = lambda: None) -> None:
        """Clear a latched fault whose cause has gone. Nothing moves."""
        halts = self._halts
        with self._ordering:
            if self._has_fault_at_rest(check):
                self._acknowledge(halts)

    def halt(self, kind: int = wire.STOP, by: str = OPERATOR) -> None:
        """STOP or DISARM, repeated until it is confirmed, even after this has given up."""
        name = "stop" if kind == wire.STOP else "disarm"
        with self.lock:
            if self.armed and by != OPERATOR:
                self._why[wire.CAUSE_STOP] = f"after {by}"
            self._send_halt(kind)
            losses = self.losses
            self.log.note(name, f"{by} asked to {name}")
        if kind == wire.DISARM:
            self.wait(lambda: self.trouble or not self._is_halting(), self._halting_ms)
            if self.losses != losses:
                raise RefusedError("the line was lost as the order left; it may yet be obeyed")
        self._await_halt()

    def swap(self, name: str) -> None:
        """Load another source, and wait until it has taken over at standstill."""
        supervisor = self.supervisor
        assert supervisor
        supervisor.swap(name, self.pose)
        most_ms = self.envelope.profile.timing.lease_ms + self._halting_ms
        self.wait(lambda: not self.armed or self.streaming is self.source, most_ms)

    def hand_to(self, override: WarmSource | None, anew: bool) -> None:
        """In the next turn brake the arm, and stream this source, or with None the supervisor's.

        If it starts `anew`, so does the time that it sees.
        """
        self._handed |= override is not self.override
        self.override, self._anew = override, self._anew or (anew and self._handed)

    def finish(self, kind: int = wire.STOP) -> bool:
        """End a run with a STOP or a DISARM. Return whether the governor confirmed it.

        Without an answer it still waits until a governor that hears nothing has come to rest.
        With one, it waits until a joint that may have hit something is judged, and unloaded.
        """
        with self.lock:
            self._send_halt(kind)
            losses, lost = self.losses, self.trouble
        unaided_ms = self.envelope.profile.timing.heartbeat_ms + self.envelope.stopping_ticks
        self.wait(lambda: not self._is_halting(), unaided_ms + SILENCE_MS)
        self.wait(lambda: not self._is_halting() or self.trouble, PATIENCE_MS)
        if self._is_halting():
            return False
        self._await_contact()
        return kind == wire.STOP or not (lost or self.losses > losses)

    def end_arming(self) -> None:
        """Send no more motion until the next `arm`. The governor is not told."""
        self.armed = False
        self._end_stream()

    def close(self) -> None:
        self.end_arming()
        self.connection.close()
        if self._worker:  # last: the wait for a slow call would outlast the heartbeat
            self._worker.join()

    def _watch_connection(self) -> None:
        trouble, before = self.connection.trouble, self.trouble
        self.trouble = trouble
        if trouble and not before:
            self.losses += 1
            self._send_halt(wire.STOP)  # in case it is back before it has missed the heartbeat
            self.log.alert("link", trouble)
        elif before and not trouble:
            self._logged = ()
            self.log.note("link", "the governor is back; nothing moves until it is armed")

    def _see(self, state: State) -> None:
        if self.states and not 0 < state.tick - self.state.tick < wire.HALF:
            self.states.clear()  # the governor has restarted
        self.states.append(state)
        self.state, self.log.tick = state, state.tick
        if not self.transport.records_ticks:
            self.recorder.rows(state.body)
        if self.streamer:
            self.streamer.see(state)
        self._heat.see(state)
        self._note_stall(state[wire.CAUSE])
        if self.armed and (not state.armed or state[wire.CAUSE] == wire.CAUSE_STOP):
            self._why |= dict.fromkeys(STARVED, self._lack())
            self.end_arming()
        if (now := (state[wire.STATE], state[wire.CAUSE], state.hazard)) != self._logged:
            self._logged = now
            name, cause = codes.STATES[now[0]], codes.CAUSES[now[1]]
            level = "warning" if now[0] == wire.FAULT else "info"
            fields = {"state": name, "cause": cause, "hazard": codes.CAUSES[state.hazard]}
            self.log.note("state", f"{name}: {self.explain(state)}", level, **fields)

    def _note_stall(self, cause: int) -> None:
        stall_ms = self.connection.stall_ms
        if stall_ms and self.armed and cause in DELAYED and cause not in self._why:
            self._why[cause] = why = f"the host stood still for {stall_ms:.0f} ms"
            self.log.note("stall", f"{why}, just before the stop for `{codes.CAUSES[cause]}`")

    def _stream(self, now: float) -> None:
        state, ready, timing = self.state, self.source, self.envelope.profile.timing
        holding = state[wire.STATE] == wire.HOLD
        if self._handed and ready and self.streamer and state[wire.STATE] != wire.BRAKE:
            self._hand_over(self.streamer, ready, now)
        elif self._handed or self.streaming is not ready:
            self._end_stream()  # with no more chunks, the governor brings the arm to rest
            if ready and holding and not state[wire.PENDING]:
                self._begin_stream(ready, self._resumes_at(ready, self.command))
        # The governor latches only once a first chunk has run; an arming must not wait for ever.
        if holding and not state[wire.CAUSE]:
            waited = state.age(wire.EVIDENCE) - timing.lease_ms - timing.resume_ms
            if waited > self.first_motion_ms:
                self._why[wire.CAUSE_STOP] = why = f"no motion came: {self._lack() or 'no answer'}"
                self.log.alert("stop", f"stopped, as {why}")
                self._send_halt(wire.STOP)
        if self.streamer and not self.obstacles.holds_up(state):
            self.streamer.step(now)
            self.obstacles.tell_of_wait(self.streamer.kept_from, state, now)

    def _lack(self) -> str:
        """Why no motion comes, if that is known."""
        if self.streamer:
            return self.obstacles.trouble or self.streamer.warning
        error = self.supervisor and self.supervisor.error
        return f"the policy failed: {error}" if error else ""

    def _make_worker(self, warm: WarmSource) -> Worker:
        return worker_for(warm.source, warm.latency_ms, self.transport.virtual)

    def _first_row_due(self, ready: WarmSource, start_in: int | None) -> int:
        if start_in is not None:
            return round(self.tick) + start_in
        armed_at = self.state.tick - self.state.age(wire.EVIDENCE)
        delay = start_delay(self.envelope, ready.latency_ms)
        return armed_at + delay + ready.source.approach(self.command)

    def _resumes_at(self, ready: WarmSource, rest: Floats) -> int:
        """The start tick of a source that takes up an arming, with the arm at `rest`."""
        lead = self.envelope.lookahead + math.ceil(ready.latency_ms) + ready.source.approach(rest)
        if self._anew:
            self.start_tick = self.state.tick + lead
        return self.start_tick if self._handed and self.start_tick else self.state.tick + lead

    def _hand_over(self, streamer: Streamer, ready: WarmSource, now: float) -> None:
        start_tick = self._resumes_at(ready, streamer.bring_to_rest(self.state, now))
        streamer.worker.close()
        self.streaming, self._worker = ready, self.make_worker(ready)
        self._handed = self._anew = False
        streamer.follow(ready.source, self._worker, start_tick, ready.latency_ms)

    def _begin_stream(self, ready: WarmSource, start_tick: int) -> None:
        self.recorder.event(start_tick, "start", "the first row is due")
        self.streaming, self._worker = ready, self.make_worker(ready)
        self._handed = self._anew = False
        self.streamer = Streamer(
            self.link,
            ready.source,
            self._worker,
            self.recorder,
            start_tick=start_tick,
            latency_ms=ready.latency_ms,
            host_filter=self.options.host_filter,
            at_barrier=self.options.at_barrier,
            synchronous=self.options.synchronous,
            speed=self.options.speed,
            zones=self.obstacles.zones,
        )

    def _end_stream(self) -> None:
        if self.streamer:
            self.streamer.worker.close()
            self.dropped += self.streamer.dropped
            self.last_warning = self.streamer.warning
        self.streamer = self.streaming = None

    def _send_halt(self, kind: int) -> None:
        self._halts += 1
        self.end_arming()
        # A stop does not take back a disarming, unless the line is lost: then the arm must not
        # fall whenever it returns.
        disarming = self.link.request == wire.DISARM
        self.link.ask(wire.STOP if self.trouble else wire.DISARM if disarming else kind)

    def _is_halting(self) -> bool:
        return self.link.request in (wire.STOP, wire.DISARM)

    def _await_halt(self) -> None:
        self.wait(lambda: self.trouble or not self._is_halting(), self._halting_ms)
        self._check_line()
        if self._is_halting():
            raise RefusedError("the governor has not confirmed the stop; use the emergency stop")

    def _await_contact(self) -> None:
        most_ms = min(judging_ms(self.envelope), PATIENCE_MS)
        self.wait(lambda: self.trouble or not may_be_blocked(self.envelope, self.state), most_ms)
        self.wait(lambda: self.trouble or self.state[wire.STATE] != wire.BRAKE, self._halting_ms)

    def _has_fault_at_rest(self, check: Callable[[], None]) -> bool:
        self._await_halt()
        with self.lock:
            check()
            return self.state[wire.STATE] == wire.FAULT

    def _check_line(self) -> None:
        if self.trouble:
            raise RefusedError(f"{self.trouble}; a governor that hears no heartbeat stops")

    def _check_hazard(self, verb: str) -> None:
        if self.state.hazard:
            raise RefusedError(f"the governor will not {verb}: {hazard_text(self.state)}")

    def _check_not_halted(self, verb: str, halts: int) -> None:
        if halts != self._halts or self.interrupted:
            raise RefusedError(f"did not {verb}: {self.trouble or 'a stop came first'}")

    def _acknowledge(self, halts: int) -> None:
        cause = describe(self.state, self.envelope.profile)
        self._request(wire.ACKNOWLEDGE, "clear the fault", halts)
        self.log.note("acknowledge", f"cleared a fault: {cause}")

    def _request(self, kind: int, verb: str, halts: int) -> None:
        """An order is obeyed now or never: it does not wait for a hazard to pass."""
        link = self.link

        def is_over() -> bool:
            return link.request != kind or halts != self._halts or self.interrupted

        with self.lock:
            self._check_not_halted(verb, halts)
            self._check_hazard(verb)
            link.ask(kind, self.options.speed)
        self.wait(lambda: is_over() or link.refusal, PATIENCE_MS)
        self.wait(lambda: is_over() or link.refusal == "hazard", SETTLING_MS)
        with self.lock:
            self._check_not_halted(verb, halts)
            if link.request == kind:
                cause = hazard_text(self.state) or codes.REFUSAL_TEXT.get(link.refusal)
                self._send_halt(wire.STOP)  # it may yet obey a copy that is on its way
                raise RefusedError(f"the governor will not {verb}: {cause or 'it does not answer'}")
