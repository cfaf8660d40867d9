"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
AnyFloats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint32]
Image: TypeAlias = NDArray[np.uint8]
Depth: TypeAlias = NDArray[np.float32]  # [height, width] in metres, with 0 for no return
Vector: TypeAlias = Any  # x, y, z, and then 1 for a place or 0 for a direction
Vectors: TypeAlias = NDArray[np.float64]  # one in each row


def cross(one: Vector, other: Vector) -> Vector:
    return np.append(np.cross(one[:3], other[:3]), 0.0)
