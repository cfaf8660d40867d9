"""A list of obstacles as the body of an OBSTACLES frame. Each word is rounded to cover more."""

import math

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.messages import pack
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_table import BarrierTable
from tickguard.protocol.robot.obstacles import Obstacle, ObstacleList

FARTHEST = bar.MOST_CENTER / math.sqrt(3) - 2  # along each of its own edges


def obstacles_body(table: BarrierTable, listed: ObstacleList) -> bytes:
    words = [listed.evidence, len(listed.sightings)]
    for obstacle, tick in listed.sightings:
        words += *_shape(table, obstacle), min(tick - listed.evidence, wire.MAX_POSITION)
    return pack(*words)


def _shape(table: BarrierTable, obstacle: Obstacle) -> list[int]:
    """What is out of the arm's reach is cut off or drawn nearer, so that it fits 32 bits.

    From no place within that reach is the result farther than the obstacle.
    """
    unit, reach = table.unit * (1 << bar.COARSE_BITS), bar.MOST_HALF - 1
    radius = min(obstacle.radius / unit, reach / 2)
    half = (obstacle.size / 2 + obstacle.radius) / unit - radius
    middle = obstacle.center @ obstacle.rotation / unit
    low = np.clip(np.minimum(np.maximum(middle - half, -reach), middle + half), -FARTHEST, FARTHEST)
    high = np.clip(np.maximum(np.minimum(middle + half, reach), middle - half), -FARTHEST, FARTHEST)
    axes = np.clip(obstacle.rotation.T.ravel(), -1, 1) * (1 << bar.SINE_BITS)
    frame = np.rint([*axes, *obstacle.rotation @ (low + high) / 2]) + bar.ZERO
    speed = obstacle.speed / 1000 / table.unit * (1 << bar.FINE_BITS)
    sizes = np.ceil([*np.maximum(high - low, 0) / 2, radius + table.obstacle_error / unit, speed])
    return [*map(int, frame), *map(int, sizes)]
