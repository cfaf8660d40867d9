"""A profile's barriers as rules, each on one solid and a plane, or on two solids."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barriers import BASE, Barrier, Shape
from tickguard.protocol.robot.kinematics import Chain, basis, skew, transform
from tickguard.protocol.robot.profile import Profile

STANDING_M = 0.01  # a shape this near to a plane may be standing on it
UPRIGHT = 0.05  # sine of the angle by which its joints may then lean
LEVEL = 1e-4  # and by which they may at any height


@dataclass(frozen=True)
class Solid:
    """All that is within `radius` of a box, its core: a sphere, a capsule, a block or between."""

    link: int  # that carries it; the base is -1
    frame: Floats  # of the core's centre in the link's, 4 by 4
    half: Floats  # of each edge
    radius: float  # with its allowance


ORIGIN = Solid(-1, np.eye(4), np.zeros(3), 0.0)


@dataclass(frozen=True)
class Rule:
    """The core of a solid keeps `least` from that of an `other`, or that high along a `normal`.

    Solids are given by index: the profile's bodies, then its barriers', then live obstacles.
    """

    barrier: int
    body: int
    least: float
    other: int | None = None
    normal: Floats | None = None

    @property
    def flat(self) -> bool:
        return self.other is None

    @property
    def solids(self) -> list[int]:
        return [self.body] if self.other is None else [self.body, self.other]


def list_rules(profile: Profile, chain: Chain) -> tuple[list[Solid], list[Rule]]:
    links = {name: index for index, name in enumerate(profile.link_names)} | {BASE: -1}
    bodies = profile.bodies
    solids = [
        Solid(
            links[body.joint],
            transform(body.offset, body.rpy),
            np.array(body.size) / 2,
            body.radius + body.allowance,
        )
        for body in bodies
    ]
    places = {body.name: index for index, body in enumerate(bodies)}
    rules = []
    for index, barrier in enumerate(profile.barriers):
        chosen = [places[name] for name in barrier.points or places]
        if barrier.kind == "pair":
            rules.append(_apart(index, solids, chosen[0], chosen[1], barrier.distance or 0.0))
            continue
        chosen = [body for body in chosen if solids[body].link >= 0]
        if obstacle := obstacle_of(barrier):
            solids.append(obstacle)
            rules += [_apart(index, solids, body, len(solids) - 1) for body in chosen]
        for normal, offset in faces_of(barrier):
            standing = _standing(chain, solids, normal, offset)
            rules += [
                Rule(index, body, offset + solids[body].radius, normal=normal)
                for body in chosen
                if body < len(profile.points) or body not in standing
            ]
    for one, other in itertools.combinations(range(len(profile.points), len(bodies)), 2):
        if not (_joined(chain, solids[one], solids[other]) or _ignore(bodies[one], bodies[other])):
            rules.append(_apart(len(profile.barriers), solids, other, one))
    return solids, rules


def live_rules(profile: Profile, solids: Sequence[Solid], slots: int) -> list[Rule]:
    """Of each moving body with each of so many live obstacles, whose solids follow `solids`.

    As barriers they follow the arm itself. An obstacle's own radius is not in `least`.
    """
    moving = [body for body in range(len(profile.bodies)) if solids[body].link >= 0]
    return [
        Rule(len(profile.barriers) + 1 + slot, body, solids[body].radius, len(solids) + slot)
        for slot in range(slots)
        for body in moving
    ]


def _apart(barrier: int, solids: list[Solid], body: int, other: int, more: float = 0.0) -> Rule:
    return Rule(barrier, body, solids[body].radius + solids[other].radius + more, other)


def obstacle_of(barrier: Barrier) -> Solid | None:
    radius = barrier.radius or 0.0
    if barrier.center is not None:
        frame = transform(barrier.center, barrier.rpy or (0, 0, 0))
        return Solid(-1, frame, np.array(barrier.size or (0.0, 0.0, 0.0)) / 2, radius)
    return barrier.ends and capsule(-1, np.array(barrier.ends), radius)


def capsule(link: int, ends: Floats, radius: float) -> Solid:
    start, end = ends
    frame, length = transform((start + end) / 2), float(np.hypot.reduce(end - start))
    if length:
        frame[:3, :3] = basis((end - start) / length)
    return Solid(link, frame, np.array([0, 0, length / 2]), radius)


def faces_of(barrier: Barrier) -> Iterator[tuple[Floats, float]]:
    if barrier.normal is not None:
        length = float(np.hypot.reduce(barrier.normal))
        yield np.array(barrier.normal) / length, (barrier.offset or 0.0) / length
    if barrier.min is not None and barrier.max is not None:
        for axis, low, high in zip(np.eye(3), barrier.min, barrier.max, strict=True):
            yield axis, low
            yield -axis, -high


def _joined(chain: Chain, one: Solid, other: Solid) -> bool:
    """Whether their links are the same, or one joint apart."""
    inner, outer = sorted((one.link, other.link))
    return inner == outer or chain.parents[outer] == inner


def _ignore(one: Shape, other: Shape) -> bool:
    return any({a.name, a.joint} & {*b.ignore} for a, b in ((one, other), (other, one)))


def _standing(chain: Chain, solids: list[Solid], normal: Floats, offset: float) -> set[int]:
    """Those whose joints only swivel and slide along the plane, so that they get no nearer."""
    frames = np.array(chain.frames(np.zeros((1, len(chain.scale)))))[:, 0]
    axes = np.einsum("lab,lb->la", frames[:, :3, :3], chain.axes)
    across = np.linalg.norm(axes @ skew(normal), axis=1)
    leans, found = np.where(chain.slides, np.abs(axes @ normal), across).tolist(), set()
    for index, solid in enumerate(solids):
        lean = max((leans[link] for link in chain.ancestors(solid.link)), default=np.inf)
        if lean <= UPRIGHT:
            *along, height = normal @ (frames[solid.link] @ solid.frame)[:3]
            gap = height - np.abs(along) @ solid.half - offset - solid.radius
            found |= {index} if gap < STANDING_M or lean <= LEVEL else set()
    return found
