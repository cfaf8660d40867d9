"""Depth frames: the checks that each passes, and the pinhole model.

Depth is in metres along the optical axis. A camera's x is right, y down and z ahead, and the
centres of its pixels are at whole numbers.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from tickguard.protocol.arrays import Depth, Floats, Image
from tickguard.protocol.errors import InputError

FARTHEST = 40.0  # m. No depth camera sees this far, and none as near as this many millimetres
OFF_CENTRE = 0.1  # of a side: how far the principal point may lie from the middle
VIEWS_DEG = (5.0, 150.0)
STRETCH = 2.0  # the most that one focal length may be of the other
RIGID_WITHIN = 1e-3
SAMPLED = 8  # every so many rows and columns tell the unit
SATURATED = 65535
GREY_M = 2.0  # the depth that is drawn darkest
LAYOUT = "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels"


def check_depth(depth: ArrayLike, intrinsics: ArrayLike) -> tuple[Depth, Floats]:
    """Copies of both, with 0 for no return. Raise `InputError` unless they fit each other."""
    given = numbers("depth", depth)
    if given.ndim != 2 or not given.size:
        raise InputError(f"depth: should be [height, width], not {list(given.shape)}")
    if given.dtype.kind != "f":
        raise InputError(
            f"depth: it is {given.dtype}, as a sensor's millimetres are, and should be metres in "
            "floating point; multiply it by the sensor's unit, such as 0.001"
        )
    with np.errstate(over="ignore"):
        metres = np.array(given, np.float32, order="C")
    metres[~np.isfinite(metres)] = 0
    if metres.min() < 0:
        raise InputError(
            f"depth: it holds {metres.min():.4g}; z points ahead, and 0 or NaN is no return"
        )
    if metres.max() > FARTHEST:
        some = metres[::SAMPLED, ::SAMPLED]
        middle = np.median(some[some > 0] if some.any() else metres[metres > 0])
        if middle > FARTHEST:
            raise InputError(
                f"depth: its median is {middle:.0f}, which looks like millimetres; give metres"
            )
    return metres, check_intrinsics(intrinsics, metres.shape)


def check_intrinsics(intrinsics: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """For frames of `shape`, which is height and width."""
    matrix = _square("intrinsics", intrinsics, 3)
    if matrix[2, :2].any() and not matrix[:2, 2].any():
        raise InputError(f"intrinsics: they are transposed, and should be {LAYOUT}")
    focal, centre, sides = matrix.diagonal()[:2], matrix[:2, 2], np.array(shape[::-1])
    if matrix[0, 1] or matrix[1, 0] or matrix[2].tolist() != [0, 0, 1] or focal.min() <= 0:
        raise InputError(f"intrinsics: should be {LAYOUT}, with fx and fy above 0")
    if (np.abs(centre + 0.5 - sides / 2) > OFF_CENTRE * sides + 0.5).any():
        width, height = np.round(2 * centre + 1)
        raise InputError(
            f"the frame's size is {sides[0]}x{sides[1]}, but the intrinsics' centre "
            f"({centre[0]:.4g}, {centre[1]:.4g}) is that of about {width:.0f}x{height:.0f}; give "
            "intrinsics in pixels of this frame, and depth as [height, width]"
        )
    view = math.degrees(2 * math.atan((sides / 2 / focal).max()))
    if not VIEWS_DEG[0] <= view <= VIEWS_DEG[1] or focal.max() > STRETCH * focal.min():
        raise InputError(
            f"intrinsics: no depth camera has fx {focal[0]:.4g} and fy {focal[1]:.4g} at "
            f"{sides[0]}x{sides[1]}, a view of {view:.0f} degrees; give both in pixels"
        )
    return matrix


def check_pose(pose: ArrayLike) -> Floats:
    """From the camera's frame to the base's."""
    matrix = _square("camera_pose", pose, 4)
    turn = matrix[:3, :3]
    if np.abs(matrix[3] - [0, 0, 0, 1]).max() > RIGID_WITHIN:
        raise InputError("camera_pose: its last row should be 0, 0, 0, 1; is it transposed?")
    if np.abs(turn @ turn.T - np.eye(3)).max() > RIGID_WITHIN or np.linalg.det(turn) < 0:
        raise InputError("camera_pose: it should only turn and shift, but it scales or mirrors")
    if (far := np.linalg.norm(matrix[:3, 3])) > FARTHEST:
        raise InputError(
            f"camera_pose: it is {far:.0f} from the base, which looks like millimetres; give metres"
        )
    return matrix


def from_counts(counts: np.ndarray, unit: float) -> Depth:
    """A sensor's 16-bit counts in metres. The greatest is no return, as 0 is."""
    return np.where(counts < SATURATED, counts * np.float32(unit), 0).astype(np.float32)


def pinhole(fx: float, fy: float, cx: float, cy: float) -> Floats:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float64)


def rays(intrinsics: Floats, shape: tuple[int, ...]) -> Floats:
    """[height, width, 3]: what each pixel sees at a depth of 1."""
    (fx, _, cx), (_, fy, cy), _ = intrinsics
    rows, columns = np.indices(shape)
    return np.stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(shape)], -1)


def shade(depth: Depth) -> Image:
    """In grey: the nearer the lighter, and black for no return."""
    grey = np.maximum(255 - depth * (223 / GREY_M), 32).astype(np.uint8)
    return np.repeat((grey * (depth > 0))[..., None], 3, axis=2)


def numbers(name: str, given: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor on a GPU
        raise InputError(f"{name}: should be an array of numbers: {error}") from None
    if values.dtype.kind not in "fiu":
        raise InputError(f"{name}: should be an array of numbers, not {type(given).__name__}")
    return values


def _square(name: str, given: ArrayLike, side: int) -> Floats:
    matrix = numbers(name, given).astype(np.float64, order="C")
    if matrix.shape != (side, side):
        raise InputError(f"{name}: should be {side} by {side}, not {list(matrix.shape)}")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name}: should hold no NaN or infinity")
    return matrix
