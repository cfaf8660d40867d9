"""Random trials. Each depends on the campaign's seed and its own number alone."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.motion import CLEAR_M, Sweep, clearance
from tickguard.hil.campaign.scenario import MAX_SECONDS, Trial
from tickguard.hil.faults.fault import Fault
from tickguard.hil.faults.kinds import KINDS, SUPERVISION, TRACKED
from tickguard.protocol import wire
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.profile import Profile

PAIR_SHARE = 0.25
WRAP_SHARE = 0.2  # of trials in which the governor's clock wraps
RAM_SHARE = 0.1  # of trials, where there are barriers
TRACKED_SHARE = 0.1  # of trials, where there are slots for obstacles
LINGERING = 0.05  # of the usual effort, so that the arm is still near the barrier to be rammed
SUPERVISION_SHARE = 0.2  # of trials, which get an order or a crash of the policy
SETPOINT_SHARE = 0.25  # of trials with the built-in motion
SETPOINT_HZ = 10, 30, 50, 200, 500
REALISTIC_SHARE = 0.5  # of simulated trials, where the profile has masses
UNDECLARED_SHARE = 0.5  # of those: the arm is heavier or looser than its profile says
OBSTACLE_SHARE = 0.25  # of those too
PAYLOAD_SHARE = 0.2  # of the links' mass, at most
DROOP = 0.8, 1.3
BACKLASH = 0.0, 0.02  # rad
PUSHING_S = 1.0  # watched from when the tool is due at an obstacle
TRIES = 30  # at a start that suits the barriers
LATENCY_MS = 2, 40
AFTERMATH_S = 0.04  # watched beyond the last fault's end or bound


def draw_trial(
    profile: Profile,
    seed: int,
    number: int,
    kinds: Collection[str],
    own_policy: bool = False,
    simulated: bool = True,
) -> Trial:
    """One fault or two of `kinds`, in mid-motion. A user's policy always starts at home."""
    random = np.random.default_rng([seed, number])
    # Shuffling all kinds keeps most trials the same on a bench that cannot play a few.
    general = [name for name in KINDS if name not in ("ram", "obstacle", *SUPERVISION, *TRACKED)]
    names = [str(name) for name in random.permutation(general) if name in kinds]
    if "ram" in kinds and profile.barriers and (random.random() < RAM_SHARE or not names):
        names.insert(0, "ram")
    names = names[: 1 + (random.random() < PAIR_SHARE)]
    onset = random.uniform(0.06, 0.2)
    faults = [_draw_fault(random, profile, name, onset) for name in names]
    faults = _add_supervision(np.random.default_rng([seed, number, 1]), profile, faults, kinds)
    faults = _add_tracked(np.random.default_rng([seed, number, 4]), profile, faults, kinds)
    seconds = _length(faults, profile)
    wraps = random.random() < WRAP_SHARE
    rates = np.random.default_rng([seed, number, 2])
    single = not own_policy and rates.random() < SETPOINT_SHARE
    trial = Trial(
        seconds=min(round(seconds, 3), MAX_SECONDS),
        faults=tuple(fault.spelling for fault in faults),
        seed=int(random.integers(wire.WRAP)),
        effort=round(random.uniform(0.4, 0.95) * (LINGERING if "ram" in names else 1), 2),
        latency_ms=int(random.integers(*LATENCY_MS)),
        setpoint_hz=float(rates.choice(SETPOINT_HZ)) if single else None,
        first_tick=wire.WRAP - int(random.integers(600)) if wraps else 0,
        start={} if own_policy else _start(random, profile, names),
    )
    if not (simulated and profile.has_dynamics):
        return trial
    return _make_realistic(np.random.default_rng([seed, number, 3]), profile, trial, kinds)


def _make_realistic(
    random: np.random.Generator, profile: Profile, trial: Trial, kinds: Collection[str]
) -> Trial:
    """Or leave it ideal. An obstacle takes the place of its faults, or comes before them."""
    if trial.faults and random.random() > REALISTIC_SHARE:
        return trial
    arm: dict[str, object] = {"payload_kg": round(random.random() * profile.contact.payload_kg, 4)}
    if random.random() < UNDECLARED_SHARE:
        heaviest = PAYLOAD_SHARE * sum(joint.mass or 0 for joint in profile.joints)
        ranges = {"payload_kg": (0, heaviest), "droop": DROOP, "backlash": BACKLASH}
        arm = {key: round(random.uniform(*ends), 4) for key, ends in ranges.items()}
    tracked = any(fault.kind in TRACKED for fault in trial.played)
    if "obstacle" not in kinds or tracked or (trial.faults and random.random() > OBSTACLE_SHARE):
        return trial.changed(arm=arm)
    trial = trial.changed(effort=round(random.uniform(0.2, 0.95), 2), start={})
    obstacle, met_s = _in_the_way(random, profile, trial)
    faults = [fault for fault in trial.played if fault.kind not in ("ram", "arm")]
    faults = [replace(f, start=round(f.start + met_s, 3)) for f in faults[: random.integers(2)]]
    return trial.changed(
        faults=tuple(fault.spelling for fault in (Fault("obstacle", 0), *faults)),
        seconds=round(max(met_s + PUSHING_S, _length(faults, profile)), 3),
        arm=arm | {"obstacle": [obstacle]},
    )


def _in_the_way(
    random: np.random.Generator, profile: Profile, trial: Trial
) -> tuple[dict[str, object], float]:
    """A block or a ball on the path that the sweep gives the tool, and when that gets there."""
    sweep = Sweep(profile, profile.home, trial.effort, trial.seed, None)
    times, tool = np.arange(0, 2, 0.01), Tool(profile)
    path = tool.poses(sweep.at(times))[:, :3, 3]
    away = np.linalg.norm(path - path[0], axis=1)
    met = int((away >= random.uniform(0.3, 0.7) * away.max()).argmax())
    size, center = round(min(away[met], tool.reach / 4), 4), path[met].round(4).tolist()
    if random.random() < 0.5:
        return {"kind": "sphere", "center": center, "radius": size / 2 + 1e-3}, float(times[met])
    rpy = random.uniform(-math.pi, math.pi, 3).round(2).tolist()
    return {"kind": "block", "center": center, "size": [size] * 3, "rpy": rpy}, float(times[met])


def _add_supervision(
    random: np.random.Generator, profile: Profile, faults: list[Fault], kinds: Collection[str]
) -> list[Fault]:
    """`arm` follows the faults. Any other comes among them, or half of the time in their place."""
    names = [name for name in SUPERVISION if name in kinds]
    if not names or (faults and random.random() > SUPERVISION_SHARE):
        return faults
    name = str(random.choice(names))
    if name == "arm":
        return [*faults, Fault(name, round(_length(faults, profile), 3))]
    fault = Fault(name, round(random.uniform(0.06, 0.3), 3))
    return [*faults, fault] if random.random() < 0.5 else [fault]


def _add_tracked(
    random: np.random.Generator, profile: Profile, faults: list[Fault], kinds: Collection[str]
) -> list[Fault]:
    """One or both, beside any of the line or the policy. An intruder goes by the host's clock."""
    names = [str(name) for name in random.permutation(TRACKED) if name in kinds]
    if not (names and profile.has_barriers) or (faults and random.random() > TRACKED_SHARE):
        return faults
    onset, names = random.uniform(0.06, 0.2), names[: random.integers(1, 3)]
    others = [fault for fault in faults if fault.where in ("line", "frames", "policy")]
    others = [fault for fault in others if fault.kind not in ("ram", *SUPERVISION)]
    return [*(_draw_fault(random, profile, name, onset) for name in names), *others]


def _length(faults: list[Fault], profile: Profile) -> float:
    return max((f.start + _watch(f, profile) for f in faults), default=0.2) + AFTERMATH_S


def _draw_fault(random: np.random.Generator, profile: Profile, kind: str, onset: float) -> Fault:
    duration, value = KINDS[kind].draw(random, profile)
    start = round(onset + random.uniform(0, 0.06), 3)
    return Fault(kind, start, round(duration, 3), float(f"{value:.3g}"))


def _watch(fault: Fault, profile: Profile) -> float:
    """Seconds from its start until it is over and its detector is overdue."""
    detector = DETECTORS[KINDS[fault.kind].detector(fault, profile)]
    overdue = (detector.lead_ms(profile) + detector.bound_ms(profile)) / 1000
    overdue += detector.calls * LATENCY_MS[1] / 1000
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
