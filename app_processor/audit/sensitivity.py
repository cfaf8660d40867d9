"""A policy's bound, the search and the effect of noise, as facts and in words."""

from typing import Any

import numpy as np

from tickguard.app_processor.audit.changes import UnboundedError
from tickguard.app_processor.audit.lipschitz import lipschitz_bound
from tickguard.app_processor.audit.search import UnsearchableError, encoder_noise, search
from tickguard.app_processor.policies.base import Policy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Joint, Profile

ROUNDING = 0.005  # a float32 graph that attains its bound seems to pass it by up to this share
LEAST_NOISE = 1e-5  # of a joint's range: float32 rounding would swamp a smaller step


def parse_noise(text: str | None, profile: Profile) -> Floats:
    """`--noise`, for each joint."""
    if text is None:
        return encoder_noise(profile)
    spans = profile.upper - profile.lower
    try:
        noise = np.broadcast_to([float(word) for word in text.split(",")], len(spans))
    except ValueError:
        raise InputError(f"--noise {text}: should be one number, or {len(spans)}") from None
    if not ((noise >= LEAST_NOISE * spans) & (noise <= spans)).all():
        raise InputError(f"--noise {text}: should be {LEAST_NOISE:g} to 1 of each joint's range")
    return noise


def measure(policy: Policy, profile: Profile, noise: Floats, task: str = "") -> dict[str, Any]:
    """docs/audit.md describes the keys."""
    try:
        bound, cause = lipschitz_bound(policy, profile), None
    except UnboundedError as error:
        bound, cause = None, str(error)
    length = float(np.linalg.norm(np.tile(noise, policy.history)))
    facts: dict[str, Any] = {"lipschitz_bound": bound, "unbounded": cause}
    facts["noise_bound"] = None if bound is None else bound * length
    try:
        found = search(policy, profile, noise, task)
    except UnsearchableError as error:
        unknown = dict.fromkeys(("worst_found", "worst_state", "typical", "joints"))
        return facts | unknown | {"unsearched": str(error)}

    def rounded(value: float) -> float:
        return bound if bound and bound < value <= bound * (1 + ROUNDING) else value

    worst = max(found.tried, key=lambda place: place.sensitivity)
    usual = np.median([place.jitter for place in found.typical], axis=0)
    most = np.max([place.jitter for place in found.tried], axis=0)
    joints = {
        joint.name: {"unit": joint.unit, "noise": noise[i]}
        | {"typical": _effect(usual[i], joint, policy), "worst": _effect(most[i], joint, policy)}
        for i, joint in enumerate(profile.joints)
    }
    return facts | {
        "unsearched": None,
        "worst_found": rounded(worst.sensitivity),
        "worst_state": worst.state.tolist(),
        "typical": rounded(float(np.median([place.sensitivity for place in found.typical]))),
        "joints": joints,
    }


def _effect(jitter: float, joint: Joint, policy: Policy) -> dict[str, float]:
    """Of a command that swings by `jitter` to either side, from one row to the next."""
    return {
        "jitter": jitter,
        "velocity_share": 2 * jitter * policy.rate_hz / joint.max_velocity,
        "acceleration_share": 4 * jitter * policy.rate_hz**2 / joint.max_acceleration,
    }


def describe(facts: dict[str, Any]) -> list[str]:
    bound, joints = facts["lipschitz_bound"], facts["joints"]
    lines = [
        "For each unit that the state moves, a row of actions moves by:",
        f"  bound        none, because of {facts['unbounded']}"
        if bound is None
        else f"  bound        {bound:.4g}",
    ]
    if joints is None:
        lines.append(f"  worst found  none, because {facts['unsearched']}")
    else:
        lines += [f"  worst found  {facts['worst_found']:.4g}"]
        lines += [f"  typical      {facts['typical']:.4g}"]
        lines += _noise_table(joints)
    if bound is not None:
        lines.append(f"By the bound, it moves no row by more than {facts['noise_bound']:.3g}.")
    return lines


def _noise_table(joints: dict[str, Any]) -> list[str]:
    width, cells = max(map(len, joints)), "{:9.2g} {:8.0%} {:7.0%}"
    lines = [
        "\nHow far encoder noise moves the command, and the share of each limit that this takes:",
        f"  {'':{width}}    noise        typical velocity  accel.     worst velocity  accel.",
    ]
    for name, joint in joints.items():
        effects = (cells.format(*joint[case].values()) for case in ("typical", "worst"))
        lines.append(
            f"  {name:{width}} {joint['noise']:8.2g} {joint['unit']:4.4} {' '.join(effects)}"
        )
    for case, where in (("typical", "a typical state"), ("worst", "the worst state")):
        shares = ("velocity_share", "acceleration_share")
        if over := [name for name, x in joints.items() if max(map(x[case].get, shares)) > 1]:
            return [*lines, f"At {where}, noise alone can pass the limits of {', '.join(over)}."]
    return lines
