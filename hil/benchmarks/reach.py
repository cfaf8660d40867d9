"""A task that only the camera can solve: reach a ball that lies somewhere on a tray.

A pool of episodes is rendered once, with the ball all over the table and the so101 near home.
Trials draw from it, and add the lamp's level and the sensor's noise afresh. An episode is one
image and the pose that the policy predicts from it, scored by where that pose puts the tip.
"""

import contextlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tickguard.app_processor.holds.scores import POSE, Rows, observed
from tickguard.app_processor.holds.thresholds import fit
from tickguard.app_processor.monitors.arrays import Taps
from tickguard.app_processor.monitors.taps import image_taps
from tickguard.firmware_sim.arm.render import Renderer
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS, PILLAR
from tickguard.hil.pillar.expert import POSTURE_CURVE
from tickguard.hil.pillar.task import ROBOT, Kinematics, start_pose
from tickguard.protocol.arrays import Bools, Floats, Image
from tickguard.protocol.robot.envelope import load_profile

SIZE, CELL = 48, 4  # pixels: of an image's side, and of a cell that the policy sees
FIELD_DEG = 30.0
PAN = (-0.35, -1.15)  # rad, from one end of the table to the other
TRAY = 0.5  # the tray's size, as a share of the table along each axis
EXPOSURE, FLICKER = 0.75, 0.05  # the lamp's level, and its spread from episode to episode
FEATURES = 32  # values that the policy's encoder gives
RIDGE = 1e-3
RECENT_WEIGHT = 20.0  # of each new demonstration, in a weighted retraining
MISS_MM = 1000 * GOAL_RADIUS
KEPT_DATASETS = 4  # the newest that a retraining uses, besides the first


@dataclass(frozen=True)
class World:
    tray: tuple[float, float] = (0.0, 0.0)  # its corner, in shares of the table
    noise: float = 2.0  # the sensor's standard deviation, in grey levels
    lamp: float = 1.0


@dataclass(frozen=True)
class Episodes:
    images: Image
    poses: Floats  # that reach the ball
    balls: Floats  # m


class ReachPolicy(Protocol):
    def predict(self, images: Image) -> Floats: ...
    def retrained(self, dataset: Episodes, *, weighted: bool) -> "ReachPolicy": ...


class _Zoomed(Renderer):
    def draw_with_ball(self, pose: Floats, ball: Floats) -> Image:
        self._model.cam_fovy[:] = FIELD_DEG
        self._model.geom("goal1").pos = ball
        self._model.geom("goal1").sameframe = 0
        return self.draw(pose)


class ImagePool:
    """Rendered images with the ball at random places on the table, and the poses that reach it."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        profile = load_profile(ROBOT)
        self._kinematics = Kinematics(profile)
        self._ball_positions = rng.random((count, 2))
        self._poses = np.tile(profile.home, (count, 1))
        self._poses[:, 0] = np.interp(self._ball_positions[:, 0], (0, 1), PAN)
        self._poses[:, 1:4] = np.vander(2 * self._ball_positions[:, 1] - 1, 3) @ POSTURE_CURVE
        self._balls = self.tips(self._poses)
        with contextlib.closing(_Zoomed(profile, "top", (SIZE, SIZE), scene=PILLAR)) as camera:
            starts = (start_pose(profile, seed) for seed in range(count))
            self._images = np.array(list(map(camera.draw_with_ball, starts, self._balls)))

    def draw(
        self, world: World, count: int, rng: np.random.Generator, *, training: bool
    ) -> Episodes:
        """Half of the pool is for `training`, so that a policy is never tested on those images."""
        offsets = self._ball_positions - world.tray
        on_tray = np.flatnonzero(((offsets >= 0) & (offsets < TRAY)).all(axis=1))
        chosen = rng.choice(on_tray[on_tray % 2 == training], count)
        lamps = EXPOSURE * world.lamp * rng.normal(1, FLICKER, (count, 1, 1, 1)).astype(np.float32)
        images = lamps * self._images[chosen]
        images += world.noise * rng.standard_normal(images.shape, np.float32)
        seen = np.clip(np.rint(images), 0, 255).astype(np.uint8)
        return Episodes(seen, self._poses[chosen], self._balls[chosen])

    def tips(self, poses: Floats) -> Floats:
        return np.array(list(self._kinematics.tips(poses)))

    def errors_mm(self, policy: ReachPolicy, episodes: Episodes) -> Floats:
        tips = self.tips(policy.predict(episodes.images))
        return np.asarray(1000 * np.linalg.norm(tips - episodes.balls, axis=1))


class LinearPolicy:
    """Principal components of an image's cells, and a linear head. It trains in closed form."""

    def __init__(self, datasets: list[Episodes], newest_weight: float = 1.0) -> None:
        self._datasets = datasets
        weights = [1.0] * (len(datasets) - 1) + [newest_weight]
        cells = np.concatenate([_cells(dataset.images) for dataset in datasets])
        poses = np.concatenate([dataset.poses for dataset in datasets])
        shares = np.repeat(weights, [len(dataset.poses) for dataset in datasets])
        shares = shares / shares.sum()
        self._centre, self._mean_pose = shares @ cells, shares @ poses
        weighted = (cells - self._centre) * np.sqrt(shares)[:, None]
        sizes, axes = np.linalg.eigh(weighted.T @ weighted)
        self._encoder = axes[:, -FEATURES:]
        covariance = (self._encode(cells) * shares[:, None]).T @ (poses - self._mean_pose)
        self._head = covariance / (sizes[-FEATURES:, None] + RIDGE * sizes[-FEATURES:].mean())

    @classmethod
    def train(cls, dataset: Episodes) -> "LinearPolicy":
        return cls([dataset])

    def retrained(self, dataset: Episodes, *, weighted: bool) -> "LinearPolicy":
        first, *later = [*self._datasets, dataset]
        return LinearPolicy([first, *later[-KEPT_DATASETS:]], RECENT_WEIGHT if weighted else 1.0)

    def _encode(self, cells: Floats) -> Floats:
        return np.asarray((cells - self._centre) @ self._encoder)

    def predict(self, images: Image) -> Floats:
        return np.asarray(self._mean_pose + self._encode(_cells(images)) @ self._head)

    def taps(self, images: Image) -> Taps:
        """The built-in taps of the camera, the encoder's features, and the actions."""
        each = [image_taps("top", image) for image in images]
        taps = {tap: np.concatenate([one[tap] for one in each]) for tap in sorted(each[0])}
        features = self._encode(_cells(images))
        return taps | {"features": features, "actions": self.predict(images)[:, :4]}


class Hold:
    """The hold's check of pictures, calibrated on `good` episodes. Each is one picture."""

    def __init__(self, good: Episodes, false_holds: float) -> None:
        self._scores, self._thresholds = fit(list(map(_seen, good.images)), false_holds)

    def holds(self, images: Image) -> Bools:
        return np.array([self._holds(_seen(image)) for image in images])

    def _holds(self, taps: Rows) -> bool:
        return any(self._scores.of(t, rows)[0] > self._thresholds[t] for t, rows in taps.items())


def _seen(image: Image) -> Rows:
    return {tap: rows for tap, rows in observed(np.zeros(1), {"top": image}).items() if tap != POSE}


def _cells(images: Image) -> Floats:
    side = SIZE // CELL
    rows = images.reshape(-1, side, CELL, SIZE * 3).sum(axis=2, dtype=np.uint16)
    cells = sum(rows.reshape(-1, side, side, CELL, 3)[:, :, :, column] for column in range(CELL))
    return np.asarray(cells, np.float64).reshape(len(images), -1) / (255.0 * CELL**2)
