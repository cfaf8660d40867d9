"""Closing a gap within limits: step by step along a straight line, or each joint on its own."""

import math

import numpy as np

from tickguard.protocol.arrays import Floats


def closing_step(
    gap: Floats, pace: Floats | float, last: Floats, most: Floats, bend: Floats, haste: float = 1.0
) -> Floats:
    """Move by `pace` and close the `gap`, with a step up to `most` and within `bend` of `last`.

    It plans to slow down by half of `haste * bend` in each step.
    """
    wanted = pace + gap / math.sqrt(max(1.0, largest(gap / bend) / haste))
    if (excess := largest(wanted / most)) > 1:
        wanted /= excess
    change = wanted - last
    return last + change / max(1.0, largest(change / bend))


class Dash:
    """Each joint goes from `pose` and `velocity` to rest at `goal` as fast as it can, as the
    governor does after a jump. Those with less far to go arrive first. Times are in ticks.
    """

    def __init__(
        self, pose: Floats, velocity: Floats, goal: Floats, most: Floats, accel: Floats
    ) -> None:
        sign = np.where(goal - pose < velocity * np.abs(velocity) / accel / 2, -1, 1)
        way = sign * (goal - pose) + velocity**2 / accel / 2  # as if it had started from rest
        top = np.minimum(most, np.sqrt(np.abs(way) * accel)) + 1e-12
        began = -sign * velocity / accel
        self._turns = began + np.array([top / accel, way / top, way / top + top / accel])
        self.goal, self._accel = goal, sign * accel
        self.ticks = float(self._turns.max())

    def at(self, ticks: Floats | float) -> tuple[Floats, Floats]:
        """The pose and the velocity at one time, or at a column of times."""
        cruise, brake, last = (np.maximum(turn - ticks, 0) for turn in self._turns)
        left = (last**2 - brake**2 - cruise**2) / 2
        return self.goal - self._accel * left, self._accel * (last - brake - cruise)


def largest(row: Floats) -> float:
    """The greatest magnitude in one row of joints. On so few, numpy's `max` takes far longer."""
    values: list[float] = row.tolist()
    return max(map(abs, values))
