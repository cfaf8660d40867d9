"""Whether a run kept to its live obstacles, judged in floating point from the lists as sent."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tickguard.app_processor.record.reader import Run
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.barrier_table import BAND_M, DIP_M
from tickguard.protocol.robot.envelope import TICK_S, Envelope
from tickguard.protocol.robot.obstacles import ObstacleList, Zones
from tickguard.protocol.robot.workspace import Workspace
from tickguard.protocol.trace import Trace, join, lists_in_force

STRIDE = 10  # ticks between the poses that are compared
OVERLAP = 1000  # ticks of one block that are judged again with the next, beside a stop's
MOST_DEEPER_M = BAND_M + DIP_M  # that a receding link may lose, as a face turns about its edge


class ObstacleJudge:
    """A link goes deeper if it moves toward an obstacle that can have reached it by then.

    That counts only where it holds of every list since the time that a stop takes.
    """

    def __init__(self, run: Run) -> None:
        self.breaches: dict[str, str] = {}
        """The first of each kind, in words."""
        self._run, self._settings = run, run.profile.obstacles
        self._unread = run.obstacle_lists()
        self._lists: list[tuple[int, int, ObstacleList]] = []  # with their ticks and sequences
        self._tail: list[Trace] = []

    @cached_property
    def _envelope(self) -> Envelope:
        return Envelope(self._run.profile)

    @cached_property
    def _workspace(self) -> Workspace:
        table = self._envelope.barriers
        rules = [rule for group in table.live for rule in group.rules] if table else []
        return Workspace(self._run.profile, rules, self._envelope.slots)

    def add(self, block: Trace) -> None:
        if not (self._settings.required or (block.word(wire.LAYOUT) >> wire.LIST_SHIFT).any()):
            return
        trace = join([*self._tail, block])
        taken, ticks = trace.word(wire.LAYOUT) >> wire.LIST_SHIFT, trace.ticks
        self._lists += self._read_until(int(ticks[-1]))
        in_force = lists_in_force(trace, [sent[:2] for sent in self._lists])

        evidence = np.array([*(each.evidence for *_, each in self._lists), np.inf])[in_force]
        lapsed = (ticks - evidence > self._settings.lapse_ms) | (
            taken == 0
        ) & self._settings.required
        if len(late := ticks[lapsed & (trace.word(wire.STATE) == wire.TRACK)]):
            self._note("obstacle_lapse", "the arm moved without a fresh list of obstacles", late[0])
        sampled = np.diff(ticks // STRIDE, prepend=-1) != 0
        self._check_depth(ticks[sampled], trace[sampled].command, in_force[sampled])

        kept = ticks >= ticks[-1] - OVERLAP - self._envelope.stopping_ticks
        needed = in_force[kept & (in_force >= 0)]
        self._tail = [trace[kept]]
        self._lists = self._lists[int(needed.min(initial=max(len(self._lists) - 100, 0))) :]

    def _read_until(self, tick: int) -> Iterator[tuple[int, int, ObstacleList]]:
        for sent in self._unread:
            yield sent
            if sent[0] > tick:
                return

    def _check_depth(self, ticks: Ints, poses: Floats, in_force: Ints) -> None:
        stop = math.ceil(self._envelope.stopping_ticks)
        before = np.searchsorted(ticks, np.roll(ticks, 1) - stop, "right") - 1
        oldest = np.where(before >= 0, in_force[before], -1)
        moved = np.diff(poses, axis=0, prepend=poses[:1]).any(axis=1)
        rows = np.flatnonzero(moved & (oldest >= 0) & (in_force >= oldest))
        deeper = np.zeros(len(ticks))
        for alike in (
            np.split(rows, np.flatnonzero(np.diff(in_force[rows])) + 1) if len(rows) else ()
        ):
            deeper[alike] = self._deeper(in_force[alike[0]], ticks, poses, alike)
        depth = 0.0
        for row in np.flatnonzero(deeper > 0):
            for index in range(oldest[row], in_force[row]):
                deeper[row] = min(
                    deeper[row], self._deeper(index, ticks, poses, np.array([row]))[0]
                )
            depth = deeper[row] + depth * (deeper[row - 1] > 0)
            if depth > MOST_DEEPER_M:
                self._note("obstacle", "the command went deeper into a live obstacle", ticks[row])
                return

    def _deeper(self, index: int, ticks: Ints, poses: Floats, rows: Ints) -> Floats:
        """The most metres that a link has gone deeper under one list, since the row before each."""
        sightings, workspace = (
            self._lists[index][2].sightings[: self._envelope.slots],
            self._workspace,
        )
        if not sightings:
            return np.zeros(len(rows))
        workspace.place(Zones(tuple(each for each, _ in sightings), np.zeros(len(sightings))))
        swells = np.array([each.speed * TICK_S * (ticks[rows] - seen) for each, seen in sightings])
        swells = swells.take(workspace.slots - 1, 0, mode="clip").T
        before, after = (
            workspace.margins(poses[at], swells.max() + 1e-9) for at in (rows - 1, rows)
        )
        return np.asarray((np.minimum(before, swells) - after).max(axis=1).clip(0))

    def _note(self, kind: str, text: str, tick: int) -> None:
        seconds = (tick - (self._run.start_tick or 0)) * TICK_S
        self.breaches.setdefault(kind, f"{text} at {seconds:.2f} s")
