"""Live obstacles, as a camera or a tracker gives them. Lengths are in metres."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barriers import in_radians
from tickguard.protocol.robot.kinematics import from_rpy
from tickguard.protocol.robot.rules import capsule

MAX_METRES = 50.0  # a greater length was probably given in millimetres
MAX_SPEED = 10.0  # m/s
MAX_NAME = 100
MAX_GIVEN = 256  # obstacles from one feeder
SQUARE_WITHIN = 1e-4  # of a rotation's products


@dataclass(frozen=True, eq=False)
class Obstacle:
    """All that is within `radius` of a box, in the base's frame. `size` is its whole edges.

    `speed`, in m/s, bounds how fast any part of it can move from the time at which it was seen.
    Make one with `sphere`, `capsule` or `block`.
    """

    center: Floats
    size: Floats
    rotation: Floats  # 3 by 3: the directions of its edges are the columns
    radius: float
    speed: float
    name: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isprintable()):
            raise InputError(f"obstacle: name: should be one line of text, not {self.name!r:.60}")
        vars(self).update(
            center=_numbers("center", self.center, (3,), -MAX_METRES),
            size=_numbers("size", self.size, (3,)),
            rotation=_numbers("rotation", self.rotation, (3, 3), -2, 2, "as cosines"),
            radius=float(_numbers("radius", self.radius, ())),
            speed=float(_numbers("speed", self.speed, (), 0, MAX_SPEED, "in m/s")),
            name=self.name[:MAX_NAME],
        )
        if np.abs(self.rotation.T @ self.rotation - np.eye(3)).max() > SQUARE_WITHIN:
            raise InputError("obstacle: rotation: its columns should be square, and of length 1")

    @classmethod
    def sphere(cls, center: ArrayLike, radius: float, *, speed: float, name: str = "") -> Self:
        return cls.block(center, (0, 0, 0), radius=radius, speed=speed, name=name)

    @classmethod
    def capsule(cls, ends: ArrayLike, radius: float, *, speed: float, name: str = "") -> Self:
        solid = capsule(-1, _numbers("ends", ends, (2, 3), -MAX_METRES), 0)
        return cls(solid.frame[:3, 3], 2 * solid.half, solid.frame[:3, :3], radius, speed, name)

    @classmethod
    def block(
        cls,
        center: ArrayLike,
        size: ArrayLike,
        *,
        speed: float,
        rpy: ArrayLike = (0, 0, 0),
        radius: float = 0.0,
        name: str = "",
    ) -> Self:
        angles = _numbers("rpy", rpy, (3,), -1e6, 1e6, "in radians").tolist()
        try:
            rotation = from_rpy(*in_radians(angles))
        except ValueError as error:
            raise InputError(f"obstacle: rpy: {error}") from None
        place, edges = _numbers("center", center, (3,), -MAX_METRES), _numbers("size", size, (3,))
        return cls(place, edges, rotation, radius, speed, name)

    def distance(self, points: ArrayLike) -> Floats:
        """From each of [n, 3] points to its surface. Inside it that is 0 or less."""
        beyond = np.abs((np.asarray(points, float) - self.center) @ self.rotation) - self.size / 2
        return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=-1) - self.radius)

    def to_json(self) -> dict[str, Any]:
        """The keywords that make it again."""
        return {key: np.asarray(value).tolist() for key, value in vars(self).items()}


class Sighting(NamedTuple):
    obstacle: Obstacle
    tick: int  # of its evidence


class ObstacleList(NamedTuple):
    """All that there was to see at the tick `evidence`, which is no later than any sighting's."""

    evidence: int
    sightings: tuple[Sighting, ...]


class Zones(NamedTuple):
    """Obstacles, each with the metres by which it is swollen."""

    obstacles: tuple[Obstacle, ...]
    swells: Floats


NO_ZONES = Zones((), np.zeros(0))


def read_obstacles(given: object) -> tuple[Obstacle, ...]:
    wanted = "obstacles: should be a list of tickguard.Obstacle"
    if not isinstance(given, Iterable) or isinstance(given, str | dict):
        raise InputError(f"{wanted}, not {type(given).__name__}")
    obstacles = tuple(islice(given, MAX_GIVEN + 1))
    for each in obstacles:
        if not isinstance(each, Obstacle):
            raise InputError(f"{wanted}, and holds {each!r:.60}")
    if len(obstacles) > MAX_GIVEN:
        raise InputError(f"obstacles: there are over {MAX_GIVEN}; gather them into larger shapes")
    return obstacles


def read_age(given: object) -> float:
    return float(_numbers("age", given, (), 0, 3600, "in seconds since it was seen"))


def _numbers(
    key: str,
    given: object,
    shape: tuple[int, ...],
    least: float = 0.0,
    most: float = MAX_METRES,
    unit: str = "in metres",
) -> Floats:
    """A copy that cannot be changed."""
    try:
        values = np.asarray(given)
    except (TypeError, ValueError, RuntimeError):
        values = np.asarray(None)
    if values.shape != shape or values.dtype.kind not in "fiu":
        wanted = f"{' by '.join(map(str, shape))} numbers" if shape else "a number"
        raise InputError(f"obstacle: {key}: should be {wanted}, not {given!r:.60}")
    if not (within := (values >= least) & (values <= most)).all():
        value = values.ravel()[within.argmin()]
        raise InputError(f"obstacle: {key}: {value:g} is not {least:g} to {most:g}, {unit}")
    values = values.astype(np.float64)
    values.flags.writeable = False
    return values
