"""An arm's distance from its barriers, for the status and for warnings."""

import math
from typing import NotRequired, TypedDict

import numpy as np

from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.table import TABLE


class Nearest(TypedDict):
    point: str
    other: NotRequired[str]  # the second shape, where the arm is its own barrier
    margin_mm: float


def margins_at(envelope: Envelope, pose: Floats) -> dict[str, Nearest]:
    """By barrier name, the nearest point and its margin. A negative margin is inside."""
    if envelope.barriers is None or not envelope.profile.barrier_names:
        return {}
    workspace, found = envelope.barriers.workspace, dict[str, Nearest]()
    margins, nearest = (row[0].tolist() for row in workspace.nearest(pose[None]))
    for name, margin, rule in zip(workspace.names, margins, nearest, strict=True):
        if margin < math.inf:
            body, other = workspace.parties(workspace.rules[rule])
            found[name] = {"point": body, "margin_mm": round(1000 * margin, 1)}
            if other != name:
                found[name]["other"] = other
    return found


def inside_barrier_warning(envelope: Envelope, pose: Floats) -> str:
    """A warning if the arm stands inside a barrier, or else an empty string."""
    for name, nearest in margins_at(envelope, pose).items():
        if nearest["margin_mm"] < 0:
            body, other = nearest["point"], nearest.get("other")
            kind = "shape" if body in {s.name for s in envelope.profile.shapes} else "point"
            inside = f"shape '{other}'" if other else f"barrier '{name}'"
            why = "If it is not really inside, measure the barrier with `tickguard touch`"
            if other or name.startswith(TABLE):
                why = "That is normal for an arm that rests folded, or on its table"
            return (
                f"{kind} '{body}' starts {-nearest['margin_mm']:.0f} mm inside {inside}. {why}. "
                "It can be led out, but no further in, so its gripper may have to wait"
            )
    return ""


def held_back(envelope: Envelope, command: Floats, goal: Floats, live: str = "") -> str:
    """What keeps a command that has come to rest from its goal; empty if it is there.

    `live` names live obstacles that may be the cause.
    """
    profile, gaps = envelope.profile, np.abs(command - goal)
    # An arm hangs from its command, so one that is held back by less than that has arrived.
    near = np.array([max(joint.still, joint.droop) for joint in envelope.joints])
    if (shares := gaps / (near * envelope.count_size)).max() <= 1:
        return ""
    worst = int(np.lexsort([shares, (shares > 1) & [not j.gripper for j in profile.joints]])[-1])
    joint, gap = profile.joints[worst], gaps[worst]
    cause = live or "a barrier is in the way"
    text = f"{cause}: {joint.name} holds {gap:.3g} {joint.unit} from its goal"
    if not live and (margins := margins_at(envelope, (command + goal) / 2)):
        name, nearest = min(margins.items(), key=lambda item: item[1]["margin_mm"])
        text += f" ({nearest['point']} at {nearest.get('other', name)})"
    return text
