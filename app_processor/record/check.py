"""Checking a recorded run, or all the parts of a daemon's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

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
        checker = None
        for part, block in _while_armed(parts):
            progress.advance(len(block))
            if checker is None:
                zero = part.start_tick
                if zero is not None and zero > block.ticks[armed(block)][-1]:
                    zero = min(zero, _last_armed([part])[1])
                checker = Checker(specifications, zero)
            checker.add(block)
        if checker is None:
            raise InputError(f"{folder}: the governor was never armed; there is nothing to check")
        return checker


def _while_armed(parts: list[Run]) -> Iterator[tuple[Run, Trace]]:
    """The rows from the first armed one to the last, with their parts."""
    blocks = ((index, block) for index, part in enumerate(parts) for block in part.blocks())
    last_armed, begun = cache(partial(_last_armed, parts)), False
    following = next(blocks, None)
    while following:
        (index, block), following = following, next(blocks, None)
        held = np.flatnonzero(armed(block))
        if not (begun or len(held)):
            continue
        first, end = 0 if begun else held[0], held[-1] + 1 if len(held) else 0
        # Finding the last arming takes another pass, so it is sought only where that matters.
        goes_on = end == len(block) or (following and last_armed() > (index, block.ticks[-1]))
        if kept := block[first : None if goes_on else end]:
            yield parts[index], kept
        if not goes_on:
            return
        begun = True


def _last_armed(parts: list[Run]) -> tuple[int, int]:
    """The part's index, and the tick."""
    return max(
        (index, int(ticks[-1]))
        for index, part in enumerate(parts)
        for block in part.blocks()
        if len(ticks := block.ticks[armed(block)])
    )
