"""Slowing and holding a policy, through the whole path in virtual time."""

import numpy as np
import pytest

from tests.kit import assert_limits, changes, profile_of
from tickguard.app_processor.motion.throttle import Throttle
from tickguard.app_processor.policies import FunctionPolicy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.virtual import simulate
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

ENVELOPE = Envelope(profile_of(2))
SPEED = 0.4  # rad/s
AHEAD = np.arange(24)[:, None] / 30


def by_the_clock(seen):
    return np.tile(SPEED * (seen.time + AHEAD), 2)


def throttled(function, caps, history=1):
    """Fly for 3 s, with the cap changed at each of the times in `caps`."""
    source = PolicySource(FunctionPolicy(function, 30.0, history=history), ENVELOPE)

    def watch(loop):
        if loop.start_tick is not None:
            due = [cap for at, cap in caps.items() if loop.tick >= loop.start_tick + at]
            source.throttle.limit("test", due[-1] if due else 1.0)

    outcome = simulate(ENVELOPE, source, seconds=3, start=np.zeros(2), watch=watch)
    assert_limits(outcome.trace)
    ticks = outcome.trace.ticks - outcome.start_tick
    assert all(tick >= outcome.end_tick for tick, s, _ in changes(outcome.trace) if s == "BRAKE")
    return outcome.trace.command[(ticks >= 0) & (ticks < 3000), 0]


def test_the_lowest_cap_rules_until_it_is_released():
    throttle = Throttle()
    throttle.limit("operator", 0.5)
    throttle.limit("drift", 0.2)
    assert throttle.speed == 0.2
    throttle.release("drift")
    assert throttle.speed == 0.5


@pytest.mark.parametrize("speed", [1.01, -0.5, 0.01, float("nan")])
def test_a_cap_never_speeds_a_policy_up(speed):
    with pytest.raises(InputError, match="must be"):
        Throttle().limit("test", speed)


def test_a_slowed_policy_keeps_its_path_at_that_share_of_its_speed():
    command = throttled(by_the_clock, {1000: 0.25})
    assert command[900] - command[400] == pytest.approx(SPEED / 2, rel=0.02)
    assert command[2900] - command[1900] == pytest.approx(SPEED / 4, rel=0.02)


def test_a_slowed_policy_sees_the_speed_that_it_asked_for():
    seen_speeds = []

    def policy(seen):
        seen_speeds.append((seen.state[-1, 0] - seen.state[0, 0]) * 30 / 2)
        return by_the_clock(seen)

    throttled(policy, {0: 0.1}, history=3)
    assert seen_speeds[-1] == pytest.approx(SPEED, rel=0.05)


def test_a_hold_comes_to_rest_stays_armed_and_goes_on_from_there():
    command = throttled(by_the_clock, {600: 0.0, 2200: 1.0})
    assert np.ptp(command[1000:2200]) < 1e-4
    assert command[1000] < SPEED * 0.8
    assert np.diff(command[550:2200]).min() > -2e-5
    assert command[2950] - command[2700] == pytest.approx(SPEED / 4, rel=0.05)
    assert command[2950] < SPEED * 1.5
