"""A gentle motion that shows each joint's lag and droop."""

from collections.abc import Iterator

import numpy as np

from tickguard.app_processor.motion.approach import slow_path
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

RATE_HZ = 50.0
SECONDS = 20.0
SWING = 0.1  # of each joint's range, to each side of its home
SPEEDS = (1.0, 2.5)  # times that of a slow move, in turn: friction and lag differ only by speed
PAUSE_ROWS = 10
ROOM_M = 0.04  # from a barrier, or most of what the home pose has
KEPT, KEPT_FROM_ITSELF = 0.9, 0.5
TRIES, CHOICES, CHECKED = 400, 10, 30


def gentle_motion(envelope: Envelope) -> Floats:
    """From the home pose and back, in straight lines between poses near it."""
    home, poses = envelope.clamp(envelope.profile.home), gentle_poses(envelope, SWING)

    def leg(goal: Floats) -> Floats:
        speed = SPEEDS[len(legs) % len(SPEEDS)]
        rows = slow_path(envelope, [legs[-1][-1], goal], 1000 / RATE_HZ, speed)
        return np.vstack([rows, np.tile(goal, (PAUSE_ROWS, 1))])

    legs = [np.tile(home, (PAUSE_ROWS, 1))]
    while sum(map(len, legs)) < SECONDS * RATE_HZ:
        legs.append(leg(next(poses)))
    return np.concatenate([*legs, leg(home)])


def gentle_poses(envelope: Envelope, share: float) -> Iterator[Floats]:
    """Within a `share` of each range from home, with a clear line to the next. Grippers stay."""
    profile, random = envelope.profile, np.random.default_rng(0)
    home = envelope.clamp(profile.home)
    swing = np.array([share * joint.span * (not joint.gripper) for joint in profile.joints])
    lower = np.minimum(np.maximum(home - swing, profile.lower + swing / 2), home)
    upper = np.maximum(np.minimum(home + swing, profile.upper - swing / 2), home)
    workspace = envelope.barriers.workspace if envelope.barriers else None
    least = np.empty(0)
    if workspace:
        own = np.array([rule.barrier == len(profile.barriers) for rule in workspace.rules], bool)
        margins = workspace.margins(home[None])[0]
        kept = margins * np.where(own, KEPT_FROM_ITSELF, KEPT)
        least = np.minimum(np.minimum(kept, ROOM_M), margins)

    def is_clear(start: Floats, end: Floats) -> bool:
        line = np.linspace(start, end, CHECKED)
        return not workspace or bool((workspace.margins(line, ROOM_M) >= least - 1e-9).all())

    def next_pose(pose: Floats) -> Floats:
        """Of some that are clear, the one to which the least-moved joint moves most."""
        found: list[Floats] = []
        for goal in random.uniform(lower, upper, (TRIES, len(home))):
            if len(found) < CHOICES and is_clear(pose, goal) and is_clear(goal, home):
                found.append(goal)
        if not found:
            raise InputError(
                f"{profile.name}: its home pose leaves no room to move; give it a freer home"
            )
        shares = np.abs(found - pose)[:, swing > 0] / swing[swing > 0]
        return found[int(shares.min(axis=1, initial=np.inf).argmax())]

    pose = home
    while True:
        yield (pose := next_pose(pose))
