"""A profile's points, shapes and barriers, as users write them. Lengths are in metres."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tickguard.protocol.config.tables import Name, Table, Vector, repeats
from tickguard.protocol.errors import suggest

BASE = "base"
SELF = "self"  # the barrier that the arm is to itself
MAX_POINTS = 32
MAX_SHAPES = 128
MAX_BARRIERS = 64
MAX_PIECES = 8
MAX_LENGTH = 1000.0  # m
MAX_TOUCH = 4.0  # m
UNIT_WITHIN = 0.002  # of a plane's normal, whose length would otherwise make `offset` ambiguous

# The keys that each kind needs, and those that it may have.
NEEDED = {
    "plane": ("normal", "offset"),
    "box": ("min", "max"),
    "sphere": ("center", "radius"),
    "block": ("center", "size"),
    "capsule": ("ends", "radius"),
    "pair": ("points",),
}
OPTIONAL = {"pair": ("distance",), "block": ("rpy",)}
COMMON = ("kind", "name", "points")

Kind = Literal["plane", "box", "sphere", "block", "capsule", "pair"]
Length = Annotated[float, Field(ge=0, le=MAX_LENGTH)]


def in_radians(angles: Sequence[float]) -> Sequence[float]:
    if abs(most := max(angles, key=abs)) > math.tau + 1e-3:
        raise ValueError(
            f"{most:g} is more than a turn; write radians, in which {most:g} degrees are "
            f"{math.radians(most):.4f}"
        )
    return angles


Rpy = Annotated[Vector, AfterValidator(in_radians)]


class Point(Table):
    """A sphere carried by the link after `joint`."""

    name: Name
    joint: Name
    offset: Vector = (0.0, 0.0, 0.0)
    radius: Length = 0.0
    allowance: Length = 0.0  # how far the real point may stray from the commanded one
    max_speed: float | None = Field(None, gt=0, le=MAX_LENGTH)  # m/s
    corners: tuple[Vector, ...] | None = None  # of the real surface there, for set-up by touch


class Shape(Point):
    """A part of the arm: all that is within `radius` of a box. `joint` may be the base.

    With no size it is a sphere, and with one edge a capsule. Shapes keep clear of each other,
    unless their links are the same or joined, or one lists the other or its joint in `ignore`.
    """

    size: Vector = (0.0, 0.0, 0.0)  # whole edge lengths
    rpy: Rpy = (0.0, 0.0, 0.0)
    ignore: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_size(self.size)
        return self


class Touch(Table):
    """Where touching is the task: no camera's map has what is within `radius` of this box."""

    center: Vector
    size: Vector = (0.0, 0.0, 0.0)
    radius: Length = 0.0
    rpy: Rpy = (0.0, 0.0, 0.0)
    joint: Name = BASE  # that carries it

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_size(self.size)
        if not (self.radius or all(self.size)):
            raise ValueError("it is empty; give a size, a radius or both")
        if (most := max(*self.size, self.radius, *map(abs, self.center))) > MAX_TOUCH:
            raise ValueError(f"{most:g} looks like millimetres or centimetres; give metres")
        return self


class Map(Table):
    """How depth cameras make live obstacles."""

    voxel: float | None = Field(None, ge=0.005, le=0.2)
    speed: float = Field(0.1, ge=0, le=10)  # m/s, of what stands still or is not seen
    moving_speed: float = Field(1.6, ge=0, le=10)  # and of what moves: a hand's, by ISO 13855
    padding: float = Field(0.02, ge=0, le=0.2)  # round the shapes, for cables
    max_age_ms: int = Field(250, ge=20, le=60_000)
    unseen: Literal["blocked", "open"] = "blocked"  # the space that no camera looks at
    touches: tuple[Touch, ...] = Field((), alias="touch", max_length=MAX_BARRIERS)


class Mesh(Table):
    """What a link looks like. It is drawn, and guards nothing."""

    file: str  # from the profile's folder
    joint: Name
    offset: Vector = (0.0, 0.0, 0.0)
    rpy: Rpy = (0.0, 0.0, 0.0)
    scale: Vector = (1.0, 1.0, 1.0)


class Barrier(Table):
    """What the points and shapes named in `points`, or else all of them, must keep to."""

    kind: Kind
    name: Name | None = None
    points: tuple[Name, ...] | None = Field(None, min_length=1)
    normal: Vector | None = None
    offset: float | None = None
    min: Vector | None = None
    max: Vector | None = None
    center: Vector | None = None
    radius: Length | None = None
    distance: Length | None = None
    size: Vector | None = None
    rpy: Rpy | None = None
    ends: tuple[Vector, Vector] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        own = NEEDED[self.kind] + OPTIONAL.get(self.kind, ())
        for key, value in self:
            if value is None and key in NEEDED[self.kind]:
                raise ValueError(f"{key}: missing; a {self.kind} has {' and '.join(own)}")
            if value is not None and key not in own + COMMON:
                raise ValueError(f"{key}: a {self.kind} has {' and '.join(own)} instead")
        if self.normal is not None:
            length = math.hypot(*self.normal)
            if not 0 < length < math.inf:
                raise ValueError("normal has no length")
            if self.offset and abs(length - 1) > UNIT_WITHIN:
                unit = [round(part / length, 5) for part in self.normal]
                raise ValueError(
                    f"normal: its length is {length:.4g}, so offset is no distance; write {unit}"
                )
        if self.min and self.max and not all(map(float.__lt__, self.min, self.max)):
            raise ValueError("min must be below max in x, y and z")
        if self.size:
            _check_size(self.size)
        if self.points and repeats(self.points):
            raise ValueError("points: one is named twice")
        if self.kind == "pair" and len(self.points or ()) != 2:
            raise ValueError("points: a pair is two points")
        return self


def _check_size(size: Sequence[float]) -> None:
    if not all(0 <= edge <= MAX_LENGTH for edge in size):
        raise ValueError(f"size: each edge is from 0 to {MAX_LENGTH:g} m long")


def barrier_names(barriers: Sequence[Barrier]) -> tuple[str, ...]:
    """One without a name goes by its kind and place, such as `plane 1`."""
    return tuple(each.name or f"{each.kind} {place}" for place, each in enumerate(barriers, 1))


def check_barriers(
    points: Sequence[Point],
    shapes: Sequence[Shape],
    barriers: Sequence[Barrier],
    links: Sequence[str],
) -> None:
    """Raise `ValueError` for a name that is used twice or stands for nothing."""
    bodies, labels = [each.name for each in (*points, *shapes)], barrier_names(barriers)
    for kind, count, most in (
        ("point", len(points), MAX_POINTS),
        ("shape", len(shapes), MAX_SHAPES),
        ("barrier", len(barriers), MAX_BARRIERS),
    ):
        if count > most:
            raise ValueError(f"{kind}: there are {count}, and the limit is {most}")
    for name, count in repeats(bodies):
        kind = "shape" if name in bodies[len(points) :] else "point"
        raise ValueError(f"{kind} '{name}': the name is used {count} times")
    for name, count in repeats([*labels, SELF] if shapes else labels):
        raise ValueError(f"barrier '{name}': the name is used {count} times")
    for point in points:
        _check_known(f"point '{point.name}'", "joint", [point.joint], links)
    for shape in shapes:
        where = f"shape '{shape.name}'"
        _check_known(where, "joint", [shape.joint], [BASE, *links])
        _check_known(where, "shape or joint", shape.ignore, [BASE, *links, *bodies])
    for name, barrier in zip(labels, barriers, strict=True):
        if not bodies:
            raise ValueError(f"barrier '{name}': there is no [[point]] for it to keep out")
        _check_known(f"barrier '{name}'", "point", barrier.points or (), bodies)


def _check_known(where: str, kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{where}: no {kind} '{name}'; {suggest(name, known)}")
