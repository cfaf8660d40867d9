"""Reading a pose or an action that a user gives: one position for each joint."""

import numpy as np
from numpy.typing import ArrayLike

from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

BEYOND_SHARE = 0.02  # of a joint's range: a measured pose may lie this far outside it


def read_pose(profile: Profile, name: str, given: ArrayLike) -> Floats:
    """Positions to move to, which have to be within the joints' ranges."""
    pose = read_positions(profile, name, given)
    if beyond := beyond_range(profile, pose):
        raise InputError(f"{name}: {beyond}")
    return pose


def beyond_range(profile: Profile, positions: Floats) -> str:
    """Words on the first that lies further outside its range than a measured pose may."""
    for joint, value in zip(profile.joints, positions.tolist(), strict=True):
        if max(joint.min - value, value - joint.max) > BEYOND_SHARE * joint.span:
            return (
                f"{joint.name}: {value:g} is outside its range, "
                f"{joint.min:g}..{joint.max:g} {joint.unit}"
            )
    return ""


def read_positions(profile: Profile, name: str, given: ArrayLike) -> Floats:
    """One finite number for each joint, in an array of its own. One row of a chunk will do."""
    names = profile.names
    wanted = f"{name}: should be one number for each of {len(names)} joints"
    try:
        values = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor on a GPU
        raise InputError(f"{wanted}: {error}") from None
    if values.dtype.kind not in "fiu":
        raise InputError(f"{wanted}, not {given!r:.60}")
    if values.shape not in ((len(names),), (1, len(names))):
        raise InputError(f"{wanted} ({', '.join(names)}), not of shape {list(values.shape)}")
    positions = values.astype(np.float64).reshape(-1)
    if not (finite := np.isfinite(positions)).all():
        index = int(finite.argmin())
        raise InputError(f"{name}: {names[index]} is {positions[index]}; it must be finite")
    return positions
