"""What a governor has to check of a profile's barriers, in what unit, and to within what error."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_groups import Group, group_rules, lever_arms, sides
from tickguard.protocol.robot.barrier_stages import Stage, plan_stages
from tickguard.protocol.robot.barriers import MAX_PIECES
from tickguard.protocol.robot.contact import TIME_CONSTANTS
from tickguard.protocol.robot.droop import Droop
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.rules import ORIGIN, Rule, Solid, live_rules
from tickguard.protocol.robot.units import NORMALIZED
from tickguard.protocol.robot.workspace import Workspace

BAND_M = 0.003
DIP_M = 0.001
USUAL_SLOTS = 4
MOST_ERROR_M = 0.02  # of the fixed-point kinematics
HEADROOM = 1.02  # of the longest length, for that error
FAR_REACHES = 10  # a barrier so far beyond the arm's reach was probably not given in metres
STILL_M = 1e-6  # a margin that varies by no more is one that no joint can change
SAG_M = 0.05  # how far a path may bow from its chord at full speed, by default
# What a stage adds to a frame's error. In units: a shift is rounded before it is turned and after,
# and a slide is cut to a whole unit. In each axis: a computed sine and cosine, the angle behind
# them, the tilt's rounded pair, and two rotations that each round six numbers.
SHIFT_ERROR = math.sqrt(3)
SLIDE_ERROR = 1.2
TURN_ERROR = 3.9e-5 + 1.2e-5 + 2.3e-5 + 2 * 3.74e-5
# And what a solid adds to a gap's. In units: its centre with two products, and its edges with one.
# As a share of its size: the direction along its edges, and their own.
CENTER_ERROR, EDGE_ERROR = 1.87, 1.37
EXTENT_ERROR = 2.65e-5 + 4.6e-5
NORMAL_ERROR = 2.65e-5  # of a direction that is rounded


class BarrierTable:
    """Lengths are in metres. `barrier_words` turns it into what the governor reads."""

    def __init__(self, profile: Profile, droops: Floats) -> None:
        """`droops` are the joints' greatest, in their units."""
        self.profile, self.workspace = profile, Workspace(profile)
        self.chain = chain = self.workspace.chain
        paced = [n for n, body in enumerate(profile.bodies) if body.max_speed]
        self.paced = [n for n in paced if self.workspace.solids[n].link >= 0]
        """The bodies that have a speed limit."""
        wanted = live_rules(profile, self.workspace.solids, int(profile.obstacles.wanted))
        self._check_units({rule.body for rule in wanted})
        self._reaches = [lever_arms(profile, chain, solid)[1] for solid in self.workspace.solids]
        self.rules = [rule for rule in self._changeable() if self._is_in_reach(rule)]
        self.solids = self._within_reach()
        self._known: dict[tuple[int, int], float] = {}
        self.groups = group_rules(profile, chain, self.solids, self.rules, self.paced)
        self.slots = self._count_slots()
        live = live_rules(profile, self.solids, self.slots)
        self.solids += [ORIGIN] * self.slots
        self.live = group_rules(profile, chain, self.solids, live, [])
        """The groups of the live obstacles, each with its rules in the order of the slots."""
        self.stages, self.link_frames = plan_stages(chain, self._links(self.live + self.groups))
        spans = (self._span(group, rule) for group in self.groups for rule in group.rules)
        reaching = (*self.paced, *(rule.body for rule in live))
        longest = max(0.01, 0.0, *spans, *(self._reaches[body] for body in reaching))
        self.unit = longest * HEADROOM / bar.MOST_LENGTH
        self.pieces = profile.stop_pieces or self._enough_pieces()
        self.errors = [self._error(group) for group in self.groups]
        """For each group, how far a computed gap may be above the true one."""
        self.error = max(self.errors, default=0.0)
        self.live_errors = [self._error(group) for group in self.live]
        coarse = self.unit * (1 << bar.COARSE_BITS)
        self.obstacle_error = coarse * (
            CENTER_ERROR + EDGE_ERROR + EXTENT_ERROR * 2 * bar.MOST_HALF
        )
        """What an obstacle's own rounding adds to those."""
        self.settling = TIME_CONSTANTS * max(joint.lag_ms or 0 for joint in profile.joints)
        """Ticks after its command, by which the arm has lost 95% of its speed."""
        if max(self.error, 0, *self.live_errors) > MOST_ERROR_M:
            raise InputError(
                f"barrier: the arm and its barriers span {self.unit * bar.MOST_LENGTH:.3g} m, too "
                "much for 32-bit kinematics; give lengths in metres, and a huge sphere as a plane"
            )
        self.droop = Droop(profile, chain, droops)
        self.sticking = np.maximum(droops - [joint.max_droop or 0 for joint in profile.joints], 0)
        """What a payload adds to each joint's droop. Its friction can hold a joint as far off."""

    def far_off(self) -> list[tuple[str, float]]:
        """The name and distance of each barrier that is far out of reach."""
        far = FAR_REACHES * max(self._reaches[: len(self.profile.bodies)])
        margins = self.workspace.nearest(self.profile.home[None])[0][0].tolist()
        used = {rule.barrier for rule in self.rules}
        return [
            (self.workspace.names[index], margin)
            for index, margin in enumerate(margins)
            if index not in used and max(far, 1) < margin < math.inf
        ]

    def _count_slots(self) -> int:
        """Unless it says, a profile has them if the governor already places all its bodies."""
        given, placed = self.profile.obstacles, {-1, *self._links(self.groups)}
        carriers = {solid.link for solid in self.solids}
        usual = given.required or (self.groups and carriers <= placed)
        return USUAL_SLOTS * bool(usual) if given.slots is None else given.slots

    def _links(self, groups: list[Group]) -> list[int]:
        carriers = {link for group in groups for link in (group.link, group.other)}
        return sorted({link for carrier in carriers for link in self.chain.ancestors(carrier)})

    def _check_units(self, solids: set[int]) -> None:
        """Before any rule is left out: a joint without a real unit seems to move nothing."""
        solids |= {solid for rule in self.workspace.rules for solid in rule.solids} | {*self.paced}
        carriers = {self.workspace.solids[solid].link for solid in solids}
        for link in sorted({link for each in carriers for link in self.chain.ancestors(each)}):
            if (joint := self.profile.joints[self.chain.leaders[link]]).unit == NORMALIZED:
                raise InputError(
                    f"joint '{joint.name}': it moves a guarded point, so it needs a unit of rad, "
                    "deg, m or mm"
                )

    def _changeable(self) -> Iterator[Rule]:
        """A solid that cannot move toward a barrier cannot recede from it either: leave it out.

        A margin is piecewise analytic, so one that is the same in random poses is constant.
        """
        profile, shape = self.profile, (64, len(self.profile.joints))
        shares = np.random.default_rng(0).uniform(-0.5, 1.5, shape)
        margins = self.workspace.margins(profile.lower + shares * (profile.upper - profile.lower))
        for rule, margin in zip(self.workspace.rules, margins.T, strict=True):
            if np.ptp(margin) > STILL_M or self._could_slide_off(rule):
                yield rule
            elif margin.min() < -STILL_M:
                raise InputError(
                    f"barrier '{self.workspace.names[rule.barrier]}': point "
                    f"'{profile.bodies[rule.body].name}' is {-1000 * margin.min():.3g} mm inside "
                    "it in every pose; move the barrier, or list the other points under `points`"
                )

    def _could_slide_off(self, rule: Rule) -> bool:
        """Two solids with edges can keep their distance over some poses and not over others."""
        solids = [self.workspace.solids[solid] for solid in rule.solids]
        return (
            not rule.flat and solids[0].link != solids[1].link and any(s.half.any() for s in solids)
        )

    def _is_in_reach(self, rule: Rule) -> bool:
        reach = self._reaches[rule.body] + BAND_M
        if rule.other is None:
            return rule.least > -reach
        other = self.workspace.solids[rule.other]
        if other.link >= 0:
            return True
        base = -other.frame[:3, 3] @ other.frame[:3, :3]
        return bool(np.linalg.norm(base - base.clip(-other.half, other.half)) - rule.least < reach)

    def _within_reach(self) -> list[Solid]:
        """The solids, with those on the base cut to what matters: a long wall costs precision."""
        solids, reaches = list(self.workspace.solids), dict[int, float]()
        for rule in self.rules:
            ordered, _, other = sides(solids, rule)
            if ordered.other is not None and other < 0:
                reach = self._reaches[ordered.body] + rule.least + 2 * BAND_M
                reaches[ordered.other] = max(reach, reaches.get(ordered.other, 0))
        for index, reach in reaches.items():
            frame, half = solids[index].frame.copy(), solids[index].half
            base = -frame[:3, 3] @ frame[:3, :3]
            low, high = (base - reach).clip(-half, half), (base + reach).clip(-half, half)
            frame[:3, 3] += frame[:3, :3] @ (low + high) / 2
            solids[index] = replace(solids[index], frame=frame, half=(high - low) / 2)
        return solids

    def _reach(self, solid: int, anchor: int = -1) -> float:
        if (key := (solid, anchor)) not in self._known:
            self._known[key] = lever_arms(self.profile, self.chain, self.solids[solid], anchor)[1]
        return self._known[key]

    def _span(self, group: Group, rule: Rule) -> float:
        """The longest length that the rule's arithmetic meets."""
        apart = sum(self._reach(solid, group.anchor) for solid in rule.solids)
        sizes = (2 * float(np.linalg.norm(self.solids[solid].half)) for solid in rule.solids)
        return max(abs(rule.least), apart, *sizes, *map(self._reach, rule.solids))

    def _enough_pieces(self) -> int:
        joints = self.profile.joints
        seconds = max(joint.max_velocity / joint.max_acceleration for joint in joints)
        stops = np.array([min(joint.max_velocity * seconds / 2, joint.span) for joint in joints])
        groups = self.groups or self.live
        sag = max((float(group.bend(self.chain, stops)) for group in groups), default=0) / 8
        return int(np.clip(np.ceil(np.sqrt(sag / SAG_M)), 1, MAX_PIECES))

    def _error(self, group: Group) -> float:
        """The anchor's own error turns the solids and the direction alike, so it counts little."""
        turned = sum(self._turn_error(stage) for stage in self._path(group.anchor, -1))
        rounded = group.anchor >= 0 or any(rule.flat for rule in group.rules)
        share = 2 * turned + NORMAL_ERROR * rounded
        lists = [rule.solids for rule in group.rules] + [[body] for body in group.paced]
        errors = [
            sum(self._solid_error(solid, group.anchor, share) for solid in solids)
            for solids in lists
        ]
        return max(errors)

    def _solid_error(self, index: int, anchor: int, share: float) -> float:
        solid, length = self.solids[index], self._reach(index, anchor)
        offset, size = np.linalg.norm([solid.frame[:3, 3], solid.half], axis=1).tolist()
        error = (CENTER_ERROR + EDGE_ERROR * bool(size)) * self.unit + EXTENT_ERROR * size
        error += share * length + NORMAL_ERROR * (offset + size) * (solid.link >= 0)
        for stage in reversed(self._path(solid.link, anchor)):  # each turns only what lies beyond
            slides = stage.moves and self.chain.slides[stage.link]
            error += (SHIFT_ERROR + SLIDE_ERROR * slides) * self.unit
            error += self._turn_error(stage) * length
            length -= float(np.linalg.norm(stage.shift))
        return float(error)

    def _turn_error(self, stage: Stage) -> float:
        square = all(abs(math.sin(2 * angle)) < 1e-6 for angle in (stage.angle, stage.tilt))
        turns = stage.moves and not self.chain.slides[stage.link]
        return 1e-6 if square and not turns else TURN_ERROR  # the first is as in a gantry

    def _path(self, link: int, anchor: int) -> list[Stage]:
        """The stages from a link up to the anchor."""
        key, path = link if link >= 0 else None, []
        while key is not None and key != anchor:
            path.append(self.stages[key])
            key = path[-1].next
        return path
