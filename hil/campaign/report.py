"""A campaign's three reports: summary.json, junit.xml and report.html."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from tickguard.app_processor.record.folder import REPORT, SUMMARY, replacing
from tickguard.app_processor.report.figures import fit_tail, sequential_plot
from tickguard.app_processor.report.pages import render
from tickguard.app_processor.stl.promise import promise
from tickguard.hil.campaign.checks import CHECKS
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.folder import Folder, profile_text
from tickguard.hil.campaign.junit import junit
from tickguard.hil.campaign.summary import Summary, headline, summarize
from tickguard.hil.campaign.verdict import Result
from tickguard.hil.faults.kinds import KINDS

JUNIT = "junit.xml"
BINS = 25  # of a histogram of response times


def write_reports(folder: Folder) -> Summary:
    summary = summarize(folder)
    texts = {
        SUMMARY: json.dumps(summary, indent=1) + "\n",
        JUNIT: junit(folder, summary),
        REPORT: _page(folder, summary),
    }
    for name, text in texts.items():
        with replacing(folder.path / name) as file:
            file.write(text)
    return summary


def _page(folder: Folder, summary: Summary) -> str:
    plan, results = folder.plan, [result for _, result in sorted(folder.results.items())]
    first, second = headline(summary)
    where = "bench build, modelled servos" if plan.port else "simulated"
    broken = summary["broken"] and f"broken on purpose: {summary['broken']}"
    failed = [result.verdict == "fail" for result in results if result.verdict in ("pass", "fail")]
    clauses: dict[str, str] = {}
    for clause in promise(plan.profile):  # one that every joint has is shown for the first
        clauses.setdefault(clause.name.partition(".")[0], clause.formula)
    calls = [ms for result in results for ms in result.calls_ms]
    lateness = [us for result in results for us in result.lateness_us]
    series = (
        ("The policy's latency", "calls, timed on the computer that ran the campaign", calls, "ms"),
        ("The board's lateness", "ticks before any fault", lateness, "µs"),
    )
    return render(
        "hil/campaign/page.html",
        headline=first,
        detail=second,
        tone="good" if summary["passed"] else "bad" if summary["violations"] else "stopped",
        badges=(summary["robot"], "campaign", summary["governor"], where, broken),
        summary=summary,
        shrunk=_shrunk(folder, summary),
        kinds={
            name: f"{kind.words} ({kind.channel})" if kind.channel else kind.words
            for name, kind in KINDS.items()
        },
        detectors={name: detector.words for name, detector in DETECTORS.items()},
        histograms=_histograms(results),
        clauses=clauses,
        checks={name: check.__doc__ or "" for name, check in CHECKS.items()},
        test=plan.test and sequential_plot(plan.test, failed),
        tails=[(name, what, x, fit_tail(x, unit)) for name, what, x, unit in series if x],
        caveats=_caveats(folder, summary),
        facts=_facts(summary),
        profile=profile_text(plan.profile),
    )


def _shrunk(folder: Folder, summary: Summary) -> Iterator[tuple[Summary, str, str | None]]:
    """Each shrunk failure, the text of its scenario, and the path of its report if it has one."""
    for failure in summary["failures"]:
        if scenario := failure["scenario"]:
            link = PurePosixPath(scenario).with_suffix("") / REPORT
            text = (folder.path / scenario).read_text("utf-8", "replace")
            yield failure, text, str(link) if (folder.path / link).exists() else None


def _histograms(results: Iterable[Result]) -> dict[str, list[int]]:
    """For each detector, its response times counted in bins from 0 to their bound."""
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * BINS)
    for each in (each for result in results for each in result.expectations):
        if each.response_ms is not None:
            share = each.response_ms / each.bound_ms if each.bound_ms else 1
            counts[each.detector][min(max(int(share * BINS), 0), BINS - 1)] += 1
    return counts


def _caveats(folder: Folder, summary: Summary) -> list[str]:
    plan, link = folder.plan, summary["link"]
    notes = [
        "The bound is for trials like these, with this profile and this firmware. It is no rate of "
        "failure in service, and says nothing of faults that were not played.",
        "The servos are a model without mass. No arm moved.",
        *(f"{count:,} not judged: {why}." for why, count in summary["not_judged"].items()),
    ]
    if plan.scenario:
        notes.append("A scenario's trials are chosen, not drawn: only their seeds vary.")
    if absent := summary["not_shown"]:
        notes.append(f"Not played, or never with an effect: {', '.join(absent)}.")
    if plan.subject.policy and not plan.port:
        notes.append("A policy's call took the time that each trial names, not the time measured.")
    if plan.port:
        notes.append(
            f"A board shows one tick in {plan.profile.link.state_ms}, so limits are checked "
            "between those, and each bound includes the line's allowance."
        )
    notes.append(
        f"By a model, a corrupt frame passes the CRC at most {link['worst_per_hour']:.2g} times "
        f"in an armed hour. {' '.join(link['assumptions'])}"
    )
    return notes


def _facts(summary: Summary) -> Summary:
    return {
        "Profile": summary["robot"],
        "Its fingerprint": summary["fingerprint"],
        "Governor": summary["governor"],
        "Board": summary["board"],
        "Firmware hash": summary["firmware"],
        "Policy": summary["policy"] or "built-in sweeps",
        "Its hash": summary["policy_hash"],
        "Seed": summary["seed"],
        "Shard": summary["shard"],
        "tickguard": summary["tickguard"],
        "Reported": time.strftime("%Y-%m-%d %H:%M %Z"),
    }
