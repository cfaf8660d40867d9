"""Exact geometry for the map's tests: it shares no code with the map or the simulated camera."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

WALL = 4.0  # m: the depth of a ray that meets nothing


def lens(width, height, focal=0.82):
    return np.array(
        [[focal * width, 0, (width - 1) / 2], [0, focal * width, (height - 1) / 2], [0, 0, 1]]
    )


def looking(place, at=(0, 0, 0.1), roll=0.0):
    ahead = np.subtract(at, place) / np.linalg.norm(np.subtract(at, place))
    right = np.cross(ahead, (0, 0, 1) if abs(ahead[2]) < 0.99 else (0, 1, 0))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([right, np.cross(ahead, right), ahead])
    pose[:3, :3] @= Rotation.from_euler("z", roll).as_matrix()
    pose[:3, 3] = place
    return pose


@dataclass
class Ball:
    centre: tuple
    radius: float

    def distance(self, points):
        return np.linalg.norm(points - self.centre, axis=-1) - self.radius

    def depth(self, origin, rays):
        offset, square = origin - self.centre, (rays**2).sum(-1)
        along = rays @ offset
        room = along**2 - square * (offset @ offset - self.radius**2)
        return np.where(room > 0, (-along - np.sqrt(np.abs(room))) / square, np.inf)


@dataclass
class Box:
    centre: tuple
    size: tuple
    turn: np.ndarray = field(default_factory=lambda: np.eye(3))

    def distance(self, points):
        beyond = np.abs((points - self.centre) @ self.turn) - np.divide(self.size, 2)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1)

    def depth(self, origin, rays):
        start, steps = (origin - self.centre) @ self.turn, rays @ self.turn + 1e-30
        half = np.copysign(np.divide(self.size, 2), steps)
        enter, leave = ((-half - start) / steps).max(-1), ((half - start) / steps).min(-1)
        return np.where(enter < leave, enter, np.inf)


FLOOR = Box((0, 0, -1), (20, 20, 2))


def render(things, pose, size):
    (fx, _, cx), (_, fy, cy), _ = lens(*size)
    rows, columns = np.indices(size[::-1])
    rays = np.stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)], -1)
    depths = np.array([thing.depth(pose[:3, 3], rays @ pose[:3, :3].T) for thing in things])
    return np.where(depths > 0, depths, WALL).min(axis=0, initial=WALL)


def distance(things, points):
    return np.maximum(np.min([thing.distance(points) for thing in things], axis=0), 0)


def unseen(exact, pose, lower, upper, step):
    """Points all through the map that are hidden or out of view."""
    axes = (np.arange(low, high + 1e-9, step) for low, high in zip(lower, upper, strict=True))
    points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    seen = (points - pose[:3, 3]) @ pose[:3, :3]
    size = exact.shape[::-1]
    pixels = np.round((seen @ lens(*size).T)[:, :2] / np.maximum(seen[:, 2:], 1e-6)).astype(int)
    within = np.clip(pixels, 0, np.subtract(size, 1))
    hidden = exact[within[:, 1], within[:, 0]] <= seen[:, 2]
    return points[hidden | (within != pixels).any(axis=1)]


def spoil(exact, random, sigma, holes=0.0, flying=0.0, spray=0.0):
    """`sigma` is at 1 m, and grows with the square of the depth."""
    depth = exact.copy()
    for axis, shift in ((0, 1), (0, -1), (1, 1), (1, -1)):
        step = np.diff(exact, axis=axis, **{"append" if shift > 0 else "prepend": np.nan}) * shift
        flies = (np.abs(step) > 0.05) & (random.random(exact.shape) < flying)
        depth[flies] = (exact + step * random.random(exact.shape))[flies]
    depth += sigma * depth**2 * random.standard_normal(exact.shape)
    sprayed = random.random(exact.shape) < spray
    depth[sprayed] *= random.uniform(0.3, 1.3, sprayed.sum())
    depth[random.random(exact.shape) < holes] = random.choice([0, np.nan])
    return depth
