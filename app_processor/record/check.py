"""Checking a recorded run, or all the parts of a daemon's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record.layout import JSON
from tickguard.app_processor.record.parts import merge
from tickguard.app_processor.record.reader import Run, open_parts
from tickguard.app_processor.record.summary import SummaryBuilder, read_summary
from tickguard.app_processor.record.verdict import FAILING
from tickguard.app_processor.stl.checker import Checker, deciding
from tickguard.app_processor.stl.outcome import Outcome
from tickguard.app_processor.stl.signals import MIXED
from tickguard.app_processor.stl.specification import Specification
from tickguard.protocol.errors import InputError
from tickguard.protocol.trace import Trace, armed

VERSION = 1


@dataclass(frozen=True)
class CheckResult:
    outcomes: list[Outcome]
    start: float  # of the trace, in seconds from time zero
    end: float
    warnings: list[str]
    summary: dict[str, JSON]  # at least what the verdict's wording needs
    verdict: str
    """The worst outcome's, unless the run itself is `violated` or `incomplete`."""

    @property
    def worst(self) -> Outcome:
        return min(self.outcomes, key=Outcome.rank)

    def to_json(self) -> dict[str, Any]:
        """The keys of the worst outcome, and then all of them."""
        return (self.worst.to_json() if self.outcomes else {}) | {
            "version": VERSION,
            "verdict": self.verdict,
            "run_verdict": self.summary["verdict"],
            "problems": self.summary["problems"],
            "policies": self.summary["policies"],
            "start": self.start,
            "end": self.end,
            "warnings": self.warnings,
            "specs": [outcome.to_json() for outcome in self.outcomes],
        }


def check_run(folder: Path, specifications: Sequence[Specification] = ()) -> CheckResult:
    """Check `specifications` from the first armed tick to the last. Default: judge the run anew."""
    parts = open_parts(folder)
    if specifications:
        summary = merge([read_summary(part) for part in parts])
        checker = _check_formulas(folder, parts, specifications)
        outcomes, spans = checker.outcomes(), [(checker.start, checker.end)]
        ticks, missing = checker.ticks, checker.missing
        verdict = min(outcomes, key=Outcome.rank).verdict
        # Ticks that were never recorded could have broken a formula.
        gaps = any(problem["kind"] in ("record", "governor") for problem in summary["problems"])
        failing = "incomplete" if gaps and verdict == "holds" else None
    else:
        summaries, outcomes, spans, ticks, missing = [], [], [], 0, 0
        for part in parts:
            builder = SummaryBuilder(part, brief=True)
            summaries.append(builder.read())
            checker = builder.judge.checker
            outcomes = deciding((), [*outcomes, *builder.judge.outcomes])
            spans.append((checker.start, checker.end))
            ticks, missing = ticks + checker.ticks, missing + checker.missing
        summary, verdict = merge(summaries), "holds"
        failing = summary["verdict"] if summary["verdict"] in FAILING else None
    warnings = [
        f"{outcome.name} compares unlike units, so only the sign of its robustness means "
        "anything; give each comparison a scale, as in `x <= 1 scale 0.1`"
        for outcome in outcomes
        if outcome.unit == MIXED and math.isfinite(outcome.robustness)
    ]
    if missing:
        warnings.append(
            f"{folder}: the record has {ticks - missing:,} of {ticks:,} ticks; each row "
            "stands until the next, so what happened between them is not checked"
        )
    warnings += [text for part in parts for text in part.warnings]
    return CheckResult(outcomes, spans[0][0], spans[-1][1], warnings, summary, failing or verdict)


def _check_formulas(
    folder: Path, parts: list[Run], specifications: Sequence[Specification]
) -> Checker:
    with show_progress("checking the run", unit="ticks") as progress:
        spans = {index: span for index, part in enumerate(parts) if (span := _armed_span(part))}
        if not spans:
            raise InputError(f"{folder}: the governor was never armed; there is nothing to check")
        first, last = min(spans), max(spans)
        zero = parts[first].start_tick
        checker = Checker(specifications, None if zero is None else min(zero, spans[first][1]))
        for index in range(first, last + 1):
            since = spans[first][0] if index == first else -math.inf
            until = spans[last][1] if index == last else math.inf
            for block in parts[index].blocks():
                progress.advance(len(block))
                if (kept := (block.ticks >= since) & (block.ticks <= until)).any():
                    checker.add(Trace(block.envelope, block.ticks[kept], block.rows[kept]))
        return checker


def _armed_span(run: Run) -> tuple[int, int] | None:
    """The first armed tick and the last."""
    span = None
    for block in run.blocks():
        if len(ticks := block.ticks[armed(block)]):
            span = span[0] if span else int(ticks[0]), int(ticks[-1])
    return span
