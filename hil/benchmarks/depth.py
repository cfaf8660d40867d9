"""Frames of 640 by 480 into a cubic metre at 2 cm, with distances, beside OctoMap."""

from importlib.metadata import version

import numpy as np
import octomap

from tickguard.app_processor.cameras import Moment, Scan
from tickguard.app_processor.cameras.depth import rays
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.mapping.clearance import ClearanceMap
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.timing import cpu_seconds
from tickguard.hil.depth import SimulatedDepth
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.envelope import load_profile

LOWER, UPPER, VOXEL = np.array([-0.4, -0.5, -0.1]), np.array([0.6, 0.5, 0.9]), 0.02
FRAME_MS, QUERIES = 34, 100
WARM_UP = 3  # frames, in which OctoMap builds its tree and its first distances


def measure(quick: bool) -> Result:
    frames, pose = _film(WARM_UP + (10 if quick else 50))
    points = np.random.default_rng(0).uniform(LOWER, UPPER, (QUERIES, 3))
    origin = pose[:3, 3].copy()
    farthest = float(np.linalg.norm(np.maximum(origin - LOWER, UPPER - origin)))
    ours, tree, plain = ClearanceMap(LOWER, UPPER, VOXEL), _tree(origin), _tree(origin)
    tree.dynamicEDT_generate(1.0, LOWER, UPPER - VOXEL / 2, True)
    directions, rows = rays(frames[0].intrinsics, (480, 640)), []
    for scan in frames:
        seen, spent = scan.depth > 0, dict[str, float]()
        cloud = directions[seen] * scan.depth[seen, None] @ pose[:3, :3].T + origin
        with cpu_seconds(spent, "ours"):
            ours.integrate(scan.depth, scan.intrinsics, pose, scan.tick / 1000)
            ours.clearance(points, scan.tick / 1000)
        with cpu_seconds(spent, "octomap_rays"):
            tree.insertPointCloud(cloud, origin, farthest, discretize=True)
        with cpu_seconds(spent, "octomap_distances"):
            tree.dynamicEDT_update(True)
        with cpu_seconds(spent, "octomap_every_ray"):
            plain.insertPointCloud(cloud, origin, farthest)
        rows.append(spent)
    ms = {name: 1000 * np.array([row[name] for row in rows[WARM_UP:]]) for name in rows[0]}
    centres = LOWER + VOXEL * (np.indices(ours.shape).reshape(3, -1).T + 0.5)
    free, theirs = ours.cells(frames[-1].tick / 1000).ravel() == 0, plain.getLabels(centres) == 0
    return Result(
        ours=1000 / float(np.median(ms["ours"])),
        peer=1000 / float(np.median(ms["octomap_rays"] + ms["octomap_distances"])),
        unit="frames of 640x480 for each second of CPU time, with distances",
        peer_name=f"OctoMap {version('octomap-python')} with DynamicEDT",
        details={
            "median_ms": {name: float(np.median(each)) for name, each in ms.items()},
            "our_worst_ms": float(ms["ours"].max()),
            "free_cells": {"ours": int(free.sum()), "octomap": int(theirs.sum())},
            "free_only_for_us": int((free & ~theirs).sum()),
        },
    )


def _tree(camera: Floats) -> "octomap.OcTree":
    """It keeps to the cube and the camera: a ray that starts outside its bounds frees nothing."""
    tree = octomap.OcTree(VOXEL)
    tree.setBBXMin(np.minimum(LOWER, camera))
    tree.setBBXMax(np.maximum(UPPER, camera))
    tree.useBBXLimit(True)
    return tree


def _film(count: int) -> tuple[list[Scan], Floats]:
    """A simulated SO-101 swings on its table, and a box slides past at 0.2 m/s."""
    profile = load_profile("so101")
    camera = SimulatedDepth(parse_source("sim-depth:front,size=640x480"), profile, scene="pillar")
    camera.props = lambda t: [
        Barrier(kind="block", center=(0.3, t / 5 - 0.3, 0.06), size=(0.12,) * 3)
    ]
    ticks = range(FRAME_MS, FRAME_MS * (count + 1), FRAME_MS)
    moments = (Moment(t, profile.home[None] - 0.5 * np.sin(t / 1000), FRAME_MS) for t in ticks)
    return [camera.scan(moment) for moment in moments], camera.placed.follow(profile)(profile.home)
