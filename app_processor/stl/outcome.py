"""One specification checked on one trace: its verdict, its robustness and the reason for them."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

from tickguard.app_processor.stl.margins import TIE, Margin
from tickguard.app_processor.stl.robustness import BEST, WORST, Decision, Robustness
from tickguard.app_processor.stl.signals import MIXED, Signals
from tickguard.app_processor.stl.specification import Specification
from tickguard.app_processor.stl.syntax import Flag

SCALED = "scale"  # the unit of a robustness whose every margin has a declared scale

Verdict = Literal["holds", "violated", "undecided"]
WORST_FIRST: tuple[Verdict, ...] = ("violated", "undecided", "holds")


@dataclass(frozen=True)
class Witness:
    """The predicate and moment that decide the robustness."""

    predicate: str
    tick: int
    time: float  # in seconds
    margin: float | None  # raw; None for what is simply true or false
    unit: str


@dataclass(frozen=True, kw_only=True)
class Outcome:
    name: str
    formula: str
    verdict: Verdict
    """`undecided` where a window passes the end of the trace, and the rest could change it."""
    robustness: float
    """Over the recorded samples. Infinite where no measured margin decides it."""
    unit: str
    past_end: bool
    witness: Witness | None
    margins: tuple[Margin, ...]

    def rank(self) -> tuple[int, float]:
        """The least is the worst."""
        return WORST_FIRST.index(self.verdict), self.robustness

    def to_json(self) -> dict[str, Any]:
        """JSON has no infinity, so such a robustness is null."""
        robustness = self.robustness if math.isfinite(self.robustness) else None
        return asdict(self) | {"robustness": robustness}


def evaluate(specification: Specification, signals: Signals, stop: int | None = None) -> Outcome:
    """With `stop`, an outermost unbounded `Temporal` ends before that sample."""
    with specification.located():
        return _evaluate(specification, signals, stop)


def _evaluate(specification: Specification, signals: Signals, stop: int | None) -> Outcome:
    robustness = Robustness(signals, stop)
    decision = robustness.at_zero(specification.tree)
    holds = decision.value > 0
    verdict: Verdict = "holds" if holds else "violated"
    if robustness.past_end:
        contrary = robustness.at_zero(specification.tree, WORST if holds else BEST)
        if (contrary.value > 0) != holds:
            verdict = "undecided"
    margins = tuple(robustness.margins.seen.values())
    units = {SCALED if margin.scale else margin.unit for margin in margins}
    return Outcome(
        name=specification.name,
        formula=specification.formula,
        verdict=verdict,
        robustness=0.0 if abs(decision.value) == TIE else decision.value,
        unit=MIXED if len(units) > 1 else "".join(units),
        past_end=robustness.past_end,
        witness=_witness(decision, robustness, signals),
        margins=margins,
    )


def _witness(decision: Decision, robustness: Robustness, signals: Signals) -> Witness | None:
    atom, sample = decision.atom, decision.sample
    if atom is None:
        return None
    when = signals.first_tick + sample, signals.seconds(sample)
    if isinstance(atom, Flag):
        return Witness(atom.name, *when, None, "")
    if atom not in robustness.margins.seen:
        return Witness(atom.text, *when, None, "")
    margin = float(robustness.margins.raw(atom, slice(sample, sample + 1))[0])
    return Witness(atom.text, *when, margin + 0.0, robustness.margins.seen[atom].unit)
