"""The map of an arm's surroundings, and the live obstacles that stand for it."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.cameras import Scan
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.mapping.compiled import Call
from tickguard.app_processor.mapping.cover import Box, cover
from tickguard.app_processor.mapping.grid import FREE, OCCUPIED, UNKNOWN, Grid, spread
from tickguard.app_processor.mapping.mask import Mask
from tickguard.app_processor.mapping.space import Space
from tickguard.app_processor.runtime.obstacles import slotted
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barriers import BASE
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import X, Y, turn
from tickguard.protocol.robot.obstacles import Obstacle
from tickguard.protocol.robot.profile import Profile

SLOTS = 8  # a view has four sides, and the rest are for what is in it
STILL_MS = 400  # what keeps within a voxel for so long stands: at 2 cm, it is slower than 0.1 m/s
RELEASED = 1.5  # voxels from the mask, at which a thing no longer presses on the arm
OUTLINE_MS = 2000
GROWING_S = 0.4  # roughly, from a frame's capture until an arm that it stops is at rest
OUT_OF_SIGHT = (
    "the arm waits, as a part of it is hidden or out of view; if that lasts, move the camera back"
)
PRESSED = "the arm waits, as something has been put right beside it; take that away"
CROWDED = (
    "the map does not fit the governor's obstacles, so it takes more space than it need; raise "
    "[obstacles] slots, or move the camera back"
)


class Snapshot(NamedTuple):
    tick: int  # of the oldest of the cameras' newest frames
    lower: Floats
    voxel: float
    cells: NDArray[np.uint8]  # the arm, the barriers and what is out of reach are FREE
    obstacles: tuple[Obstacle, ...]
    trouble: str


def with_slots(profile: Profile) -> Profile:
    """With room for a map's obstacles, unless it says how much it has."""
    if profile.obstacles.slots is not None or not profile.shapes:
        return profile
    obstacles = profile.obstacles.model_copy(update={"slots": SLOTS})
    return profile.model_copy(update={"obstacles": obstacles})


def check_watch(envelope: Envelope, mounts: Mapping[str, Mount]) -> None:
    """Raise `InputError` unless these cameras can guard this arm."""
    profile, camera = envelope.profile, f"camera '{next(iter(mounts))}'"
    if not profile.shapes:
        raise InputError(
            f"{camera}: {profile.name} has no [[shape]], so its own links would be obstacles; "
            "`tickguard profile from-urdf` fits them"
        )
    slotted(envelope)
    if profile.map.unseen == "blocked" and all(mount.joint != BASE for mount in mounts.values()):
        raise InputError(
            f"{camera}: from the arm, it cannot see the space that the arm moves through; add a "
            'fixed camera, or guard only what it looks at, with [map] unseen = "open"'
        )
    for mount in mounts.values():
        mount.follow(profile)


class Watch:
    def __init__(self, envelope: Envelope, mounts: Mapping[str, Mount]) -> None:
        Call.library()  # before arming, in case it has to be compiled
        profile = envelope.profile
        self._settings, self._mounts, self._slots = profile.map, mounts, envelope.slots
        self._space = space = Space(profile)
        self._map = Grid(space.lower, space.upper, space.voxel, profile.map.max_age_ms / 1000)
        self._reached, self._watched = space.watched(self._map.shape)
        self._follow = {name: mount.follow(profile) for name, mount in mounts.items()}
        self._residual = max(mount.residual for mount in mounts.values())
        # However slow things are taken to be, the arm must not come so near that it masks them.
        unkept = profile.map.padding + space.voxel - profile.map.speed * GROWING_S
        self._margin, self._is_pressed = self._residual + max(round(unkept, 6), 0.0), False
        self._masks: dict[str, tuple[Mask, int]] = {}
        self._sides: dict[str, list[Floats]] = {}  # of each fixed camera's view, as rotations
        self._earlier: deque[tuple[int, Bools]] = deque()  # the cells that were not free
        self._blocked_at = np.full(self._map.shape, -math.inf)
        self.ticks: dict[str, int] = {}
        """Of each camera's newest frame."""

    def see(self, name: str, scan: Scan, pose: Floats, poses: Floats) -> None:
        """`pose` is of the joints at its capture, and `poses` are what else they may have been."""
        camera, mount = self._follow[name](pose), self._mounts[name]
        is_fixed = mount.joint == BASE
        mask, size = self._masks.get(name, (None, None))
        tiles = self._map.tiles(scan.depth, scan.intrinsics, camera, size)
        if mask is None:
            mask = Mask(self._space, tiles, self._settings.padding, mount.residual, is_fixed)
            self._masks[name] = mask, tiles.size
            self._sides[name] = _sides(scan, camera) if is_fixed else []
        viewer = list(self._mounts).index(name)
        self._map.fuse(mask.apply(tiles, camera, poses), camera, scan.tick / 1000, viewer, is_fixed)
        self.ticks[name] = scan.tick

    def snapshot(self, pose: Floats) -> Snapshot:
        """Once each camera has been seen through. The boxes are fitted round the arm at `pose`."""
        seen, space, settings = self._map, self._space, self._settings
        newest = max(self.ticks.values())
        cells = seen.cells(newest / 1000)
        before = self._before(newest, cells != FREE)
        if settings.unseen == "open":
            cells[(cells == UNKNOWN) & ~(seen.in_view(newest / 1000) & (seen.odds == 0))] = FREE
        cells *= self._watched
        self._steady(cells, newest)
        spheres = (space.spheres(pose) - seen.lower) / seen.voxel
        within = np.clip(spheres.astype(int), 0, np.subtract(seen.shape, 1))
        if cells[(*within.T,)].any():
            whole = (seen.lower + seen.upper) / 2, 2 * (seen.upper - seen.lower)
            found, trouble = [Obstacle.block(*whole, speed=0, name="out of sight")], OUT_OF_SIGHT
        else:
            # The arm is in free space, and can only leave it through the cells that border on it.
            border = np.flatnonzero((cells != FREE) & spread((cells == FREE) & self._reached))
            centres: Floats = np.array(np.unravel_index(border, seen.shape), float).T + 0.5
            radii = (space.radii + self._margin + settings.speed * GROWING_S) / seen.voxel
            turns = [side for sides in self._sides.values() for side in sides]
            occupied = cells.ravel()[border] == OCCUPIED
            moved = occupied & ~before.ravel()[border]
            moved[occupied] |= self._pressing(centres[occupied], moved[occupied], spheres)
            boxes, fits = cover(centres, spheres, radii, turns, self._slots)
            found = [self._obstacle(box, centres, occupied, moved) for box in boxes]
            trouble = PRESSED if self._is_pressed else CROWDED * (not fits)
        tick = min(self.ticks.values())
        return Snapshot(tick, seen.lower, seen.voxel, cells, tuple(found), trouble)

    def _steady(self, cells: NDArray[np.uint8], tick: int) -> None:
        """Keep a thing's outline at its largest: its flicker would stop an arm beside it."""
        blocked = cells != FREE
        self._blocked_at[blocked] = tick
        cells[(self._blocked_at > tick - OUTLINE_MS) & spread(blocked) & ~blocked] = UNKNOWN

    def _before(self, tick: int, blocked: Bools) -> Bools:
        """The cells in or beside those that were not free a little while ago."""
        earlier = self._earlier
        earlier.append((tick, blocked))
        while len(earlier) > 1 and earlier[1][0] <= tick - STILL_MS:
            earlier.popleft()
        return spread(earlier[0][1])

    def _pressing(self, centres: Floats, moved: Bools, spheres: Floats) -> Bools:
        """What has come right up to the arm counts as moving for as long as it is there.

        Its nearest part is masked with the arm, so it is not known where that has stopped.
        """
        space = self._space
        gaps = np.linalg.norm(centres[:, None] - spheres, axis=2) - space.radii / space.voxel
        beyond = gaps.min(axis=1) - (self._settings.padding + self._residual) / space.voxel
        near = beyond < RELEASED
        came = bool((beyond[moved] < 0).any())
        self._is_pressed = came or (self._is_pressed and bool(near.any()))
        return np.asarray(near & self._is_pressed)

    def _obstacle(self, box: Box, centres: Floats, occupied: Bools, moved: Bools) -> Obstacle:
        seen, settings, (rotation, members) = self._map, self._settings, box
        turned = rotation.T @ centres[members].T
        low, high = turned.min(axis=1), turned.max(axis=1)
        centre = seen.lower + seen.voxel * rotation @ (low + high) / 2
        size = seen.voxel * (high - low + np.abs(rotation).sum(axis=0))
        name, speed = "seen" if occupied[members].any() else "unseen", settings.speed
        if moved[members].any():
            name, speed = "moving", max(speed, settings.moving_speed)
        return Obstacle(centre, size, rotation, self._margin, speed, name)


def _sides(scan: Scan, camera: Floats) -> list[Floats]:
    """For each side of the view, a rotation that has an axis across it."""
    (fx, _, cx), (_, fy, cy), _ = scan.intrinsics
    height, width = scan.depth.shape
    sides = [(Y, math.atan((edge - cx) / fx)) for edge in (0, width - 1)]
    sides += [(X, math.atan((cy - edge) / fy)) for edge in (0, height - 1)]
    return [camera[:3, :3] @ turn(*side) for side in sides]
