"""Each predicate's margin: raw in its own unit, and scaled so that unlike ones can be compared."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.stl.signals import Signals, common_unit
from tickguard.app_processor.stl.syntax import Flag, Formula, Junction, Name, Not, Predicate
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest

# Stands for a margin of exactly zero, on the side that the comparison gives to a tie. The sign
# of a robustness is then the formula's truth, even for `<` or under `not`.
TIE = 1e-300


@dataclass(frozen=True)
class Margin:
    """The range of one predicate's raw margin, over the samples that the formula reads."""

    predicate: str
    unit: str
    scale: float | None
    least: float
    greatest: float


class Margins:
    def __init__(self, signals: Signals) -> None:
        self.seen: dict[Predicate, Margin] = {}
        self._signals = signals

    def scaled(self, atom: Flag | Predicate, span: slice) -> Floats:
        """What is simply true or false has an infinite margin, so it never masks a measured one."""
        if isinstance(atom, Flag) or self._is_label(atom):
            return np.where(self._truth(atom, span), math.inf, -math.inf)
        margin = self.raw(atom, span)
        if atom.scale is not None:
            with np.errstate(over="ignore"):
                margin /= atom.scale
        margin[margin == 0] = _tie(atom)
        return margin

    def bounds(self, node: Formula, span: slice) -> tuple[float, float]:
        """Below and above a formula's robustness over `span`, from its predicates' ranges."""
        match node:
            case Not((part,)):
                low, high = self.bounds(part, span)
                return -high, -low
            case Junction(every, parts):
                lows, highs = zip(*(self.bounds(part, span) for part in parts), strict=True)
                return (min(lows), min(highs)) if every else (max(lows), max(highs))
            case Predicate() if not self._is_label(node):
                self.raw(node, span)
                seen, tie = self.seen[node], _tie(node)
                scale = node.scale or 1.0
                return seen.least / scale or tie, seen.greatest / scale or tie
            case Flag() | Predicate():
                truth = self._truth(node, span)
                return (
                    math.inf if truth.all() else -math.inf,
                    math.inf if truth.any() else -math.inf,
                )
        return -math.inf, math.inf

    def raw(self, predicate: Predicate, span: slice) -> Floats:
        """Positive where the comparison holds."""
        margin = np.empty(span.stop - span.start)
        with np.errstate(all="ignore"):
            sides = (self._signals.term(part, span) for part in predicate.parts)
            (left, right), units = zip(*sides, strict=True)
            if "<" in predicate.operator:
                left, right = right, left
            np.subtract(left, right, out=margin)
        if predicate.operator in ("==", "!="):
            np.copysign(margin, -1 if predicate.operator == "==" else 1, out=margin)
        least, greatest = float(margin.min()), float(margin.max())
        if not -math.inf < least <= greatest < math.inf:
            when = self._signals.seconds(span.start + int(np.isfinite(margin).argmin()))
            raise InputError(f"`{predicate.text:.80}` is not a finite number at {when:g} s")
        if before := self.seen.get(predicate):
            least, greatest = min(least, before.least), max(greatest, before.greatest)
        unit = common_unit(*units)
        self.seen[predicate] = Margin(predicate.text, unit, predicate.scale, least, greatest)
        return margin

    def _is_label(self, predicate: Predicate) -> bool:
        left, right = predicate.parts
        if not (isinstance(left, Name) and isinstance(right, Name)):
            return False
        return predicate.operator in ("==", "!=") and self._signals[left.name].labels is not None

    def _truth(self, atom: Flag | Predicate, span: slice) -> NDArray[np.bool_]:
        if isinstance(atom, Flag):
            if (signal := self._signals[atom.name]).values.dtype != bool:
                raise InputError(f"'{atom.name}' is not a condition; compare it with something")
            return signal.values[span]
        name, word = (part.name for part in atom.parts if isinstance(part, Name))
        signal = self._signals[name]
        labels = signal.labels or {}
        code = next((labels[label] for label in labels if label.lower() == word.lower()), None)
        if code is None:
            raise InputError(f"'{name}' is never {word!r:.40}; {suggest(word, labels)}")
        return np.asarray((signal.values[span] == code) == (atom.operator == "=="))


def _tie(predicate: Predicate) -> float:
    return -TIE if predicate.operator in ("<", ">", "!=") else TIE
