"""Hostile trials against barriers: the whole path in virtual time, with the host's filter off."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.firmware_sim.lockstep import CompiledLockstep, Lockstep
from tickguard.hil.barriers.cells import RammingSource, random_cell
from tickguard.hil.barriers.intruder import Intruder, Touches
from tickguard.hil.faults.fault import Fault
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.workspace import Workspace
from tickguard.protocol.trace import Trace

ROBOTS = ("so101", "panda", None)  # None is a random chain
SECONDS = 0.1  # past `start_tick`. The policy starts at arming, about 0.3 s before that
REALISTIC = ("so101", 0.0), ("so101", 0.2), ("so101", 0.0), ("panda", 0.0)  # and a payload in kg
PER_CELL = 5  # realistic trials among the same barriers, from the same start
REALISTIC_SECONDS = 0.7
OVERSHOOT = 1.2  # of its droop, by which an arm that is let go may sag
FAR_M = 0.2  # a margin beyond this is not worked out
INTRUDING_SECONDS = 1.5
SPEEDS = 0.1, 2.0  # m/s, of an intruder
FAULTS = {"bitflip": 1e-4, "drop": 0.4, "delay": 0.03, "repeat": 1, "reorder": 0.5, "cut": 1}

_load = cache(load_profile)


@dataclass(frozen=True)
class TrialResult:
    trace: Trace
    margin: float  # the least distance to any barrier, in m
    speed_use: float  # the largest share of its speed limit that a point used
    stopped: bool  # whether a barrier stopped the arm

    @property
    def held(self) -> bool:
        return self.margin >= 0 and self.speed_use <= 1


def ram(
    seed: int,
    runtime: Callable[[Envelope], Lockstep] = CompiledLockstep,
    realistic: bool = False,
    cell: tuple[Envelope, Floats] | None = None,
) -> TrialResult:
    """One trial. The seed picks the robot, its barriers, its start, the policy and a fault.

    A `realistic` arm lags and droops, may carry a payload, and is judged as measured too. With a
    `cell`, the robot, its barriers and its start are given.
    """
    random = np.random.default_rng(seed)
    if cell:
        envelope, start = cell
    elif realistic:
        envelope, start = _settling_cell(seed // PER_CELL)
    else:
        name = ROBOTS[seed % len(ROBOTS)]
        envelope, start = random_cell(random, _load(name) if name else None)
    kind = str(random.choice(list(FAULTS)))
    fault = Fault(kind, random.uniform(-0.2, 0), 0.25, FAULTS[kind])
    source = RammingSource(envelope, seed)
    source.keeps_time = True
    trace = simulate(
        envelope,
        source,
        seconds=REALISTIC_SECONDS if realistic else SECONDS,
        start=start,
        massless=not realistic,
        faults=[fault],
        seed=seed,
        host_filter=False,
        governor=runtime(envelope),
    ).trace
    stopped = bool((trace.word(wire.CAUSE) == wire.CAUSE_BARRIER).any())
    poses = np.concatenate([trace.command, trace.measured]) if realistic else trace.command
    margin = least_margin(envelope.profile, poses)
    return TrialResult(trace, margin, speed_use(envelope.profile, trace.command), stopped)


class Intrusion(NamedTuple):
    trace: Trace
    command: Touches
    arm: Touches  # as measured
    fastest: float  # the greatest share of its velocity limit that a joint used


def intrude(
    seed: int,
    runtime: Callable[[Envelope], Lockstep] = CompiledLockstep,
    realistic: bool = False,
    told: float = 1.0,
    seconds: float = INTRUDING_SECONDS,
) -> Intrusion:
    """One trial in which a thing closes on an arm that swings about, with the host's filter off.

    The seed picks the robot, the things, their tracker's delay, a lapse of it and a line's fault.
    """
    random, name = np.random.default_rng(seed), ROBOTS[seed % (2 if realistic else 3)]
    envelope, start = _envelope(name), _load(name).home if name else None
    while start is None or envelope is None or not envelope.slots:
        envelope, start = random_cell(random, None)
    intruder = Intruder(envelope, start, seed, 10 ** random.uniform(*np.log10(SPEEDS)), told)
    kind = str(random.choice(list(FAULTS)))
    fault = Fault(kind, random.uniform(0, seconds), 0.15, FAULTS[kind])
    quiet = random.uniform(0, 2000 * seconds) + np.array([0, random.uniform(0, 700)])

    def watch(loop: HostLoop) -> None:
        if loop.link.connected:
            age = -np.inf if loop.start_tick is None else loop.tick - loop.start_tick
            intruder.closing, intruder.silent = age > 0, quiet[0] < age < quiet[1]
            intruder.step(loop)

    profile, times = envelope.profile, np.arange(0, seconds + 1, 0.02)[:, None]
    speeds = np.array([joint.max_velocity for joint in profile.joints])
    turning = random.uniform(3, 9, len(start))  # rad/s
    swing = speeds / turning * random.uniform(-0.8, 0.8, len(start)) * random.uniform(0.2, 1)
    source = ReplaySource(start + swing * np.sin(turning * times), 50, envelope)
    trace = simulate(
        envelope,
        source,
        seconds=seconds,
        start=start,
        massless=not realistic,
        faults=[fault],
        seed=seed,
        host_filter=False,
        governor=runtime(envelope),
        watch=watch,
    ).trace
    command = intruder.touches(trace, trace.command)
    arm = intruder.touches(trace, trace.measured) if realistic else command
    fastest = (np.abs(np.diff(trace.command, axis=0)) * 1000 / speeds).max()
    return Intrusion(trace, command, arm, float(fastest))


@cache
def _envelope(name: str | None) -> Envelope | None:
    return Envelope(_load(name)) if name else None


@lru_cache(1)
def _settling_cell(number: int) -> tuple[Envelope, Floats]:
    """One whose arm has room to sag when it is let go: no command can prevent that."""
    name, payload = REALISTIC[number % len(REALISTIC)]
    robot, random = _load(name), np.random.default_rng([number, 1])
    contact = robot.contact.model_copy(update={"payload_kg": payload})
    while True:
        envelope, start = random_cell(random, robot.model_copy(update={"contact": contact}))
        droops = np.array([joint.droop for joint in envelope.joints]) * envelope.count_size
        margins, gradients = Workspace(envelope.profile).linearize(start)
        if (margins > np.abs(gradients) @ droops * OVERSHOOT).all():
            return envelope, start


def least_margin(profile: Profile, poses: Floats) -> float:
    """In floating point, which shares no arithmetic with the governor."""
    moved = poses[np.diff(poses, axis=0, prepend=np.inf).any(axis=1)]
    return float(Workspace(profile).clearance(moved, within=FAR_M).min())


def speed_use(profile: Profile, poses: Floats) -> float:
    """The largest share of its speed limit that a body uses, from one tick to the next."""
    limits = [body.max_speed or np.inf for body in profile.bodies]
    if not np.isfinite(limits).any():
        return 0.0
    centers = Workspace(profile).frames(poses)[:, : len(limits), :3, 3]
    return float((np.linalg.norm(np.diff(centers, axis=0), axis=-1) * 1000 / limits).max())
