"""Activations that an exporter spelled out in several nodes, such as GELU, SiLU and Mish.

Bounded node by node, `x * sigmoid(x)` has no bound. Here it is one function of `x`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import erf, expit

SATURATED = 40.0  # beyond this, each gate's slope is constant to the last digit
POINTS = 200_001
MARGIN = 1e-6  # of the steepest slope, for what lies between two points
ZERO, ONE, X = Polynomial([0.0]), Polynomial([1.0]), Polynomial([0.0, 1.0])


def _softplus(u: Any) -> Any:
    return np.logaddexp(0, u)


GATES: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "Sigmoid": (expit, lambda u: expit(u) * expit(-u)),
    "Tanh": (np.tanh, lambda u: np.cosh(u) ** -2),
    "Erf": (erf, lambda u: 2 / math.sqrt(math.pi) * np.exp(-u * u)),
    "Softplus": (_softplus, expit),
    "Mish": (lambda u: np.tanh(_softplus(u)), lambda u: expit(u) * np.cosh(_softplus(u)) ** -2),
    "Ramp": (lambda u: u.clip(0, 1), lambda u: (u > 0) & (u < 1)),
}
"""Each function, and its derivative."""


@dataclass(frozen=True)
class Curve:
    """`lift(x) + outer(x) * gate(inner(x))`. A method gives None for a result of another form."""

    lift: Polynomial
    outer: Polynomial | None = None
    gate: str = ""
    inner: Polynomial | None = None

    def plus(self, other: "Curve") -> "Curve | None":
        gated, plain = (self, other) if self.gate else (other, self)
        return None if plain.gate else replace(gated, lift=gated.lift + plain.lift)

    def times(self, other: "Curve") -> "Curve | None":
        gated, plain = (self, other) if self.gate else (other, self)
        if plain.gate or (lift := gated.lift * plain.lift).degree() > 3:
            return None
        return replace(gated, lift=lift, outer=gated.outer and gated.outer * plain.lift)

    def through(self, gate: str) -> "Curve | None":
        if (gate, self.gate) == ("Tanh", "Softplus") and (self.lift, self.outer) == (ZERO, ONE):
            return replace(self, gate="Mish")
        return None if self.gate else Curve(ZERO, ONE, gate, self.lift)

    def clipped(self, low: float, high: float) -> "Curve | None":
        if self.gate or not high > low:
            return None
        return Curve(low * ONE, (high - low) * ONE, "Ramp", (self.lift - low) / (high - low))

    def slopes(self) -> tuple[float, float] | None:
        """The least and the greatest slope over all numbers; None if that is not known."""
        if self.lift.trim().degree() > 1:
            return None
        level = float(self.lift.deriv()(0))
        if self.outer is None or self.inner is None:
            return level, level
        outer, inner = self.outer.trim(), self.inner.trim()
        turns = np.isreal(inner.deriv().roots()).any()
        if turns or not inner.degree() or outer.degree() > (self.gate != "Softplus"):
            return None

        def where(value: float) -> float:
            roots = (inner - value).roots()
            return float(roots[np.abs(roots.imag).argmin()].real)

        corners = [where(edge + side) for edge in (0, 1) for side in (-1e-9, 1e-9)]
        x = np.append(np.linspace(where(-SATURATED), where(SATURATED), POINTS), corners)
        gate, slope = GATES[self.gate]
        u = inner(x)
        found = level + outer.deriv()(x) * gate(u) + outer(x) * slope(u) * inner.deriv()(x)
        margin = MARGIN * np.abs(found).max()
        return float(found.min() - margin), float(found.max() + margin)
