"""From a trial's tape to one of the four verdicts."""

import math
from typing import Literal

from pydantic import Field

from tickguard.hil.campaign.checks import CHECKS, promise
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.kinds import KINDS
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.campaign.tape import Played, Tape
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
    """Fixed before the trial is flown. `slack` is what the bench cannot resolve, in ms."""
    expectations = []
    for index, fault in enumerate(trial.played):
        name, within = (trial.detector, trial.within_ms) if index == 0 else (None, None)
        name = name or KINDS[fault.kind].detector(fault, profile)
        bound = math.ceil(DETECTORS[name].bound_ms(profile)) if within is None else within
        expectations.append(Expectation(kind=fault.kind, detector=name, bound_ms=bound + slack))
    return tuple(expectations)


def judge(number: int, trial: Trial, expected: tuple[Expectation, ...], tape: Tape) -> Result:
    seen = tuple(_observe(tape, *pair) for pair in zip(expected, tape.played, strict=True))
    promised = dict(promise(tape))
    findings = promised | {name: check(tape) for name, check in CHECKS.items()}
    failures = {name: finding.failure for name, finding in findings.items() if finding.failure}
    failures |= {f"{e.detector} detector": _missed(e) for e in seen if e.fate == "missed"}
    fates = {expectation.fate for expectation in seen}

    verdict: Verdict
    if failures and tape.doubt and failures.keys().isdisjoint(promised):
        verdict, reason, failures = "unobservable", tape.doubt, {}
    elif failures:
        verdict, reason = "fail", next(iter(failures.values()))
    elif "unseen" in fates:
        verdict, reason = "unobservable", "the rows end, or pass over, where a detector was due"
    elif not tape.tracking.any():
        verdict, reason = "invalid", "the arm never moved"
    elif seen and "met" not in fates:
        verdict, reason = "invalid", "no fault took effect"
    else:
        verdict, reason = "pass", ""

    onsets = [played.onset for played in tape.played if played.onset is not None]
    lateness = tape.trace.word(wire.LATENESS)[tape.trace.ticks < min(onsets, default=tape.end_tick)]
    stops = tape.cause[tape.changes(wire.CAUSE) & (tape.trace.ticks <= tape.end_tick)]
    armed = tape.trace.ticks[tape.armed]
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
        frames=len(tape.arrivals),
        calls_ms=tuple(round(ms, 4) for ms in tape.calls_ms[:MAX_SAMPLES]),
        lateness_us=tuple(lateness[:MAX_SAMPLES].tolist()) if tape.slack else (),
    )


def _observe(tape: Tape, expectation: Expectation, played: Played) -> Expectation:
    fate, response = _fate(tape, expectation, played)
    return expectation.model_copy(update={"fate": fate, "response_ms": response})


def _fate(tape: Tape, expectation: Expectation, played: Played) -> tuple[Fate, int | None]:
    detector, onset = DETECTORS[expectation.detector], played.onset
    if onset is not None and tape.over is not None and tape.over < onset:
        return "masked", None
    if onset is None or not played.took or (since := detector.stimulus(tape, onset)) is None:
        return "idle", None
    due, fired = since + expectation.bound_ms, detector.fired(tape, since)
    if fired is not None and fired <= due:
        return "met", fired - since

    def by_then(tick: int | None) -> bool:
        return tick is not None and tick <= due

    if by_then(tape.over) or (due <= tape.end_tick and by_then(detector.preempted(tape, since))):
        return "masked", None
    if due > min(tape.end_tick, tape.trace.ticks[-1]) or by_then(detector.hidden(tape, since)):
        return "unseen", None
    return "missed", None if fired is None else fired - since


def _missed(expectation: Expectation) -> str:
    response = expectation.response_ms
    came = "never came" if response is None else f"took {response} ms"
    due = f"was due within {expectation.bound_ms} ms"
    return f"after {expectation.kind}, the {expectation.detector} detector {due} and {came}"
