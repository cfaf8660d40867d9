"""Named, evenly sampled signals, and the values and units of terms over them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.stl.syntax import Name, Number, Term
from tickguard.app_processor.stl.tokens import quoted
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest

MIXED = "mixed"  # the unit of a sum or comparison of unlike things
OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass(frozen=True)
class Signal:
    """Floats in `unit`, or booleans, or the integer codes of `labels`."""

    values: NDArray[Any]
    unit: str = ""
    labels: Mapping[str, int] | None = None


class Signals:
    """`length` samples of each signal, `rate` a second. Each is computed on first use.

    Time is zero at sample `origin`, which may lie outside, and sample 0 is taken at `first_tick`.
    """

    def __init__(
        self,
        factories: Mapping[str, Callable[[], Signal]],
        length: int,
        rate: float,
        origin: int = 0,
        first_tick: int = 0,
    ) -> None:
        self.length, self.rate, self.origin, self.first_tick = length, rate, origin, first_tick
        self.names = factories.keys()
        self._factories = factories
        self._cache: dict[str, Signal] = {}

    def __getitem__(self, name: str) -> Signal:
        if name not in self._cache:
            if name not in self._factories:
                hint = suggest(quoted(name), map(quoted, self._factories))
                raise InputError(f"no signal {name!r:.80}; {hint}")
            self._cache[name] = self._factories[name]()
        return self._cache[name]

    def clear_cache(self) -> None:
        """Free the signals computed so far."""
        self._cache.clear()

    def seconds(self, sample: int) -> float:
        return (sample - self.origin) / self.rate

    def term(self, term: Term, span: slice) -> tuple[Floats | float, str]:
        """A term's values over `span`, and their unit. A plain number has none."""
        if isinstance(term, Number):
            return term.value, ""
        if isinstance(term, Name):
            signal = self[term.name]
            if signal.labels is not None:
                example = f"{term.name} == {next(iter(signal.labels))}"
                raise InputError(f"'{term.name}' is not a number; write it as in `{example}`")
            if signal.values.dtype == bool:
                raise InputError(f"'{term.name}' is true or false, not a number; write it alone")
            return signal.values[span], signal.unit
        values, units = zip(*(self.term(part, span) for part in term.parts), strict=True)
        if term.operator == "abs":
            return np.abs(values[0]), units[0]
        return reduce(OPERATORS[term.operator], values), _unit(term.operator, *units)


def common_unit(*units: str) -> str:
    named = set(units) - {""}
    return MIXED if len(named) > 1 else "".join(named)


def _unit(operator: str, *units: str) -> str:
    if operator not in ("*", "/") or not units[1] or MIXED in units:
        return common_unit(*units)
    left, right = (f"({unit})" if "/" in unit or "*" in unit else unit for unit in units)
    if operator == "*":
        return f"{left}*{right}" if left else units[1]
    return "" if left == right else f"{left or 1}/{right}"
