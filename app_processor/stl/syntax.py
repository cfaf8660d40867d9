"""The tree of a formula. A term has a value at each sample, and a formula has a robustness."""

import math
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    """A signal, or a label such as TRACK."""

    name: str


@dataclass(frozen=True)
class Arithmetic:
    operator: str  # + - * / abs min max
    parts: tuple["Term", ...]


Term: TypeAlias = Number | Name | Arithmetic


@dataclass(frozen=True)
class Window:
    """Seconds from now, both ends included. Without an end it stops where the trace does."""

    start: float = 0.0
    end: float = math.inf


@dataclass(frozen=True)
class Flag:
    """A signal that is true or false."""

    name: str


@dataclass(frozen=True)
class Predicate:
    operator: str  # < <= > >= == !=
    parts: tuple[Term, Term]
    text: str
    scale: float | None = None  # its margin is divided by this


@dataclass(frozen=True)
class Not:
    parts: tuple["Formula"]


@dataclass(frozen=True)
class Junction:
    every: bool  # `and`; otherwise `or`
    parts: tuple["Formula", ...]


@dataclass(frozen=True)
class Temporal:
    """`always` or `eventually`. It is unbounded if the formula gives no window."""

    every: bool  # `always`; otherwise `eventually`
    window: Window
    parts: tuple["Formula"]


@dataclass(frozen=True)
class Until:
    window: Window
    parts: tuple["Formula", "Formula"]


Formula: TypeAlias = Flag | Predicate | Not | Junction | Temporal | Until


def height(node: Term | Formula) -> int:
    """Levels in the tree, counted without recursion."""
    level, count = [node], 0
    while level:
        level, count = [part for each in level for part in getattr(each, "parts", ())], count + 1
    return count


def names(node: Term | Formula) -> set[str]:
    """The signals and labels in it."""
    if isinstance(node, Name | Flag):
        return {node.name}
    return set().union(*map(names, getattr(node, "parts", ())))


def is_temporal(node: Term | Formula) -> bool:
    return isinstance(node, Temporal | Until) or any(map(is_temporal, getattr(node, "parts", ())))


def horizon(node: Term | Formula) -> float:
    """How many seconds ahead of a moment its value there can depend on."""
    ahead = node.window.end if isinstance(node, Temporal | Until) else 0.0
    return ahead + max(map(horizon, getattr(node, "parts", ())), default=0.0)
