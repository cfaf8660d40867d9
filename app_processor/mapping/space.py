"""What a profile says of the space round its arm: where it reaches, and what is there already."""

import itertools
from collections.abc import Sequence

import numpy as np

from tickguard.app_processor.mapping.compiled import Call
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.robot.barriers import BASE
from tickguard.protocol.robot.kinematics import Chain, transform
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.rules import Solid, faces_of, list_rules, obstacle_of

VOXEL, ACROSS = 0.02, 64  # m, or more, so that the map is at most so many cells wide
BEYOND = 0.2  # of the arm's reach: how much farther the map goes
SKIN = 2.0  # voxels round a solid barrier, which the map takes for a part of it
UPWARD = 0.9  # of a floor's normal
SPHERES = 3.0  # voxels between the spheres that stand for the arm


def vectors(places: Floats) -> Floats:
    """[n, 3] as the kernels take them, whatever their order in memory."""
    rows = np.zeros((len(places), 4))
    rows[:, :3] = places
    return rows


class Solids:
    """Rounded boxes on the arm's links, or on its base."""

    def __init__(self, chain: Chain, solids: Sequence[Solid]) -> None:
        frames = np.array([solid.frame for solid in solids]).reshape(-1, 4, 4)
        self._follow = chain.follow([solid.link for solid in solids], frames)
        self._sizes = np.array([(*solid.half, solid.radius) for solid in solids]).reshape(-1, 4)

    def touch(
        self, poses: Floats, origin: Floats, rays: Floats, nears: Floats, fars: Floats, pads: Floats
    ) -> Bools:
        """Whether each of [n, 3] rays is within its pad of one, at any of the joints' `poses`."""
        rows = np.zeros((len(poses), len(self._sizes), 5, 4))
        rows[:, :, :4, :3] = self._follow(poses).swapaxes(2, 3)[..., :3]
        rows[:, :, 3, :3] -= origin
        rows[:, :, 4] = self._sizes
        found = np.empty(len(rays), int)
        Call("touch")(rows.reshape(-1, 4), vectors(rays), nears, fars, pads, found)
        return np.asarray(found > 0)


class Space:
    """The map's extent. Barriers that hold only for some of the arm play no part."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._chain = profile, Chain(profile)
        bodies = list_rules(profile, self._chain)[0][: len(profile.bodies)]
        links = {name: index for index, name in enumerate(profile.link_names)} | {BASE: -1}
        zones = [
            Solid(links[z.joint], transform(z.center, z.rpy), np.array(z.size) / 2, z.radius)
            for z in profile.map.touches
        ]
        self.masked = Solids(self._chain, bodies + zones)
        self._barriers = [barrier for barrier in profile.barriers if not barrier.points]
        faces = (face for barrier in self._barriers for face in faces_of(barrier))
        self.faces = [(normal, offset) for normal, offset in faces if normal[2] > UPWARD]
        """Only a floor is taken for solid. A wall may be imagined, and a hand can cross it."""
        moving = [body for body in bodies if body.link >= 0]
        roots, reaches = map(np.array, zip(*map(self._reach, moving), strict=True))
        self._roots, self._reaches = roots, reaches + BEYOND * reaches.max()
        self.lower = (roots - self._reaches[:, None]).min(axis=0)
        self.upper = (roots + self._reaches[:, None]).max(axis=0)
        for normal, offset in self.faces:
            self.lower = np.where(normal == 1, np.maximum(self.lower, offset), self.lower)
        widest = float((self.upper - self.lower).max())
        self.voxel = profile.map.voxel or max(VOXEL, round(widest / ACROSS, 3))
        self._place_spheres(moving)

    def spheres(self, pose: Floats) -> Floats:
        """[n, 3]: the centres of spheres of `radii` that cover what moves."""
        return self._spheres(pose[None])[0, :, :3, 0]

    def watched(self, shape: tuple[int, int, int]) -> tuple[Bools, Bools]:
        """The cells that are near enough to matter, and those of them that are no barrier's."""
        centres = self.lower + self.voxel * (np.indices(shape).reshape(3, -1).T + 0.5)
        watched = np.zeros(len(centres), bool)
        for root in np.unique(self._roots, axis=0):
            reach = self._reaches[(self._roots == root).all(axis=1)].max()
            watched |= np.linalg.norm(centres - root, axis=1) <= reach
        for normal, offset in self.faces:
            watched &= centres @ normal + self.voxel / 2 * np.abs(normal).sum() > offset
        reached = watched.reshape(shape).copy()
        if solids := list(filter(None, map(obstacle_of, self._barriers))):
            home, ones = self._profile.home[None], np.ones(len(centres))
            skin = SKIN * self.voxel * ones
            watched &= ~Solids(self._chain, solids).touch(
                home, np.zeros(3), centres, ones, ones, skin
            )
        return reached, watched.reshape(shape)

    def _reach(self, body: Solid) -> tuple[Floats, float]:
        """The place of its first joint, and a distance from that which it cannot exceed."""
        chain, profile = self._chain, self._profile
        links = chain.ancestors(body.link)
        travel = np.abs(chain.gearing) @ np.maximum(-profile.lower, profile.upper) * chain.slides
        steps = [*chain.origins[links[:-1]], body.frame[:3, 3], body.half]
        reach = np.linalg.norm(steps, axis=1).sum() + travel[links].sum() + body.radius
        return chain.origins[links[-1]], float(reach)

    def _place_spheres(self, moving: Sequence[Solid]) -> None:
        links, places, radii = [], [], []
        for body in moving:
            counts = np.maximum(np.ceil(2 * body.half / (SPHERES * self.voxel)), 1)
            part = body.half / counts
            for index in itertools.product(*map(range, counts.astype(int))):
                links.append(body.link)
                places.append(body.frame @ [*(part * (2 * np.array(index) + 1) - body.half), 1])
                radii.append(np.linalg.norm(part) + body.radius)
        self._spheres = self._chain.follow(links, np.array(places)[..., None])
        self.radii = np.array(radii)
