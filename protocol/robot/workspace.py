"""The margin by which a pose keeps each of a profile's rules, in floating point."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Bools, Floats, Ints
from tickguard.protocol.compiler.geometry import Call
from tickguard.protocol.robot import kernel
from tickguard.protocol.robot.barriers import SELF, barrier_names
from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.obstacles import Zones
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.rules import ORIGIN, Rule, list_rules, live_rules

SPEED_LIMIT = "speed limit"
FAR_M = 1000.0  # the margin of a slot that holds no obstacle


class Workspace:
    """Margins are in metres, beyond each radius and allowance; below zero is inside.

    Poses are [poses, joints] in the joints' units. Those along a path are the quickest to measure,
    and so is a margin beyond `within`, which is only known to be at least that.
    """

    def __init__(
        self, profile: Profile, rules: Sequence[Rule] | None = None, slots: int = 0
    ) -> None:
        """With all the profile's rules, or only with these. `place` fills its `slots`."""
        self.chain = chain = Chain(profile)
        self.names = all_names(profile, slots) if slots else profile.barrier_names
        self._bodies = [body.name for body in profile.bodies]
        self._itself = len(profile.barriers)
        self.solids, own = list_rules(profile, chain)
        own += live_rules(profile, self.solids, slots)
        self._first_slot = len(self.solids)
        self.solids += [ORIGIN] * slots
        self.rules = rules = tuple(own if rules is None else rules)
        self._barriers = np.array([rule.barrier for rule in rules], np.int64)
        solids = [*self.solids, ORIGIN]  # from which a plane's height is measured
        links, mounts = [s.link for s in solids], np.array([s.frame for s in solids])
        self._frames = chain.follow(links[:-1], mounts[:-1])
        marks, halves = chain.marks(links, mounts), np.array([s.half for s in solids])
        reaches = np.zeros(len(chain.parents) + 1)
        np.maximum.at(reaches, links, np.linalg.norm([mounts[:, :3, 3], halves], axis=2).sum(0))
        pairs = np.array([(*rule.solids, len(self.solids))[:2] for rule in rules], np.int64)
        normals = [(0, 0, 1, 0) if r.normal is None else (*r.normal, 0) for r in rules]
        scene = self._scene = kernel.Scene(
            mounts=marks.vectors,
            halves=np.column_stack([halves, np.zeros(len(solids))]).ravel(),
            reaches=reaches,
            solids=pairs.ravel(),
            links=marks.links[4 * pairs.ravel()],
            flat=np.array([rule.flat for rule in rules], np.int64),
            least=np.array([rule.least for rule in rules]),
            normals=np.array(normals, np.float64).reshape(-1, 4),
            placed=np.zeros_like(marks.vectors),
            stamps=np.zeros(len(solids), np.int64),
            before=np.zeros_like(chain.tree.frames),
            travel=np.zeros_like(reaches),
            bounds=np.zeros(len(rules)),
            amounts=np.zeros(kernel.SLOTS * len(rules)),
            edges=np.zeros((kernel.SLOTS, 4)),
            limits=np.zeros(kernel.SLOTS),
        )
        self._survey = Call("survey", chain.tree, scene)
        self._measure = Call("measure", chain.tree, scene)
        self._project = Call("project", chain.tree, scene)
        self._least = scene.least.copy()
        self.slots = np.maximum(self._barriers - self._itself, 0)
        """Of each rule's obstacle, from 1; 0 for a fixed barrier."""
        scene.least[self.slots > 0] -= FAR_M

    def place(self, zones: Zones) -> None:
        """Put these in the first slots, and empty the rest."""
        scene, radii = self._scene, np.full(len(self.solids) - self._first_slot + 1, -FAR_M)
        radii[0] = 0
        for slot, (obstacle, swell) in enumerate(zip(*zones, strict=True)):
            at = 4 * (self._first_slot + slot)
            scene.mounts[at : at + 4, :3] = *obstacle.rotation.T, obstacle.center
            scene.halves[at : at + 3] = obstacle.size / 2
            radii[slot + 1] = obstacle.radius + swell
        scene.least[:] = self._least + radii[self.slots]

    def parties(self, rule: Rule) -> tuple[str, str]:
        """The names of its body and of its barrier, or for the arm itself of both shapes."""
        barrier = self.names[rule.barrier]
        own = rule.barrier == self._itself
        return self._bodies[rule.body], self._bodies[rule.solids[-1]] if own else barrier

    def frames(self, poses: Floats) -> Floats:
        """[poses, solids, 4, 4]: each solid's in the base's."""
        return self._frames(poses)

    def margins(self, poses: Floats, within: float = math.inf) -> Floats:
        """[poses, rules]."""
        return self.least(poses, np.arange(len(self.rules)), len(self.rules), within)[0]

    def clearance(self, poses: Floats, within: float = math.inf) -> Floats:
        """[poses]: the least of all margins."""
        return self.least(poses, np.zeros_like(self._barriers), 1, within)[0][:, 0]

    def nearest(self, poses: Floats) -> tuple[Floats, Ints]:
        """[poses, barriers] twice: each barrier's least margin, and the index of that rule.

        A barrier without a rule has an infinite margin.
        """
        return self.least(poses, self._barriers, len(self.names))

    def least(
        self, poses: Floats, groups: Ints, count: int, within: float = math.inf
    ) -> tuple[Floats, Ints]:
        """`nearest` for `count` groups of rules. `groups` has each rule's, from 0."""
        groups = np.ascontiguousarray(groups, np.int64).reshape(len(self.rules))
        margins = np.full((len(poses), count), float(within))
        rules = np.zeros(margins.shape, np.int64)
        rows, sizes = self.chain.rows(poses), (len(poses), len(self.chain.scale), count)
        self._survey(rows, groups, margins.ravel(), rules.ravel(), *sizes)
        return margins, rules

    def measure(self, poses: Floats, within: float = math.inf) -> tuple[Floats, Floats, Floats]:
        """For [poses, rules]: the margin, where it grows, and the core's nearest place."""
        margins, vectors, _ = self._measured(poses, within)
        return margins, vectors[:, :, 0, :3], vectors[:, :, 1, :3]

    def linearize(self, pose: Floats, within: float = math.inf) -> tuple[Floats, Floats]:
        """At one pose: the margins, and their gradients [rules, joints]."""
        margins, _, gradients = self._measured(pose[None], within)
        return margins[0], gradients[0]

    def projected(self, poses: Floats, others: Floats, anchors: Ints, chosen: Bools) -> Floats:
        """[poses, rules]: margins at `others`, along the directions that they have at `poses`.

        Each direction turns with its rule's link in `anchors`. Those not `chosen` are infinite.
        """
        margins = np.where(chosen, 0.0, np.inf).reshape(len(poses) * len(self.rules))
        if chosen.any():
            pairs = self.chain.rows(np.hstack([poses, others]).reshape(2 * len(poses), -1))
            links = anchors.reshape(len(self.rules)) % (len(self.chain.parents) + 1)
            self._project(pairs, links, margins, len(poses), len(self.chain.scale))
        return margins.reshape(chosen.shape)

    def _measured(self, poses: Floats, within: float) -> tuple[Floats, Floats, Floats]:
        shape, joints = (len(poses), len(self.rules)), len(self.chain.scale)
        margins = np.full(shape, float(within))
        vectors, gradients = np.empty((*shape, 2, 4)), np.zeros((*shape, joints))
        found = margins.ravel(), vectors.reshape(-1, 4), gradients.ravel()
        self._measure(self.chain.rows(poses), *found, len(poses), joints)
        return margins, vectors, gradients


def all_names(profile: Profile, slots: int = wire.MAX_OBSTACLES) -> tuple[str, ...]:
    """Of whatever may be a rule's barrier."""
    return (*barrier_names(profile.barriers), SELF, *live_names(slots))


def live_names(slots: int) -> list[str]:
    return [f"obstacle {slot + 1}" for slot in range(slots)]


def name_culprit(profile: Profile, cause: int, culprit: int) -> dict[str, str]:
    """What a CULPRIT word stands for: a `joint`, a `barrier` and its `point`, or nothing.

    Where the arm is its own barrier, `other` is the second shape.
    """
    if cause != wire.CAUSE_BARRIER:
        joint = dict(enumerate(profile.names, 1)).get(culprit)
        return {"joint": joint} if joint else {}
    shapes, rest = divmod(culprit, 1 << wire.SHAPES_SHIFT)
    barrier, point = divmod(rest, 1 << wire.POINT_BITS)
    other, shape = divmod(shapes, 1 << wire.SHAPE_BITS)
    barriers = dict(enumerate((SPEED_LIMIT, *all_names(profile))))
    names = dict(enumerate((each.name for each in profile.shapes), 1))
    body = names.get(shape) or dict(enumerate((p.name for p in profile.points), 1)).get(point)
    if body is None or barrier not in barriers:
        return {}
    found = {"barrier": barriers[barrier], "point": body}
    return found | {"other": names[other]} if other in names else found


def culprit_word(profile: Profile, barrier: int, body: int, other: int | None = None) -> int:
    """The reverse, from indices. Barrier -1 is a speed limit."""
    shape, second = (
        0 if each is None else max(each + 1 - len(profile.points), 0) for each in (body, other)
    )
    second *= second <= len(profile.shapes)
    named = (second << wire.SHAPE_BITS | shape) << wire.SHAPES_SHIFT
    return named | barrier + 1 << wire.POINT_BITS | (0 if shape else body + 1)


def culprit_text(names: Mapping[str, str | None]) -> str:
    """Those names as they follow a cause, such as ` (tip at table)`."""
    if names.get("barrier"):
        return f" ({names['point']} at {names.get('other') or names['barrier']})"
    return f" ({names['joint']})" if names.get("joint") else ""
