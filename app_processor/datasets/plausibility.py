"""Refusing data that plainly is not this robot's motion in the declared units."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tickguard.app_processor.datasets.recording import Recording, cell_error
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Joint, Profile

TURN = {"rad": 2 * math.pi, "deg": 360.0}
# Shares of a joint's range by which it may lie outside throughout.
ROUNDING_SHARE = 0.001
CALIBRATION_SHARE = 0.02  # for a measured position: calibrations differ by about this much
# A wrap is judged against this many steps to either side. These are in turns a step.
NEIGHBOURS = 5
NOISE_STEP, SMOOTH_STEP = 0.008, 1 / 6

OLD_ZERO_JOINTS = ("shoulder_lift", "elbow_flex")
OLD_ZERO = (
    "LeRobot's old zero, with the arm stretched out; in degrees, rewrite shoulder_lift as 90 - x "
    "and elbow_flex as x - 90"
)


def check_plausible(recording: Recording, profile: Profile, scale: Floats, offset: Floats) -> None:
    """Check the file's own samples: resampling would spread a jump over several."""
    count = len(profile.joints)
    with np.errstate(over="ignore"):
        positions = recording.values.reshape(len(recording.rows), -1, count) * scale + offset
    columns = list(enumerate(positions.reshape(len(positions), -1).T))
    for column, values in columns:
        _check_samples(recording, column, values, profile.joints[column % count])
    old_zero = _fits_old_zero(positions[:, 0], profile)
    if old_zero and any("main_shoulder_lift" in name.lower() for name in recording.columns):
        raise InputError(
            f"{recording.source}: names that begin with main_ mark {OLD_ZERO}, and drop that prefix"
        )
    for column, values in columns:
        joint = profile.joints[column % count]
        slack = ROUNDING_SHARE if column < count else CALIBRATION_SHARE
        if _beyond(values, joint).min() > slack * joint.span:
            mend = "check --units and --columns, and that the file has the robot's zero"
            if old_zero and joint.name in OLD_ZERO_JOINTS:
                mend += f". It may have {OLD_ZERO}"
            raise InputError(
                f"{recording.source}: column '{recording.columns[column]}': always outside "
                f"{_range(joint)}, at {values.min():.4g} to {values.max():.4g}; {mend}"
            )


def _check_samples(recording: Recording, column: int, values: Floats, joint: Joint) -> None:
    beyond, turn, name = _beyond(values, joint), TURN.get(joint.unit), recording.columns[column]
    # A wrap may itself put a joint of small range far outside, so it is named first.
    could_wrap = turn and beyond.max() <= max(joint.span, turn)
    if turn and could_wrap and (at := _first_wrap(values / turn, recording.times)):
        before, after = recording.values[at - 1 : at + 1, column]
        cause = (
            f"the angle jumps by a whole turn (2 pi), from {before:.4g} to {after:.4g}, and "
            f"'{joint.name}' would go the long way round; unwrap the column, as numpy.unwrap does"
        )
    elif beyond[at := int((beyond > joint.span).argmax())] > joint.span:
        cause = (
            f"{values[at]:.4g} is far outside {_range(joint)}; check the columns, and declare "
            "the units with --units"
        )
    else:
        return
    raise cell_error(recording.source, recording.rows[at], name, cause)


def _first_wrap(turns: Floats, times: Floats | None) -> int | None:
    """The first sample after a step that, less one turn, is like the smooth steps around it."""
    steps = np.diff(turns)
    jumps, rest = np.round(steps) != 0, np.abs(steps - np.round(steps))
    if not jumps.any():
        return None
    if times is not None and (usual := np.median(np.diff(times))) > 0:
        rest /= np.maximum(np.diff(times) / usual, 1)  # a joint moves further over lost rows

    def largest_nearby(sizes: Floats) -> Floats:
        windows = sliding_window_view(np.pad(sizes, NEIGHBOURS), 2 * NEIGHBOURS + 1)
        return np.asarray(windows[jumps].max(axis=1))

    smooth = largest_nearby(rest) < SMOOTH_STEP
    in_keeping = rest[jumps] <= NOISE_STEP + 3 * largest_nearby(rest * ~jumps)
    wraps = np.flatnonzero(jumps)[smooth & in_keeping]
    return int(wraps[0]) + 1 if len(wraps) else None


def _fits_old_zero(positions: Floats, profile: Profile) -> bool:
    """Whether an SO arm's positions keep to its range at least as well once they are converted."""
    worse = 0.0
    for name, sign in zip(OLD_ZERO_JOINTS, (-1, 1), strict=True):
        if name not in profile.names:
            return False
        joint = profile.joints[index := profile.names.index(name)]
        if joint.unit not in TURN:
            return False
        converted = sign * (positions[:, index] - TURN[joint.unit] / 4)
        worse += _beyond(converted, joint).max() - _beyond(positions[:, index], joint).max()
    return worse <= 0


def _beyond(values: Floats, joint: Joint) -> Floats:
    return np.asarray(np.abs(values - values.clip(joint.min, joint.max)))


def _range(joint: Joint) -> str:
    return f"the range of '{joint.name}', {joint.min:g}..{joint.max:g} {joint.unit}"
