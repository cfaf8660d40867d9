"""Ruckig as a tracker: retargeted each tick to where a cubic spline of the samples will be."""

import time
from dataclasses import dataclass

import numpy as np
import ruckig
from scipy.interpolate import CubicHermiteSpline, CubicSpline

from tickguard.hil.benchmarks.motions import ReferenceMotion
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.profile import Profile

LEAD_IN = 100  # ticks at the first sample
INSIDE = 0.99  # of each limit: Ruckig refuses a target state on its edge


@dataclass(frozen=True)
class Setting:
    ahead_ms: int
    catmull_rom: bool = True  # or else the spline with continuous acceleration
    minimum_duration: bool = True
    time_synchronised: bool = True


def track(motion: ReferenceMotion, setting: Setting) -> tuple[Floats, Floats]:
    """Its positions at each tick from the first sample on, and the µs of each `update`."""
    joints = motion.envelope.profile.joints
    times = np.arange(len(motion.positions)) / motion.rate_hz
    slopes = np.gradient(motion.positions, times, axis=0)
    spline = CubicHermiteSpline(times, motion.positions, slopes)
    if not setting.catmull_rom:
        spline = CubicSpline(times, motion.positions, bc_type="clamped")
    ticks = np.arange(-LEAD_IN, times[-1] / TICK_S + 1)
    ahead = np.clip((ticks + setting.ahead_ms) * TICK_S, 0, times[-1])
    moving = ((ahead > 0) & (ahead < times[-1]))[:, None]
    limits = np.array([(j.max_velocity, j.max_acceleration, j.max_jerk) for j in joints]).T
    max_velocity, max_acceleration, max_jerk = limits
    accelerations = (
        np.clip(spline(ahead, 2), -max_acceleration * INSIDE, max_acceleration * INSIDE) * moving
    )
    reachable = max_velocity * INSIDE - accelerations**2 / (2 * max_jerk)
    velocities = np.clip(spline(ahead, 1), -reachable, reachable)

    tracker = ruckig.Ruckig(len(joints), TICK_S)
    inputs, out = ruckig.InputParameter(len(joints)), ruckig.OutputParameter(len(joints))
    inputs.max_velocity, inputs.max_acceleration, inputs.max_jerk = limits
    inputs.current_position = motion.positions[0]
    if setting.minimum_duration:
        inputs.minimum_duration = setting.ahead_ms * TICK_S
    if not setting.time_synchronised:
        inputs.synchronization = ruckig.Synchronization.No
    positions, costs = [inputs.current_position], []
    for target in zip(
        *(a.tolist() for a in (spline(ahead), velocities, accelerations)), strict=True
    ):
        inputs.target_position, inputs.target_velocity, inputs.target_acceleration = target
        began = time.perf_counter_ns()
        tracker.update(inputs, out)
        costs.append(time.perf_counter_ns() - began)
        out.pass_to_input(inputs)
        positions.append(out.new_position)
    return np.array(positions[LEAD_IN:]), np.array(costs[LEAD_IN:]) / 1000


def follow(profile: Profile, actions: Floats, rate_hz: float, predicting: bool) -> Floats:
    """Its positions at each tick, when it knows each action only from its time on.

    It heads for the action or, if `predicting`, to pass it at the velocity of the last two.
    """
    joints = len(profile.joints)
    limits = np.array([(j.max_velocity, j.max_acceleration, j.max_jerk) for j in profile.joints]).T
    velocities = np.diff(actions, axis=0, prepend=actions[:1]) * rate_hz * predicting
    velocities = np.clip(velocities, -limits[0] * INSIDE, limits[0] * INSIDE)
    tracker = ruckig.Ruckig(joints, TICK_S)
    inputs, out = ruckig.InputParameter(joints), ruckig.OutputParameter(joints)
    inputs.max_velocity, inputs.max_acceleration, inputs.max_jerk = limits
    inputs.current_position, inputs.synchronization = actions[0], ruckig.Synchronization.No
    positions = []
    for tick in range(round(len(actions) / rate_hz / TICK_S)):
        row = int(tick * TICK_S * rate_hz + 1e-9)
        inputs.target_position, inputs.target_velocity = actions[row], velocities[row]
        tracker.update(inputs, out)
        out.pass_to_input(inputs)
        positions.append(out.new_position)
    return np.array(positions)
