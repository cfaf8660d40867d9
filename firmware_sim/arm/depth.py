"""Depth frames of the simulated robot, by MuJoCo's rays, and what a sensor does to them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from tickguard.firmware_sim.arm.capsules import HIDDEN, add_rounded_box
from tickguard.firmware_sim.arm.model import add_servos, loading, read_spec
from tickguard.firmware_sim.arm.scenes import add_scene
from tickguard.firmware_sim.arm.solids import add_solids
from tickguard.protocol.arrays import Depth, Floats, Ints
from tickguard.protocol.robot.barrier_groups import CORNERS
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.rules import obstacle_of

ROOM = 3.0  # m: the depth of whatever lies behind the scene
NEAREST = 0.07  # m: nearer things give no return
SIGMA, SIGMA_SQUARED = 0.001, 0.0025  # m of noise, and more for each square metre of depth
HOLES, PATCHES, PATCH = 0.01, 2, 0.04  # a share of the pixels, and squares of a share of the height
EDGE, FLYING = 0.03, 0.5  # the step in depth that makes an edge, as a share, and how often it flies
STILL, MOVING, UNSEEN = 0, 1, 5  # groups of geoms
VISIBLE = 3  # MuJoCo draws the groups below this

Surface = tuple[int, Floats, Ints]  # a link, or -1 for the base, with its vertices and triangles


class RayCaster:
    """The robot within a scene and its barriers. `surfaces` replace the profile's capsules."""

    def __init__(
        self, profile: Profile, surfaces: Iterable[Surface], path: Path | None, scene: str | None
    ) -> None:
        with loading(source := str(path or profile.name)):
            spec = read_spec(profile, path)
            if path is None:
                _add_surfaces(spec, profile, surfaces)
            if scene is not None:
                add_scene(spec, scene)
            for geom in add_solids(spec, profile.barriers):
                geom.group = STILL
            self._robot = add_servos(profile, spec, source)
        self.model = model = self._robot.model
        self.data = mujoco.MjData(model)
        is_marker = (model.geom_rgba[:, 3] < 1) & (model.geom_contype == 0)
        groups = np.where(model.body_weldid[model.geom_bodyid], MOVING, STILL)
        model.geom_group[:] = np.where((model.geom_group >= VISIBLE) | is_marker, UNSEEN, groups)
        self._still: tuple[bytes, Floats] = b"", np.empty(0)

    def put(self, pose: Floats) -> None:
        self._robot.put(self.data, pose)
        mujoco.mj_kinematics(self.model, self.data)

    def cast(self, camera: Floats, rays: Floats, props: Sequence[Barrier] = ()) -> Floats:
        """Exact depth from a camera's pose, along `rays` of [height, width, 3], where z is 1."""
        if self._still[0] != (key := camera.tobytes() + rays[0, 0].tobytes()):
            self._still = key, np.full(rays.shape[:2], ROOM)
            _cast(self.model, self.data, STILL, camera, rays, self._still[1])
        depth = self._still[1].copy()
        _cast(self.model, self.data, MOVING, camera, rays, depth)
        if props:
            _cast(*_props(tuple(props)), MOVING, camera, rays, depth)
        return depth


def add_noise(depth: Floats, random: np.random.Generator, level: float = 1.0) -> Depth:
    """As a stereo camera gives it: noisy, with holes, and with pixels that fly at the edges."""
    noisy, draws = depth.astype(np.float32), random.random(depth.shape, np.float32)
    for near, far in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        step = depth[far] - depth[near]
        flies = (np.abs(step) > EDGE * depth[near]) & (draws[near] > 1 - FLYING * level)
        flies &= (depth[near] > 0) & (depth[far] > 0)
        noisy[near][flies] = depth[near][flies] + step[flies] * random.random(flies.sum())
    sigma = level * (SIGMA + SIGMA_SQUARED * noisy**2)
    noisy += sigma * random.standard_normal(depth.shape, np.float32)
    noisy[(draws < HOLES * level) | (depth < NEAREST) | (noisy < 0)] = 0
    side = round(PATCH * len(depth))
    for row, column in random.integers(0, depth.shape, (round(PATCHES * level), 2)):
        noisy[row : row + side, column : column + side] = 0
    return noisy


def _add_surfaces(spec: Any, profile: Profile, surfaces: Iterable[Surface]) -> None:
    for geom in spec.geoms:
        geom.group = STILL if geom.name == "floor" else UNSEEN
    for index, (link, vertices, triangles) in enumerate(surfaces):
        body = spec.joint(profile.link_names[link]).parent if link >= 0 else spec.worldbody
        mesh = spec.add_mesh(
            name=f"surface {index}",
            uservert=vertices.ravel(),
            userface=triangles.ravel(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        kind = mujoco.mjtGeom.mjGEOM_MESH
        body.add_geom(type=kind, meshname=mesh.name, **HIDDEN | {"group": STILL})


@lru_cache(1)
def _props(props: tuple[Barrier, ...]) -> tuple[Any, Any]:
    spec = mujoco.MjSpec()
    for solid in filter(None, map(obstacle_of, props)):
        add_rounded_box(spec.worldbody, solid.frame, solid.half, solid.radius).group = MOVING
    model = spec.compile()
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    return model, data


def _cast(model: Any, data: Any, group: int, camera: Floats, rays: Floats, depth: Floats) -> None:
    """Lower `depth` where a group is nearer. Only rays toward its bounding boxes are cast."""
    geoms, chosen = model.geom_group == group, np.zeros(depth.shape, bool)
    boxes, turns = model.geom_aabb[geoms, None], data.geom_xmat[geoms].reshape(-1, 3, 3)
    corners = (boxes[..., :3] + CORNERS * boxes[..., 3:]) @ turns.swapaxes(1, 2)
    corners = (corners + data.geom_xpos[geoms, None] - camera[:3, 3]) @ camera[:3, :3]
    slopes = corners[..., :2] / np.maximum(corners[..., 2:], 1e-9)
    if ((corners[..., 2].min(axis=1) <= 0) & (corners[..., 2].max(axis=1) > 0)).any():
        chosen[:] = True
    spans = np.stack([slopes.min(axis=1), slopes.max(axis=1)], -1)
    columns = rays[0, :, 0].searchsorted(spans[:, 0])
    rows = rays[:, 0, 1].searchsorted(spans[:, 1])
    for (left, right), (top, bottom) in zip(columns.tolist(), rows.tolist(), strict=True):
        chosen[top:bottom, left:right] = True
    directions = rays[chosen] @ camera[:3, :3].T
    if count := len(directions):
        hit, found = np.empty(count, np.int32), np.empty(count)
        groups, origin = np.eye(6, dtype=np.uint8)[group], camera[:3, 3].copy()
        asked = origin, directions.ravel(), groups, True, -1
        mujoco.mj_multiRay(model, data, *asked, hit, found, None, count, mujoco.mjMAXVAL)
        depth[chosen] = np.where(hit < 0, depth[chosen], np.minimum(found, depth[chosen]))
