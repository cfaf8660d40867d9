"""The margin that the governor will ask of each rule, for a motion and the arm that follows it."""

from typing import NamedTuple

import numpy as np

from tickguard.app_processor.motion.estimate import ArmEstimate, Trail
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.robot.barrier_layout import DOUBT_BITS
from tickguard.protocol.robot.barrier_table import BAND_M, DIP_M
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacles import Zones
from tickguard.protocol.robot.workspace import Workspace

STANDOFF_M = 0.0015  # beyond the governor's band and the error of its kinematics
SAFETY_FACTOR = 1.3  # times the governor's own stopping distance and margins
ASKEW = 0.08  # rad, by which the governor's direction of a gap between solids may be off
STEEPEST = 0.7  # of the best joint's slope: the most climb that is asked for
CLOSE, STILL_M = 0.02, 1e-9  # what a step may lack: a share of its climb, and in any case
CLIMB = 0.12  # of a step's travel, away from a barrier: in its band the governor admits no other
NOISE_CLIMB = 24  # times a gap's error, in a radian of any joint: less is lost in the rounding
LONGEST_CUT = 5 / 8  # of the travel in a window, by which smoothing can cut a corner
PIECE_SAG = 1 / 64  # of the longest lever: a stop that sags less is checked in one piece


class Allowances(NamedTuple):
    """For some velocities. The lengths are [..., rules], in metres."""

    ticks: Floats  # in which each would cover its stop
    smoothing: Floats  # by which the command may be nearer than the line
    sag: Floats  # of the stop's path from its chord

    @property
    def rise(self) -> Floats:
        """What a stop within the band has to gain: half its bend, of which the sag is an eighth."""
        return 4 * self.sag


class Reserve:
    """It mirrors `safety_mcu.core.clearance`. Positions are in the joints' units."""

    def __init__(self, envelope: Envelope, arm: ArmEstimate, live: bool) -> None:
        """With `live`, it has the rules of the obstacles that it is told to `avoid` as well."""
        assert envelope.barriers is not None
        table, self._envelope = envelope.barriers, envelope
        chain, groups = table.chain, table.groups + table.live * live
        rules = [rule for group in groups for rule in group.rules]
        self.workspace, self.arm = Workspace(envelope.profile, rules, table.slots * live), arm
        self.swells = np.zeros(len(rules))
        """The part of each rule's margin that is only there for its obstacle to move in."""
        self._range = envelope.profile.lower, envelope.profile.upper
        self._groups = np.repeat(np.arange(len(groups)), [len(group.rules) for group in groups])
        levers = np.array([group.levers(chain) for group in groups])
        self.levers = levers[self._groups]
        """[rules, joints], on a rule's distance. Only the joints between its two links count."""
        arms = np.array([group.levers(chain, near=False) for group in groups])
        self._arms = arms[self._groups]  # on its gap along one direction
        self.scale = np.where(chain.scale > 0, chain.scale, 1.0)
        weights = np.sqrt(arms.max(axis=0) / self.scale)
        self.weights = weights / max(weights.max(), 1e-9)
        """How much a radian or a metre of each joint counts, up to 1."""
        self._anchors = np.array([group.anchor for group in groups])[self._groups]
        self.errors = np.array(table.errors + table.live_errors)[self._groups]
        self.band = BAND_M + self.errors
        self.standoff = self.band + STANDOFF_M
        self._askew = ASKEW * self.levers.T * [not rule.flat for rule in rules]
        noise = NOISE_CLIMB * np.outer(self.errors, self.weights * self.scale)
        self.climbs = np.maximum(CLIMB * self.levers, noise)
        """[rules, joints]: the metres by which a step has to recede, for each joint's unit."""
        # A bend is a quadratic form in the joints' speeds.
        eye = np.eye(len(chain.scale))
        two = eye[:, None] + eye
        pairs = np.array([[g.bend(chain, two, near) for g in groups] for near in (False, True)])
        alone = pairs.diagonal(axis1=2, axis2=3) / 4
        forms = (pairs - alone[..., None, :] - alone[..., None]) / 2
        self._bends = forms.reshape(2, len(groups), -1).swapaxes(1, 2)
        self._piece_sag = PIECE_SAG * (self._arms / np.maximum(chain.scale, 1e-9)).max(axis=1)
        self._pieces, self._sticking = table.pieces, table.sticking
        radii = [np.inf if rule.flat else rule.least for rule in rules]
        self._rounding = 1 / (6 * (radii + self.errors))

        words = [(joint.velocity, joint.acceleration) for joint in envelope.joints]
        self.velocity, self.acceleration = np.transpose(words) * envelope.count_size

    def avoid(self, zones: Zones) -> None:
        self.workspace.place(zones)
        self.swells = np.append(0, zones.swells).take(self.workspace.slots, mode="clip")

    def doubt(self, unrest: Floats) -> Floats:
        """[..., rules]: how far the arm may stray from its path."""
        way = unrest + np.minimum(2 * unrest, self._sticking)
        return np.asarray(way / (1 << DOUBT_BITS) @ self.levers.T)

    def allowances(self, velocities: Floats, before: Floats) -> Allowances:
        """`before` are the joints' speeds in the step before, which smoothing still holds."""
        speeds, window = np.abs(velocities), self._envelope.window
        both = np.minimum([speeds, np.maximum(speeds, before)], self.velocity)
        ticks = (both[0] / self.acceleration).max(axis=-1, keepdims=True) / 2 + 1
        products = (both[..., None] * both[..., None, :]).reshape(2, -1, self._bends.shape[1])
        bends = (products @ self._bends).reshape(*both.shape[:-1], -1)
        bend, peak_bend = bends.take(self._groups, -1)
        sag, trail = bend * (ticks * ticks / 8), (window * both[1]) @ self.levers.T
        sag = np.maximum(sag / self._pieces**2, np.minimum(sag, self._piece_sag))
        cut = trail * np.minimum(trail * self._rounding, LONGEST_CUT)
        return Allowances(ticks, peak_bend * (window * window / 6) + cut, sag)

    def projected(self, poses: Floats, others: Floats, chosen: Bools) -> Floats:
        """The governor checks a rule along one direction, which may show less than the distance."""
        return self.workspace.projected(poses, others, self._anchors, chosen)

    def of_arm(self, poses: Floats, offsets: Floats, chosen: Bools) -> Floats:
        """The margins that it sees for an arm so far off its commands."""
        margins = self.projected(poses, poses + offsets, chosen)
        return np.asarray(margins - np.abs(offsets) @ self._askew)

    def is_broken(
        self,
        poses: Floats,
        velocities: Floats,
        trails: Trail,
        ticks: float,
        least: Floats,
        factor: float,
    ) -> Bools:
        """For each pose: does it come too near, in so many more ticks and the stop after them?"""
        stops, smoothing, sag = allowed = self.allowances(velocities, trails.speeds)
        braking, stop = poses + ticks * velocities, factor * stops * velocities
        free = braking + stop
        ends = free.clip(*self._range)  # a joint that its range holds back strays
        slack = np.minimum(np.abs(free - ends), np.abs(ends - poses)) @ self.levers.T
        least = least + slack + factor * (smoothing + sag + self.doubt(trails.unrest))
        bent = allowed.rise * (ticks / stops + factor)
        climb = np.maximum(np.abs(free - poses) @ self.climbs.T, bent) + slack

        # Only a rule within `near` or `swept` can be broken by the arm, or along the stop.
        both = np.concatenate([poses, ends])
        offsets = self.arm.hung(np.concatenate([poses - trails.behind, ends])) - both
        near = least + (1 + ASKEW) * (np.abs(offsets) @ self._arms.T).reshape(2, *least.shape)
        swept = least + np.abs(stop) @ self._arms.T
        within = (np.maximum(near, swept) + climb).max(initial=0)
        margins = self.workspace.margins(np.concatenate([both, (poses + ends) / 2]), within)
        start, end, middle = margins = margins.reshape(3, *least.shape)
        hung = self.of_arm(both, offsets, (margins[:2] < near).reshape(len(both), -1))
        stopped = self.projected(braking, ends, end < swept)
        close = np.concatenate([margins, hung.reshape(near.shape), [stopped]]).min(axis=0) < least
        if not close.any():
            return np.zeros(len(poses), bool)
        recedes = np.minimum(2 * (middle - start), end - start) >= climb
        recedes &= factor * smoothing <= np.maximum(start + self.swells - self.errors, DIP_M)
        moves = np.abs(velocities) @ self.levers.T > 0
        return np.asarray((close & moves & ~recedes).any(axis=1))


class StepBounds:
    """What each rule asks of a step from one pose: to keep its room, or else to climb."""

    def __init__(self, reserve: Reserve, pose: Floats, period: float, trail: Trail) -> None:
        self._reserve, self._pose, self._period, self._trail = reserve, pose, period, trail
        self._margins, self.gradients = reserve.workspace.linearize(pose)
        poses, every = np.array([pose, pose]), np.ones((2, len(self._margins)), bool)
        offsets = reserve.arm.hung(np.array([pose, pose - trail.behind])) - pose
        arm = reserve.of_arm(poses, offsets, every).min(axis=0)
        self._owed = self._reserved(0 * pose)[1]  # for the motion so far
        self._room = np.minimum(self._margins, arm) - self._owed - reserve.standoff
        steepest = (np.abs(self.gradients) / (reserve.climbs + 1e-12)).max(axis=1, keepdims=True)
        self._climbs = reserve.climbs * np.minimum(STEEPEST * steepest, 1)

    def at(self, step: Floats) -> tuple[Floats, Floats, Floats]:
        """Near this step the bounds are `gradients @ step >= slopes @ abs(step) - spare`.

        Return `slopes`, `spare`, and the metres by which the step misses each.
        """
        reserve, room, size = self._reserve, self._room, np.abs(step)
        rise, travel, climb = self.gradients @ step, reserve.levers @ size, self._climbs @ size
        steps, reserved = self._reserved(step)
        # A long edge that turns during the stop dips across the direction of its gap.
        near = self._margins - reserved - reserve.standoff < steps * travel
        pose = self._pose[None]
        (stopped,) = reserve.projected(pose, pose + (steps - 1) * step, near[None])
        reserved += np.maximum(self._margins + (steps - 1) * rise - stopped, 0)

        rates = (reserved - self._owed) / (steps * travel + 1e-12)
        spare = np.maximum(room, 0) / steps
        keeps = (room > 0) & ((rates * travel - spare < climb) | (rise < -climb))
        stays = ((room <= 0) & (reserved - room <= STANDOFF_M / 2)) | (travel <= STILL_M)
        slopes = np.where(keeps, rates * reserve.levers.T, ~stays * self._climbs.T).T
        spare *= keeps
        return slopes, spare, slopes @ size - spare - rise - CLOSE * climb - STILL_M

    def slowed(self, step: Floats) -> Floats:
        """Even a receding step needs room for the smoothing, and to rise by half its stop's bend.

        The share of each that it uses grows with its square.
        """
        velocity = step / self._period
        stop, smoothing, _ = allowed = self._reserve.allowances(velocity, 0 * step)
        room = np.maximum(self._margins + self._reserve.swells - self._reserve.errors, DIP_M)
        rise = stop * np.maximum(self.gradients @ velocity, self._reserve.climbs @ np.abs(velocity))
        bent = (self._room <= 0) * allowed.rise / (rise + STILL_M)
        used = np.maximum(SAFETY_FACTOR * smoothing / room, bent)
        return np.asarray(step / np.sqrt(used.max(initial=1)))

    def _reserved(self, step: Floats) -> tuple[Floats, Floats]:
        """How many such steps it takes to make this one and stop, and each rule's reserve."""
        reserve, period = self._reserve, self._period
        stop, smoothing, sag = reserve.allowances(step / period, self._trail.speeds)
        doubt = reserve.doubt(reserve.arm.after(self._trail, step, period).unrest)
        return 1 + SAFETY_FACTOR * stop / period, SAFETY_FACTOR * (smoothing + sag + doubt)
