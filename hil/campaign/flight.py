"""One trial from end to end: acknowledge, home, arm, fly through the faults, stop and disarm."""

import math
from array import array

import numpy as np

from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.runtime.sources import PolicySource, Source
from tickguard.app_processor.runtime.streamer import Pilot
from tickguard.app_processor.runtime.workers import ThreadWorker, VirtualWorker, Worker
from tickguard.hil.campaign.benches import Bench
from tickguard.hil.campaign.kinds import UNFILTERED
from tickguard.hil.campaign.motion import Misled, way_home
from tickguard.hil.campaign.saboteur import Saboteur
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.campaign.tape import Tape, rule
from tickguard.hil.faults.kinds import FaultyWorker
from tickguard.hil.session import PATIENCE_MS, Flight, Session
from tickguard.hil.virtual import Notebook
from tickguard.protocol import wire
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.frames import Deframer
from tickguard.protocol.robot.envelope import STILL_SHARE
from tickguard.protocol.trace import Trace, row_words

LATCHED_MS = 40  # of frames that a latched governor has to sit through, once the faults are over
REBOOT_MS = 15_000  # the longest watchdog, and a boot


def fly(bench: Bench, trial: Trial, source: Source) -> Tape:
    """The host is the one that every run uses. Raise `TickguardError` if it cannot begin."""
    envelope, saboteur = bench.envelope, Saboteur(bench, trial)
    session = Session(
        envelope, saboteur, Notebook(), Flight(seconds=None, latency_ms=0, seed=trial.seed)
    )
    session.connect()
    own = isinstance(source, PolicySource)
    misled = Misled(source, envelope, saboteur.policy, trial.seed)
    worker: Worker = VirtualWorker(misled, lambda: trial.latency_ms)
    if own and not bench.virtual:
        worker = ThreadWorker(misled)
    try:
        session.arm()
        _home(session, trial)
        arming, link = session.state[wire.ARMING], Deframer().feed(bench.last_frame)[-1].link
        bench.doubt = ""
        start_tick = _stream(session, saboteur, trial, source, worker)
        end_tick = bench.tick
        saboteur.lift()
        session.stop()
        boots = [_trace(bench, rows) for rows in bench.boots if rows]
        pieces, doubt = list(bench.pieces), bench.doubt
    finally:
        worker.close()
        saboteur.lift()
        session.link.ask(wire.DISARM)
        if not bench.virtual:
            session.wait(lambda: session.link.request is None, PATIENCE_MS)

    whole = boots[0]
    first = max(int(np.argmax(whole.word(wire.ARMING) == arming)) - 1, 0)
    trace = Trace(envelope, whole.ticks[first:], whole.rows[first:])
    pieces = [(tick, data) for tick, data in pieces if tick > trace.ticks[0]]
    arrivals = rule(pieces, envelope, link, bench.slack)
    counted = np.ptp(trace.word(wire.BAD_FRAMES))
    if not bench.virtual and counted > sum(arrival.ruling == "crc" for arrival in arrivals):
        doubt = "the line spoiled frames of its own"
    return Tape(
        envelope=envelope,
        trace=trace,
        rebooted=_trace(bench, sum(bench.boots[1:], array("I"))) if boots[1:] else None,
        arrivals=arrivals,
        played=saboteur.played,
        start_tick=start_tick,
        end_tick=end_tick,
        slack=bench.slack,
        calls_ms=tuple(misled.calls_ms) if own else (),
        doubt=doubt,
    )


def _home(session: Session, trial: Trial) -> None:
    """A board's arm stands where the last trial left it. Each move gets an arming of its own.

    If a barrier blocks the straight way to the start, it goes round by the profile's home.
    """
    envelope, profile = session.envelope, session.envelope.profile
    start, near = envelope.clamp(trial.pose(profile)), STILL_SHARE * (profile.upper - profile.lower)
    goals = [start, envelope.clamp(profile.home), start]
    while (np.abs(session.pose - start) > near).any():
        if not goals:
            raise TickguardError(f"{session.station.name}: the arm cannot reach the trial's start")
        way = way_home(envelope, session.pose, goals.pop(0))
        session.fly(way, VirtualWorker(way, lambda: 0))
        session.stop()
        session.arm()


def _stream(
    session: Session, saboteur: Saboteur, trial: Trial, source: Source, worker: Worker
) -> int:
    """Fly until the time is up, or a latch has outlasted the faults. Return the start tick."""
    bench = saboteur.bench
    delay = ASK_EVERY_MS + session.envelope.lookahead + math.ceil(trial.latency_ms)
    start_tick, zero = bench.tick + delay, math.ceil(bench.now()) + delay
    pilot = session.pilot = Pilot(
        session.link,
        source,
        FaultyWorker(worker, saboteur.policy),
        Notebook(),
        start_tick=round(session.tick) + delay,
        latency_ms=trial.latency_ms,
        host_filter=all(fault.kind not in UNFILTERED for fault in trial.played),
    )
    saboteur.zero = zero
    end = zero + 1000 * trial.seconds + bench.slack
    windows = [(*fault.ticks(zero), math.isinf(fault.duration)) for fault in trial.played]
    calm = max((begin if lasting else over for begin, over, lasting in windows), default=zero)
    while (now := bench.now()) < end:
        if not saboteur.killed:
            pilot.step(saboteur.now())
        session.turn()
        if bench.state == wire.FAULT and now > calm:
            end = min(end, now + LATCHED_MS + bench.slack)
    if any(fault.kind == "reset" for fault in trial.played):
        _await_reboot(session, bench)
    return start_tick


def _await_reboot(session: Session, bench: Bench) -> None:
    """Until the host has found it again. One that speaks on never got the order to hang."""
    hung_at = bench.tick
    session.wait(lambda: len(bench.boots) > 1, REBOOT_MS)
    if len(bench.boots) == 1 and bench.tick - hung_at < REBOOT_MS / 2:
        raise TickguardError(
            f"{bench.name}: its loop was made to hang, and it was not back after "
            f"{REBOOT_MS / 1000:g} s: its watchdog does not reset it, or its port has a new name"
        )
    heartbeat_ms = session.envelope.profile.timing.heartbeat_ms
    session.wait(lambda: session.state[wire.ARMING] == 0, 2 * heartbeat_ms)
    session.wait(lambda: False, LATCHED_MS + bench.slack)


def _trace(bench: Bench, words: "array[int]") -> Trace:
    rows = np.array(words, np.uint32).reshape(-1, row_words(len(bench.envelope.joints)))
    return Trace.from_rows(bench.envelope, rows)
