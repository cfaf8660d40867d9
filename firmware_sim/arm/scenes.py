"""What surrounds a simulated robot. Lengths are in metres, in the frame of the robot's base."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from tickguard.protocol.errors import InputError, suggest

PILLAR = "pillar"
PILLAR_CENTRE = (0.23, 0.0)
PILLAR_RADIUS = 0.015
PILLAR_HEIGHT = 0.06
GOALS = ((0.19, -0.12, 0.035), (0.19, 0.12, 0.035))
GOAL_RADIUS = 0.02

NO_COLLISION = {"contype": 0, "conaffinity": 0}
CAMERAS = {"front": (1.6, 0.0, 0.9), "side": (0.4, -1.5, 0.7), "top": (0.5, 0.0, 1.6)}
LOOK_AT = (0.3, 0.0, 0.2)


def add_studio(spec: Any, reach: float) -> None:
    """A floor to look at, a light, and cameras placed in proportion to the robot's `reach`."""
    world = spec.worldbody
    world.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=(2 * reach, 2 * reach, 0.1),
        rgba=(0.82, 0.84, 0.86, 1),
        **NO_COLLISION,
    )
    world.add_light(pos=(reach, 0, 3 * reach), dir=(-1, 0, -3), castshadow=False)
    for name, place in CAMERAS.items():
        back = np.subtract(place, LOOK_AT)
        right = np.cross((0, 0, 1), back)
        camera = world.add_camera(name=name, pos=np.multiply(place, reach))
        camera.alt.type = mujoco.mjtOrientation.mjORIENTATION_XYAXES
        camera.alt.xyaxes = [*right, *np.cross(back, right)]


def _add_pillar(spec: Any, centre: Sequence[float] = PILLAR_CENTRE) -> None:
    spec.worldbody.add_geom(
        name=PILLAR,
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        pos=(*centre, PILLAR_HEIGHT / 2),
        size=(PILLAR_RADIUS, PILLAR_HEIGHT / 2, 0),
        rgba=(0.8, 0.25, 0.2, 1),
    )
    for index, goal in enumerate(GOALS):
        spec.worldbody.add_geom(
            name=f"goal{index}",
            pos=goal,
            size=(GOAL_RADIUS, 0, 0),
            rgba=(0.2, 0.7, 0.35, 0.5),
            **NO_COLLISION,
        )


def _add_post(spec: Any, numbers: Sequence[float]) -> None:
    x, y, radius, height = numbers
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        pos=(x, y, height / 2),
        size=(radius, height / 2, 0),
        rgba=(0.3, 0.35, 0.5, 1),
    )


def _scale_lights(spec: Any, numbers: Sequence[float]) -> None:
    for light in (spec.visual.headlight, *spec.lights):
        for part in ("ambient", "diffuse", "specular"):
            setattr(light, part, getattr(light, part) * numbers[0])


SCENES = {PILLAR: _add_pillar}
PLACED = {PILLAR: _add_pillar, "post": _add_post, "light": _scale_lights}  # they take numbers


def pillar_at(x: float, y: float) -> str:
    """The name of the pillar's scene with the pillar elsewhere. A name can cross processes."""
    return f"{PILLAR}@{x:.4f},{y:.4f}"


def add_scene(spec: Any, names: str) -> None:
    """One name, or several with + between them, as in `pillar+post@X,Y,RADIUS,HEIGHT+light@0.5`."""
    for name in names.split("+"):
        kind, _, numbers = name.partition("@")
        if numbers and kind in PLACED:
            PLACED[kind](spec, [float(word) for word in numbers.split(",")])
        elif name in SCENES:
            SCENES[name](spec)
        else:
            raise InputError(f"unknown scene '{name}'; {suggest(name, SCENES)}")
