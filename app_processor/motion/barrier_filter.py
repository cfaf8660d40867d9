"""The host's barrier filter: reshape samples by least change, so that the arm slides, not stops.

It is a discrete control barrier function. For a rule's margin h and a step d between two samples,
h + (1 + T) dh/dq d >= STANDOFF, where T is the time that the governor would need to stop, counted
in steps. The governor checks everything again, and never relies on this.
"""

from collections import deque

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barrier_table import BAND_M
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.workspace import Workspace

STANDOFF_M = 0.0025  # beyond the governor's band and the error of its kinematics
CAUTION = 1.3  # times the governor's own stopping distance and margins
CLIMB = 0.12  # of a step's travel: inside its band the governor takes only steps that recede
SPEED_SHARE = 0.7  # of a point's speed limit; the governor's bound on a speed is not tight
VELOCITY_SHARE, ACCELERATION_SHARE = 0.8, 0.4  # of a joint's limits, for a reshaped step
LEAST_WEIGHT = 0.3  # of the largest: no joint is so cheap that the filter would fling it about
AHEAD = 100  # ticks that are reshaped, besides twice the recent wait between chunks
MOST_ROUNDS, TOLERANCE = 12, 1e-7


class BarrierFilter:
    """For one robot whose envelope has barriers. Positions are in the joints' units."""

    def __init__(self, envelope: Envelope) -> None:
        assert envelope.barriers is not None
        table, profile = envelope.barriers, envelope.profile
        self._workspace, self._window = Workspace(profile, table.rules), envelope.window
        self._lower, self._upper = profile.lower, profile.upper
        self._velocity = np.array([j.velocity for j in envelope.joints]) * envelope.count_size
        self._push = np.array([j.acceleration for j in envelope.joints]) * envelope.count_size
        scale = table.workspace.chain.scale
        self._travel, self._lever = table.weights * scale, table.lever
        self._cost = np.maximum(table.weights, LEAST_WEIGHT * table.weights.max())
        self._cost *= np.where(scale > 0, scale, 1.0)
        self._ends = np.concatenate([np.eye(len(scale)), -np.eye(len(scale))])
        self._profile, self._count = profile, envelope.count_size
        self._latest, self._waits = -np.inf, deque[float](maxlen=3)
        self.note = ""
        """What the latest `reshape` had to do; empty if nothing."""
        self._pieces = table.pieces
        self._band = BAND_M + table.error
        self._standoff = self._band + STANDOFF_M
        rules = table.rules
        self._curvature = np.array([0 if r.flat else 1 / max(r.least, 1e-3) for r in rules])
        limits = [point.max_speed or np.inf for point in profile.points]
        self._speeds = np.array(limits) / 1000 * SPEED_SHARE
        self._limits_speed = bool(np.isfinite(self._speeds).any())

    def reshape(self, samples: Floats, velocity: Floats, first: float, period: float) -> Floats:
        """`samples` are due every `period` from tick `first`, when the arm has `velocity` a tick.

        Those that stay clear are left exactly as they are. Those that the next chunk will have
        replaced are not looked at, and only keep the offset of the last that was.
        """
        self.note = ""
        self._waits.append(first - self._latest)
        self._latest = first
        last = int(min(len(samples) - 1, (AHEAD + 2 * max(self._waits)) / period + 1))
        troubled = self._is_troubled(samples[: last + 1], period)
        if not troubled.any():
            return samples
        path, step, apart = samples.copy(), velocity * period, False
        for row in range(last):
            if apart or troubled[row]:
                wish = self._wish(path[row], samples[row], samples[row + 1], step, period)
                path[row + 1] = path[row] + self._step(path[row], wish, period)
                apart = bool((np.abs(path[row + 1] - samples[row + 1]) > self._count).any())
            step = path[row + 1] - path[row]
        path[last + 1 :] += path[last] - samples[last]
        return path

    def _is_troubled(self, path: Floats, period: float) -> Floats:
        """For each step: does it break the barrier function, or a speed limit?"""
        steps = np.diff(path, axis=0)
        stops, extra = self._reserve(steps, period)
        middles, ends = path[:-1] + steps / 2, path[1:] + stops[:, None] * steps
        poses = np.concatenate([path, middles, ends])
        margins = self._workspace.margins(poses)
        lowest = margins[1:].reshape(3, len(steps), len(self._curvature))
        troubled = (lowest.min(axis=0) < self._standoff + extra).any(axis=1) & steps.any(axis=1)
        if self._limits_speed:
            moves = np.diff(self._workspace.chain.place(path).centers, axis=0)
            troubled |= (np.linalg.norm(moves, axis=-1) > self._speeds * period).any(axis=1)
        return np.asarray(troubled)

    def _reserve(self, steps: Floats, period: float) -> tuple[Floats, Floats]:
        """What the governor holds back at each speed: a stop in steps, and [steps, rules] in m."""
        velocity = np.minimum(np.abs(steps) / period, self._velocity)
        ticks = (velocity / self._push).max(axis=1) / 2 + 1
        speed = velocity @ self._travel
        sag = (speed * ticks) ** 2 / self._lever / 8
        sag = np.maximum(sag / self._pieces**2, np.minimum(sag, self._lever / 128))
        trail = (speed * self._window)[:, None]
        smear = np.minimum(trail**2 * (1 / self._lever + self._curvature) / 6, trail)
        return CAUTION * ticks / period, CAUTION * (sag[:, None] + smear)

    def _wish(self, pose: Floats, due: Floats, aim: Floats, last: Floats, period: float) -> Floats:
        """Move as the samples do, and close the gap to them at a pace that the arm can keep."""
        push = self._push * period**2 * ACCELERATION_SHARE
        gap = due - pose
        closing = np.abs(gap / push).max()
        wish = aim - due + gap / max(1.0, np.sqrt(closing))
        wish /= max(1.0, np.abs(wish / (self._velocity * period * VELOCITY_SHARE)).max())
        change = wish - last
        return np.asarray(last + change / max(1.0, np.abs(change / push).max()))

    def _step(self, pose: Floats, wish: Floats, period: float) -> Floats:
        """The step nearest to `wish` that keeps every rule, or none if there is no such step."""
        margins, gradients, jacobians = self._workspace.linearize(pose)
        wish = self._slowed(wish, jacobians, period)
        stops, extra = self._reserve(wish[None], period)
        travel = np.abs(wish) @ self._travel
        # Within the standoff the arm is let stand, and is lifted only as it is asked to move.
        need = (self._standoff + extra[0] - margins) / (1 + stops[0])
        need = np.minimum(need, CLIMB * travel)
        if (gradients @ wish >= need).all():
            return np.asarray(np.clip(wish, self._lower - pose, self._upper - pose))
        if not self.note:
            rule = self._workspace.rules[int((need - gradients @ wish).argmax())]
            point, barrier = self._profile.points[rule.point], self._workspace.names[rule.barrier]
            self.note = f"the host reshaped the motion to keep {point.name} clear of {barrier}"
        rows = np.concatenate([gradients, self._ends])
        room = np.minimum(self._lower - pose, 0), np.minimum(pose - self._upper, 0)
        for least in (need, np.minimum(need, 0)):
            change = least_change(rows / self._cost, np.concatenate([least, *room]) - rows @ wish)
            if change is not None and np.abs(change / self._cost) @ self._travel <= 4 * travel:
                return self._slowed(wish + change / self._cost, jacobians, period)
        return np.zeros_like(wish)

    def _slowed(self, step: Floats, jacobians: Floats, period: float) -> Floats:
        if not self._limits_speed:
            return step
        excess = np.linalg.norm(step @ jacobians, axis=-1) / (self._speeds * period)
        if excess.max() > 1 and not self.note:
            point = self._profile.points[int(excess.argmax())]
            self.note = f"the host slowed the motion to keep {point.name} within its speed limit"
        return np.asarray(step / max(1.0, excess.max()))


def least_change(rows: Floats, least: Floats) -> Floats | None:
    """The shortest x with `rows @ x >= least`, by an active set; None if none is found.

    Mostly one row is active. Importing scipy for that would add half a second to every start.
    """
    lengths = np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-9)
    rows, least = rows / lengths[:, None], least / lengths
    active: list[int] = []
    change = np.zeros(rows.shape[1])
    for _ in range(MOST_ROUNDS):
        lacking = least - rows @ change
        if lacking.max() <= TOLERANCE:
            return change
        active.append(int(lacking.argmax()))
        while True:
            chosen = rows[active]
            gram = chosen @ chosen.T + 1e-12 * np.eye(len(active))
            forces = np.linalg.solve(gram, least[active])
            if forces.min() >= 0 or len(active) == 1:
                break
            del active[int(forces.argmin())]
        change = forces @ chosen
    return None
