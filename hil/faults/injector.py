"""The wrappers that play faults on a host loop. They are in its path only once attached."""

import signal
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.app_processor.runtime.supervisor import WarmSource
from tickguard.app_processor.runtime.transport import TransportWrapper
from tickguard.app_processor.runtime.workers import Answer, Worker
from tickguard.hil.barriers.cells import RammingSource
from tickguard.hil.faults.cameras import spoil
from tickguard.hil.faults.fault import Fault
from tickguard.hil.faults.hostile import HostileSource
from tickguard.hil.faults.noise import NoisyLine
from tickguard.hil.faults.tamper import TAMPERS, Tampering
from tickguard.protocol.child import GRACE_S
from tickguard.protocol.frames import Deframer, Frame

Active = Mapping[str, float]
"""The value of each kind of fault that is in force."""


@dataclass
class Injection:
    """What became of one fault."""

    fault: Fault
    onset: int | None = None  # the first tick that it can have reached
    took: bool = False  # whether it changed anything


class Robot(Protocol):
    """A governor and an arm that take faults when told to."""

    def play(self, injection: Injection, ticks: int) -> None:
        """Begin a fault that lasts `ticks`, and set its `took` once that is certain."""


class FaultInjector(TransportWrapper):
    """Wraps a loop's transport and its workers. Faults count from the loop's `start_tick`.

    Without a `robot`, faults at the robot are left to a simulation that knows of them already.
    """

    def __init__(self, loop: HostLoop, faults: Iterable[Fault], robot: Robot | None = None) -> None:
        self.loop, self.robot = loop, robot
        self.injections = [Injection(fault) for fault in faults]
        self.active: dict[str, float] = {}
        self._in_force: list[Injection] = []
        up, down, self._random = np.random.default_rng(loop.options.seed).spawn(3)
        self._up, self._down = NoisyLine(up, delays=True), NoisyLine(down, delays=False)
        self._clock_error, self._advanced_at = 0.0, loop.transport.now()
        self._announced = False
        make_worker = loop.make_worker

        def make_faulty_worker(warm: WarmSource) -> Worker:
            if warm is loop.override:  # a policy's faults do not strike a leader or a reset
                return make_worker(warm)
            source = FaultySource(warm.source, loop, self.active)
            return FaultyWorker(make_worker(replace(warm, source=source)), self.active)

        with loop.lock:
            super().__init__(loop.transport)
            loop.connection.transport, loop.make_worker = self, make_faulty_worker
            loop.watchers.append(self.follow)
            if loop.streamer and not loop.override:
                loop.streamer.worker = FaultyWorker(loop.streamer.worker, self.active)

    def follow(self, loop: HostLoop) -> None:
        """At the end of each turn: bring the faults up to date."""
        if loop.start_tick is None:
            return
        if not self._announced:
            self._announced = True
            for fault in (injection.fault for injection in self.injections):
                loop.recorder.event(fault.ticks(loop.start_tick)[0], "fault", str(fault))
        self.advance(loop.tick, loop.start_tick)

    def advance(self, now: float, zero: int) -> None:
        """Put in force the faults that are due at `now`, on a clock in ms with its `zero`."""
        self._in_force = []
        for injection in self.injections:
            begin, end = injection.fault.ticks(zero)
            if injection.onset is None and now >= begin:
                self.begin(injection, end - begin)
            if begin <= now < end:
                self._in_force.append(injection)
                if injection.fault.kind == "drift":
                    self._clock_error += (now - self._advanced_at) * injection.fault.value
        self._advanced_at = now
        self.active.clear()
        self.active.update((each.fault.kind, each.fault.value) for each in self._in_force)

    def begin(self, injection: Injection, ticks: int) -> None:
        fault, loop = injection.fault, self.loop
        injection.onset = loop.state.tick + 1
        loop.log.note("fault", f"injected: {fault}")
        if fault.where in ("robot", "board") and self.robot:
            self.robot.play(injection, ticks)
        elif fault.where in ("policy", "camera", "clock", "tracker"):
            injection.took = fault.value != 0
        if fault.kind == "jump":
            self._clock_error += 1000 * fault.value
        elif fault.kind == "kill":
            loop.end_arming()  # a host that has been started again does not arm
        elif fault.kind == "crash" and loop.supervisor:
            _crash(loop.supervisor.latest.source)

    def lift(self) -> None:
        """End every fault. A clock stays as wrong as it is."""
        self.injections, self._in_force = [], []
        self.active.clear()

    def now(self) -> float:
        return self.inner.now() + self._clock_error

    def on_line(self) -> Active:
        return self.active

    def exchange(self, data: bytes) -> bytes:
        now, active = self.inner.now(), self.on_line()
        if data and not TAMPERS.keys().isdisjoint(self.active):
            data = self._tamper(data)
        carried = self._up.carry(data, now, active)
        if carried != data:
            for injection in self._in_force:
                injection.took |= injection.fault.where == "line"
        return self._down.carry(self.inner.exchange(carried), now, active)

    def _tamper(self, data: bytes) -> bytes:
        parts: list[Frame | bytes] = [*Deframer().feed(data)]
        for injection in self._in_force:
            if tamper := TAMPERS.get(injection.fault.kind):
                how = Tampering(self.loop.envelope, self._random, injection.fault.value)
                before, parts = parts, []
                for part in before:
                    parts += tamper(part, how) if isinstance(part, Frame) else [part]
                injection.took |= parts != before
        return b"".join(part.encode() if isinstance(part, Frame) else part for part in parts)


class FaultyWorker(Worker):
    """Holds its answers back during a `stall`, and spoils them during a `nan`."""

    def __init__(self, worker: Worker, active: Active) -> None:
        self._worker, self._active = worker, active

    def ask(self, request: MotionRequest, now: float) -> None:
        self._worker.ask(request, now)

    def answer(self, now: float) -> Answer | None:
        if "stall" in self._active:
            return None
        answer = self._worker.answer(now)
        if "nan" in self._active and isinstance(answer, Proposal):
            positions = answer.positions.copy()
            positions[len(positions) // 2, 0] = np.nan
            return replace(answer, positions=positions)
        return answer

    def close(self) -> None:
        self._worker.close()

    def join(self) -> None:
        self._worker.join()


class FaultySource(Source):
    """Gives way to a `hostile` or a `ram` source. A `freeze` stops its cameras, or its evidence."""

    def __init__(self, source: Source, loop: HostLoop, active: Active) -> None:
        self._source, self._active, self.instant = source, active, source.instant
        self._stand_ins: dict[str, Source] = {
            "hostile": HostileSource(loop.envelope.profile, loop.options.seed)
        }
        if loop.envelope.profile.barriers:
            self._stand_ins["ram"] = RammingSource(loop.envelope, loop.options.seed)
        spoil(source.cameras, active)
        self._evidence: int | None = None

    def propose(self, request: MotionRequest) -> Proposal:
        stand_ins = (source for kind, source in self._stand_ins.items() if kind in self._active)
        proposal = next(stand_ins, self._source).propose(request)
        if self._source.setpoint_ms is not None:  # a stand-in's chunk gives one of its later rows
            proposal = replace(
                proposal, positions=proposal.positions[[len(proposal.positions) // 2]]
            )
        if self._evidence is None or "freeze" not in self._active or self._source.cameras.feeds:
            self._evidence = proposal.evidence
        return replace(proposal, evidence=self._evidence)


def _crash(source: Source) -> None:
    if child := source.health().child:
        child.signal(signal.SIGKILL)
        child.wait(GRACE_S)  # so that in virtual time it is noticed in the same turn every time
    else:
        source.failure = "it was killed"
