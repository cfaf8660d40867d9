"""From a trial's capture to one of the four verdicts."""

import math
from typing import Literal

from pydantic import Field

from tickguard.hil.campaign.capture import Capture
from tickguard.hil.campaign.checks import CHECKS, promise
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.faults.injector import Injection
from tickguard.hil.faults.kinds import KINDS
from tickguard.protocol import codes, wire
from tickguard.protocol.config.tables import Table
from tickguard.protocol.robot.profile import Profile

MAX_SAMPLES = 200  # of each latency, from one trial

Verdict = Literal["pass", "fail", "invalid", "unobservable"]
Fate = Literal["met", "missed", "idle", "masked", "unseen"]


class Expectation(Table):
    """What one fault should bring about, and what came of it.

    `idle` never called for its detector, `masked` was overtaken by another stop, and of `unseen`
    the rows cannot tell.
    """

    kind: str
    detector: str
    bound_ms: int
    fate: Fate = "idle"
    response_ms: int | None = None


class Result(Table):
    """One line of a campaign's trials.jsonl."""

    number: int
    trial: Trial
    verdict: Verdict
    reason: str = ""
    expectations: tuple[Expectation, ...] = ()
    failures: dict[str, str] = Field({})  # by check or detector
    margins: dict[str, tuple[float, str]] = Field({})  # by check, with the unit
    stops: tuple[str, ...] = ()
    ticks: int = 0  # while armed
    frames: int = 0  # delivered, good or bad
    calls_ms: tuple[float, ...] = ()  # of a user's policy, in real time
    lateness_us: tuple[int, ...] = ()  # of a board's ticks before any fault


def expect(trial: Trial, profile: Profile, slack: int) -> tuple[Expectation, ...]:
    """Fixed before the trial is run. `slack` is what the bench cannot resolve, in ms."""
    expectations = []
    for index, fault in enumerate(trial.played):
        name, within = (trial.detector, trial.within_ms) if index == 0 else (None, None)
        name = name or KINDS[fault.kind].detector(fault, profile)
        detector = DETECTORS[name]
        bound = math.ceil(detector.bound_ms(profile) + detector.calls * trial.latency_ms)
        bound = bound if within is None else within
        expectations.append(Expectation(kind=fault.kind, detector=name, bound_ms=bound + slack))
    return tuple(expectations)


def judge(number: int, trial: Trial, expected: tuple[Expectation, ...], capture: Capture) -> Result:
    seen = tuple(
        _observe(capture.second if injection.fault.kind == "arm" else capture, wanted, injection)
        for wanted, injection in zip(expected, capture.injections, strict=True)
    )
    promised = dict(promise(capture))
    findings = promised | {name: check(capture) for name, check in CHECKS.items()}
    failures = {name: finding.failure for name, finding in findings.items() if finding.failure}
    doubt = capture.doubt
    if second := capture.second:
        doubt = doubt or second.doubt
        for name, found in (*promise(second), *((n, check(second)) for n, check in CHECKS.items())):
            if found.failure:
                failures.setdefault(name, f"once armed again, {found.failure}")
    failures |= {f"{e.detector} detector": _missed(e) for e in seen if e.fate == "missed"}
    fates = {expectation.fate for expectation in seen}

    verdict: Verdict
    if failures and doubt and failures.keys().isdisjoint(promised):
        verdict, reason, failures = "unobservable", doubt, {}
    elif failures:
        verdict, reason = "fail", next(iter(failures.values()))
    elif "unseen" in fates:
        verdict, reason = "unobservable", "the rows end, or pass over, where a detector was due"
    elif not capture.tracking.any():
        verdict, reason = "invalid", "the arm never moved"
    elif seen and "met" not in fates:
        verdict, reason = "invalid", "no fault took effect"
    else:
        verdict, reason = "pass", ""

    faults = (each for each in capture.injections if each.fault.kind != "arm")
    onsets = [each.onset for each in faults if each.onset is not None]
    lateness = capture.trace.word(wire.LATENESS)[
        capture.trace.ticks < min(onsets, default=capture.end_tick)
    ]
    stops = capture.cause[capture.changes(wire.CAUSE) & (capture.trace.ticks <= capture.end_tick)]
    armed = capture.trace.ticks[capture.armed]
    return Result(
        number=number,
        trial=trial,
        verdict=verdict,
        reason=reason,
        expectations=seen,
        failures=failures,
        margins={
            name: (float(f"{finding.margin:.4g}"), finding.unit)
            for name, finding in findings.items()
            if finding.margin is not None
        },
        stops=tuple(codes.CAUSES.get(cause, str(cause)) for cause in stops.tolist() if cause),
        ticks=int(armed[-1] - armed[0] + 1) if len(armed) else 0,
        frames=len(capture.arrivals),
        calls_ms=tuple(round(ms, 4) for ms in capture.calls_ms[:MAX_SAMPLES]),
        lateness_us=tuple(lateness[:MAX_SAMPLES].tolist()) if capture.slack else (),
    )


def _observe(
    capture: Capture | None, expectation: Expectation, injection: Injection
) -> Expectation:
    fate, response = _fate(capture, expectation, injection) if capture else ("idle", None)
    return expectation.model_copy(update={"fate": fate, "response_ms": response})


def _fate(
    capture: Capture, expectation: Expectation, injection: Injection
) -> tuple[Fate, int | None]:
    detector, onset = DETECTORS[expectation.detector], injection.onset
    if onset is not None and capture.over is not None and capture.over < onset:
        return "masked", None
    if onset is None or not injection.took or (since := detector.stimulus(capture, onset)) is None:
        return "idle", None
    due, fired = since + expectation.bound_ms, detector.fired(capture, since)
    if fired is not None and fired <= due:
        return "met", fired - since

    def by_then(tick: int | None) -> bool:
        return tick is not None and tick <= due

    if by_then(capture.over) or (
        due <= capture.end_tick and by_then(detector.preempted(capture, since))
    ):
        return "masked", None
    if due > min(capture.end_tick, capture.trace.ticks[-1]) or by_then(
        detector.hidden(capture, since)
    ):
        return "unseen", None
    return "missed", None if fired is None else fired - since


def _missed(expectation: Expectation) -> str:
    response = expectation.response_ms
    came = "never came" if response is None else f"took {response} ms"
    due = f"was due within {expectation.bound_ms} ms"
    return f"after {expectation.kind}, the {expectation.detector} detector {due} and {came}"
