"""Taking the arm, the table and the places where touching is the task out of a camera's frames."""

import math
from dataclasses import replace

import numpy as np

from tickguard.app_processor.cameras.depth import FARTHEST, rays
from tickguard.app_processor.mapping.grid import spread
from tickguard.app_processor.mapping.kernels.cells import UNSEEN
from tickguard.app_processor.mapping.kernels.pixels import SHADOW
from tickguard.app_processor.mapping.space import Space
from tickguard.app_processor.mapping.tiles import Tiles
from tickguard.protocol.arrays import Bools, Floats

FLAT = 0.01  # m above a plane, within which a return is the plane's own
FLYING, FRINGE = 2, 3  # pixels beside the arm, and beyond those: where most fly, and a few
NEAREST = 0.1  # m of a ray, in which a camera on the wrist is beside the arm itself


class Mask:
    """For one camera, and frames like `first`.

    Behind the arm, a fixed camera is taken to see what it last saw there, and at first nothing.
    What the arm hides from a moving one stays as the map has it. A hole counts from its second
    frame on, since most last only one, and so does a return in the fringe round the arm.
    """

    def __init__(
        self, space: Space, first: Tiles, padding: float, residual: float, is_fixed: bool
    ) -> None:
        self._space, self._is_fixed = space, is_fixed
        self._padding, self._flat = padding + residual, FLAT + residual
        lens = first.intrinsics.copy()
        lens[:2, 2] -= (first.size - 1) / 2
        lens[:2] /= first.size
        self._rays = rays(lens, first.depths.shape).reshape(-1, 3)
        self._spread = (first.size + 1) / 2 / first.intrinsics.diagonal()[:2].min()
        self._earlier = [np.full((2, first.depths.size), math.inf)] * 2
        self._holes = self._things = np.ones(first.depths.size, bool)

    def apply(self, tiles: Tiles, camera: Floats, poses: Floats) -> Tiles:
        """`poses` are those that the joints may have had at the capture."""
        origin, directions = camera[:3, 3], self._rays @ camera[:3, :3].T
        seen = np.array([tiles.depths.ravel(), tiles.bounds.ravel()])
        depths, holes = np.abs(seen[0]), seen[1] == 0
        doubt = depths * (1 + self._spread) - seen[1]
        flat = np.zeros_like(holes)
        for normal, offset in self._space.faces:
            # From the other side, a thing that is beyond the plane would hide what is not.
            if (height := normal @ origin - offset) > self._flat:
                flat |= height + depths * (directions @ normal) < self._flat + doubt
        # A hole that was bridged from a plane is the plane's too.
        things = spread(((seen[0] > 0) & ~flat).reshape(tiles.depths.shape)).ravel()
        flat |= (seen[0] < 0) & ~holes & ~things

        some, arm = np.flatnonzero(~flat), np.zeros_like(holes)
        lost = seen[0, some] <= 0  # no return: anywhere along its ray
        nears, fars = np.where(lost, NEAREST, depths[some]), np.where(lost, FARTHEST, depths[some])
        pads = self._padding + np.where(lost, SHADOW, doubt[some])
        arm[some] = self._space.masked.touch(poses, origin, directions[some], nears, fars, pads)
        # To a camera on the wrist, the gripper may be too near to give returns.
        surfaces = arm & (seen[0] > (0 if self._is_fixed else -NEAREST))
        fronts = np.where(surfaces, depths, math.inf).reshape(tiles.depths.shape)
        for _ in range(math.ceil(FLYING / tiles.size)):
            fronts = spread(fronts, np.minimum)
        front = fronts.ravel()
        arm |= ~flat & (depths > front)

        fringe, others = arm.reshape(tiles.depths.shape), ~flat & ~arm
        for _ in range(math.ceil(FRINGE / tiles.size)):
            fringe = spread(fringe)
        fleeting = (holes & ~self._holes) | (fringe.ravel() & others & ~self._things)
        self._holes, self._things = holes, others

        seen[:, flat] = math.inf
        self._recall(seen, arm | fleeting, np.where(arm & (front < math.inf), front, 0))
        if not self._is_fixed:
            seen[:, arm] = UNSEEN
        depths, bounds = seen.reshape(2, *tiles.depths.shape)
        return replace(tiles, depths=depths, bounds=bounds)

    def _recall(self, seen: Floats, hidden: Bools, front: Floats) -> None:
        """Put in what two frames in a row had there, unless the arm is now seen through it."""
        last, before = (frame[:, hidden] for frame in self._earlier)
        recalled = np.where(last[1] > before[1], last, before)
        seen[:, hidden] = np.where(recalled[1] > front[hidden], recalled, math.inf)
        self._earlier = [seen, self._earlier[0]]
