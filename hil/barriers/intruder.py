"""A simulated thing that closes on the arm at its speed bound, and the tracker that sees it."""

import bisect
import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.obstacles import slotted
from tickguard.app_processor.runtime.tracking import PERIOD_MS
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barrier_layout import MOST_LENGTH
from tickguard.protocol.robot.barrier_table import BAND_M, DIP_M
from tickguard.protocol.robot.envelope import TICK_S, Envelope
from tickguard.protocol.robot.obstacles import Obstacle, Zones
from tickguard.protocol.robot.workspace import Workspace
from tickguard.protocol.trace import Trace

MOST_DELAY_MS = 80.0  # of the tracker
MOST_STANDING = 6  # other things, so that there may be more than slots
TOUCH_M = 0.002  # how far it presses into the arm
AT_REST = 1e-3  # m/s
STRIDE = 4  # ticks between the poses at which a trace is judged


class Touches(NamedTuple):
    """Of a link with the intruder or a thing that stands. Speeds are the link's own, in m/s."""

    first: int | None  # the tick
    toward: float  # the greatest, as they meet
    away: float
    pressed: float  # the most metres that a link then went into it

    @property
    def harmless(self) -> bool:
        """A link that slides away from what touches it may lose as much as in a barrier's band."""
        return self.toward <= AT_REST and self.pressed <= BAND_M + DIP_M


class Intruder:
    """It stands clear of an arm at `pose` until it is `closing`, then heads for the nearest link.

    Call `step` at each turn of a loop. Its tracker gives the share `told` of its speed.
    """

    def __init__(
        self, envelope: Envelope, pose: Floats, seed: int, speed: float, told: float = 1.0
    ) -> None:
        self.closing, self.silent = False, False
        table, random = slotted(envelope), np.random.default_rng([seed, 7])
        self._speed, self._delay = speed, random.uniform(0, MOST_DELAY_MS)
        slots = 1 + int(random.integers(MOST_STANDING + 1) * random.integers(2))
        whole = Workspace(envelope.profile, slots=slots)
        live = [rule for rule, slot in zip(whole.rules, whole.slots, strict=True) if slot]
        self._workspace = Workspace(envelope.profile, live, slots)
        self._scale = table.unit * MOST_LENGTH / 4  # of sizes and gaps
        rest_s = (envelope.stopping_ticks + table.settling + self._delay + PERIOD_MS) * TICK_S
        self._shape = self._put(random, pose, speed * rest_s, speed * told)
        self._standing = [self._put(random, pose, 0.01, 0.0) for _ in range(slots - 1)]
        self._ticks: list[float] = []
        self._centers = [self._shape.center]
        self._told_at = -np.inf

    def step(self, loop: HostLoop) -> None:
        tick, center = loop.tick, self._centers[-1]
        if self._ticks and tick <= self._ticks[-1]:
            return
        if self.closing and self._ticks:
            self._place([self._shape], center)
            (margins,), (outward,), _ = self._workspace.measure(loop.pose[None])
            way = min(self._speed * TICK_S * (tick - self._ticks[-1]), margins.min() + TOUCH_M)
            center = center + max(way, 0) * outward[margins.argmin()]
        self._centers[len(self._ticks) :] = [center]
        self._ticks.append(tick)
        if not self.silent and tick >= self._told_at + PERIOD_MS:
            self._told_at, seen = tick, tick - self._delay
            shapes = [replace(self._shape, center=self._at(seen)), *self._standing]
            loop.obstacles.update("the tracker", shapes, seen)

    def touches(self, trace: Trace, poses: Floats) -> Touches:
        """For the `poses` of a trace's rows, by where the things really were."""
        first, toward, away, pressed = None, 0.0, 0.0, np.zeros(len(self._workspace.rules))
        rows = np.flatnonzero(np.diff(trace.ticks // STRIDE, prepend=-1)).tolist()
        touching = pressed > 0
        for before, row in pairwise(rows):
            tick = int(trace.ticks[row])
            self._place([self._shape, *self._standing], self._at(tick))
            was, now = self._workspace.margins(poses[[before, row]], 0.1)
            meeting, touching = (now <= 0) & ~touching, now <= 0
            pressed += np.maximum(was - now, 0) * touching
            if meeting.any():
                speeds = (was - now)[meeting] / (TICK_S * float(tick - trace.ticks[before]))
                first = tick if first is None else first
                toward, away = max(toward, speeds.max()), max(away, -speeds.min())
        return Touches(first, float(toward), float(away), float(pressed.max()))

    def _at(self, tick: float) -> Floats:
        after = min(bisect.bisect(self._ticks, tick), len(self._ticks) - 1)
        around = slice(max(after - 1, 0), after + 1)
        rows = np.transpose(self._centers[around])
        return np.array([np.interp(tick, self._ticks[around], row) for row in rows])

    def _place(self, shapes: list[Obstacle], center: Floats) -> None:
        moved = copy.copy(shapes[0])
        vars(moved)["center"] = center  # `replace` would check it all again
        self._workspace.place(Zones((moved, *shapes[1:]), np.zeros(len(shapes))))

    def _put(self, random: np.random.Generator, pose: Floats, gap: float, speed: float) -> Obstacle:
        """A ball, a capsule or a block, a little more than `gap` from the arm."""
        edges = random.integers(4)
        size = random.uniform(0, self._scale, 3) * (np.arange(3) < edges)
        radius = random.uniform(0, self._scale / 2) * (edges < 3)
        rules = self._workspace.rules
        center = self._workspace.frames(pose[None])[
            0, rules[random.integers(len(rules))].body, :3, 3
        ]
        shape = Obstacle.block(
            center, size, rpy=random.uniform(-3, 3, 3), radius=radius, speed=speed
        )
        heading, gap = random.normal(size=3), gap + random.uniform(0.1, 1) * self._scale
        while True:
            self._place([shape], center)
            if (lack := gap - self._workspace.clearance(pose[None])[0]) <= 0:
                return replace(shape, center=center)
            center = center + (lack + 0.001) * heading / np.linalg.norm(heading)
