"""A script's actions through the whole path, in virtual time."""

import numpy as np

from tests.app_processor.policies.folders import arm
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.runtime.actions import ActionSource
from tickguard.app_processor.runtime.transport import HOST_PERIOD
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope, load_profile


def play(envelope, actions, seconds, age_ms=0.0, start=None, faults=()):
    """`actions` come at 30 Hz. Return the source, the trace, and its times in ms."""
    now, waiting = [0.0], list(enumerate(actions))
    source = ActionSource(envelope, lambda: now[0])

    def script(loop):
        now[0] = loop.transport.now()
        first = loop.start_tick
        if first and waiting and loop.tick >= first + waiting[0][0] * 1000 / 30:
            source.add(np.array(waiting.pop(0)[1]), age_ms)

    start = np.array(start or actions[0])
    outcome = simulate(
        envelope, source, seconds=seconds, start=start, latency_ms=0, watch=script, faults=faults
    )
    return source, outcome.trace, outcome.trace.ticks - outcome.start_tick


def test_real_teleoperation_comes_out_a_frame_late(shared):
    folder = shared / "data" / "so101_teleop"
    profile = load_profile(folder / "robot.toml")
    actions = read_motion(folder / "episode0.csv", profile).positions[:180]
    _, trace, times = play(Envelope(profile), actions, 6.2)
    due = np.arange(len(actions)) * 1000 / 30 + 33
    commands = np.column_stack([np.interp(due, times, joint) for joint in trace.command.T])
    assert np.ptp(actions, axis=0).max() > 1
    assert np.sqrt(np.mean((commands - actions) ** 2)) < 0.01


def test_when_actions_end_the_arm_stops_at_the_last_and_its_lease_lapses():
    _, trace, times = play(Envelope(arm()), [[n / 50, 0] for n in range(16)], 1.4)
    stopping = 0.6**2 / 2 / arm().joints[0].max_acceleration  # from 0.6 rad/s
    assert trace.command[:, 0].max() <= 0.3 + 0.6 * 0.02 + stopping
    assert abs(trace.command[-1, 0] - 0.3) < 1e-6
    last_action = 500 + HOST_PERIOD
    assert times[trace.word(wire.STATE) == wire.TRACK].max() <= last_action + 500


def test_a_last_action_that_is_lost_on_the_line_is_sent_again():
    _, trace, _ = play(Envelope(arm()), [[0, 0]] * 6 + [[0.1, 0]], 0.7, faults=["cut@0.19+0.03"])
    assert abs(trace.command[-1, 0] - 0.1) < 1e-6


def test_a_leader_that_stands_elsewhere_is_approached_slowly_and_then_followed_at_speed():
    actions = [[0.3, 0]] * 24 + [[0.3 + n / 25, 0] for n in range(12)]
    _, trace, times = play(Envelope(arm()), actions, 1.6, start=[0, 0])
    speed = np.diff(trace.command[:, 0], prepend=0) * 1000
    assert 0.5 <= speed[times < 750].max() < 0.8  # of a limit of 2
    assert trace.command[times < 800, 0].max() < 0.3 + 1e-6
    assert speed.max() >= 1.2
    assert abs(trace.command[-1, 0] - actions[-1][0]) < 1e-3


def test_nan_and_stale_actions_are_counted_and_never_played():
    source, trace, _ = play(Envelope(arm()), [[0, 0], [np.nan, 1], [1, np.inf], [0, 0]], 0.5)
    assert (source.dropped, np.ptp(trace.command, axis=0).max()) == (2, 0)
    source, trace, _ = play(Envelope(arm()), [[0, 0], [1, 1]], 0.5, age_ms=501)
    assert (source.dropped, np.ptp(trace.command, axis=0).max()) == (2, 0)
