"""One trial through the host loop: home, arm, run through the faults and orders, stop, disarm."""

import math
from array import array
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.loop import HostLoop, RefusedError, StreamOptions
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.supervisor import PolicySupervisor, WarmSource
from tickguard.app_processor.runtime.workers import VirtualWorker
from tickguard.hil.barriers.intruder import Intruder
from tickguard.hil.campaign.benches import SimulatedBench
from tickguard.hil.campaign.board import BoardBench
from tickguard.hil.campaign.capture import Capture, rule
from tickguard.hil.campaign.motion import way_home
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.faults.injector import Active, FaultInjector, Injection
from tickguard.hil.faults.kinds import KINDS, TRACKED, UNFILTERED
from tickguard.protocol import wire
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.frames import Deframer
from tickguard.protocol.robot.envelope import STILL_SHARE, Envelope
from tickguard.protocol.trace import Trace, row_words

LATCHED_MS = 40  # of frames that a latched governor has to sit through, once the faults are over
SETTLING_MS = 300  # for a realistic arm to follow its unloading
REBOOT_MS = 15_000  # the longest watchdog, and a boot

Bench = SimulatedBench | BoardBench


class TrialInjector(FaultInjector):
    """Goes by the bench's clock, since the host's is among the things that faults upset."""

    def __init__(self, loop: HostLoop, bench: Bench, trial: Trial) -> None:
        super().__init__(loop, trial.played, robot=bench)
        self.bench = bench
        self.zero: int | None = None
        """The bench's time from which the faults count."""
        self.orders: list[Injection] = []
        """The operator's, which are due."""
        self._killed = False
        self.intruder: Intruder | None = None
        if any(fault.kind in TRACKED for fault in trial.played):
            speed = max((each.value for each in trial.played if each.kind == "intrude"), default=0)
            self.intruder = Intruder(loop.envelope, loop.pose, trial.seed, speed)

    def follow(self, loop: HostLoop) -> None:
        """Faults begin in `exchange`, where the tick that they can first reach is known."""
        if intruder := self.intruder:
            intruder.closing, intruder.silent = (kind in self.active for kind in TRACKED)
            intruder.step(loop)

    def exchange(self, data: bytes) -> bytes:
        if self.zero is not None:
            self.advance(self.bench.now(), self.zero)
        return super().exchange(data)

    def begin(self, injection: Injection, ticks: int) -> None:
        super().begin(injection, ticks)
        injection.onset = self.bench.probe.tick + 1
        self._killed |= injection.fault.kind == "kill"
        if injection.fault.where == "operator":
            self.orders.append(injection)

    def on_line(self) -> Active:
        if self._killed:
            return {"kill": 1.0}
        return {kind: value for kind, value in self.active.items() if KINDS[kind].where == "line"}

    def lift(self) -> None:
        super().lift()
        self._killed, self.orders = False, []
        self.bench.lift()


def run_trial(
    envelope: Envelope,
    bench: Bench,
    trial: Trial,
    load: Callable[[], Source],
    threaded: bool,
    speed: float,
) -> Capture:
    """Raise `TickguardError` if it cannot begin. Only a `threaded` source takes its real time."""
    loop = HostLoop(envelope, bench, options=StreamOptions(seed=trial.seed, speed=speed))
    if not threaded:
        loop.make_worker = lambda warm: VirtualWorker(warm.source, lambda: warm.latency_ms)
    loop.connect()
    try:
        _home(loop, trial)
        filtered = all(fault.kind not in UNFILTERED for fault in trial.played)
        loop.options = replace(loop.options, host_filter=filtered)
        loop.supervisor = PolicySupervisor(
            "the trial's source",
            lambda _: WarmSource(load(), trial.latency_ms),
            loop.log,
            seed=trial.seed,
            inline=True,
        )
        injector = TrialInjector(loop, bench, trial)
        injections = tuple(injector.injections)
        again = next((each for each in injections if each.fault.kind == "arm"), None)
        injector.injections = [each for each in injections if each.fault.kind != "arm"]
        seconds = again.fault.start if again else trial.seconds
        capture = replace(_run_arming(loop, injector, trial, seconds), injections=injections)
        if again:
            bench.probe.begin_again(row_words(len(envelope.joints)))
            second = _run_arming(loop, injector, trial, trial.seconds - seconds)
            again.onset, again.took = int(second.trace.ticks[0]), True
            before = capture.trace if capture.rebooted is None else None
            second = replace(second, injections=(again,), earlier=injections, before=before)
            capture = replace(capture, second=second)
    finally:
        bench.lift()
        if isinstance(loop.transport, FaultInjector):
            loop.transport.lift()
        if not bench.virtual:
            loop.finish(wire.DISARM)
        loop.end_arming()
    return capture


def _home(loop: HostLoop, trial: Trial) -> None:
    """A board's arm stands where the last trial left it. Each move gets an arming of its own.

    If a barrier blocks the straight way to the start, it goes round by the profile's home.
    """
    envelope, profile = loop.envelope, loop.envelope.profile
    start, near = envelope.clamp(trial.pose(profile)), STILL_SHARE * (profile.upper - profile.lower)
    goals = [start, envelope.clamp(profile.home), start]
    while (np.abs(loop.sense() - start) > near).any():
        if not goals:
            raise TickguardError(f"{loop.transport.name}: the arm cannot reach the trial's start")
        loop.supervisor = PolicySupervisor.of(way_home(envelope, loop.pose, goals.pop(0)))
        _await_calm(loop)
        loop.arm(acknowledge=True)
        Episode(loop).run()
        loop.finish()


def _await_calm(loop: HostLoop) -> None:
    """As an operator waits before arming: for the link, for hazards to pass and the arm to rest."""

    def is_calm() -> bool:
        gaps = np.abs(loop.state.joints(wire.COMMAND) - loop.state.joints(wire.MEASURED))
        if len(loop.states) == loop.states.maxlen:  # an arm that droops stands off its command
            poses = [state.joints(wire.MEASURED) for state in loop.states]
            gaps = np.minimum(gaps, np.ptp(poses, axis=0))
        return not (loop.trouble or loop.state.hazard) and bool((gaps <= still).all())

    still = [joint.still for joint in loop.envelope.joints]
    loop.wait(is_calm, REBOOT_MS)


def _run_arming(loop: HostLoop, injector: TrialInjector, trial: Trial, seconds: float) -> Capture:
    """Arm, and run until the time is up or a latch has outlasted the faults. Then stop."""
    bench, probe, envelope = injector.bench, injector.bench.probe, loop.envelope
    delay = ASK_EVERY_MS + envelope.lookahead + math.ceil(trial.latency_ms)
    _await_calm(loop)
    loop.arm(acknowledge=True, start_in=delay)
    arming, link = loop.state[wire.ARMING], Deframer().feed(probe.last_frame)[-1].link
    start_tick, zero = probe.tick + delay, math.ceil(bench.now()) + delay
    injector.zero, probe.doubt = zero, ""
    faults = [injection.fault for injection in injector.injections]
    calm = max((fault.ticks(zero)[math.isfinite(fault.duration)] for fault in faults), default=zero)
    end, confirmed = zero + 1000 * seconds + probe.slack, []
    while (now := bench.now()) < end:
        loop.turn()
        if injector.orders and _give(loop, injector.orders.pop(0), probe.tick + 1):
            confirmed.append(probe.tick)
        if probe.state == wire.FAULT and now > calm:
            end = min(end, now + LATCHED_MS + probe.slack)
    if any(each.fault.kind == "reset" and each.onset is not None for each in injector.injections):
        _await_reboot(loop, bench)
    if unloads := trial.arm and loop.state[wire.CAUSE] == wire.CAUSE_CONTACT:
        loop.wait(lambda: probe.state != wire.BRAKE, REBOOT_MS)
        loop.wait(lambda: False, SETTLING_MS)
    end_tick = probe.tick
    injector.lift()
    if loop.finish():
        confirmed.append(probe.tick)
    if trial.arm and not unloads and loop.state[wire.CAUSE] == wire.CAUSE_CONTACT:
        loop.wait(lambda: False, SETTLING_MS)

    whole = _trace(envelope, probe.boots[0])
    first = max(int(np.argmax(whole.word(wire.ARMING) == arming)) - 1, 0)
    trace = Trace(envelope, whole.ticks[first:], whole.rows[first:])
    pieces = [(tick, data) for tick, data in probe.pieces if tick > trace.ticks[0]]
    arrivals = rule(pieces, envelope, link, probe.slack)
    counted = np.ptp(trace.word(wire.BAD_FRAMES))
    spoiled = not bench.virtual and counted > sum(arrival.ruling == "crc" for arrival in arrivals)
    later = sum(probe.boots[1:], array("I"))
    return Capture(
        envelope=envelope,
        trace=trace,
        rebooted=_trace(envelope, later) if later else None,
        arrivals=arrivals,
        start_tick=start_tick,
        end_tick=end_tick,
        confirmed=tuple(confirmed),
        slack=probe.slack,
        realistic=trial.arm is not None,
        touched=probe.touched,
        intruder=injector.intruder,
        strained=probe.strained,
        doubt="the line spoiled frames of its own" if spoiled else probe.doubt,
    )


def _give(loop: HostLoop, order: Injection, tick: int) -> bool:
    """Give an order as the daemon's command does. Return whether a halt was confirmed."""
    order.onset, order.took = tick, True
    with suppress(RefusedError):
        if order.fault.kind == "swap":
            loop.swap("another source")
            return False
        loop.halt(wire.STOP if order.fault.kind == "stop" else wire.DISARM)
        return True
    return False


def _await_reboot(loop: HostLoop, bench: Bench) -> None:
    """Until the host has found it again. One that speaks on never got the order to hang."""
    probe, hung_at = bench.probe, bench.probe.tick
    loop.wait(lambda: len(probe.boots) > 1, REBOOT_MS)
    if len(probe.boots) == 1 and probe.tick - hung_at < REBOOT_MS / 2:
        raise TickguardError(
            f"{bench.name}: its loop was made to hang, and it was not back after "
            f"{REBOOT_MS / 1000:g} s: its watchdog does not reset it, or its port has a new name"
        )
    loop.wait(lambda: loop.state[wire.ARMING] == 0, 2 * loop.envelope.profile.timing.heartbeat_ms)
    loop.wait(lambda: False, LATCHED_MS + probe.slack)


def _trace(envelope: Envelope, words: "array[int]") -> Trace:
    rows = np.array(words, np.uint32).reshape(-1, row_words(len(envelope.joints)))
    return Trace.from_rows(envelope, rows)
