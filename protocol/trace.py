"""Rows of governor state as named arrays in joint units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol, Self

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Bools, Floats, Ints, Words
from tickguard.protocol.robot.profile import Profile

GAUGES = ("load", "temperature", "heat")  # of a `Trace`
CLOCK_SLACK = 1000  # ticks by which a host may misjudge the governor's clock


def row_words(joints: int) -> int:
    """Words in one STATE body, which is one row of a trace."""
    return wire.STATUS_WORDS + wire.JOINT_WORDS * joints


@cache
def word_names(joints: int) -> tuple[str, ...]:
    """A name for each word of a row, so that a stored row can be read after words are added."""
    joint = _names_between("COMMAND", "JOINT_WORDS")
    each = (f"{name}.{index}" for index in range(joints) for name in joint)
    return (*_names_between("TICK", "STATUS_WORDS"), *each)


def _names_between(first: str, count: str) -> list[str]:
    """The words that `wire` defines from `first` up to `count`. Each may span several."""
    constants = list(vars(wire))
    defined = constants[constants.index(first) : constants.index(count)]
    starts = {getattr(wire, name): name for name in defined}
    names = []
    for index in range(getattr(wire, count)):
        start = max(start for start in starts if start <= index)
        names.append(starts[start] if start == index else f"{starts[start]}+{index - start}")
    return names


def lists_in_force(trace: "Trace", sent: Sequence[tuple[int, int]]) -> Ints:
    """For each row, the index of its list of obstacles in `sent`, or -1.

    Those are each a tick and a sequence number, in order. Numbers repeat, so the latest counts.
    """
    listed = trace.word(wire.LAYOUT) >> wire.LIST_SHIFT
    begins = np.diff(listed, prepend=-1) != 0
    ticks, sequences = np.array([(0, 0), *sent]).T[:, 1:]
    numbers, found = sequences % wire.LIST_NUMBERS + 1, []
    for tick, number in zip(trace.ticks[begins], listed[begins], strict=True):
        alike = np.flatnonzero((numbers == number) & (ticks <= tick + CLOCK_SLACK))
        found.append(alike.max(initial=-1))
    return np.asarray(np.array(found, np.int64)[begins.cumsum() - 1])


def unwrap(tick: int, near: int) -> int:
    """The ever-growing tick closest to `near` that wraps to `tick` on the wire."""
    return near + ((tick - near + wire.HALF) & wire.WRAP) - wire.HALF


class Scale(Protocol):
    """What gives counts their meaning: an `Envelope`, or a record's copy of one's scale."""

    @property
    def profile(self) -> Profile: ...

    @property
    def window(self) -> int: ...

    def to_units(self, counts: Floats | Ints) -> Floats: ...


@dataclass(frozen=True)
class Trace:
    """Rows in order of time: one a tick from a simulation, one a STATE message from a board."""

    envelope: Scale
    ticks: Ints  # never wrapping
    rows: Words

    @classmethod
    def from_rows(cls, envelope: Scale, rows: Words, near: int | None = None) -> Self:
        """Unwrap the rows' ticks, the first of them to the value closest to `near`."""
        raw = rows[:, wire.TICK].astype(np.int64)
        if not len(raw):
            return cls(envelope, raw, rows)
        first = int(raw[0]) if near is None else unwrap(int(raw[0]), near)
        raw[1:] = (raw[1:] - raw[:-1]) & wire.WRAP
        raw[0] = first
        return cls(envelope, raw.cumsum(), rows)

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Trace":
        return Trace(self.envelope, self.ticks[rows], self.rows[rows])

    def word(self, index: int) -> Ints:
        """One status word of every row, such as `wire.STATE` or `wire.CAUSE`."""
        return self.rows[:, index].astype(np.int64)

    def joint_word(self, index: int) -> Ints:
        """One word of every joint in every row, such as `wire.MEASURED`: [rows, joints]."""
        return self.stored(index).astype(np.int64)

    def stored(self, index: int) -> Words:
        """The same words as they are in the rows, without a copy."""
        return self.rows[:, wire.STATUS_WORDS + index :: wire.JOINT_WORDS]

    @property
    def command(self) -> Floats:
        counts = self.stored(wire.FRACTION) / self.envelope.window
        counts += self.stored(wire.COMMAND)
        return self.envelope.to_units(counts)

    @property
    def measured(self) -> Floats:
        return self.envelope.to_units(self.stored(wire.MEASURED).astype(np.float64))

    @property
    def limited(self) -> Ints:
        """The bits of what held each joint back: [rows, joints]."""
        return self.joint_word(wire.LIMITED) & wire.LIMITS_MASK

    @property
    def load(self) -> Floats:
        """As a share of each joint's greatest; NaN where its drive gave none."""
        steps = self._gauge(wire.LOAD_SHIFT, wire.LOAD_MASK)
        return np.where(steps, (steps * wire.LOAD_STEP - wire.LOAD_BIAS) / wire.FULL_LOAD, np.nan)

    @property
    def temperature(self) -> Floats:
        """In degrees Celsius; NaN where its drive gave none."""
        celsius = self._gauge(wire.TEMPERATURE_SHIFT, wire.GAUGE_MASK)
        return np.where(celsius, celsius, np.nan)

    @property
    def heat(self) -> Floats:
        """The governor's estimate, as a share of the heat that stops the arm."""
        return self._gauge(wire.HEAT_SHIFT, wire.GAUGE_MASK) / 100

    def _gauge(self, shift: int, mask: int) -> Floats:
        return (self.stored(wire.LIMITED) >> shift & mask).astype(np.float64)

    def rates(self) -> Iterator[Floats]:
        """The exact command's first, second and third divided differences, as [rows, joints].

        They are in counts over the window, and ticks. The nth starts at row n.
        """
        rate: Floats = np.multiply(self.stored(wire.COMMAND), self.envelope.window, dtype=float)
        rate += self.stored(wire.FRACTION)
        for order in (1, 2, 3):
            rate, spans = rate[1:] - rate[:-1], self.ticks[order:] - self.ticks[:-order]
            uneven = np.flatnonzero(spans != order)
            rate[uneven] /= np.maximum(spans[uneven, None], 1) / order
            yield rate

    @property
    def evidence_age(self) -> Ints:
        """In ticks. It means something only once the arming's first chunk has started."""
        return (self.word(wire.TICK) - self.word(wire.EVIDENCE)) & wire.WRAP


def join(parts: list[Trace]) -> Trace:
    """In memory each word's values lie together, as arithmetic on columns is fastest so."""
    if len(parts) == 1:
        return parts[0]
    ticks = np.concatenate([part.ticks for part in parts])
    rows = np.empty((len(ticks), parts[0].rows.shape[1]), np.uint32, order="F")
    return Trace(parts[0].envelope, ticks, np.concatenate([part.rows for part in parts], out=rows))


def armed(trace: Trace) -> Bools:
    """Which rows hold a command. A fault keeps the drives powered, so its rows do."""
    state, arming = trace.rows[:, wire.STATE], trace.rows[:, wire.ARMING]
    return np.asarray((state != wire.DISARMED) & (arming > 0))
