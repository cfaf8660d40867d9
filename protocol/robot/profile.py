"""The robot profile: joints, their limits, and the timing that the governor holds the host to."""

import math
import os
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, ValidationInfo, field_validator, model_validator

from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import Folded, Name, Table, Vector, read_toml, repeats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.barriers import (
    BASE,
    MAX_LENGTH,
    MAX_PIECES,
    SELF,
    Barrier,
    Map,
    Mesh,
    Point,
    Rpy,
    Shape,
    barrier_names,
    check_barriers,
)
from tickguard.protocol.robot.drives import DriveTable, check_drives
from tickguard.protocol.wire import MAX_JOINTS, MAX_OBSTACLES

BUILT_IN = Path(__file__).with_name("built_in")
MAX_MIMICS = 32

Unit = Annotated[Literal["rad", "deg", "m", "mm", "normalized"], Folded]


class Timing(Table):
    """How long the governor waits before it stops the arm. A tick is one millisecond."""

    lease_ms: int = Field(500, ge=20, le=60_000)
    heartbeat_ms: int = Field(200, ge=20, le=60_000)
    resume_ms: int = Field(1000, ge=0, le=3_600_000)
    feedback_ms: int = Field(100, ge=1, le=10_000)
    late_ms: int = Field(100, ge=1, le=10_000)


class Link(Table):
    """The serial line between the two processors."""

    baud: int = Field(921_600, ge=1200, le=12_000_000)
    state_ms: int = Field(10, ge=5, le=1000)
    max_bad_frames: int = Field(20, ge=1, le=1000)


class Contact(Table):
    """What the arm carries, and how hard it may touch. Forces are in newtons."""

    payload_kg: float = Field(0.0, ge=0, le=1e4)
    press_force: float = Field(0.0, ge=0, le=1e6)
    max_impact_force: float | None = Field(None, gt=0, le=1e6)
    moving_mass_kg: float | None = Field(None, ge=1e-3, le=1e4)
    impact_stiffness: float = Field(75_000.0, ge=1, le=1e9)  # N/m; a hand's, by ISO/TS 15066

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.max_impact_force and not self.moving_mass_kg:
            raise ValueError("moving_mass_kg: missing; max_impact_force needs it")
        return self

    @property
    def max_speed(self) -> float | None:
        """In m/s. A mass m that meets a spring k at speed v peaks at the force v sqrt(m k)."""
        if not (self.max_impact_force and self.moving_mass_kg):
            return None
        mass = self.moving_mass_kg + self.payload_kg
        return min(self.max_impact_force / math.sqrt(mass * self.impact_stiffness), MAX_LENGTH)


class Obstacles(Table):
    """The live obstacles that a host may give the governor."""

    slots: int | None = Field(None, ge=0, le=MAX_OBSTACLES)  # how many it holds
    lapse_ms: int = Field(500, ge=20, le=60_000)  # the age at which a list no longer counts
    required: bool = False  # the arm never moves without a fresh list

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.required and self.slots == 0:
            raise ValueError("required: it needs slots of 1 or more")
        return self

    @property
    def wanted(self) -> bool:
        return bool(self.slots) or self.required


class Joint(Table):
    """One joint. Limits are in `unit` and seconds; geometry is in metres and radians."""

    name: Name
    unit: Unit
    min: float
    max: float
    max_velocity: PositiveFloat
    max_acceleration: PositiveFloat
    max_jerk: PositiveFloat
    max_following_error: PositiveFloat | None = None
    following_ms: int = Field(200, ge=1, le=60_000)
    lag_ms: int | None = Field(None, ge=0, le=2000)  # by which it trails a steady motion
    max_droop: float | None = Field(None, ge=0)  # how far it may stand from its goal, untouched
    contact_error: PositiveFloat | None = None  # how far beyond both it may be held back
    contact_ms: int | None = Field(None, ge=1, le=60_000)  # and for how long
    stiffness: float | None = Field(None, ge=1e-3)  # N m/rad, or N/m
    stall_error: float | None = Field(None, ge=1e-9)  # at which its drive gives all that it has
    rated_load: float | None = Field(None, ge=0.05, le=1)  # the share that it bears for ever
    gripper: bool = False
    continuous: bool = False  # it has no end stops, and its readings may wrap at each turn
    home: float | None = None
    park: float | None = None  # where it can lose torque without falling
    travel: tuple[float, float] | None = None  # what `normalized` spans; default min and max
    parent: Name | None = None
    origin: Vector | None = None
    rpy: Vector = (0.0, 0.0, 0.0)
    axis: Vector = (0.0, 0.0, 1.0)
    # For simulation: the link after it, in the joint's frame, and what drives it.
    mass: PositiveFloat | None = None  # kg
    center_of_mass: Vector = (0.0, 0.0, 0.0)
    inertia: tuple[float, ...] | None = Field(None, min_length=6, max_length=6)  # xx yy zz xy xz yz
    servo: Annotated[Literal["sts3215", "xl330"], Folded] | None = None
    max_effort: PositiveFloat | None = None  # N m or N, of a joint that names no servo

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.min < self.max:
            raise ValueError(f"min ({self.min}) must be below max ({self.max})")
        if self.home is not None and not self.min <= self.home <= self.max:
            raise ValueError(f"home ({self.home}) is outside min..max ({self.min}..{self.max})")
        if self.park is not None and not self.min <= self.park <= self.max:
            raise ValueError(f"park ({self.park}) is outside min..max ({self.min}..{self.max})")
        if self.travel is not None and self.travel[0] == self.travel[1]:
            raise ValueError("travel has no length")
        if self.continuous and self.unit not in ("rad", "deg"):
            raise ValueError(f"continuous: a joint in {self.unit} makes no turns")
        if not any(self.axis):
            raise ValueError("axis has no length")
        return self

    @property
    def span(self) -> float:
        return self.max - self.min


class Mimic(Table):
    """A joint without a drive, which moves `multiplier` times as far as the one that it `follows`.

    Both are counted in radians or metres.
    """

    name: Name
    follows: Name
    multiplier: float = Field(1.0, ge=-1000, le=1000)
    unit: Annotated[Literal["rad", "m"], Folded]
    parent: Name
    origin: Vector = (0.0, 0.0, 0.0)
    rpy: Rpy = (0.0, 0.0, 0.0)
    axis: Vector = (0.0, 0.0, 1.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(self.axis):
            raise ValueError("axis has no length")
        return self


class Profile(Table):
    """A robot as the governor knows it. Arrays are in the order and units of `joints`."""

    version: Literal[1] = 1
    name: Name
    tool: Name | None = None  # the point whose frame is the tool's
    estop: Literal["hold", "release"] = "hold"
    stop_pieces: int | None = Field(None, ge=1, le=MAX_PIECES)  # in which a stop is checked
    timing: Timing = Timing()
    link: Link = Link()
    contact: Contact = Contact()
    obstacles: Obstacles = Obstacles()
    map: Map = Map()
    joints: tuple[Joint, ...] = Field(alias="joint")
    mimics: tuple[Mimic, ...] = Field((), alias="mimic", max_length=MAX_MIMICS)
    points: tuple[Point, ...] = Field((), alias="point")
    shapes: tuple[Shape, ...] = Field((), alias="shape")
    meshes: tuple[Mesh, ...] = Field((), alias="mesh")
    barriers: tuple[Barrier, ...] = Field((), alias="barrier")
    drives: tuple[DriveTable, ...] = Field((), alias="drive")

    @field_validator("points")
    @classmethod
    def _limit_impact(cls, points: tuple[Point, ...], info: ValidationInfo) -> tuple[Point, ...]:
        most = info.data.get("contact", Contact()).max_speed
        if most is None:
            return points
        return tuple(
            p.model_copy(update={"max_speed": min(p.max_speed or most, most)}) for p in points
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.contact.max_impact_force and not self.points:
            raise ValueError(
                "contact: max_impact_force limits the speed of points; add a [[point]]"
            )
        if self.obstacles.wanted and all(body.joint == BASE for body in self.bodies):
            raise ValueError("obstacles: there is no [[point]] or [[shape]] to keep out of them")
        if not 1 <= len(self.joints) <= MAX_JOINTS:
            raise ValueError(f"joint: {len(self.joints)} joints; a robot has 1 to {MAX_JOINTS}")
        for name, count in repeats(self.link_names):
            raise ValueError(f"joint '{name}': the name is used {count} times")
        for index, joint in enumerate(self.links):
            if joint.name == BASE and self.has_geometry:
                raise ValueError(
                    f"joint '{BASE}': in geometry that name stands for the robot's base; "
                    "rename the joint"
                )
            before = (BASE, *self.link_names[:index])
            if joint.parent is not None and joint.parent not in before:
                raise ValueError(
                    f"joint '{joint.name}': parent '{joint.parent}' is not the base or an "
                    f"earlier joint; {suggest(joint.parent, before)}"
                )
        check_drives(self.drives, self.names)
        if len({joint.park is None for joint in self.joints}) > 1:
            name = next(joint.name for joint in self.joints if joint.park is None)
            raise ValueError(f"joint '{name}': park: missing; give it for every joint, or for none")
        for mimic in self.mimics:
            if mimic.follows not in self.names:
                hint = suggest(mimic.follows, self.names)
                raise ValueError(f"mimic '{mimic.name}': no joint '{mimic.follows}'; {hint}")
        carried = [(f"mesh '{mesh.file}'", mesh.joint) for mesh in self.meshes]
        for what, link in carried + [("map: touch", zone.joint) for zone in self.map.touches]:
            if link not in (known := (BASE, *self.link_names)):
                raise ValueError(f"{what}: no joint '{link}'; {suggest(link, known)}")
        check_barriers(self.points, self.shapes, self.barriers, self.link_names)
        if self.tool is not None:
            self._check_tool(self.tool)
        return self

    def _check_tool(self, tool: str) -> None:
        carriers = {point.name: point.joint for point in self.points}
        if tool not in carriers:
            hint = suggest(tool, carriers) if carriers else "add it, or take this key out"
            raise ValueError(f"tool: no [[point]] '{tool}'; {hint}")
        if carriers[tool] not in self.names:
            raise ValueError(f"tool: a mimic carries '{tool}'; choose a point on a driven joint")
        index = self.names.index(carriers[tool])
        while index >= 0:
            if self.joints[index].unit == "normalized":
                raise ValueError(
                    f"tool: joint '{self.names[index]}' carries it, and 'normalized' is no angle "
                    "or length; give that joint another unit, or take this key out"
                )
            index = self.parents[index]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @property
    def links(self) -> tuple[Joint | Mimic, ...]:
        """Each link but the base, as the joint before it."""
        return (*self.joints, *self.mimics)

    @property
    def link_names(self) -> tuple[str, ...]:
        return tuple(link.name for link in self.links)

    @property
    def bodies(self) -> tuple[Shape, ...]:
        """What barriers keep out: the points, as shapes of no size, and then the shapes."""
        return (*(Shape.model_construct(**dict(point)) for point in self.points), *self.shapes)

    @property
    def barrier_names(self) -> tuple[str, ...]:
        """Those that are listed and then, if there are shapes, the arm itself."""
        return barrier_names(self.barriers) + ((SELF,) if self.shapes else ())

    @property
    def lower(self) -> Floats:
        return np.array([joint.min for joint in self.joints])

    @property
    def upper(self) -> Floats:
        return np.array([joint.max for joint in self.joints])

    @property
    def home(self) -> Floats:
        return np.array([j.min + j.span / 2 if j.home is None else j.home for j in self.joints])

    @property
    def park(self) -> Floats | None:
        return None if self.joints[0].park is None else np.array([j.park for j in self.joints])

    @property
    def has_dynamics(self) -> bool:
        """Whether it gives what a realistic simulation needs."""
        return self.has_geometry and any(joint.mass or joint.servo for joint in self.joints)

    @property
    def has_geometry(self) -> bool:
        return any(joint.origin is not None for joint in self.joints)

    @property
    def parents(self) -> tuple[int, ...]:
        """Each link's parent, by index. The base is -1."""
        places = {name: index for index, name in enumerate(self.link_names)} | {BASE: -1}
        return tuple(places[j.parent] if j.parent else i - 1 for i, j in enumerate(self.links))

    @property
    def has_barriers(self) -> bool:
        """A point's speed limit counts as one, and so does a slot for an obstacle."""
        paced = any(point.max_speed for point in self.points)
        return bool(self.barrier_names) or paced or self.obstacles.wanted

    def to_json(self) -> str:
        """The profile as `Profile.model_validate_json` reads it back."""
        return self.model_dump_json(by_alias=True, exclude_none=True)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def profile_path(robot: str | Path) -> Path:
    """The user's file, or a built-in robot's."""
    if str(robot).lower() in built_in_names() and not Path(robot).is_file():
        return BUILT_IN / f"{str(robot).lower()}.toml"
    if not Path(robot).exists():
        raise InputError(
            f"{robot}: no such profile file, and not a built-in robot; "
            f"{suggest(str(robot), built_in_names())}"
        )
    return Path(robot)


def read_profile(robot: str | Path) -> Profile:
    """Read a profile from a TOML file, or by its built-in name."""
    path = profile_path(robot)
    profile = read_toml(path, Profile)
    drives = tuple(drive.beside(path) for drive in profile.drives)
    meshes = tuple(
        mesh.model_copy(update={"file": str(_find_mesh(path, mesh.file))})
        for mesh in profile.meshes
    )
    return profile.model_copy(update={"drives": drives, "meshes": meshes})


def _find_mesh(profile: Path, file: str) -> Path:
    """A copy of a built-in profile still finds the built-in meshes."""
    places = (profile.absolute().parent / file, BUILT_IN / file)
    return next(filter(os.path.isfile, places), places[0])
