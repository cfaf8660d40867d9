"""The ways in which a policy writes a rotation as numbers."""

import math
import re
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import Folded
from tickguard.protocol.errors import InputError

WIDTHS = {
    "vector": 3,
    "quaternion_xyzw": 4,
    "quaternion_wxyz": 4,
    "6d_columns": 6,
    "6d_rows": 6,
    "none": 0,
}
EULER = re.compile(r"euler_(extrinsic|intrinsic)_(?!.?(.)\2)([xyz]{3})")
LEAST_LENGTH = 1e-6  # of a quaternion or a 6-D axis; a shorter one points nowhere


def _check_name(name: str) -> str:
    if name not in WIDTHS and not EULER.fullmatch(name):
        euler = "euler_extrinsic_xyz or euler_intrinsic_xyz (with any order of axes)"
        raise ValueError(f"should be {', '.join(WIDTHS)}, {euler}")
    return name


RotationName = Annotated[str, Folded, AfterValidator(_check_name)]


def width(name: str) -> int:
    return WIDTHS.get(name, 3)


def to_matrices(name: str, numbers: Floats) -> Floats:
    """From finite [rows, width] to [rows, 3, 3]. Quaternions and 6-D axes may have any length."""
    from scipy.spatial.transform import Rotation  # slow to import

    if name == "none":
        return np.tile(np.eye(3), (len(numbers), 1, 1))
    if name.startswith("6d"):
        first = _unit(numbers[:, :3], "the first axis of a 6-D rotation is zero")
        second = numbers[:, 3:] - first * (first * numbers[:, 3:]).sum(axis=1, keepdims=True)
        second = _unit(second, "the second axis of a 6-D rotation is zero, or along the first")
        axes = [first, second, np.cross(first, second)]
        return np.stack(axes, axis=2 if name == "6d_columns" else 1)
    if name == "vector":
        return Rotation.from_rotvec(numbers).as_matrix()
    if name.startswith("quaternion"):
        unit = _unit(numbers, "the quaternion is zero")
        return Rotation.from_quat(unit[:, [name[-4:].index(part) for part in "xyzw"]]).as_matrix()
    return Rotation.from_euler(_axes(name), numbers).as_matrix()


def from_matrices(name: str, matrices: Floats, near: Floats | None = None) -> Floats:
    """From [rows, 3, 3] to [rows, width]. Of the numbers for one rotation, those nearest `near`.

    Without it a vector is at most pi long, a quaternion's w is not negative, and Euler angles are
    within pi of zero.
    """
    from scipy.spatial.transform import Rotation

    if name.startswith(("6d", "none")):
        axes = matrices if name == "6d_rows" else matrices.swapaxes(1, 2)
        return axes.reshape(-1, 9)[:, : width(name)]
    rotation = Rotation.from_matrix(matrices)
    if name.startswith("euler"):
        angles: Floats = rotation.as_euler(_axes(name))
        return angles if near is None else near + (angles - near + math.pi) % math.tau - math.pi
    if name == "vector":
        numbers = rotation.as_rotvec()
        lengths = np.maximum(np.linalg.norm(numbers, axis=1, keepdims=True), 1e-12)
        other = numbers * (1 - math.tau / lengths)
    else:
        numbers = rotation.as_quat(canonical=True)[:, ["xyzw".index(part) for part in name[-4:]]]
        other = -numbers
    if near is None:
        return numbers
    gaps = [np.linalg.norm(each - near, axis=1, keepdims=True) for each in (other, numbers)]
    return np.where(gaps[0] < gaps[1], other, numbers)


def _axes(name: str) -> Any:
    """As SciPy spells them."""
    return name[-3:].upper() if "intrinsic" in name else name[-3:]


def _unit(vectors: Floats, trouble: str) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if lengths.min() < LEAST_LENGTH:
        raise InputError(f"row {lengths.argmin()}: {trouble}, which is no rotation")
    unit: Floats = vectors / lengths
    return unit
