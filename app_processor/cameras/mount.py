"""Where a depth camera is, as its file holds it."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

import tomli_w
from pydantic import Field, model_validator

from tickguard.app_processor.cameras.depth import FARTHEST
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.tables import Name, Table, Vector, read_toml
from tickguard.protocol.errors import InputError, file_error, suggest
from tickguard.protocol.robot.barriers import BASE, Rpy
from tickguard.protocol.robot.kinematics import Chain, to_rpy, transform
from tickguard.protocol.robot.profile import Profile

MOST_RESIDUAL = 0.1  # m


class Mount(Table):
    """The camera's frame in that of the link after `joint`, in metres and radians."""

    version: Literal[1] = 1
    joint: Name = BASE
    offset: Vector
    rpy: Rpy
    residual: float = Field(ge=0)  # how far from its place the camera may put what the arm reaches

    @model_validator(mode="after")
    def _check(self) -> Self:
        if math.hypot(*self.offset) > FARTHEST:
            raise ValueError("offset: it looks like millimetres; give metres")
        if self.residual > MOST_RESIDUAL:
            raise ValueError(f"residual: it is in metres, and at most {MOST_RESIDUAL:g}")
        return self

    @classmethod
    def of(cls, frame: Floats, residual: float, joint: str = BASE) -> Self:
        offset, rpy = frame[:3, 3].round(6).tolist(), to_rpy(frame[:3, :3]).round(6).tolist()
        return cls(joint=joint, offset=offset, rpy=rpy, residual=round(residual, 5))

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return read_toml(expand_home(path), cls)

    def write(self, path: Path) -> None:
        """To a new file."""
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write("# Where a depth camera is, in metres and radians.\n")
                file.write(tomli_w.dumps(self.model_dump()))
        except OSError as error:
            raise file_error(path, error) from None

    def follow(self, profile: Profile) -> Callable[[Floats], Floats]:
        """A function from the joints' positions to the camera's pose in the base's frame."""
        frame = transform(self.offset, self.rpy)
        if self.joint == BASE:
            return lambda _: frame
        if self.joint not in profile.link_names:
            hint = suggest(self.joint, [BASE, *profile.link_names])
            raise InputError(f"mount: {profile.name} has no joint '{self.joint}'; {hint}")
        follow = Chain(profile).follow([profile.link_names.index(self.joint)], frame[None])
        return lambda pose: follow(pose[None])[0, 0].copy()
