"""A profile's points and barriers, as users write them. Lengths are in metres."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tickguard.protocol.config.tables import Name, Table, Vector, repeats
from tickguard.protocol.errors import suggest

MAX_POINTS = 32
MAX_BARRIERS = 32
MAX_PIECES = 8
MAX_LENGTH = 1000.0  # m
UNIT_WITHIN = 0.002  # of a plane's normal, whose length would otherwise make `offset` ambiguous

# The keys that each kind needs, and those that it may have.
NEEDED = {
    "plane": ("normal", "offset"),
    "box": ("min", "max"),
    "sphere": ("center", "radius"),
    "pair": ("points",),
}
OPTIONAL = {"pair": ("distance",)}
COMMON = ("kind", "name", "points")

Kind = Literal["plane", "box", "sphere", "pair"]
Length = Annotated[float, Field(ge=0, le=MAX_LENGTH)]


class Point(Table):
    """A sphere point_names by the link after `joint`."""

    name: Name
    joint: Name
    offset: Vector = (0.0, 0.0, 0.0)
    radius: Length = 0.0
    allowance: Length = 0.0  # how far the real point may stray from the commanded one
    max_speed: float | None = Field(None, gt=0, le=MAX_LENGTH)  # m/s


class Barrier(Table):
    """What the named `points`, or else all of them, must keep to."""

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
        if self.points and repeats(self.points):
            raise ValueError("points: one is named twice")
        if self.kind == "pair" and len(self.points or ()) != 2:
            raise ValueError("points: a pair is two points")
        return self


def barrier_names(barriers: Sequence[Barrier]) -> tuple[str, ...]:
    """One without a name goes by its kind and place, such as `plane 1`."""
    return tuple(each.name or f"{each.kind} {place}" for place, each in enumerate(barriers, 1))


def check_barriers(
    points: Sequence[Point], barriers: Sequence[Barrier], joints: Sequence[str]
) -> None:
    """Raise `ValueError` for a name that is used twice or stands for nothing."""
    point_names, labels = [point.name for point in points], barrier_names(barriers)
    for kind, names, most in (
        ("point", point_names, MAX_POINTS),
        ("barrier", labels, MAX_BARRIERS),
    ):
        if len(names) > most:
            raise ValueError(f"{kind}: there are {len(names)}, and the limit is {most}")
        for name, count in repeats(names):
            raise ValueError(f"{kind} '{name}': the name is used {count} times")
    for point in points:
        if point.joint not in joints:
            raise ValueError(
                f"point '{point.name}': no joint '{point.joint}'; {suggest(point.joint, joints)}"
            )
    for name, barrier in zip(labels, barriers, strict=True):
        if not points:
            raise ValueError(f"barrier '{name}': there is no [[point]] for it to keep out")
        for point_name in barrier.points or ():
            if point_name not in point_names:
                hint = suggest(point_name, point_names)
                raise ValueError(f"barrier '{name}': no point '{point_name}'; {hint}")
