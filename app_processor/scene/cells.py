"""A map's cells as the record, the status and static/surroundings.js hold them."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickguard.protocol.arrays import Floats

LONGEST_SIDE = 96  # cells


def pack_cells(lower: Floats, voxel: float, cells: NDArray[np.uint8]) -> dict[str, Any]:
    """Those of a large map are merged, each into the least free of its parts."""
    step = -(-max(cells.shape) // LONGEST_SIDE)
    for axis in range(3 * (step > 1)):
        cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], step), axis)
    packed = base64.b64encode(zlib.compress(cells.tobytes(), 1)).decode()
    return {"lower": lower.tolist(), "voxel": step * voxel, "shape": cells.shape, "cells": packed}
