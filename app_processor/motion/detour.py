"""A short way from one pose to another that keeps clear of the barriers and of the arm itself.

The search is RRT-Connect (Kuffner and LaValle, 2000). It is seeded, so a move always goes one way.
"""

import math
from itertools import pairwise

import numpy as np

from tickguard.app_processor.motion.barrier_filter import least_change
from tickguard.app_processor.motion.reserve import STANDOFF_M
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barrier_table import BAND_M
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacles import NO_ZONES, Zones
from tickguard.protocol.robot.workspace import Workspace

ROOM_M = 0.01  # beyond the filter's standoff, so that it leaves a detour alone
LIVE_ROOMS_M = (0.03, 0.0)  # more, if it can be had: a live obstacle shifts, and slows the arm
GRAZE_M = 5e-4  # by which a line may dip, since the filter slides the arm over that
SAMPLES = 1000  # at which a line is checked, over a joint's whole range
TRIES, LIVE_TRIES = 2000, 400
WIDENING = 300  # tries, over which the search spreads from the straight line to all poses
BACKING_STEPS, BACKING_SHARE = 20, 0.02  # of a joint's range, in each
SHORTENINGS = 4

Way = list[Floats]


def find_way(envelope: Envelope, start: Floats, goal: Floats, zones: Zones = NO_ZONES) -> Way:
    """The poses through which to go, in straight lines; none if the straight line is clear.

    A goal inside a barrier is gone toward as far as may be. Otherwise no way is an `InputError`.
    If only live obstacles leave no way, they are ignored: the arm will wait for them there.
    """
    for room in LIVE_ROOMS_M if zones.obstacles else ():
        search = _Search(envelope, start, goal, zones._replace(swells=zones.swells + room))
        if search.is_clear(start, goal):
            return []
        if search.is_free(goal) and (way := search.run(LIVE_TRIES)) is not None:
            return way
    if not (envelope.barriers and envelope.barriers.workspace.rules):
        return []
    search = _Search(envelope, start, goal, NO_ZONES)
    if search.is_clear(start, goal):
        return []
    line, workspace = search.line(start, goal), search.workspace
    rule = workspace.rules[(workspace.margins(line) - search.least).min(axis=0).argmin()]
    way = search.run(TRIES)
    if way is None and workspace.clearance(goal[None])[0] > 0:
        body, other = workspace.parties(rule)
        raise InputError(
            f"a barrier is in the way: {body} would meet {other}, and no way round was found; "
            "take the arm past it first, or move the barrier"
        )
    return way or []


class _Search:
    def __init__(self, envelope: Envelope, start: Floats, goal: Floats, zones: Zones) -> None:
        assert envelope.barriers
        profile, self._ends = envelope.profile, np.array([start, goal])
        self.workspace, self._span = envelope.barriers.workspace, profile.upper - profile.lower
        self._standoff = BAND_M + envelope.barriers.error + STANDOFF_M
        if zones.obstacles:
            self.workspace = Workspace(profile, slots=len(zones.obstacles))
            self.workspace.place(zones)
        self.least = self._least(self._ends, self._standoff)
        """For each rule, the margin that a line has to keep."""
        # A gripper may be holding something, so it goes nowhere but from its start to its goal.
        self._grips = np.array([joint.gripper for joint in profile.joints])
        self._lower = np.where(self._grips, self._ends.min(axis=0), profile.lower)
        self._upper = np.where(self._grips, self._ends.max(axis=0), profile.upper)

    def line(self, start: Floats, end: Floats) -> Floats:
        count = math.ceil(SAMPLES * np.abs((end - start) / self._span).max())
        return np.asarray(start + np.linspace(0, 1, count + 2)[:, None] * (end - start))

    def is_clear(self, start: Floats, end: Floats) -> bool:
        return self._advance(start, end) is end

    def is_free(self, pose: Floats) -> bool:
        """Of the live obstacles."""
        return bool(self.workspace.margins(pose[None])[0, self.workspace.slots > 0].min() > 0)

    def run(self, tries: int) -> Way | None:
        wanted, random = self._standoff + ROOM_M, np.random.default_rng(0)
        start, goal = (self._backed_off(pose, wanted) for pose in self._ends)
        self.least = self._least(np.array([start, goal]), wanted)
        trees = [[start]], [[goal]]  # each node is the way to it
        for attempt in range(tries):
            near = start + random.random() * (goal - start)
            anywhere = random.uniform(self._lower, self._upper)
            target = near + min(attempt / WIDENING, 1) * (anywhere - near)
            one, other = trees[:: (-1) ** attempt]
            tip = self._grow(one, target)[-1]
            if self._grow(other, tip)[-1] is tip:
                way = self._shortened(trees[0][-1] + trees[1][-1][-2::-1])
                return [pose for pose in way if not (pose == self._ends).all(axis=1).any()]
        return None

    def _least(self, ends: Floats, wanted: float) -> Floats:
        return np.asarray(self.workspace.margins(ends, wanted).min(axis=0) - GRAZE_M)

    def _advance(self, start: Floats, end: Floats) -> Floats:
        """`end`, or a pose well short of where the line is blocked."""
        line = self.line(start, end)
        blocked = (self.workspace.margins(line, self._standoff + ROOM_M) < self.least).any(axis=1)
        return line[blocked.argmax() * 3 // 4] if blocked.any() else end

    def _backed_off(self, pose: Floats, wanted: float) -> Floats:
        """The nearest pose with that margin. From a narrow place few lines lead out."""
        scale = self._span * ~self._grips
        for _ in range(BACKING_STEPS):
            margins, gradients = self.workspace.linearize(pose)
            if margins.min() > wanted - GRAZE_M:
                break
            rows = np.concatenate([gradients * scale, np.eye(len(pose)), -np.eye(len(pose))])
            room = np.minimum([self._lower - pose, pose - self._upper], 0) / self._span
            for need in (wanted, self._standoff):
                if (step := least_change(rows, np.append(need - margins, room))) is not None:
                    pose = pose + step * scale / max(1, np.abs(step).max() / BACKING_SHARE)
                    break
        return pose

    def _grow(self, tree: list[Way], target: Floats) -> Way:
        tips = np.array([way[-1] for way in tree])
        way = tree[np.square((tips - target) / self._span).sum(axis=1).argmin()]
        tree.append([*way, self._advance(way[-1], target)])
        return tree[-1]

    def _shortened(self, way: Way) -> Way:
        """Leave out the corners that it can, and draw the rest in, a joint at a time."""
        for _ in range(SHORTENINGS):
            kept = way[:1]
            for corner, after in pairwise(way[1:]):
                if not self.is_clear(kept[-1], after):
                    kept.append(self._drawn_in(kept[-1], corner, after))
            way = [*kept, way[-1]]
        return way

    def _drawn_in(self, before: Floats, corner: Floats, after: Floats) -> Floats:
        for joint in np.eye(len(corner)):
            for share in (1, 1 / 2, 1 / 4):
                nearer = corner + share * joint * ((before + after) / 2 - corner)
                if self.is_clear(before, nearer) and self.is_clear(nearer, after):
                    corner = nearer
                    break
        return corner
