"""A recorded run from end to end: checks, warm-up, the session, and its folder."""

import contextlib
import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.motion.margins import trespass
from tickguard.app_processor.record import RunWriter, check_new
from tickguard.app_processor.report import write_report
from tickguard.app_processor.runtime.keyboard import attended
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.workers import ThreadWorker, VirtualWorker, Worker
from tickguard.hil.drift import RunMonitor
from tickguard.hil.session import Flight, Session, start_delay
from tickguard.hil.setup import Setup, open_station
from tickguard.hil.virtual import LATENCY_MS
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

RUNS = Path("runs")


def new_folder(command: str) -> Path:
    """A name under `runs/` that is not taken."""
    stem = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(RUNS.glob(f"{stem}*")))
    return RUNS / (f"{stem}-{taken + 1}" if taken else stem)


def conduct(
    envelope: Envelope,
    source: Source,
    setup: Setup,
    *,
    start: Floats,
    seconds: float | None,
    out: Path,
    about: dict[str, Any],
    watch: Callable[[Session], None] | None = None,
    at_rest: Callable[[Session], dict[str, Any]] | None = None,
    monitor: RunMonitor | None = None,
) -> dict[str, Any]:
    """Run, record and report. Return the summary. Bad input leaves no folder behind.

    `at_rest` is called after the final stop, and adds to the summary.
    """
    _check(envelope, source, setup, seconds, out)
    latency_ms = source.warm_up(start, setup.seed)
    if setup.virtual_time:
        latency_ms = LATENCY_MS if setup.latency_ms is None else setup.latency_ms
    if shortfall := source.shortfall(latency_ms if setup.virtual_time else None):
        warnings.warn(shortfall, stacklevel=2)
        about = about | {"shortfall": shortfall}
    flight = Flight(
        seconds=seconds,
        latency_ms=latency_ms,
        faults=setup.faults,
        seed=setup.seed,
        host_filter=setup.host_filter,
    )
    existed = out.exists()
    record = RunWriter(
        out, envelope.profile, about | _facts(setup), background=not setup.virtual_time
    )
    session: Session | None = None
    outcome: dict[str, Any] = {"ended_by": "error"}
    with contextlib.ExitStack() as signals:
        try:
            delay = start_delay(envelope, latency_ms)
            station = open_station(setup, envelope, start, delay, record, out)
            with contextlib.ExitStack() as later, contextlib.closing(station):
                session = Session(envelope, station, record, flight, watch)
                signals.enter_context(_interrupting(session))
                # Closed after the station: the wait for a slow call would outlast the heartbeat.
                worker = later.enter_context(contextlib.closing(_worker(session, source)))
                if monitor:
                    monitor.join(session, record)
                outcome = _fly(session, source, worker, setup)
                if at_rest and outcome:
                    outcome |= at_rest(session)
            if outcome:
                outcome |= source.outcome()
            if monitor and outcome:
                outcome |= monitor.outcome()
        finally:
            summary = record.finish(outcome)
            if session is None or session.start_tick is None:
                _discard(out, keep_folder=existed)
        if session.start_tick is None:
            raise KeyboardInterrupt  # before anything was armed
        write_report(out)
    return summary


def _check(
    envelope: Envelope, source: Source, setup: Setup, seconds: float | None, out: Path
) -> None:
    if seconds is not None and not (math.isfinite(seconds) and seconds > 0):
        raise InputError(f"--seconds {seconds}: it must be a number above 0")
    if seconds is None and source.duration is None and setup.virtual_time:
        raise InputError("--seconds: a run in virtual time needs a length")
    if not source.cameras.feeds and any(fault.kind == "freeze" for fault in setup.faults):
        raise InputError("--fault freeze: the run has no camera to freeze")
    check_line(envelope.profile)
    check_new(out)


def _worker(session: Session, source: Source) -> Worker:
    if session.station.virtual:
        return VirtualWorker(source, lambda: session.flight.latency_ms)
    return ThreadWorker(source)


def _fly(session: Session, source: Source, worker: Worker, setup: Setup) -> dict[str, Any]:
    session.connect()
    if not session.interrupted:
        source.check_start(session.sense())
        if inside := trespass(session.envelope, session.pose):
            warnings.warn(inside, stacklevel=2)
    if setup.simulated or not (setup.keys or setup.ask):
        return _arm_and_fly(session, source, worker)
    with attended(session, setup.ask):
        if not session.interrupted:  # it may have been moved by hand meanwhile
            source.check_start(session.sense())
        return _arm_and_fly(session, source, worker)


def _arm_and_fly(session: Session, source: Source, worker: Worker) -> dict[str, Any]:
    if not session.interrupted:
        session.arm()
    if session.interrupted and not (session.link.connected and session.state.armed):
        return {}
    try:
        ended_by = session.fly(source, worker)
        end_tick = int(session.tick)
    finally:
        confirmed = session.stop()
    assert session.pilot is not None
    return {
        "ended_by": ended_by,
        "end_tick": end_tick,
        "stop_confirmed": confirmed,
        "answers_dropped": dict(session.pilot.dropped),
        "last_warning": session.pilot.warning or None,
        "real_time_granted": list(session.station.granted),
    }


def _facts(setup: Setup) -> dict[str, Any]:
    drives = {"drives": list(map(str, setup.wirings)), "dry_run": setup.dry_run}
    return (drives if setup.wirings else {}) | {
        "simulated": setup.simulated,
        "virtual_time": setup.virtual_time,
        "governor": setup.port or setup.governor,
        "seed": setup.seed,
        "faults": [f"{fault} at {fault.start:g} s" for fault in setup.faults],
    }


@contextlib.contextmanager
def _interrupting(session: Session) -> Iterator[None]:
    """Make Ctrl-C, SIGTERM and a closed terminal brake the arm and keep the record."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    kinds = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(kind, lambda *_: session.interrupt()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)


def _discard(out: Path, keep_folder: bool) -> None:
    for name in ("run.mcap", "summary.json"):
        (out / name).unlink(missing_ok=True)
    if not keep_folder:
        with contextlib.suppress(OSError):
            out.rmdir()
