"""One run from the host's side: connect, arm, fly, stop."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.runtime.link import Link
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.streamer import Pilot, Recorder
from tickguard.app_processor.runtime.workers import Worker
from tickguard.hil.faults.kinds import Fault, FaultyWorker, Schedule
from tickguard.hil.faults.noise import NoisyLine
from tickguard.hil.stations import Station
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import STILL_SHARE, Envelope

PATIENCE_MS = 3000  # for each step before motion
START_DELAY = 250  # ticks from arming to the first row, besides the source's latency
LINGER = 300  # ticks recorded after a fault that nobody injected
CATCH_UP = 60_000  # ticks that an arm may take to reach a recording's last sample
BLOCKED = 1000  # ticks without progress toward it


def start_delay(envelope: Envelope, latency_ms: float) -> int:
    """Ticks from arming to `start_tick`."""
    return START_DELAY + envelope.lookahead + math.ceil(latency_ms)


@dataclass(frozen=True, kw_only=True)
class Flight:
    """How a source is flown."""

    seconds: float | None  # None: until the source ends, or else until told to stop
    latency_ms: float
    faults: tuple[Fault, ...] = ()
    seed: int = 0
    host_filter: bool = True
    synchronous: bool = False


class Session:
    """`watch` is called on every turn of the loop, and may call `interrupt`."""

    def __init__(
        self,
        envelope: Envelope,
        station: Station,
        recorder: Recorder,
        flight: Flight,
        watch: "Callable[[Session], None] | None" = None,
    ) -> None:
        self.envelope, self.station, self.flight = envelope, station, flight
        self.link = Link(envelope, flight.seed + 1 if station.virtual else secrets.randbits(30))
        self.schedule = Schedule(flight.faults)
        self.pilot: Pilot | None = None
        self.start_tick: int | None = None
        self.end_tick = math.inf
        self.interrupted = False
        self._recorder, self._watch = recorder, watch
        self._flying = False
        self._progress = (
            0,
            np.full(len(envelope.joints), np.inf),
        )  # when it last moved, and where to
        up, down = np.random.default_rng(flight.seed).spawn(2)
        self._up = NoisyLine(self.schedule, up, delays=True)
        self._down = NoisyLine(self.schedule, down, delays=False)

    @property
    def state(self) -> State:
        assert self.link.state is not None
        return self.link.state

    @property
    def pose(self) -> Floats:
        return self.envelope.to_units(self.state.joints(wire.MEASURED))

    @property
    def tick(self) -> float:
        return self.link.tick_at(self.station.now())

    def interrupt(self) -> None:
        """Brake and end the run. Safe in a signal handler or another thread."""
        self.interrupted = True

    def connect(self) -> None:
        """Raise `InputError` unless a governor with the same profile answers."""
        link = self.link
        self.wait(lambda: link.connected or link.foreign or link.refusal == "profile", PATIENCE_MS)
        if link.connected or self.interrupted:
            return
        if link.foreign or link.refusal == "profile":
            cause = f"its limits are not those of {self.envelope.profile.name}: use one profile"
        elif link.state is None:
            cause = f"no governor answers at {self.envelope.profile.link.baud} baud"
        elif link.state.armed:
            cause = "another host has it armed"
        else:
            cause = "it speaks but does not hear: check the wire from this host to it"
        raise InputError(f"{self.station.name}: {cause}")

    def arm(self) -> None:
        """Acknowledge an old fault, and arm. Raise `InputError` if the governor will not."""
        if self.state[wire.STATE] == wire.FAULT:
            cause = codes.CAUSE_TEXT[codes.CAUSES[self.state[wire.CAUSE]]]
            self._recorder.event(self.state.tick, "warning", f"cleared an old fault: {cause}")
            self._demand(wire.ACKNOWLEDGE)
        self._demand(wire.ARM)

    def sense(self) -> Floats:
        """The measured pose, once the drives have answered."""
        patience = self.envelope.profile.timing.feedback_ms
        self.wait(lambda: self.state.age(wire.SENSED) <= patience, PATIENCE_MS)
        if self.state.age(wire.SENSED) > patience and not self.interrupted:
            raise InputError(f"{self.station.name}: its drives do not answer: check their power")
        return self.pose

    def fly(self, source: Source, worker: Worker) -> str:
        """Stream the source to the armed governor. Return what ended the run."""
        flight = self.flight
        armed_at = self.state.tick - self.state.age(wire.EVIDENCE)
        approach = source.approach(self.pose)
        start = armed_at + start_delay(self.envelope, flight.latency_ms) + approach
        self.start_tick = start
        self._recorder.event(start, "start", "the first row is due")
        for fault in flight.faults:
            self._recorder.event(fault.ticks(start)[0], "fault", str(fault))
        self.pilot = Pilot(
            self.link,
            source,
            FaultyWorker(worker, self.schedule),
            self._recorder,
            start_tick=start,
            latency_ms=flight.latency_ms,
            host_filter=flight.host_filter,
            synchronous=flight.synchronous,
        )
        length = flight.seconds * 1000 if flight.seconds is not None else source.duration
        self.end_tick = math.inf if length is None else start + length
        self._flying = True
        # With injected faults the run goes its length, to show that the arm stays stopped.
        stays = bool(flight.faults) and length is not None
        self.wait(lambda: self.tick >= self.end_tick or not (stays or self._is_live()))
        if flight.seconds is None:
            self.wait(lambda: not self._is_live() or self._has_arrived(source), CATCH_UP)
        live, self._flying = self._is_live(), False
        if self.interrupted:
            return "interrupt"
        if not live:
            self.wait(lambda: stays, LINGER)
            return "stop"
        return "time" if flight.seconds is not None else "source"

    def stop(self) -> bool:
        """Brake and hold. Return whether the governor confirmed it."""
        self.link.ask(wire.STOP)
        limits = self.envelope.profile.timing.heartbeat_ms + self.envelope.window
        stopping = max(joint.velocity / joint.acceleration for joint in self.envelope.joints)
        deadline = self.station.now() + limits + stopping + LINGER
        while self.link.request is not None and self.station.now() < deadline:
            self.turn()
        return self.link.request is None

    def wait(self, done: Callable[[], bool], most_ms: float = math.inf) -> None:
        deadline = self.station.now() + most_ms
        while not (done() or self.interrupted) and self.station.now() < deadline:
            self.turn()

    def turn(self) -> None:
        """Once round the host's loop."""
        link, station, now = self.link, self.station, self.station.now()
        if self.schedule.faults and self.start_tick is not None:
            self.schedule.advance(link.tick_at(now), self.start_tick)
            self._flying &= "kill" not in self.schedule.active  # a restarted host does not arm
        if self.pilot and self._flying:
            self.pilot.step(now)
        data = station.exchange(self._up.carry(link.transmit(now), now))
        now = station.now()
        if data := self._down.carry(data, now):
            for state in link.receive(data, now):
                if not station.records_ticks:
                    self._recorder.rows(state.body)
                if self.pilot:
                    self.pilot.see(state)
        if self._watch:
            self._watch(self)

    def _demand(self, kind: int) -> None:
        if self.interrupted:
            return
        self.link.ask(kind)
        self.wait(lambda: self.link.request is None, PATIENCE_MS)
        if self.link.request is not None and not self.interrupted:
            cause = codes.REFUSAL_TEXT.get(self.link.refusal) or "it does not answer"
            raise InputError(f"{self.station.name}: the governor will not arm: {cause}")

    def _is_live(self) -> bool:
        """Whether the governor is armed, not stopped by anyone, and has been heard lately."""
        silence = self.station.now() - self.link.heard_at
        heard = silence < self.envelope.profile.timing.heartbeat_ms + LINGER
        stopped = self.state[wire.CAUSE] == wire.CAUSE_STOP
        return heard and self.state.armed and self._flying and not stopped

    def _has_arrived(self, source: Source) -> bool:
        command = self.envelope.to_units(self.state.joints(wire.COMMAND))
        if self.state.tick < self.end_tick:
            return False
        profile, (since, then) = self.envelope.profile, self._progress
        if (np.abs(command - then) > STILL_SHARE * (profile.upper - profile.lower)).any():
            self._progress = self.state.tick, command
        elif profile.has_barriers and self.state.tick - since > BLOCKED:
            return True  # as near as a barrier lets it come
        return source.has_arrived(command)
