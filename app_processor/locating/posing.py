"""A slow motion with pauses, and the depth frames that are taken in them."""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.cameras import Cameras, Moment, Scan
from tickguard.app_processor.motion.approach import slow_path
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal
from tickguard.app_processor.tuning.motion import RATE_HZ, gentle_poses
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope

POSES = 12
SWING = 0.2  # of each joint's range, to each side of its home
SETTLING_MS, LOOKING_MS = 600, 400
PERIOD = 1000 / RATE_HZ


class Shot(NamedTuple):
    """Frames of an arm that stands still, so that their timing does not matter."""

    pose: Floats  # as measured
    scans: list[Scan]


class Posing(ReplaySource):
    """From home through the poses and back, before the one camera of `cameras`."""

    def __init__(self, envelope: Envelope, cameras: Cameras) -> None:
        self.cameras, self.trouble = cameras, ""
        home = envelope.clamp(envelope.profile.home)
        rows, self._looks = home[None], list[float]()
        for goal in islice(gentle_poses(envelope, SWING), POSES):
            rows = np.vstack([rows, slow_path(envelope, [rows[-1], goal], PERIOD, 1.0)])
            self._looks.append(len(rows) * PERIOD + SETTLING_MS)
            rows = np.vstack([rows, [goal] * round((SETTLING_MS + LOOKING_MS) / PERIOD)])
        back = slow_path(envelope, [rows[-1], home], PERIOD, 1.0)
        super().__init__(np.vstack([rows, back, home]), RATE_HZ, envelope)
        self._seen = defaultdict[float, dict[int, tuple[Floats, Scan]]](dict)

    @property
    def shots(self) -> list[Shot]:
        return [
            Shot(np.mean([pose for pose, _ in seen.values()], 0), [s for _, s in seen.values()])
            for seen in self._seen.values()
        ]

    def propose(self, request: MotionRequest) -> Proposal:
        for look in self._looks:
            if 0 <= request.sensed - request.start_tick - look < LOOKING_MS:
                pose = self.envelope.to_units(request.states[-1].joints(wire.MEASURED))
                now = Moment(
                    request.sensed, pose[None], 1, request.start_tick, request.clock_offset
                )
                scan = self.cameras.scan(self.cameras.depth[0], now)
                self.trouble = scan.trouble or self.trouble
                if scan.tick - request.start_tick >= look - SETTLING_MS / 3:
                    self._seen[look][scan.tick] = pose, scan
        return super().propose(request)
