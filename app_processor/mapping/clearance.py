"""Which space depth cameras have seen to be free, and how far a point is from all the rest."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickguard.app_processor.cameras.depth import FARTHEST, check_depth, check_pose, numbers
from tickguard.app_processor.mapping.compiled import Call
from tickguard.app_processor.mapping.grid import Grid
from tickguard.app_processor.mapping.kernels.distances import Field
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.errors import InputError

SAME_CAMERA = 0.05  # m between its places in two frames


class ClearanceMap:
    """Cubic cells from `lower` to `upper`, in metres in the base's frame. All start unknown.

    Space that was seen free counts as free for `lapse` seconds. `margin` is taken off every
    clearance, for the error of a camera's pose. Times are seconds on any one clock.
    """

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        voxel: float = 0.02,
        *,
        lapse: float = 0.5,
        margin: float = 0.0,
    ) -> None:
        self.lower, self.upper = _corner("lower", lower), _corner("upper", upper)
        self.voxel = _number("voxel", voxel, "metres", 1e-4, 1.0)
        self.lapse = _number("lapse", lapse, "seconds", 0.0)
        self.margin = _number("margin", margin, "metres", 0.0, 1.0)
        if not (self.lower < self.upper).all():
            raise InputError("lower: should be below upper in x, y and z")
        self._grid = Grid(self.lower, self.upper, self.voxel, self.lapse)
        self.shape = self._grid.shape
        self._viewers: dict[int, tuple[Floats, float]] = {}  # each camera's last place and time
        self._frames = 0
        self._field: tuple[Bools, Call] | None = None

    def integrate(
        self, depth: ArrayLike, intrinsics: ArrayLike, camera_pose: ArrayLike, time: float
    ) -> None:
        """Take in a frame that was captured at `time`, from where the camera was then.

        `depth` is [height, width] in metres along the optical axis, with 0 or NaN for no return.
        `camera_pose` is 4 by 4, from the camera (x right, y down, z ahead) to the base. A frame
        that is bad or too old raises `InputError`, and changes nothing.
        """
        checked, pose = check_depth(depth, intrinsics), check_pose(camera_pose)
        viewer = self._viewer(pose[:3, 3], time := _time(time))
        self._grid.fuse(self._grid.tiles(*checked, pose), pose, time, viewer)

    def clearance(self, points: ArrayLike, time: float) -> Floats:
        """For [n, 3] points, a lower bound on the distance to any of the map that is not free.

        Outside the map it is 0, and it is never more than the map's diagonal.
        """
        places, inside = self._places(points)
        free = self._grid.free(_time(time))
        if self._field is None or not np.array_equal(free, self._field[0]):
            self._field = free, Call("query", _distances(~free))
        found = np.empty(inside.shape)
        self._field[1](places.ravel(), found.reshape(-1))
        return np.where(inside, np.maximum(found * self.voxel - self.margin, 0.0), 0.0)

    def occupancy(self, points: ArrayLike) -> Floats:
        """The probability that each point's cell is occupied: 0.5 where nothing is known."""
        return np.asarray(1 / (1 + np.exp(-self._at(points, self._grid.odds, 0.0))))

    def signed_distance(self, points: ArrayLike) -> Floats:
        """The mean depth from each point's cell to the surface behind it, up to three voxels.

        It is negative just behind a surface, and NaN where none was measured. It is no clearance.
        """
        grid = self._grid
        return self._at(points, np.where(grid.weights > 0, grid.signed, math.nan), math.nan)

    def age(self, points: ArrayLike, time: float) -> Floats:
        """Seconds since the capture of each cell's latest evidence: infinite if it has none."""
        stamps = np.where(self._grid.odds == 0, -math.inf, self._grid.stamps)
        return _time(time) - self._at(points, stamps, -math.inf)

    def cells(self, time: float) -> NDArray[np.uint8]:
        """Of the map's `shape`: 0 where it is free, 1 where unknown and 2 where occupied."""
        return self._grid.cells(_time(time))

    def _viewer(self, place: Floats, time: float) -> int:
        """Which camera is at `place`, by a number. Raise if its frame comes too late."""
        viewers = self._viewers
        near = (key for key, (at, _) in viewers.items() if math.dist(at, place) <= SAME_CAMERA)
        viewer = next(near, self._frames)
        newest = max((last for _, last in viewers.values()), default=time)
        if (
            time < viewers.get(viewer, (place, newest - self.lapse))[1]
            or time < newest - self.lapse
        ):
            raise InputError(
                f"time: a frame from {time:g} s is too old, as the map has one from {newest:g} s; "
                "give each camera's frames in the order of their capture"
            )
        viewers[viewer] = place, time
        self._viewers = {key: last for key, last in viewers.items() if last[1] >= time - self.lapse}
        self._frames += 1
        return viewer

    def _places(self, points: ArrayLike) -> tuple[Floats, Bools]:
        """In voxels and drawn into the map, and whether each was in it."""
        given = numbers("points", points).astype(np.float64)
        if given.shape[-1:] != (3,):
            raise InputError(f"points: should be [n, 3], not {list(given.shape)}")
        if not np.isfinite(given).all():
            raise InputError("points: should hold no NaN or infinity")
        within = np.clip(given, self.lower, self.upper)
        inside = np.asarray((np.abs(within - given) < 1e-9).all(axis=-1))
        return (within - self.lower) / self.voxel, inside

    def _at(self, points: ArrayLike, values: Floats, outside: float) -> Floats:
        places, inside = self._places(points)
        index = np.minimum(places.astype(int), np.subtract(self.shape, 1))
        return np.where(inside, values[(*np.moveaxis(index, -1, 0),)], outside)


def _distances(blocked: Bools) -> Field:
    corners = np.pad(blocked, 1)
    corners = corners[1:] | corners[:-1]
    corners = corners[:, 1:] | corners[:, :-1]
    corners = corners[:, :, 1:] | corners[:, :, :-1]
    squares, longest = np.where(corners, 0.0, math.inf).ravel(), max(corners.shape)
    room = np.empty(longest, int), np.empty(longest), np.empty(longest)
    for axis in (2, 1, 0):
        Call("spread")(squares, *room, corners.shape[axis], math.prod(corners.shape[axis + 1 :]))
    np.minimum(squares, math.hypot(*blocked.shape) ** 2, out=squares)
    nx, ny, nz = blocked.shape
    return Field(squares, blocked.astype(np.float64).ravel(), nx, ny, nz)


def _corner(name: str, given: ArrayLike) -> Floats:
    corner = numbers(name, given).astype(np.float64)
    if corner.shape != (3,) or not np.isfinite(corner).all():
        raise InputError(f"{name}: should be three finite numbers: x, y and z in metres")
    if np.abs(corner).max() > FARTHEST:
        raise InputError(f"{name}: {corner.tolist()} looks like millimetres; give metres")
    return corner


def _time(time: float) -> float:
    return _number("time", time, "seconds")


def _number(
    name: str, given: object, unit: str, least: float = -math.inf, most: float = math.inf
) -> float:
    if not (isinstance(given, Real) and math.isfinite(given) and least <= float(given) <= most):
        span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
        raise InputError(f"{name}: should be a finite number of {unit}{span}, not {given!r:.40}")
    return float(given)
