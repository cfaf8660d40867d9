"""A short script that carries the so101's tip over the pillar, and a rule for when it steps in."""

import numpy as np

from tickguard.app_processor.policies import Observation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.kinematics import Tool

GOAL = np.array([-0.72, -0.17, 0.44, 1.12, 1.6, 0.1])  # with room for the droop
RAISED, STRIDE = 0.45, 0.2  # rad: of the shoulder over the pillar, and of a setpoint from the arm
STARTS = [0.45, -1.1, -0.6, 0.2, 0.3, 0.0], [1.6, 0.4, 1.0, 1.55, 2.7, 1.2]
ABOVE_TABLE, BEYOND_BASE = 0.05, 0.18  # m, of the tip at a start
GRACE_S, LATE_S = 0.3, 2.2  # the earliest and the latest takeover
ASTRAY = 0.15  # rad, between the policy's command and the expert's


def shifted_start(tool: Tool, rng: np.random.Generator) -> Floats:
    """Anywhere on home's side of the pillar."""
    while True:
        pose = rng.uniform(*STARTS)
        x, y, z = tool.poses(pose[None])[0, :3, 3]
        if z > ABOVE_TABLE and np.hypot(x, y) > BEYOND_BASE:
            return np.asarray(pose)


def expert(seen: Observation) -> Floats:
    """Rise, swing over the pillar, and come down on the goal."""
    pose, goal = seen.state[-1], GOAL.copy()
    goal[1] -= min(abs(pose[0] - GOAL[0]), RAISED)
    step = np.clip(goal - pose, -STRIDE, STRIDE)
    step[0] *= np.clip(2 - (pose[1] - goal[1]) / 0.15, 0, 1)  # no swing while it is still low
    return np.asarray(pose + step)


class Watcher:
    """Takes over for the rest of an episode, once the policy is late or steers the wrong way."""

    def __init__(self) -> None:
        self._astray = False

    def __call__(self, seen: Observation) -> bool:
        if seen.time < GRACE_S:
            self._astray = False
        elif seen.planned is not None:
            self._astray |= np.abs(seen.planned[0] - expert(seen)).max() > ASTRAY
        return self._astray or seen.time >= LATE_S
