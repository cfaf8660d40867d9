"""The box task: the so101 swings from side to side, and a box is pushed into its way and out again.

Only a depth camera tells the governor of the box. Lengths are in metres.
"""

import math
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.policies import FunctionPolicy, Observation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barriers import Barrier

ROBOT, POLICY = "so101", f"python:{__name__}:swing"
CAMERA, FAULTS = "desk=sim-depth:top", ("freeze@7+0.6",)  # of the demo
ENDS = np.array([[pan, -0.138, 0.3, 1.119, 1.6, 0.0] for pan in (0.9, -0.9)])
"""The poses between which it swings. The fingers pass about 5 cm over the table."""
SPEED, LEAD_S = 1.5, 0.15  # rad/s, and how far ahead of the arm the first row is
RATE_HZ, ROWS = 30.0, 10
THERE = 0.1  # rad
LEAVING = 0.8  # m/s
PIVOT, AWAY = 0.039, 0.65  # the first joint's x, and how far from it the box waits


@dataclass(frozen=True)
class Visit:
    """The box comes straight toward the first joint, stays, and goes back."""

    size: tuple[float, float, float] = (0.08, 0.08, 0.14)
    bearing: float = 0.0  # rad
    distance: float = 0.25  # at which it stays
    speed: float = 0.4  # m/s, as it comes
    arrives_s: float = 1.7
    leaves_s: float = 4.5

    def at(self, seconds: float) -> list[Barrier]:
        way, there, off = AWAY - self.distance, self.arrives_s, self.leaves_s
        times = there - way / self.speed, there, off, off + way / LEAVING
        far = float(np.interp(seconds, times, [AWAY, self.distance, self.distance, AWAY]))
        center = (
            PIVOT + far * math.cos(self.bearing),
            far * math.sin(self.bearing),
            self.size[2] / 2,
        )
        return [Barrier(kind="block", center=center, size=self.size, rpy=(0, 0, self.bearing))]


def head_for(goal: Floats, rows: int, seen: Observation) -> Floats:
    """In a straight line of the joints. It knows of no box."""
    pose, steps = seen.state[-1], SPEED * (LEAD_S + np.arange(rows)[:, None] / RATE_HZ)
    farthest = max(np.abs(goal - pose).max(), 1e-9)
    return np.asarray(pose + (goal - pose) * np.minimum(steps / farthest, 1))


def swing() -> FunctionPolicy:
    ends = list(ENDS[::-1])

    def predict(seen: Observation) -> Floats:
        if np.abs(seen.state[-1] - ends[0]).max() < THERE:
            ends.reverse()
        return head_for(ends[0], ROWS, seen)

    return FunctionPolicy(predict, RATE_HZ)
