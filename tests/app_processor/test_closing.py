"""The host's picture of the way that the governor takes after a jump, beside Ruckig's."""

import numpy as np
import ruckig

from tickguard.app_processor.motion.closing import Dash


def test_a_dash_is_each_joints_fastest_way_from_any_velocity():
    random, given, best = np.random.default_rng(0), ruckig.InputParameter(8), ruckig.Trajectory(8)
    given.synchronization = ruckig.Synchronization.No
    for _ in range(20):
        pose, goal, share = random.uniform(-1, 1, (3, 8))
        most, accel = random.uniform(1, 3, (2, 8))
        given.current_position, given.target_position = pose, goal
        given.current_velocity, given.max_velocity = share * most, most
        given.max_acceleration, given.max_jerk = accel, np.full(8, np.inf)
        ruckig.Ruckig(8).calculate(given, best)
        dash = Dash(pose, share * most, goal, most, accel)
        assert np.isclose(dash.ticks, best.duration)
        for time in np.linspace(0, dash.ticks, 9):
            assert np.allclose(dash.at(time), best.at_time(time)[:2], atol=1e-6)
