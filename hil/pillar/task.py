"""The pillar task: the so101 carries its tip from one goal to the other, past a pillar, and back.

An episode is judged from measured joint positions alone, by the scene's own geometry.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import mujoco
import numpy as np

from tickguard.firmware_sim.arm.dynamics import build_realistic
from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS, GOALS, PILLAR, PILLAR_CENTRE
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.profile import Profile

ROBOT = "so101"
START_SPREAD = 0.05  # rad, each way from home on every joint
STRIDE_S = 0.005  # between judged poses: the tip covers about 1 mm in it
SIDE_CHOSEN = 0.025  # m off the arc between the goals, from which the arm counts as on one side
FAR = 1.0  # m: clearances are measured up to this


@dataclass(frozen=True)
class Crossing:
    """One move that ended at the other goal."""

    route: str
    """`inner` or `outer`: the side of the pillar on which the tip passed, seen from the base."""
    arrival_s: float
    """From the start of the episode."""
    flips: int
    """How often the arm had taken one side, and changed to the other."""


@dataclass(frozen=True)
class Verdict:
    crossings: tuple[Crossing, ...]
    clearance: float
    """The least distance between any link and the pillar, in m; negative is overlap."""

    @property
    def contact(self) -> bool:
        return self.clearance <= 0

    @property
    def success(self) -> bool:
        return bool(self.crossings) and not self.contact


class Kinematics:
    """The robot's MuJoCo model within a scene, for forward kinematics only."""

    def __init__(self, profile: Profile, scene: str | None = None) -> None:
        self._rig, _ = build_realistic(profile, World(start=tuple(profile.home), scene=scene))
        self.model, self.data = self._rig.model, mujoco.MjData(self._rig.model)

    def tips(self, poses: Floats) -> Iterator[Floats]:
        """The tip's position in m at each of [poses, joints]. `data` holds the latest pose."""
        tip = self.data.site("tip").xpos
        for pose in poses * self._rig.scale + self._rig.offset:
            self.data.qpos[self._rig.addresses] = pose
            mujoco.mj_kinematics(self.model, self.data)
            yield tip.copy()

    def clearance(self, least: float) -> float:
        """Between any link and the pillar at the latest pose, or `least` if that is less."""
        for one, other, rounding in self._pairs:
            within = max(least, 0) + rounding
            gap = mujoco.mj_geomDistance(self.model, self.data, one, other, within, None) - rounding
            least = min(least, float(gap))
        return least

    @cached_property
    def _pairs(self) -> list[tuple[int, int, float]]:
        model = self.model
        touching = zip(model.pair_geom1, model.pair_geom2, model.pair_margin, strict=True)
        return [pair for pair in touching if model.geom(PILLAR).id in pair[:2]]


def start_pose(profile: Profile, seed: int) -> Floats:
    """A pose near home, which is at goal 0."""
    rng = np.random.default_rng(seed)
    return profile.home + rng.uniform(-START_SPREAD, START_SPREAD, len(profile.joints))


def judge(
    profile: Profile, positions: Floats, period_s: float = TICK_S, scene: str = PILLAR
) -> Verdict:
    """Judge an episode that began near goal 0, from its positions, [rows, joints]."""
    stride = max(1, round(STRIDE_S / period_s))
    tips, clearance = _sweep(profile, positions[::stride], scene)
    base = np.array(profile.joints[0].origin or (0.0, 0.0))[:2]
    outward = np.linalg.norm(tips[:, :2] - base, axis=1) - np.linalg.norm(PILLAR_CENTRE - base)
    reached = np.linalg.norm(tips[:, None] - GOALS, axis=2) <= GOAL_RADIUS
    arrivals = [0]
    for row, at_goal in enumerate(reached):
        if at_goal[len(arrivals) % 2]:
            arrivals.append(row)
    crossings = []
    for start, end in pairwise(arrivals):
        offsets = outward[start:end]
        abreast = np.argmin(np.abs(tips[start:end, 1] - PILLAR_CENTRE[1]))
        sides = len(list(groupby(np.sign(offsets[np.abs(offsets) > SIDE_CHOSEN]))))
        route = "outer" if offsets[abreast] > 0 else "inner"
        crossings.append(Crossing(route, end * stride * period_s, max(0, sides - 1)))
    return Verdict(tuple(crossings), clearance)


def judge_poses(profile: Profile) -> Callable[[Floats], str | None]:
    """For an episode that ends as the arm touches the pillar, or as its tip gets to goal 1."""
    kinematics = Kinematics(profile, PILLAR)

    def verdict(pose: Floats) -> str | None:
        (tip,) = kinematics.tips(pose[None])
        if kinematics.clearance(GOAL_RADIUS) <= 0:
            return "failure"
        return "success" if math.dist(tip, GOALS[1]) <= GOAL_RADIUS else None

    return verdict


def _sweep(profile: Profile, positions: Floats, scene: str) -> tuple[Floats, float]:
    """The tip's position at each pose, and the least clearance over all of them."""
    kinematics = Kinematics(profile, scene)
    tips, clearance = np.empty((len(positions), 3)), FAR
    for row, tip in enumerate(kinematics.tips(positions)):
        tips[row], clearance = tip, kinematics.clearance(clearance)
    return tips, clearance
