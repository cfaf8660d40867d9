"""A campaign's summary.json, from which its other reports are made."""

import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.report.wording import counted
from tickguard.app_processor.stats.bounds import upper_bound
from tickguard.app_processor.stats.link import residual_errors
from tickguard.hil.campaign.folder import ROBOT, Folder
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.runner import is_settled
from tickguard.hil.campaign.verdict import Expectation, Fate, Result
from tickguard.hil.faults.kinds import kinds_for
from tickguard.protocol.robot.envelope import Envelope

Summary = dict[str, Any]
LISTED = 50  # failures; trials.jsonl has them all


def summarize(folder: Folder) -> Summary:
    """Invalid and unobservable trials count neither for the bound nor against it."""
    plan, results = folder.plan, [result for _, result in sorted(folder.results.items())]
    verdicts = Counter[str](result.verdict for result in results)
    failures, judged = verdicts["fail"], verdicts["fail"] + verdicts["pass"]
    complete = len(results) == len(plan.numbers) or is_settled(plan, verdicts)
    sequential = _sequential(plan, failures, judged)
    accepted = sequential is None or sequential["decision"] == "accept"
    failed = [result for result in results if result.verdict == "fail"]
    failed.sort(key=lambda result: not folder.scenario(result.number).exists())
    return {
        "version": 1,
        "passed": complete and accepted and judged > 0 and not failures,
        "complete": complete,
        "planned": len(plan.numbers),
        "trials": len(results),
        "passes": verdicts["pass"],
        "violations": failures,
        "invalid": verdicts["invalid"],
        "unobservable": verdicts["unobservable"],
        "upper_bound": upper_bound(failures, judged),
        "confidence": 0.95,
        "sequential": sequential,
        "pairs": sum(len(result.trial.faults) > 1 for result in results),
        "armed_seconds": sum(result.ticks for result in results) / 1000,
        "frames": sum(result.frames for result in results),
        "seed": plan.seed,
        "shard": "{}/{}".format(*plan.shard),
        "robot": plan.profile.name,
        "fingerprint": "{:08x}{:08x}".format(*Envelope(plan.profile).fingerprint),
        "board": plan.board,
        **plan.subject.model_dump(),
        "faults": _faults(results),
        "detectors": _detectors(results),
        "not_shown": _not_shown(plan, results),
        "failed_checks": dict(Counter(name for result in failed for name in result.failures)),
        "margins": _margins(results),
        "failures": [_failure(folder, result) for result in failed[:LISTED]],
        "not_judged": dict(Counter(r.reason for r in results if r.verdict not in ("pass", "fail"))),
        "link": residual_errors(plan.profile).to_json(),
    }


def headline(summary: Summary) -> tuple[str, str]:
    """The result in one sentence, and what it does and does not show."""
    judged, violations = summary["passes"] + summary["violations"], summary["violations"]
    if not judged:
        first = f"None of {counted(summary['trials'], 'trial')} could be judged"
    else:
        found = counted(violations, "violation") if violations else "No violation"
        first = f"{found} in {counted(judged, 'trial')}"
    notes = []
    if not summary["complete"]:
        notes.append(f"Unfinished: {summary['trials']:,} of {summary['planned']:,} have run.")
    if test := summary["sequential"]:
        notes.append(_SEQUENTIAL[test["decision"]].format(**test))
    elif summary["complete"] and summary["trials"] < summary["planned"]:
        notes.append("It stopped at the first violation, so no bound is stated.")
    elif summary["passes"] and summary["complete"]:
        notes.append(
            f"With 95% confidence, at most {100 * summary['upper_bound']:.3g}% of such trials fail."
        )
    left_out = [f"{summary[key]:,} {key}" for key in ("invalid", "unobservable") if summary[key]]
    if left_out:
        notes.append(f"Not counted: {' and '.join(left_out)}.")
    return f"{first}.", " ".join(notes)


_SEQUENTIAL = {
    "accept": "The sequential test accepts a chance of failure of {good:g} over one of {bad:g}.",
    "reject": "The sequential test rejects a chance of failure of {good:g} for one of {bad:g}.",
    "inconclusive": "The sequential test cannot yet tell {good:g} from {bad:g}.",
}


def _sequential(plan: Plan, failures: int, judged: int) -> Summary | None:
    if (test := plan.test) is None:
        return None
    return {
        "decision": test.decide(failures, judged).replace("continue", "inconclusive"),
        "bad": test.bad,
        "good": test.good,
        "alpha": test.alpha,
        "beta": test.beta,
        "expected_trials_if_good": test.operating(test.good).expected_trials,
    }


def _faults(results: Sequence[Result]) -> list[Summary]:
    """One entry for each kind of fault and detector that was expected of it."""
    fates: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for result in results:
        for each in result.expectations:
            fates[each.kind, each.detector][each.fate] += 1
    return [
        {"kind": kind, "detector": detector} | {fate: counts[fate] for fate in get_args(Fate)}
        for (kind, detector), counts in sorted(fates.items())
    ]


def _not_shown(plan: Plan, results: Sequence[Result]) -> list[str]:
    """The kinds of fault that took effect in no trial that was judged."""
    judged = (result for result in results if result.verdict in ("pass", "fail"))
    shown = {
        e.kind for result in judged for e in result.expectations if e.fate in ("met", "missed")
    }
    return [kind for kind in kinds_for(plan.profile) if kind not in shown]


def _detectors(results: Sequence[Result]) -> dict[str, Summary]:
    timed: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for result in results:
        for each in result.expectations:
            if (response := _response(each)) is not None:
                timed[each.detector].append((each.bound_ms - response, response, result.number))
    detectors = {}
    for name, seen in sorted(timed.items()):
        margin, response, number = min(seen)
        detectors[name] = {
            "responses": len(seen),
            "median_ms": statistics.median(each[1] for each in seen),
            "worst_ms": response,
            "bound_ms": response + margin,
            "margin_ms": margin,
            "trial": number,
        }
    return detectors


def _response(expectation: Expectation) -> int | None:
    return None if expectation.detector == "none" else expectation.response_ms


def _margins(results: Sequence[Result]) -> dict[str, Summary]:
    seen: defaultdict[str, list[tuple[float, int, str]]] = defaultdict(list)
    for result in results:
        for name, (margin, unit) in result.margins.items():
            seen[name].append((margin, result.number, unit))
    return {
        name: dict(zip(("least", "trial", "unit"), min(margins), strict=True))
        | {"median": statistics.median(each[0] for each in margins), "trials": len(margins)}
        for name, margins in seen.items()
    }


def _failure(folder: Folder, result: Result) -> Summary:
    scenario = folder.scenario(result.number)
    shrunk = scenario.exists()
    return {
        "trial": result.number,
        "faults": list(result.trial.faults),
        "failures": result.failures,
        "scenario": str(scenario.relative_to(folder.path)) if shrunk else None,
        "replay": _replay(folder, result.number) if shrunk else None,
    }


def _replay(folder: Folder, number: int) -> str:
    plan, subject = folder.plan, folder.plan.subject
    flags = {
        "--robot": (folder.path / ROBOT).absolute(),
        "--scenario": folder.scenario(number).absolute(),
        "--governor": subject.governor not in ("python", "board") and subject.governor,
        "--port": _from_anywhere(plan.port),
        "--broken": subject.broken,
        "--policy": _from_anywhere(subject.policy),
    }
    arguments = [part for flag, value in flags.items() if value for part in (flag, str(value))]
    return shlex.join(["tickguard", "campaign", *arguments])


def _from_anywhere(name: str | None) -> str | Path | None:
    """A file's absolute path. A URL or a built-in name stays as it is."""
    if name and name.lower() not in DEMOS and "://" not in name and Path(name).exists():
        return Path(name).absolute()
    return name
