"""A few boxes that hold every blocked cell, and come little nearer to the arm than the cells do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.mapping.compiled import Call
from tickguard.app_processor.mapping.space import vectors
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.kinematics import basis

# Tried in turn until the boxes are few enough: the share of each gap to the arm that they may
# take, the voxels of empty space that one may span, and whether that gap is to its own cells, or
# to the nearest of all.
ATTEMPTS = ((0.2, 4.0, True), (0.4, math.inf, True), (0.2, math.inf, False), (0.8, math.inf, False))
GIVE = 1.0  # voxels that they may always take


class Box(NamedTuple):
    rotation: Floats
    members: Ints  # the cells in it


def cover(
    cells: Floats, spheres: Floats, radii: Floats, turns: Sequence[Floats], count: int
) -> tuple[list[Box], bool]:
    """At most `count` boxes round [n, 3] centres of cells. Lengths are in voxels.

    The arm is `spheres` of `radii`. A box lies along the axes, faces the arm, or has one of the
    rotations `turns`. Also return whether they keep clear of the arm; the last one may not.
    """
    if not len(cells):
        return [], True
    survey, grow = Call("survey_cells"), Call("grow")
    cells4, spheres4 = vectors(cells), vectors(spheres)
    least, nearest = np.empty(len(spheres)), np.empty(len(spheres), int)
    for share, jump, is_own in ATTEMPTS:
        boxes: list[Box] = []
        left = np.arange(len(cells))
        while len(left) and len(boxes) < count:
            survey(cells4.take(left, axis=0), spheres4, least, nearest)
            if is_own or not boxes:
                kept = np.maximum(least - np.maximum(share * (least - radii), GIVE), 0)
            seed = left[nearest[sphere := (least - radii).argmin()]]
            offsets = cells4.take(left, axis=0) - cells4[seed]
            left = left[np.einsum("na,na->n", offsets, offsets).argsort()]
            away = cells[seed] - spheres[sphere] + 1e-9
            likeliest = sorted(turns, key=lambda turn: -np.abs(away @ turn).max())[:1]
            rotations = [np.eye(3), *likeliest, basis(away / np.linalg.norm(away))]
            taken, ordered = np.empty((len(rotations), len(left)), int), cells4.take(left, axis=0)
            for rotation, row in zip(rotations, taken, strict=True):
                frame = np.eye(4)
                frame[:3, :3] = rotation
                turned = spheres4 @ frame
                turned[:, 3] = kept
                grow(ordered @ frame, turned, row, jump)
            best = taken.sum(axis=1).argmax()
            boxes.append(Box(rotations[best], left[taken[best] > 0]))
            left = left[taken[best] == 0]
        if not len(left):
            return boxes, True
    return [*boxes[:-1], Box(np.eye(3), np.append(boxes[-1].members, left))], False
