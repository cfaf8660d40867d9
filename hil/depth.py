"""A simulated depth camera."""

import math
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import mujoco
import numpy as np

from tickguard.app_processor.cameras import DepthFeed, Moment, Scan
from tickguard.app_processor.cameras.depth import pinhole, rays
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.cameras.spec import Spec
from tickguard.app_processor.scene.meshes import link_surfaces
from tickguard.firmware_sim.arm.depth import RayCaster, add_noise
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.barriers import BASE, Barrier
from tickguard.protocol.robot.kinematics import Chain, basis
from tickguard.protocol.robot.profile import Profile

SIZE, FPS = (160, 120), 30.0
VIEW_DEG = 58.0  # from top to bottom
WRIST = "wrist"
BESIDE, BEYOND = 0.7, 1.5  # of the tool's length: where the wrist's camera is, and where it looks
FROM_MUJOCO = np.diag([1.0, -1.0, -1.0])  # whose cameras look along -z, with y up


class SimulatedDepth(DepthFeed):
    """The robot at its measured pose, within its scene.

    It is truly at `placed`: the camera that its source names, or else its mount.
    """

    def __init__(
        self,
        spec: Spec,
        profile: Profile,
        model: Path | None = None,
        scene: str | None = None,
        seed: int = 0,
    ) -> None:
        if model is None and not profile.has_geometry:
            raise InputError(f"{profile.name} has no geometry to draw; give origins, or --model")
        options, self._profile = spec.options, profile
        self.label = f"simulated depth {spec.target}".strip()
        self.props: Callable[[float], Sequence[Barrier]] = lambda _: ()
        """The blocks, spheres and capsules that it sees too, by the seconds since the start."""
        surfaces = ((part.link, part.vertices, part.triangles) for part in link_surfaces(profile))
        self._caster = RayCaster(profile, surfaces, model, scene)
        self.place(spec.mount if spec.mount and not spec.target else self._find(spec.target))
        self.mount = spec.mount or self.placed
        width, height = options.size or SIZE
        focal = height / 2 / math.tan(math.radians(VIEW_DEG / 2))
        self._intrinsics = pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2)
        self._rays = rays(self._intrinsics, (height, width))
        self._noise = 1.0 if options.noise is None else options.noise
        self._random, self._lock = np.random.default_rng(seed), threading.Lock()
        self.age_ms = 1000 / (options.fps or FPS)
        self._scan: Scan | None = None

    def restart(self, seed: int) -> None:
        """For another run, without building its model again."""
        self._random, self._scan = np.random.default_rng(seed), None

    def place(self, mount: Mount) -> None:
        self.placed, self._pose = mount, mount.follow(self._profile)

    def scan(self, moment: Moment) -> Scan:
        with self._lock:
            last = self._scan
            # Before a run starts, it is looked through at tick 0 and a made-up pose.
            if last and last.tick and abs(moment.tick - last.tick) < int(self.age_ms):
                return last
            self._caster.put(pose := moment.poses[-1])
            props = self.props((moment.tick - moment.start_tick) / 1000)
            exact = self._caster.cast(self._pose(pose), self._rays, props)
            depth = add_noise(exact, self._random, self._noise)
            self._scan = Scan(depth, self._intrinsics, moment.tick)
            return self._scan

    def _find(self, name: str) -> Mount:
        """A camera of the model, by default its first, or one beside the tool."""
        profile, model, data = self._profile, self._caster.model, self._caster.data
        names = [model.camera(index).name for index in range(model.ncam)]
        if name == WRIST and name not in names and profile.tool:
            tool = next(point for point in profile.points if point.name == profile.tool)
            offset = np.array(tool.offset if any(tool.offset) else (0, 0, 0.1))
            length = np.linalg.norm(offset)
            beside = basis(offset / length)[:, 1] * BESIDE * length
            return Mount.of(looking(beside, BEYOND * offset, beside), 0.0, tool.joint)
        if not names or (name and name not in names):
            hint = suggest(name, names + [WRIST] * bool(profile.tool))
            raise InputError(f"the model has no camera '{name}'; {hint}, or give a mount")
        self._caster.put(profile.home)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        camera, frame = data.camera(name or 0), np.eye(4)
        frame[:3, :3], frame[:3, 3] = camera.xmat.reshape(3, 3) @ FROM_MUJOCO, camera.xpos
        carrier = model.body(model.body_weldid[model.cam_bodyid[camera.id]])
        joint = model.joint(carrier.jntadr[0]).name if carrier.id else BASE
        if joint in profile.link_names:
            link = Chain(profile).frames(profile.home[None])[profile.link_names.index(joint), 0]
            frame = np.linalg.solve(link, frame)
        return Mount.of(frame, 0.0, joint)


def looking(place: Floats, at: Floats, up: Floats) -> Floats:
    """The pose of a camera at `place`."""
    ahead = (at - place) / np.linalg.norm(at - place)
    right = np.cross(ahead, up)
    right /= np.linalg.norm(right)
    return np.vstack([np.column_stack([right, np.cross(ahead, right), ahead, place]), np.eye(4)[3]])
