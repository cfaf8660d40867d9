"""Checking a recorded run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tickguard.app_processor.progress import Progress, show_progress
from tickguard.app_processor.record import Run, open_run
from tickguard.app_processor.record.measures import armed
from tickguard.app_processor.record.reader import join
from tickguard.app_processor.stl.outcome import WORST_FIRST, Outcome
from tickguard.app_processor.stl.promise import promise
from tickguard.app_processor.stl.signals import MIXED
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.stream import StreamingEvaluator
from tickguard.app_processor.stl.trace_signals import TraceSignals
from tickguard.protocol.errors import InputError
from tickguard.protocol.trace import Trace

VERSION = 1
SEGMENT_TICKS = 32_768
LEAD_TICKS = 1000  # before the first arming, since the promise is about arming too


@dataclass(frozen=True)
class CheckResult:
    outcomes: list[Outcome]
    start: float  # of the trace, in seconds from time zero
    end: float
    warnings: list[str]

    @property
    def worst(self) -> Outcome:
        return min(self.outcomes, key=lambda o: (WORST_FIRST.index(o.verdict), o.robustness))

    def to_json(self) -> dict[str, Any]:
        """The keys of the worst outcome, and then all of them."""
        return self.worst.to_json() | {
            "version": VERSION,
            "start": self.start,
            "end": self.end,
            "warnings": self.warnings,
            "specs": [outcome.to_json() for outcome in self.outcomes],
        }


def check_run(folder: Path, specifications: Sequence[Specification] = ()) -> CheckResult:
    """Check `specifications` from the first armed tick to the last. Default: the promise."""
    with show_progress("checking the run", unit="ticks") as progress:
        return _check(open_run(folder), specifications, progress)


def _check(run: Run, specifications: Sequence[Specification], progress: Progress) -> CheckResult:
    first, last, end = _armed_ticks(run)
    if not specifications:
        specifications, first, last = promise(run.profile), first - LEAD_TICKS, end
    zero = None if run.start_tick is None else min(run.start_tick, last)
    segments = _signals(run, _segments(run, first, last, progress), zero)
    signals = next(segments)
    streams = [StreamingEvaluator(specification, signals) for specification in specifications]
    start, ticks, missing = signals.seconds(0), signals.length, signals.missing
    for signals in segments:
        ticks, missing = ticks + signals.length, missing + signals.missing
        for stream in streams:
            stream.add(signals)
    outcomes = [stream.outcome() for stream in streams]
    warnings = [
        f"{outcome.name} compares unlike units, so only the sign of its robustness means "
        "anything; give each comparison a scale, as in `x <= 1 scale 0.1`"
        for outcome in outcomes
        if outcome.unit == MIXED and math.isfinite(outcome.robustness)
    ]
    if missing:
        warnings.append(
            f"{run.folder}: the record has {ticks - missing:,} of {ticks:,} ticks; each row "
            "stands until the next, so what happened between them is not checked"
        )
    warnings += run.warnings
    return CheckResult(outcomes, start, signals.seconds(signals.length - 1), warnings)


def _armed_ticks(run: Run) -> tuple[int, int, int]:
    """The first armed tick, the last armed tick, and the record's last tick."""
    ends: list[int] = []
    for block in run.blocks():
        if len(ticks := block.ticks[armed(block)]):
            ends = [ends[0] if ends else int(ticks[0]), int(ticks[-1])]
    if not ends:
        raise InputError(f"{run.folder}: the governor was never armed; there is nothing to check")
    return ends[0], ends[1], int(block.ticks[-1])


def _segments(run: Run, first: int, last: int, progress: Progress) -> Iterator[Trace]:
    parts: list[Trace] = []
    for block in run.blocks():
        progress.advance(len(block))
        if (kept := (block.ticks >= first) & (block.ticks <= last)).any():
            parts.append(Trace(block.envelope, block.ticks[kept], block.rows[kept]))
        if parts and parts[-1].ticks[-1] - parts[0].ticks[0] >= SEGMENT_TICKS:
            yield join(parts)
            parts = []
    if parts:
        yield join(parts)


def _signals(run: Run, segments: Iterator[Trace], zero: int | None) -> Iterator[TraceSignals]:
    signals = None
    for segment in segments:
        try:
            signals = TraceSignals(segment, zero, signals)
        except InputError as error:
            raise InputError(f"{run.folder}: {error}") from None
        yield signals
