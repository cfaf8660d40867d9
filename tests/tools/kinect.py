"""The map on a real Kinect's frames: no point of a frame that it has not seen may lie in the clear.

    python -m tests.tools.kinect FOLDER

The folder is `data` of github.com/andyzeng/tsdf-fusion-python: 1,000 frames with poses from
Microsoft's 7-Scenes. They are not ours to pass on, so no test reads them.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tickguard import ClearanceMap
from tickguard.app_processor.cameras import Moment
from tickguard.app_processor.cameras.depth import rays
from tickguard.app_processor.cameras.recorded import RecordedDepth
from tickguard.app_processor.cameras.spec import parse_source

FRAME_MS, VOXEL = 33, 0.02
GIVEN, HELD_OUT, STRIDE = range(10), (12, 20, 30), 40  # frames, from the first of a trial


def sees_through(scan, pose, points):
    """Whether the frame measured something behind each: the recording then contradicts itself."""
    x, y, z = scan.intrinsics @ ((points - pose[:3, 3]) @ pose[:3, :3]).T
    rows, columns = np.rint([y / z, x / z]).astype(int).clip(0, [[479], [639]])
    return scan.depth[rows, columns] > z


def main(folder):
    files = sorted(folder.resolve().glob("*.depth.png"))
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "depth.txt")
        listing.write_text("".join(f"{FRAME_MS * i / 1000} {f}\n" for i, f in enumerate(files)))
        spec = parse_source(f"{listing},unit=0.001,intrinsics=585:585:320:240")
        camera = RecordedDepth(listing, spec.options)

    def frame(index):
        scan = camera.scan(Moment(FRAME_MS * index, np.empty((1, 0)), 1))
        pose = np.loadtxt(folder / files[index].name.replace("depth.png", "pose.txt"))
        points = (rays(scan.intrinsics, scan.depth.shape) * scan.depth[..., None])[scan.depth > 0]
        return scan, pose, points @ pose[:3, :3].T + pose[:3, 3]

    found, nearer, free, unexplained = [], [], [], []
    for first in range(0, len(files) - max(HELD_OUT), STRIDE):
        middle = np.median(frame(first)[2], axis=0)
        seen = ClearanceMap(middle - 1, middle + 1, VOXEL)
        given = [frame(first + step)[:2] for step in GIVEN]
        for scan, pose in given:
            seen.integrate(scan.depth, scan.intrinsics, pose, now := scan.tick / 1000)
        free.append((seen.cells(now) == 0).sum() * VOXEL**3)
        for _, pose, cloud in (frame(first + step) for step in HELD_OUT):
            points = cloud[np.abs(cloud - middle).max(axis=1) < 1]
            found.append(seen.clearance(points, now))
            clear = points[found[-1] > 0]
            through = np.any([sees_through(*each, clear) for each in given], axis=0)
            unexplained += found[-1][found[-1] > 0][~through].tolist()
            way = pose[:3, 3] - points[::50]
            way *= 0.15 / np.linalg.norm(way, axis=1, keepdims=True)
            nearer.append(seen.clearance(points[::50] + way, now))
    clearances = np.concatenate(found)
    print(f"{len(free)} maps, with a median of {np.median(free):.2f} m3 free")
    print(f"{len(clearances)} held-out points; the most clearance is {clearances.max():.3f} m")
    for least in (0, VOXEL, 2 * VOXEL):
        print(f"  with more than {least} m: {(clearances > least).sum()}")
    most = max(unexplained, default=0)
    print(f"  that no given frame saw through: {len(unexplained)}, with up to {most:.3f} m")
    print(f"15 cm before them, {(np.concatenate(nearer) > 0).mean():.0%} are in the clear")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
