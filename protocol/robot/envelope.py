"""The envelope: a profile's limits as the integers that the governor enforces.

Every rounding here goes toward the safe side, so that keeping the integer limits keeps the
profile's own.
"""

import copy
import hashlib
import json
import math
import struct
import warnings
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_table import BarrierTable
from tickguard.protocol.robot.barrier_words import barrier_words
from tickguard.protocol.robot.contact import Burden, burdens
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.profile import Joint, Profile, read_profile
from tickguard.protocol.robot.units import is_gripper
from tickguard.protocol.wire import FULL_LOAD, MAX_POSITION, WRAP

TICK_S = 1e-3
SPAN = 1 << 28  # counts in a joint's range, at most
LOWER = SPAN // 2  # count of its minimum: half a range on each side can still be measured
MAX_WINDOW = 201  # ticks of smoothing; a lower jerk limit is met by accelerating less
MIN_ACCELERATION = 16  # counts a tick squared; any coarser and the spline's rounding shows
RATE_MARGIN = 1e-5  # of each rate limit, for float rounding when a trace is differenced
FLOAT_STEPS = 1024  # that a float must tell apart within one count
FOLLOWING_SHARE = 0.1  # of the range: the following error allowed where the profile names none
JOIN_SHARE = 0.02  # of the range: how far from the motion in flight a chunk may start
DROOP_SHARE = 2 * JOIN_SHARE  # of the range: how far from its goal a holding joint may hang
CONTACT_SHARE = 0.06  # of the range: droop and contact error, where the profile names neither
MOST_CONTACT = {"rad": 0.2, "deg": 11.5, "m": 0.02, "mm": 20.0}  # however wide that range is
LONGEST_STALL_MS = 60_000
SWING_SHARE = 0.5  # of a payload's weight: what swinging it adds
CONTACT_MS = 150  # the least that a stall lasts, where the profile names no time
STILL_SHARE = 0.002  # of the range: what a standing joint may wander, 6 counts of a hobby servo
GRAIN_SHARE = 2 * STILL_SHARE  # of the range: travel that always counts as progress
CREEP_SHARE = 0.1  # of the velocity limit: the speed allowed outside the range
RATED_LOAD = 0.3  # of a hobby servo's stall torque. An effort limit is a rating already


@dataclass(frozen=True)
class JointEnvelope:
    """One joint in counts and ticks, in the order of the governor's memory."""

    lower: int
    upper: int
    velocity: int
    acceleration: int
    creep: int
    following_error: int
    following_ticks: int
    may_stall: int
    join: int
    still: int
    lag: int
    droop: int
    held_back: int
    held_ticks: int
    grain: int
    error_a_load: int
    rated_load: int


class Envelope:
    """The integer limits of a profile, and the scale between counts and joint units."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.window = _window(profile)
        laden = zip(profile.joints, burdens(profile), strict=True)
        fitted = [_fit(joint, self.window, burden) for joint, burden in laden]
        self.joints = tuple(joint for joint, _ in fitted)
        self.count_size: Floats = np.array([size for _, size in fitted])
        self.zero: Floats = profile.lower - LOWER * self.count_size
        self._lower = profile.lower
        self._upper = self.to_units(np.array([joint.upper for joint in self.joints]))
        self.barriers: BarrierTable | None = None
        if profile.has_barriers:
            droops = np.array([joint.droop for joint in self.joints]) * self.count_size
            self.barriers = BarrierTable(profile, droops)
        self.barrier_words = barrier_words(self)

    @property
    def slots(self) -> int:
        """How many live obstacles its governor holds."""
        return self.barrier_words[bar.STAGES_END] and self.barrier_words[bar.SLOTS]

    @property
    def lookahead(self) -> int:
        """Ticks by which smoothing delays the command, and the spline is read early."""
        return self.window // 2

    @property
    def stopping_ticks(self) -> float:
        """The longest that braking takes, from full speed."""
        return max(joint.velocity / joint.acceleration for joint in self.joints) + self.window

    @cached_property
    def limits(self) -> tuple[int, ...]:
        """The joints' limits and the timing, in the order of the governor's memory."""
        timing, link = self.profile.timing, self.profile.link
        robot = (
            len(self.joints),
            self.window,
            max(-(-joint.velocity // joint.acceleration) for joint in self.joints),
            timing.lease_ms,
            timing.heartbeat_ms,
            timing.resume_ms,
            timing.feedback_ms,
            timing.late_ms * 1000,
            link.max_bad_frames,
            link.state_ms,
            int(self.profile.estop == "release"),
        )
        return robot + tuple(word for joint in self.joints for word in astuple(joint))

    @cached_property
    def fingerprint(self) -> tuple[int, int]:
        """Sixty bits of SHA-256 over the limits, and what their counts mean."""
        digest = hashlib.sha256(struct.pack(f"<{len(self.limits)}I", *self.limits))
        for joint in self.profile.joints:
            digest.update(f"{joint.name}\0{joint.unit}\0".encode())
            digest.update(struct.pack("<2d", joint.min + 0.0, joint.max + 0.0))
        if self.barriers:  # as declared, since a sine may differ in its last bit between machines
            digest.update(_geometry(self.profile))
        first, second = struct.unpack_from("<2I", digest.digest())
        return first & WRAP, second & WRAP

    @property
    def words(self) -> tuple[int, ...]:
        """What a governor is built from."""
        return self.fingerprint + self.limits + self.barrier_words

    def slowed(self, speed: float) -> Self:
        """The same counts under an arming at a share of full speed, for planning motion."""
        slow = copy.copy(self)
        slow.joints = tuple(
            replace(j, velocity=max(int(j.velocity * speed), 1)) for j in self.joints
        )
        return slow

    def with_work(self, most: int) -> Self:
        """The same, for a governor that may spend only so much work on barriers in a tick."""
        thrifty, words = copy.copy(self), [*self.barrier_words]
        if words[bar.STAGES_END]:
            words[bar.MOST_WORK] = min(words[bar.MOST_WORK], most)
        thrifty.barrier_words = tuple(words)
        return thrifty

    def without_slots(self) -> Self:
        """The same, for a governor that has no room for live obstacles and refuses any list."""
        small = copy.copy(self)
        small.barrier_words = barrier_words(self, live=False)
        return small

    def to_counts(self, positions: Floats) -> Ints:
        """Finite positions in joint units as counts, held within what the wire can carry."""
        counts = np.rint((positions - self.zero) / self.count_size)
        return np.asarray(np.clip(counts, 0, MAX_POSITION), dtype=np.int64)

    def to_units(self, counts: Floats | Ints) -> Floats:
        return np.asarray((counts - LOWER) * self.count_size + self._lower, np.float64)

    @cached_property
    def _tool(self) -> Tool | None:
        return Tool(self.profile) if self.profile.tool else None

    def tool_pose(self, positions: Floats) -> Floats | None:
        """4 by 4 in the base's frame, for one row of positions; None without a tool."""
        return self._tool.poses(positions[None])[0] if self._tool else None

    def clamp(self, positions: Floats) -> Floats:
        """The nearest positions that the governor may command."""
        return np.minimum(np.maximum(positions, self._lower), self._upper)


def load_profile(robot: str | Path | Profile) -> Profile:
    """Read a profile by file or built-in name, and check that a governor can enforce it."""
    profile = robot if isinstance(robot, Profile) else read_profile(robot)
    try:
        barriers = Envelope(profile).barriers
    except InputError as error:
        raise InputError(f"{profile.name if robot is profile else robot}: {error}") from None
    for name, metres in barriers.far_off() if barriers else ():
        text = f"barrier '{name}' is {metres:.0f} m from the arm, and guards nothing"
        warnings.warn(f"{text}; lengths are in metres", stacklevel=1)
    return profile


def _geometry(profile: Profile) -> bytes:
    links = [(joint.origin, joint.rpy, joint.axis) for joint in profile.joints]
    parts = [part.model_dump(exclude_none=True) for part in (*profile.points, *profile.barriers)]
    parts += [part.model_dump(exclude_none=True) for part in (*profile.mimics, *profile.shapes)]
    parts += filter(None, [profile.obstacles.model_dump(exclude_defaults=True)])
    return json.dumps([profile.parents, links, parts, profile.stop_pieces], sort_keys=True).encode()


def _window(profile: Profile) -> int:
    """The least odd number of ticks over which a mean turns each acceleration into its jerk."""
    ticks = max(2 * joint.max_acceleration / joint.max_jerk / TICK_S for joint in profile.joints)
    return math.ceil(min(ticks, MAX_WINDOW)) | 1


def holding_droops(profile: Profile) -> list[float]:
    """How far each joint may hang from a goal that an arming keeps."""
    droops = []
    for joint, (carried, pressed, _) in zip(profile.joints, burdens(profile), strict=True):
        declared = (joint.max_droop or 0) + carried + joint.span * STILL_SHARE
        following = (joint.max_following_error or joint.span * FOLLOWING_SHARE) + carried + pressed
        most = min(max(joint.span * DROOP_SHARE, declared), following)
        droops.append(math.inf if joint.gripper else most)
    return droops


def contact_error(joint: Joint) -> float:
    """The joint's own, or else one that is wide enough for an arm of unknown lag and droop."""
    following = joint.max_following_error or joint.span * FOLLOWING_SHARE
    usual = min(joint.span * CONTACT_SHARE, MOST_CONTACT.get(joint.unit, math.inf))
    unknown = min(following, max((joint.max_following_error or 0) / 2, usual))
    return joint.contact_error or max(unknown - (joint.max_droop or 0), unknown / 3)


def contact_ms(joint: Joint) -> int:
    return joint.contact_ms or min(joint.following_ms, max(joint.following_ms // 2, CONTACT_MS))


def _fit(joint: Joint, window: int, burden: Burden) -> tuple[JointEnvelope, float]:
    """Choose the joint's count so that its acceleration limit is a whole number of them."""
    if not math.ulp(max(-joint.min, joint.max)) * SPAN * FLOAT_STEPS < joint.span < math.inf:
        raise InputError(
            f"joint '{joint.name}': min..max is too wide, or too narrow for its distance from "
            "zero, for a float to hold its positions"
        )
    keep = 1 - RATE_MARGIN
    per_tick = {
        "max_acceleration": TICK_S**2,
        "max_jerk": TICK_S**3 * window / 2,
        "max_velocity": TICK_S,
    }
    rates = {key: getattr(joint, key) * factor for key, factor in per_tick.items()}
    tightest = min(rates, key=rates.__getitem__)
    step = min(rates[tightest] * keep, joint.span / 64)
    acceleration = math.floor(step / joint.span * SPAN)
    if acceleration < MIN_ACCELERATION:
        least = MIN_ACCELERATION * joint.span / SPAN / per_tick[tightest]
        raise InputError(
            f"joint '{joint.name}': {tightest} is too low for a range of {joint.span:g} "
            f"{joint.unit} in 32-bit integers; raise it to {least * 1.01:.3g} or narrow the range"
        )
    size = step / acceleration
    span = math.floor(joint.span / size * (1 - 1e-12))
    # No motion that stops within the range is ever faster than `reachable`.
    reachable = math.isqrt(2 * acceleration * span)
    velocity = math.floor(min(rates["max_velocity"] * keep / size, reachable))
    following = joint.max_following_error or joint.span * FOLLOWING_SHARE
    carried, pressed, delay_ms = burden
    droop, error = (joint.max_droop or 0) + carried, contact_error(joint)
    stall_error = joint.stall_error or max(following, joint.span * FOLLOWING_SHARE)
    fitted = JointEnvelope(
        lower=LOWER,
        upper=LOWER + span,
        velocity=velocity,
        acceleration=acceleration,
        creep=max(1, math.floor(velocity * CREEP_SHARE)),
        following_error=math.floor(min((following + carried + pressed) / size, MAX_POSITION)),
        following_ticks=joint.following_ms,
        may_stall=int(joint.gripper),
        join=math.floor(span * JOIN_SHARE),
        still=math.floor(span * STILL_SHARE),
        lag=joint.lag_ms or 0,
        droop=math.floor(min(droop / size, span)),
        held_back=math.floor(
            min((droop + SWING_SHARE * carried + pressed + error) / size, MAX_POSITION)
        ),
        held_ticks=min(contact_ms(joint) + round(delay_ms), LONGEST_STALL_MS),
        grain=0 if is_gripper(joint) else math.ceil(min(error / 4 / size, span * GRAIN_SHARE)),
        error_a_load=math.ceil(min(stall_error / size, MAX_POSITION) / FULL_LOAD),
        rated_load=round((joint.rated_load or (1 if joint.max_effort else RATED_LOAD)) * FULL_LOAD),
    )
    return fitted, size
