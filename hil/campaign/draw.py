"""Random trials. Each depends on the campaign's seed and its own number alone."""

import math
from collections.abc import Collection

import numpy as np

from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.kinds import KINDS, spell
from tickguard.hil.campaign.motion import CLEAR_M, clearance
from tickguard.hil.campaign.scenario import MAX_SECONDS, Trial
from tickguard.hil.faults.kinds import Fault
from tickguard.protocol import wire
from tickguard.protocol.robot.profile import Profile

PAIR_SHARE = 0.25
WRAP_SHARE = 0.2  # of trials in which the governor's clock wraps
RAM_SHARE = 0.1  # of trials, where there are barriers
LINGERING = 0.05  # of the usual effort, so that the arm is still near the barrier to be rammed
TRIES = 30  # at a start that suits the barriers
AFTERMATH_S = 0.04  # watched beyond the last fault's end or bound


def draw_trial(
    profile: Profile, seed: int, number: int, kinds: Collection[str], own_policy: bool = False
) -> Trial:
    """One fault or two of `kinds`, in mid-motion. A user's policy always starts at home."""
    random = np.random.default_rng([seed, number])
    # Shuffling all kinds keeps most trials the same on a bench that cannot play a few.
    general = [name for name, kind in KINDS.items() if not kind.needs_barrier]
    names = [str(name) for name in random.permutation(general) if name in kinds]
    if "ram" in kinds and profile.barriers and (random.random() < RAM_SHARE or not names):
        names.insert(0, "ram")
    names = names[: 1 + (random.random() < PAIR_SHARE)]
    onset = random.uniform(0.06, 0.2)
    faults = [_draw_fault(random, profile, name, onset) for name in names]
    seconds = max(fault.start + _watch(fault, profile) for fault in faults) + AFTERMATH_S
    wraps = random.random() < WRAP_SHARE
    return Trial(
        seconds=min(round(seconds, 3), MAX_SECONDS),
        faults=tuple(map(spell, faults)),
        seed=int(random.integers(wire.WRAP)),
        effort=round(random.uniform(0.4, 0.95) * (LINGERING if "ram" in names else 1), 2),
        latency_ms=int(random.integers(2, 40)),
        first_tick=wire.WRAP - int(random.integers(600)) if wraps else 0,
        start={} if own_policy else _start(random, profile, names),
    )


def _draw_fault(random: np.random.Generator, profile: Profile, kind: str, onset: float) -> Fault:
    duration, value = KINDS[kind].draw(random, profile)
    start = round(onset + random.uniform(0, 0.06), 3)
    return Fault(kind, start, round(duration, 3), float(f"{value:.3g}"))


def _watch(fault: Fault, profile: Profile) -> float:
    """Seconds from its start until it is over and its detector is overdue."""
    detector = DETECTORS[KINDS[fault.kind].detector(fault, profile)]
    overdue = (detector.lead_ms(profile) + detector.bound_ms(profile)) / 1000
    return overdue if math.isinf(fault.duration) else max(overdue, fault.duration)


def _start(random: np.random.Generator, profile: Profile, kinds: list[str]) -> dict[str, float]:
    """Near what the faults would run into, and in reach from home by a straight line."""
    for _ in range(TRIES):
        if "ram" in kinds:
            way = np.linspace(profile.home, random.uniform(profile.lower, profile.upper), 200)
            if (near := int((clearance(profile, way) < CLEAR_M).argmax())) > 0:
                return dict(zip(profile.names, way[near - 1].tolist(), strict=True))
        elif "rogue" in kinds or "hostile" in kinds:
            start = _near_an_end(random, profile)
            way = np.linspace(profile.home, Trial(seconds=1, start=start).pose(profile), 50)
            if clearance(profile, way).min() > CLEAR_M:
                return start
    return {}


def _near_an_end(random: np.random.Generator, profile: Profile) -> dict[str, float]:
    """One joint so near an end of its range that a short trial can run into it."""
    joint = profile.joints[random.integers(len(profile.joints))]
    gap = joint.span * random.uniform(0.001, 0.02)
    return {joint.name: joint.min + gap if random.random() < 0.5 else joint.max - gap}
