"""A task that only the camera can solve: reach a ball that lies somewhere on a tray.

A pool of episodes is rendered once, with the ball all over the table and the so101 near home.
Trials draw from it, and add the lamp's level and the sensor's noise afresh. An episode is one
picture and the pose that the policy makes of it, judged by where that pose puts the tip.
"""

import contextlib
from dataclasses import dataclass
from typing import Protocol

import mujoco
import numpy as np

from tickguard.app_processor.monitors.arrays import Taps
from tickguard.app_processor.monitors.taps import image_taps
from tickguard.firmware_sim.arm.model import build_model
from tickguard.firmware_sim.arm.render import Renderer
from tickguard.firmware_sim.arm.scenes import PILLAR
from tickguard.hil.pillar.expert import POSTURE_CURVE
from tickguard.hil.pillar.task import ROBOT, start_pose
from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.robot.envelope import load_profile

SIZE, CELL = 48, 4  # pixels: of a picture's side, and of a cell that the policy sees
FIELD_DEG = 30.0
PAN = (-0.35, -1.15)  # rad, from one end of the table to the other
TRAY = 0.5  # of the table, each way
EXPOSURE, FLICKER = 0.75, 0.05  # the lamp's level, and its spread from episode to episode
CODES = 32  # values that the policy's encoder gives
RIDGE = 1e-3
RECENT_WEIGHT = 20.0  # of each new demonstration, in a weighted retraining
KEPT_LESSONS = 4  # besides the first


@dataclass(frozen=True)
class World:
    tray: tuple[float, float] = (0.0, 0.0)  # its corner, in shares of the table
    noise: float = 2.0  # grey levels
    lamp: float = 1.0


@dataclass(frozen=True)
class Episodes:
    pictures: Image
    poses: Floats  # that reach the ball
    balls: Floats  # m


class Learner(Protocol):
    def predict(self, pictures: Image) -> Floats: ...
    def retrained(self, lesson: Episodes, *, weighted: bool) -> "Learner": ...


class _Zoomed(Renderer):
    def draw_with_ball(self, pose: Floats, ball: Floats) -> Image:
        self._model.cam_fovy[:] = FIELD_DEG
        self._model.geom("goal1").pos = ball
        self._model.geom("goal1").sameframe = 0
        return self.draw(pose)


class Table:
    """The rendered pool."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        profile = load_profile(ROBOT)
        self._rig = build_model(profile)
        self._data = mujoco.MjData(self._rig.model)
        self._places = rng.random((count, 2))
        self._poses = np.tile(profile.home, (count, 1))
        self._poses[:, 0] = np.interp(self._places[:, 0], (0, 1), PAN)
        self._poses[:, 1:4] = np.vander(2 * self._places[:, 1] - 1, 3) @ POSTURE_CURVE
        self._balls = self.tips(self._poses)
        with contextlib.closing(_Zoomed(profile, "top", (SIZE, SIZE), scene=PILLAR)) as camera:
            starts = (start_pose(profile, seed) for seed in range(count))
            self._pictures = np.array(list(map(camera.draw_with_ball, starts, self._balls)))

    def draw(self, world: World, count: int, rng: np.random.Generator, *, taught: bool) -> Episodes:
        """Half of the pool is for teaching, so that a policy is never judged on those pictures."""
        offsets = self._places - world.tray
        on_tray = np.flatnonzero(((offsets >= 0) & (offsets < TRAY)).all(axis=1))
        chosen = rng.choice(on_tray[on_tray % 2 == taught], count)
        lamps = EXPOSURE * world.lamp * rng.normal(1, FLICKER, (count, 1, 1, 1)).astype(np.float32)
        pictures = lamps * self._pictures[chosen]
        pictures += world.noise * rng.standard_normal(pictures.shape, np.float32)
        seen = np.clip(np.rint(pictures), 0, 255).astype(np.uint8)
        return Episodes(seen, self._poses[chosen], self._balls[chosen])

    def tips(self, poses: Floats) -> Floats:
        rig, data = self._rig, self._data
        tips = np.empty((len(poses), 3))
        for row, pose in enumerate(poses * rig.scale + rig.offset):
            data.qpos[rig.addresses] = pose
            mujoco.mj_kinematics(rig.model, data)
            tips[row] = data.site("tip").xpos
        return tips

    def errors_mm(self, policy: Learner, episodes: Episodes) -> Floats:
        tips = self.tips(policy.predict(episodes.pictures))
        return np.asarray(1000 * np.linalg.norm(tips - episodes.balls, axis=1))


class Reacher:
    """Principal components of a picture's cells, and a linear head. It trains in closed form."""

    def __init__(self, lessons: list[Episodes], newest_weight: float = 1.0) -> None:
        self._lessons = lessons
        weights = [1.0] * (len(lessons) - 1) + [newest_weight]
        cells = np.concatenate([_cells(lesson.pictures) for lesson in lessons])
        poses = np.concatenate([lesson.poses for lesson in lessons])
        shares = np.repeat(weights, [len(lesson.poses) for lesson in lessons])
        shares = shares / shares.sum()
        self._centre, self._usual = shares @ cells, shares @ poses
        weighted = (cells - self._centre) * np.sqrt(shares)[:, None]
        sizes, axes = np.linalg.eigh(weighted.T @ weighted)
        self._encoder = axes[:, -CODES:]
        lead = (self._encode(cells) * shares[:, None]).T @ (poses - self._usual)
        self._head = lead / (sizes[-CODES:, None] + RIDGE * sizes[-CODES:].mean())

    @classmethod
    def taught(cls, lesson: Episodes) -> "Reacher":
        return cls([lesson])

    def retrained(self, lesson: Episodes, *, weighted: bool) -> "Reacher":
        first, *later = [*self._lessons, lesson]
        return Reacher([first, *later[-KEPT_LESSONS:]], RECENT_WEIGHT if weighted else 1.0)

    def _encode(self, cells: Floats) -> Floats:
        return np.asarray((cells - self._centre) @ self._encoder)

    def predict(self, pictures: Image) -> Floats:
        return np.asarray(self._usual + self._encode(_cells(pictures)) @ self._head)

    def taps(self, pictures: Image) -> Taps:
        """The built-in taps of the camera, the encoder's features, and the actions."""
        each = [image_taps("top", picture) for picture in pictures]
        taps = {tap: np.concatenate([one[tap] for one in each]) for tap in sorted(each[0])}
        features = self._encode(_cells(pictures))
        return taps | {"features": features, "actions": self.predict(pictures)[:, :4]}


def _cells(pictures: Image) -> Floats:
    side = SIZE // CELL
    rows = pictures.reshape(-1, side, CELL, SIZE * 3).sum(axis=2, dtype=np.uint16)
    cells = sum(rows.reshape(-1, side, side, CELL, 3)[:, :, :, column] for column in range(CELL))
    return np.asarray(cells, np.float64).reshape(len(pictures), -1) / (255.0 * CELL**2)
