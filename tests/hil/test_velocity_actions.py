"""Velocity actions through the whole path, in virtual time."""

from pathlib import Path

import numpy as np
import pytest

from tickguard import FunctionPolicy, load_policy
from tickguard.app_processor.policies.base import velocity_joints
from tickguard.app_processor.policies.process import ProcessPolicy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.benchmarks import lag
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope, load_profile

PAN_TILT = Envelope(load_profile(Path(__file__).parents[2] / "examples/two_joints.toml"))
SO101, PANDA = Envelope(load_profile("so101")), Envelope(load_profile("panda"))
ARMS = {"so101": SO101, "panda": PANDA, "pan_tilt": PAN_TILT}


def run(envelope, law, rows, rate_hz, seconds, seams=None, **options):
    """The command from the start on. `law` gives the first joint's velocity."""
    first = np.eye(len(envelope.joints))[[0] * rows]
    function = FunctionPolicy(lambda seen: first * law(seen), rate_hz, mode="velocity")
    source = PolicySource(load_policy(function, envelope.profile, seams=seams), envelope)
    options = {"latency_ms": 20 * (rows > 1), "massless": True} | options
    outcome = simulate(envelope, source, seconds=seconds, **options)
    during = (outcome.trace.ticks >= outcome.start_tick) & (outcome.trace.ticks < outcome.end_tick)
    assert not outcome.trace.word(wire.CAUSE)[during].any()
    return outcome.trace.command[during, 0]


@pytest.mark.parametrize("rate_hz", [50, 30])
@pytest.mark.parametrize(("form", "spare_s"), [("one_velocity", 0.35), ("velocities", 0.8)])
@pytest.mark.parametrize(
    ("arm", "gap"),
    [("so101", -0.3), ("so101", -2.4), ("panda", 0.2), ("panda", 2.7), ("pan_tilt", 50)],
)
def test_a_velocity_law_settles(arm, gap, form, spare_s, rate_hz):
    allowed_s = abs(gap) / ARMS[arm].profile.joints[0].max_velocity + spare_s
    assert lag.settling_s(ARMS[arm], gap, form, rate_hz, seconds=allowed_s + 1) is not None


@pytest.mark.parametrize(
    ("rows", "rate_hz", "options"),
    [
        (1, 50, {"latency_ms": 10, "jitter_ms": 8}),
        (1, 200, {}),
        (1, 50, {"faults": ["cut@0.15+0.1"]}),
        (1, 50, {"faults": ["stall@0.15+0.3"]}),
        (16, 50, {"seams": "blend"}),
        (16, 50, {"jitter_ms": 10}),
    ],
)
def test_it_settles_with_uneven_calls_a_bad_line_and_blended_seams(rows, rate_hz, options):
    command = run(PANDA, lambda seen: 10 * (0.5 - seen.state[-1, 0]), rows, rate_hz, 2, **options)
    assert np.abs(command[1400:] - 0.5).max() < 0.025


@pytest.mark.parametrize(
    ("rows", "rate_hz", "latency_ms"), [(1, 30, 0), (1, 200, 0), (1, 100, 30), (10, 15, 20)]
)
def test_the_arm_keeps_the_velocity_asked_for(rows, rate_hz, latency_ms):
    command = run(PAN_TILT, lambda seen: 40, rows, rate_hz, 1, latency_ms=latency_ms)
    np.testing.assert_allclose(np.diff(command[400:]) * 1000, 40, rtol=0.01)


@pytest.mark.parametrize("rows", [1, 20])
def test_travel_that_the_limits_cost_is_not_made_up(rows):
    command = run(PANDA, lambda seen: 100 * (seen.time < 0.4), rows, 50, 1)
    assert np.diff(command).max() * 1000 == pytest.approx(2.175, rel=0.01)
    assert command.max() - command[-1] < 0.002
    assert np.ptp(command[700:]) < 1e-4


@pytest.mark.parametrize("rows", [1, 20])
def test_the_end_of_the_range_is_reached_and_left_at_once(rows):
    command = run(PAN_TILT, lambda seen: 900 if seen.time < 1 else -90, rows, 50, 1.3)
    assert command[950] == pytest.approx(90, abs=0.01)
    assert np.diff(command)[1200] * 1000 == pytest.approx(-90, rel=0.02)


def test_a_policy_in_its_own_process_tells_of_its_velocity_joints(tmp_path):
    (tmp_path / "law.py").write_text(
        "import tickguard\n"
        "policy = tickguard.FunctionPolicy(lambda seen: [0, 0], 50, mode='velocity')\n"
    )
    policy = ProcessPolicy(f"python:{tmp_path / 'law.py'}:policy", PAN_TILT.profile)
    try:
        assert velocity_joints(policy) == (0, 1)
    finally:
        policy.close()
