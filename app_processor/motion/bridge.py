"""The bridge: a chunk that leaves the motion in flight smoothly and becomes the proposed one."""

import math

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.motion.barrier_filter import BarrierFilter
from tickguard.app_processor.motion.trajectory import ONE_KNOT, Trajectory
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.messages import Chunk
from tickguard.protocol.robot.envelope import Envelope

# The share of each limit that closing the gap between the two motions may use.
VELOCITY_SHARE = 0.7
ACCELERATION_SHARE = 0.3
# The peak slope and curvature of the fade, 10u^3 - 15u^4 + 6u^5.
FADE_SLOPE = 1.875
FADE_CURVATURE = 5.774
LEAST_FADE = 2  # knots


def bridge(
    envelope: Envelope,
    current: Trajectory,
    samples: Floats,
    first: float,
    period: float,
    evidence: int,
    barriers: BarrierFilter | None = None,
) -> Chunk:
    """A chunk through `samples`, counts due every `period` ticks from tick `first` on.

    It takes over at `first` with the position, velocity and acceleration of `current`. Then it
    fades from one to the other, so it never leaves the span between them, unless to keep clear of
    `barriers`.
    """
    knots = np.arange(len(samples))
    old = current.positions(first + period * knots)
    gap = samples - old
    u = np.minimum(knots / _fade_knots(envelope, gap, period), 1.0)[:, None]
    faded = old + u**3 * (10 + u * (6 * u - 15)) * gap

    position, velocity, acceleration = current.motion(first)
    if barriers:
        units = envelope.to_units(faded)
        kept = barriers.reshape(units, velocity * envelope.count_size, first, period)
        faded += (kept - units) / envelope.count_size
    slope, bend = velocity * period, acceleration * period**2
    middle = position - bend / 6
    opening = np.array([middle - slope + bend / 2, middle, middle + slope + bend / 2])
    # A spline through a corner that the arm cannot turn would ring on both sides of it.
    max_bend = np.array([joint.acceleration for joint in envelope.joints]) * period**2
    sharp = np.abs(np.diff(faded[1:], 2, axis=0)) > max_bend
    rounded = np.concatenate([sharp, np.ones((1, len(max_bend)), bool)])
    points = np.concatenate([opening, _solve(faded[2:], opening[2], rounded)])

    start = math.ceil(first - 1e-6)
    rate = round(ONE_KNOT / period)
    counts = np.clip(np.rint(points), 0, wire.MAX_POSITION).astype(np.int64)
    return Chunk(evidence, start, max(0, round((start - first) * rate)), rate, counts)


def _fade_knots(envelope: Envelope, gap: Floats, period: float) -> float:
    """The knots of the shortest fade that closes its largest gap within the shares of limits."""
    velocity = np.array([joint.velocity for joint in envelope.joints]) * VELOCITY_SHARE
    acceleration = np.array([joint.acceleration for joint in envelope.joints]) * ACCELERATION_SHARE
    size = np.maximum.accumulate(np.abs(gap))
    ticks = np.maximum(FADE_SLOPE * size / velocity, np.sqrt(FADE_CURVATURE * size / acceleration))
    needed = np.maximum(ticks.max(axis=1) / period, LEAST_FADE)
    enough = np.flatnonzero(needed <= np.arange(len(gap)))
    return float(needed[enough[0] if len(enough) else -1])


def _solve(samples: Floats, before: Floats, rounded: NDArray[np.bool_]) -> Floats:
    """Control points after `before`, and one more to end the spline without curvature.

    The spline meets a sample where c[k-1] + 4 c[k] + c[k+1] = 6 s[k]. Where it is to be
    `rounded` instead, c[k] = s[k]. Thomas's algorithm solves that.
    """
    side = np.where(rounded, 0.0, 1 / 4)
    points = np.where(rounded, samples, 6 / 4 * samples)
    carry, previous = np.zeros_like(before), before
    for k in range(len(points)):
        pivot = 1 - side[k] * carry
        previous = points[k] = (points[k] - side[k] * previous) / pivot
        carry = side[k] = side[k] / pivot
    for k in reversed(range(len(points) - 1)):
        points[k] -= side[k] * points[k + 1]
    points = np.concatenate([before[None], points])
    return np.concatenate([points[1:], 2 * points[-1:] - points[-2:-1]])
