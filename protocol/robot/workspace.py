"""A profile's barriers as rules on single points, and the margin by which a pose keeps each."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.barriers import Barrier, barrier_names
from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.profile import Profile

SPEED_LIMIT = "speed limit"


@dataclass(frozen=True)
class Rule:
    """For a point's centre p: `vector . p >= least` if flat, else `|p - q - vector| >= least`.

    q is the centre of the `other` point of a pair, or zero.
    """

    barrier: int
    point: int
    flat: bool
    vector: Floats
    least: float
    other: int | None = None

    @property
    def points(self) -> list[int]:
        return [self.point] if self.other is None else [self.point, self.other]


class Workspace:
    """Margins are in metres, beyond each point's radius and allowance; below zero is inside."""

    def __init__(self, profile: Profile, rules: Sequence[Rule] | None = None) -> None:
        """With all the profile's rules, or only with these."""
        self.chain = Chain(profile)
        self.names = barrier_names(profile.barriers)
        own = (_rules(index, barrier, profile) for index, barrier in enumerate(profile.barriers))
        self.rules = tuple(itertools.chain(*own) if rules is None else rules)
        self._signs = np.zeros((len(self.rules), len(profile.points)))
        for row, rule in zip(self._signs, self.rules, strict=True):
            row[rule.points] = [1, -1][: len(rule.points)]
        self._flat = np.array([rule.flat for rule in self.rules], bool)
        self._all_flat = bool(self._flat.all())
        self._vectors = np.array([rule.vector for rule in self.rules]).reshape(-1, 3)
        self._least = np.array([rule.least for rule in self.rules])
        self._owners = np.array([rule.barrier for rule in self.rules], np.int64)

    def margins(self, poses: Floats) -> Floats:
        """[poses, rules], for [poses, joints] in the joints' units."""
        return self._measure(self.chain.place(poses).centers)[0]

    def sweep(self, poses: Floats) -> Floats:
        """`margins` as [rules, poses], for thousands of poses at once."""
        along, weights = self._planes
        centers, curved = self.chain.sweep(poses, along), ~self._flat
        heights: Floats = weights @ centers.reshape(-1, len(poses))
        if curved.any():
            apart = np.tensordot(self._signs[curved], centers, 1) - self._vectors[curved, :, None]
            heights[curved] = np.sqrt(np.einsum("rap,rap->rp", apart, apart))
        heights -= self._least[:, None]
        return heights

    @cached_property
    def _planes(self) -> tuple[Floats, Floats]:
        """The directions that matter, and each flat rule as weights on the centres along them."""
        level = self._all_flat and (self._vectors == self._vectors[0]).all()  # as with a table
        along = self._vectors[:1] if level else np.eye(3)
        weights = self._signs[:, :, None] * (self._vectors @ along.T)[:, None]
        return along, weights.reshape(len(weights), -1)

    def nearest(self, poses: Floats) -> tuple[Floats, Ints]:
        """[poses, barriers] twice: each barrier's least margin, and the index of that point."""
        margins = self.margins(poses)
        own = self._owners == np.arange(len(self.names))[:, None]
        picks = np.array([np.flatnonzero(row)[margins[:, row].argmin(axis=1)] for row in own]).T
        points = np.array([rule.point for rule in self.rules])
        return np.take_along_axis(margins, picks, axis=1), points[picks]

    def linearize(self, pose: Floats) -> tuple[Floats, Floats, Floats]:
        """At one pose: the margins, their gradients [rules, joints], and the points' Jacobians."""
        placement = self.chain.place(pose[None])
        margins, normals = self._measure(placement.centers[0])
        jacobians = self.chain.jacobians(placement)[0]
        gradients = self._signs @ jacobians.swapaxes(0, 1)
        return margins, np.einsum("jra,ra->rj", gradients, normals), jacobians

    def _measure(self, centers: Floats) -> tuple[Floats, Floats]:
        """The margins, and the direction in which each grows."""
        places, normals = self._signs @ centers, self._vectors
        heights = np.einsum("...ra,ra->...r", places, normals)
        if not self._all_flat:
            apart = places - self._vectors
            distances = np.sqrt(np.einsum("...a,...a", apart, apart))
            outward = apart / np.maximum(distances, 1e-12)[..., None]
            normals = np.where(self._flat[:, None], normals, outward)
            heights = np.where(self._flat, heights, distances)
        return heights - self._least, normals


def name_culprit(profile: Profile, cause: int, culprit: int) -> dict[str, str]:
    """What a CULPRIT word stands for: a `joint`, a `barrier` and its `point`, or nothing."""
    if cause != wire.CAUSE_BARRIER:
        joint = dict(enumerate(profile.names, 1)).get(culprit)
        return {"joint": joint} if joint else {}
    barrier, point = divmod(culprit, 1 << wire.POINT_BITS)
    barriers = (SPEED_LIMIT, *barrier_names(profile.barriers))
    if not (1 <= point <= len(profile.points) and barrier < len(barriers)):
        return {}
    return {"barrier": barriers[barrier], "point": profile.points[point - 1].name}


def culprit_text(names: Mapping[str, str | None]) -> str:
    """Those names as they follow a cause, such as ` (tip at table)`."""
    if names.get("barrier"):
        return f" ({names['point']} at {names['barrier']})"
    return f" ({names['joint']})" if names.get("joint") else ""


def _rules(index: int, barrier: Barrier, profile: Profile) -> Iterator[Rule]:
    names = [point.name for point in profile.points]
    points = [names.index(name) for name in barrier.points or names]
    sizes = [point.radius + point.allowance for point in profile.points]
    if barrier.kind == "pair":
        one, other = points
        least = sizes[one] + sizes[other] + (barrier.distance or 0.0)
        yield Rule(index, one, False, np.zeros(3), least, other)
    elif barrier.kind == "sphere":
        for point in points:
            least = sizes[point] + (barrier.radius or 0.0)
            yield Rule(index, point, False, np.array(barrier.center), least)
    else:
        for normal, offset in _faces(barrier):
            for point in points:
                yield Rule(index, point, True, normal, offset + sizes[point])


def _faces(barrier: Barrier) -> Iterator[tuple[Floats, float]]:
    if barrier.normal is not None:
        length = float(np.hypot.reduce(barrier.normal))
        yield np.array(barrier.normal) / length, (barrier.offset or 0.0) / length
    if barrier.min is not None and barrier.max is not None:
        for axis, low, high in zip(np.eye(3), barrier.min, barrier.max, strict=True):
            yield axis, low
            yield -axis, -high
