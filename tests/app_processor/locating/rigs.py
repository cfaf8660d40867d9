"""Drawn cameras before an imperfect arm, and how far `locate` is off on them.

python -m tests.app_processor.locating.rigs ROBOT FIRST_SEED COUNT
"""

import sys
from itertools import islice

import numpy as np

import tickguard
from tickguard.app_processor.cameras import Moment, Scan
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.locating.fit import locate_camera
from tickguard.app_processor.locating.posing import POSES, SWING, Shot
from tickguard.app_processor.tuning.motion import gentle_poses
from tickguard.hil.depth import SimulatedDepth, looking
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import Tool


class Rig:
    """Its errors are normal: of each joint's zero, of its play, and of the depth's scale."""

    def __init__(self, profile, seed, zeros_deg=1.0, play_deg=0.4, scale=0.01):
        self.profile, self._random = profile, (random := np.random.default_rng(seed))
        anywhere = random.uniform(profile.lower, profile.upper, (2000, len(profile.joints)))
        tips = Tool(profile).poses(anywhere)[:, :, 3]
        self._tips, reach = tips[tips[:, 2] > 0], np.linalg.norm(tips[:, :3], axis=1).max()
        around, up = random.uniform(0, 2 * np.pi), random.uniform(0.15, 1.4)
        way = np.array([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
        middle = Tool(profile).poses(profile.home[None])[0, :3, 3] / 2 + [0, 0, reach / 5]
        place = middle + way * reach * random.uniform(1.1, 2.6)
        self.truth = looking(place, random.normal(middle, reach / 10), random.normal(size=3))
        self.feed = SimulatedDepth(parse_source("sim-depth,size=320x240"), profile, seed=seed)
        self.feed.place(Mount.of(self.truth, 0))
        self._zeros = random.normal(0, np.radians(zeros_deg), len(profile.joints))
        self._zeros[0] = 0  # it only turns the base's frame
        self._play, self.scale = np.radians(play_deg), random.normal(1, scale)

    def shots(self):
        shots = []
        for index, pose in enumerate(islice(gentle_poses(Envelope(self.profile), SWING), POSES)):
            true = self._random.normal(pose + self._zeros, self._play)[None]
            seen = [self.feed.scan(Moment(1000 * index + ms, true, 1)) for ms in (100, 200, 300)]
            scans = [Scan(s.depth * np.float32(self.scale), s.intrinsics, s.tick) for s in seen]
            shots.append(Shot(pose, scans))
        return shots

    def error(self, mount):
        """The farthest that the camera then misplaces anything that the tool can reach."""
        seen = self._tips @ np.linalg.inv(self.truth).T * [*[self.scale] * 3, 1]
        placed = seen @ mount.follow(self.profile)(self.profile.home).T
        return np.linalg.norm(placed - self._tips, axis=1).max()


if __name__ == "__main__":
    profile, first, count = tickguard.load_profile(sys.argv[1]), *map(int, sys.argv[2:])
    found = []
    for seed in range(first, first + count):
        rig = Rig(profile, seed)
        try:
            mount = locate_camera(profile, rig.shots()).mount
            found.append((1000 * rig.error(mount), 1000 * mount.residual))
        except tickguard.TickguardError as error:
            print(f"seed {seed}: {error}")
    errors, residuals = np.array(found).T
    print(f"{len(found)} of {count} located, and {(errors <= residuals).sum()} within the residual")
    for name, each in (
        ("error, mm", errors),
        ("residual, mm", residuals),
        ("%", 100 * errors / residuals),
    ):
        print(f"{name}: median {np.median(each):.1f}, most {each.max():.1f}")
