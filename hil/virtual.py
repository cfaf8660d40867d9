"""Runs in virtual time that are kept in memory: for tests, benchmarks and campaigns."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.workers import VirtualWorker
from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.lockstep import Lockstep, PythonLockstep
from tickguard.hil.faults.kinds import Fault, parse_fault, troubles
from tickguard.hil.session import Flight, Session, start_delay
from tickguard.hil.stations import VirtualStation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import Trace, row_words

LATENCY_MS = 20.0  # of a source's call, where none is given


@dataclass
class Notebook:
    """A recorder that keeps rows and events in memory."""

    data: bytearray = field(default_factory=bytearray)
    events: list[tuple[int, str, str]] = field(default_factory=list)

    def rows(self, data: bytes) -> None:
        self.data += data

    def event(self, tick: int, kind: str, text: str) -> None:
        self.events.append((tick, kind, text))

    def proposal(
        self, tick: int, start: float, period: float, positions: Floats, latency_ms: float
    ) -> None:
        pass


@dataclass(frozen=True)
class Outcome:
    trace: Trace  # every tick from the arming on
    start_tick: int
    end_tick: int  # when the host asked for the final stop
    events: list[tuple[int, str, str]]
    dropped: Counter[str]
    rig: Rig


def simulate(
    envelope: Envelope,
    source: Source,
    *,
    seconds: float | None = None,
    start: Floats | None = None,
    scene: str | None = None,
    massless: bool = False,
    faults: Iterable[str | Fault] = (),
    seed: int = 0,
    latency_ms: float = LATENCY_MS,
    jitter_ms: float = 0.0,
    host_filter: bool = True,
    synchronous: bool = False,
    governor: Lockstep | None = None,
    watch: Callable[[Session], None] | None = None,
) -> Outcome:
    """Fly a source through the whole path. Each call takes `latency_ms` give or take the jitter."""
    pose = envelope.profile.home if start is None else start
    flight = Flight(
        seconds=seconds,
        latency_ms=latency_ms + jitter_ms,
        faults=tuple(parse_fault(f) if isinstance(f, str) else f for f in faults),
        seed=seed,
        host_filter=host_filter,
        synchronous=synchronous,
    )
    at_robot = troubles(flight.faults, start_delay(envelope, flight.latency_ms))
    world = World(start=tuple(pose), scene=scene, troubles=at_robot, massless=massless)
    rig = Rig(envelope, world)
    source.warm_up(pose, seed)
    random = np.random.default_rng(seed)
    worker = VirtualWorker(source, lambda: latency_ms + jitter_ms * random.uniform(-1, 1))
    notebook = Notebook()
    station = VirtualStation(envelope, governor or PythonLockstep(envelope), rig, notebook.rows)
    session = Session(envelope, station, notebook, flight, watch)
    try:
        session.connect()
        session.arm()
        session.fly(source, worker)
        end_tick = int(session.tick)
        session.stop()
    finally:
        station.close()
    assert session.pilot is not None
    assert session.start_tick is not None
    rows = np.frombuffer(notebook.data, np.uint32).reshape(-1, row_words(len(envelope.joints)))
    whole = Trace.from_rows(envelope, rows)
    armed = whole.ticks >= session.start_tick - start_delay(envelope, flight.latency_ms)
    trace = Trace(envelope, whole.ticks[armed], rows[armed])
    return Outcome(trace, session.start_tick, end_tick, notebook.events, session.pilot.dropped, rig)
