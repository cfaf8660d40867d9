"""What a trial flies when no policy is given, and what a policy does under its faults."""

import math
import time
from dataclasses import replace

import numpy as np

from tickguard.app_processor.runtime.sources import Proposal, ReplaySource, Situation, Source
from tickguard.hil.barriers.cells import RammingSource
from tickguard.hil.faults.hostile import HostileSource
from tickguard.hil.faults.kinds import Schedule
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.workspace import Workspace

RATE_HZ = 30.0
QUICKEST_SWING_S = 1.5  # there and back; any quicker, and a jam would not show as lasting
HOMING_EFFORT = 0.5
CLEAR_M = 0.05  # of a barrier: no guard should mind motion that far off
NARROWINGS = 10


def _pace(profile: Profile, reach: Floats, effort: float) -> Floats:
    """In rad/s: the cosine over `reach` that takes `effort` of a joint's tighter limit."""
    velocity, acceleration = np.array(
        [(joint.max_velocity, joint.max_acceleration) for joint in profile.joints]
    ).T
    half = np.maximum(np.abs(reach), 1e-12) / 2
    return np.asarray(np.minimum(effort * velocity / half, np.sqrt(effort * acceleration / half)))


def clearance(profile: Profile, poses: Floats) -> Floats:
    """Metres from the nearest barrier at each pose; infinite where there is none."""
    if not profile.barriers:
        return np.full(len(poses), np.inf)
    return np.asarray(Workspace(profile).margins(poses).min(axis=1))


class Sweep(Source):
    """Each joint swings from `start` into the roomier side of its range, and back.

    Swings that would come near a barrier are narrowed, since its stop would mask the fault.
    """

    def __init__(self, profile: Profile, start: Floats, effort: float, seed: int) -> None:
        random, up, down = np.random.default_rng(seed), profile.upper - start, profile.lower - start
        self._start = start
        self._reach = np.where(up > -down, up, down) * random.uniform(0.4, 1.0, len(start))
        for _ in range(NARROWINGS):
            self._pace = np.minimum(
                _pace(profile, self._reach, effort), math.tau / QUICKEST_SWING_S
            )
            room = clearance(profile, self._at(np.arange(0, 2, 1 / RATE_HZ)))
            if room.min() >= min(room[0] / 2, CLEAR_M):
                break
            self._reach *= random.choice([0.3, 1.0], len(start))
        self._times = np.arange(math.ceil(profile.timing.lease_ms / 1000 * RATE_HZ) + 4) / RATE_HZ

    def propose(self, situation: Situation) -> Proposal:
        sensed = situation.sensed
        times = np.maximum(self._times + (sensed - situation.start_tick) / 1000, 0)
        return Proposal(self._at(times), sensed, 1000 / RATE_HZ, sensed)

    def _at(self, times: Floats) -> Floats:
        return np.asarray(self._start + self._reach * (1 - np.cos(self._pace * times[:, None])) / 2)


class Misled(Source):
    """A source that turns hostile, or whose evidence freezes, as the schedule says."""

    def __init__(self, source: Source, envelope: Envelope, schedule: Schedule, seed: int) -> None:
        self._source, self._schedule = source, schedule
        self._usurpers: dict[str, Source] = {"hostile": HostileSource(envelope.profile, seed)}
        if envelope.profile.barriers:
            self._usurpers["ram"] = RammingSource(envelope, seed)
        self._evidence: int | None = None
        self.memory = source.memory
        self.calls_ms: list[float] = []
        """How long the source really took, whatever the trial's clock says."""

    def propose(self, situation: Situation) -> Proposal:
        if kinds := [kind for kind in self._usurpers if kind in self._schedule.active]:
            proposal = self._usurpers[kinds[0]].propose(situation)
        else:
            began = time.perf_counter()
            proposal = self._source.propose(situation)
            self.calls_ms.append(1000 * (time.perf_counter() - began))
        if self._evidence is None or not situation.frozen:
            self._evidence = proposal.evidence
        return replace(proposal, evidence=self._evidence)


def way_home(envelope: Envelope, pose: Floats, home: Floats) -> ReplaySource:
    """A straight line in joint space."""
    pace = _pace(envelope.profile, home - pose, HOMING_EFFORT).min()
    angles = np.linspace(0, math.pi, math.ceil(math.pi / pace * RATE_HZ) + 2)[:, None]
    return ReplaySource(pose + (home - pose) * (1 - np.cos(angles)) / 2, RATE_HZ, envelope)
