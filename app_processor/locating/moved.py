"""What has moved before a fixed camera."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from tickguard.app_processor.cameras.depth import rays
from tickguard.app_processor.locating.posing import Shot
from tickguard.protocol.arrays import Depth, Floats

NEARER, NEARER_SQUARED = 0.01, 0.015  # m before the background, and more for each square metre
SMOOTH = 0.01  # of its depth: how far a pixel may lie from its neighbours' median


def moved_points(shots: Sequence[Shot]) -> list[Floats]:
    """For each shot, [n, 3] in the camera's frame: what is nearer there than in others."""
    depths = np.array([_steady(shot) for shot in shots])
    # The second farthest, since one may be a stray. What is mostly unseen is far away.
    seen = np.isfinite(depths).mean(axis=0) > 0.5
    behind = np.sort(np.where(seen & np.isnan(depths), 0, np.nan_to_num(depths, nan=np.inf)), 0)[-2]
    directions, clouds = rays(shots[0].scans[0].intrinsics, depths.shape[1:]), []
    for depth in depths:
        moved = depth + NEARER + NEARER_SQUARED * depth**2 < behind
        # A pixel at an edge may fly between the arm and what is behind it.
        moved &= np.abs(ndimage.median_filter(np.nan_to_num(depth), 3) - depth) < SMOOTH * depth
        moved = ndimage.binary_erosion(moved)
        clouds.append(directions[moved] * depth[moved, None])
    return clouds


def _steady(shot: Shot) -> Depth:
    """Each pixel's median, or NaN if it mostly had no return."""
    frames = np.sort([scan.depth for scan in shot.scans], axis=0)
    holes = (frames == 0).sum(axis=0)
    middle = np.minimum((holes + len(frames)) // 2, len(frames) - 1)
    median = np.take_along_axis(frames, middle[None], axis=0)[0]
    return np.where(2 * holes < len(frames), median, np.float32(np.nan))
