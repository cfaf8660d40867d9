"""A record's episodes, with their rows at a chosen rate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.record.export import rising_blocks
from tickguard.app_processor.record.folder import is_run
from tickguard.app_processor.record.footage import Footage, read_footage
from tickguard.app_processor.record.layout import Event
from tickguard.app_processor.record.marks import first_in_control, parse_mark
from tickguard.app_processor.record.reader import Run, open_parts
from tickguard.app_processor.record.samples import ProposedSamples
from tickguard.app_processor.runtime.events import TASKED
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Bools, Floats, Image, Ints
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import Trace, armed, join

RATE_HZ = 30.0
BRIDGED_TICKS = 250  # no row is made up within a longer gap in the record
BY_ROW = ("tick", "state", "control", "measured", "proposed", "command")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Episode:
    """Row `i` of each array is of one moment. Positions are [rows, joints], in the joints' units.

    The rows are `1 / rate_hz` apart, but for a reset or a gap in the record, which `tick` shows.
    A policy should learn `command`: it keeps every limit, and holds the arm up under its load.
    """

    profile: Profile
    about: dict[str, Any]  # as its record has it
    outcome: str | None
    """`success` or `failure`, if it was marked so."""
    task: str
    note: str
    rate_hz: float
    tick: Ints
    state: NDArray[np.str_]
    control: NDArray[np.str_]
    """`policy` or `operator`."""
    measured: Floats
    proposed: Floats
    """The newest row of whoever was in control that had fallen due; NaN before the first."""
    command: Floats
    footage: dict[str, Footage] = field(default_factory=dict)
    scripted: bool = False  # set where it is read as data: its policy's rows are a demonstration

    def __repr__(self) -> str:
        return f"Episode(outcome={self.outcome!r}, task={self.task!r}, rows={len(self.tick)})"

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self.footage)

    def frames(self, camera: str) -> Iterator[Image]:
        """For each row, the picture that a policy would have been shown: RGB [height, width, 3]."""
        if camera not in self.footage:
            hint = suggest(camera, self.footage) if self.footage else "it has none"
            raise InputError(f"the episode has no camera '{camera}'; {hint}")
        return self.footage[camera].pictures(self.tick)

    def pieces(self, kept: Bools | None = None) -> Iterator["Episode"]:
        """Each stretch of two rows or more, among those `kept`, that has no gap."""
        rows = np.arange(len(self.tick)) if kept is None else np.flatnonzero(kept)
        gaps = (np.diff(rows) > 1) | (np.diff(self.tick[rows]) > math.ceil(1000 / self.rate_hz))
        for piece in np.split(rows, np.flatnonzero(gaps) + 1):
            if len(piece) > 1:
                yield replace(self, **{name: getattr(self, name)[piece] for name in BY_ROW})


class _Part(NamedTuple):
    run: Run
    first_tick: int
    shift: int  # from its own ticks to those of the whole folder
    rows: dict[str, Any]  # the armed ones, by column


def read_episodes(path: Path, rate_hz: float = RATE_HZ) -> list[Episode]:
    """Of a run, of all the parts of a daemon's or an evaluation's folder, or of a folder of those.

    An episode goes from one mark to the next. Where there are none, each arming is one, or each
    stretch of it between two resets. It begins and ends with the governor following motion.
    """
    if not (isinstance(rate_hz, int | float) and 1 <= rate_hz <= 1000):
        raise InputError(f"rate_hz: should be 1 to 1000, not {rate_hz}")
    inside = [] if is_run(path) else [each for each in sorted(path.glob("*")) if is_run(each)]
    return [
        episode
        for folder in inside or [path]
        for sitting in _sittings(open_parts(folder), 1000 / rate_hz)
        for episode in _episodes(sitting, float(rate_hz))
    ]


def _sittings(runs: list[Run], period: float) -> Iterator[list[_Part]]:
    """The parts that one process recorded one after another. An episode may span them."""
    sitting: list[_Part] = []
    last: Trace | None = None
    for _, blocks in groupby(rising_blocks(runs), lambda each: each[0].path):
        tables, firsts = [], []
        for run, block, shift, armings in blocks:  # noqa: B007
            follows = last is not None and 0 < block.ticks[0] - last.ticks[0] <= BRIDGED_TICKS
            tables.append(_on_grid(block, last if follows else None, period))
            tables[-1]["arming"] += armings
            firsts.append(int(block.ticks[0]))
            last = block[np.array([-1])]
        rows = _joined(tables)
        due, proposed = ProposedSamples(run, from_start=False).until(math.inf)
        proposed = np.vstack([np.full(len(run.profile.joints), np.nan), proposed])
        rows["proposed"] = proposed[np.searchsorted(due, rows["tick"] + 0.5)]
        rows["tick"] += shift
        sitting.append(_Part(run, firsts[0], shift, rows))
        if run.outcome.get("ended_by") != "rotation":
            yield sitting
            sitting, last = [], None
    if sitting:
        yield sitting


def _on_grid(block: Trace, before: Trace | None, period: float) -> dict[str, Any]:
    """The block at each multiple of `period` that comes after the row `before`."""
    trace = join([before, block]) if before else block
    ticks = trace.ticks
    at = period * np.arange(math.floor(ticks[0] / period), math.ceil(ticks[-1] / period) + 1)
    at = at[(at > ticks[0] if before else at >= ticks[0]) & (at <= ticks[-1])]
    early, late = np.searchsorted(ticks, at, "right") - 1, np.searchsorted(ticks, at)
    bridged = max(BRIDGED_TICKS, 2 * trace.envelope.profile.link.state_ms)
    kept = (ticks[late] - ticks[early] <= bridged) & armed(trace)[early]
    at, first, second = at[kept], trace[early[kept]], trace[late[kept]]
    share = ((at - first.ticks) / np.maximum(second.ticks - first.ticks, 1))[:, None]
    return {
        "tick": np.rint(at).astype(np.int64),
        "arming": first.word(wire.ARMING),
        "state": np.take(codes.STATES, first.word(wire.STATE), mode="clip"),
        "measured": first.measured + share * (second.measured - first.measured),
        "command": first.command + share * (second.command - first.command),
    }


def _joined(tables: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _episodes(parts: list[_Part], rate_hz: float) -> Iterator[Episode]:
    first, rows = parts[0].run, _joined([part.rows for part in parts])
    events = [
        event.model_copy(update={"tick": event.tick + part.shift})
        for part in parts
        for event in part.run.events()
        if event.kind in ("episode", "control", "task")
    ]

    def in_force(kind: str, at_first: str, ticks: Ints) -> Any:
        changes = [event for event in events if event.kind == kind]
        texts = np.array([at_first, *(each.text.removeprefix(TASKED) for each in changes)], object)
        return texts[np.searchsorted([each.tick for each in changes], ticks, "right")]

    rows["control"] = in_force("control", first_in_control(first), rows["tick"]).astype(str)
    footage = read_footage((part.run.folder, part.first_tick, part.shift) for part in parts)
    marks = [event for event in events if event.kind == "episode"]
    for span, outcome, note in _marked(rows["tick"], marks) if marks else _unmarked(rows):
        span = span[rows["control"][span] != "reset"]  # noqa: PLW2901
        if len(tracked := span[rows["state"][span] == "TRACK"]) < 2:
            continue
        chosen = {name: rows[name][span[span.clip(*tracked[[0, -1]]) == span]] for name in BY_ROW}
        ticks = chosen["tick"]
        yield Episode(
            profile=first.profile,
            about=first.about,
            outcome=outcome if outcome in ("success", "failure") else None,
            # A task that is set just after the start is meant for this episode.
            task=in_force("task", str(first.about.get("task", "")), ticks[len(ticks) // 2]),
            note=note,
            rate_hz=rate_hz,
            footage={name: each for name, each in footage.items() if each.shows(ticks)},
            **chosen,
        )


def _marked(ticks: Ints, marks: list[Event]) -> Iterator[tuple[Ints, str, str]]:
    """The rows after each `start`, and those before a closing mark whose start is not held."""
    ends = [0, *np.searchsorted(ticks, [mark.tick for mark in marks]).tolist(), len(ticks)]
    said = pairwise([("", ""), *map(parse_mark, marks), ("", "")])
    for (begin, end), ((opening, note), (closing, remark)) in zip(
        pairwise(ends), said, strict=True
    ):
        closed = closing not in ("", "start")
        if opening == "start" or closed:
            notes = note * (opening == "start"), remark * closed
            yield np.arange(begin, end), closing, "; ".join(filter(None, notes))


def _unmarked(rows: dict[str, Any]) -> Iterator[tuple[Ints, str, str]]:
    cuts = (np.diff(rows["arming"]) != 0) | np.diff(rows["control"] == "reset")
    return (
        (span, "", "") for span in np.split(np.arange(len(rows["tick"])), cuts.nonzero()[0] + 1)
    )
