"""The budget's advice, tried on the whole path in virtual time."""

import contextlib
import random
import threading

import numpy as np
import pytest

import tickguard
from tests.app_processor.cameras.fakes import Lagging
from tests.kit import assert_limits, changes, profile_of
from tests.openpi_server import OpenpiServer
from tickguard.app_processor.budget.measure import judge
from tickguard.app_processor.budget.pace import Pace
from tickguard.app_processor.cameras import Cameras
from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.policies import FunctionPolicy, load_policy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

SPEED = 0.05  # of the stand-in server's joints, and of `creeper`


def leased(lease_ms, joints=14, each=None, timing=None, **link):
    timing = {"lease_ms": lease_ms} | (timing or {})
    return Envelope(profile_of(joints, each, timing=timing, link=link))


def creeper(envelope, rate, rows, **more):
    ramp = SPEED * np.arange(rows)[:, None] / rate
    return PolicySource(FunctionPolicy(lambda seen: seen.state + ramp, rate), envelope, **more)


def stops(outcome):
    """The states other than TRACK, from the first motion to the planned end."""
    told = [(state, cause) for t, state, cause in changes(outcome.trace) if t <= outcome.end_tick]
    assert told[0][0] == "TRACK"
    return [pair for pair in told if pair[0] != "TRACK"]


def fly_server(envelope, horizon, **options):
    """The server answers at once; its 600 ± 200 ms pass in virtual time."""
    with (
        OpenpiServer(joints=14, horizon=horizon, rate_hz=30, speed=SPEED) as server,
        contextlib.closing(load_policy(server.url, envelope.profile)) as policy,
    ):
        source = PolicySource(policy, envelope)
        return simulate(envelope, source, latency_ms=600, jitter_ms=200, **options)


@pytest.fixture(scope="module")
def advice():
    source = creeper(leased(500), 30, 50)
    source.warm_up(source.envelope.profile.home, 0)
    return judge(source, np.random.default_rng(0).uniform(400, 800, 20).tolist())


def test_a_slow_server_drives_14_joints_unbroken_under_the_advised_lease(advice):
    assert not advice.fits
    outcome = fly_server(leased(advice.lease_needed_ms), advice.horizon_needed, seconds=15)
    assert stops(outcome) == []
    during = (outcome.trace.ticks > outcome.start_tick + 100) & (
        outcome.trace.ticks < outcome.end_tick
    )
    assert np.diff(outcome.trace.command[during][::100], axis=0).min() > SPEED * 0.1 / 2
    assert_limits(outcome.trace)


@pytest.mark.parametrize("horizon", [5, 16, 30])
def test_a_horizon_that_is_too_short_gives_move_and_wait(advice, horizon):
    outcome = fly_server(leased(advice.lease_needed_ms), horizon, seconds=6)
    assert set(stops(outcome)) == {("BRAKE", "chunk_end"), ("HOLD", "chunk_end")}
    command = outcome.trace.command
    assert command[-1].min() > 3 * SPEED * (horizon - 1) / 30
    assert (np.maximum.accumulate(command) - command).max() < 1e-3  # it never turns back
    assert_limits(outcome.trace)


def test_move_and_wait_asks_before_the_stop_where_waiting_would_latch_a_fault():
    envelope = leased(1350, 2, timing={"resume_ms": 100})
    outcome = simulate(envelope, creeper(envelope, 30, 16), seconds=4, latency_ms=600)
    assert set(stops(outcome)) == {("BRAKE", "chunk_end"), ("HOLD", "chunk_end")}


def test_a_call_that_outlasts_the_run_latches_no_fault_in_real_time(tmp_path):
    over = threading.Event()

    def hangs(seen):
        if seen.time > 0:
            over.wait()
        return np.tile(seen.state[-1], (90, 1))

    robot = profile_of(timing={"lease_ms": 3000, "heartbeat_ms": 800, "late_ms": 5000})
    try:
        run = tickguard.run(robot, FunctionPolicy(hangs, 30), seconds=0.3, out=tmp_path / "run")
    finally:
        over.set()
    assert (run.summary["final_state"], run.summary["stop_causes"]) == ("HOLD", [])


def random_case(seed):
    pick = random.Random(seed).choice
    robot = {
        "joints": pick([1, 6, 16]),
        "each": {"max_jerk": pick([600, 6000, 60_000])},
        "timing": {"heartbeat_ms": pick([100, 200, 500])},
        "baud": pick([230_400, 921_600, 3_000_000]),
        "state_ms": pick([5, 10, 40]),
    }
    try:
        check_line(leased(500, **robot).profile)
    except InputError:
        return random_case(seed + 1000)
    latency = pick([1, 30, 100, 250, 600])
    return robot, pick([5, 15, 30, 50, 200]), latency, latency * pick([0, 0.5]), pick([0, 120])


@pytest.mark.parametrize("seed", range(24))
def test_the_advice_is_enough_on_any_robot_line_rate_and_latency(seed):
    robot, rate, latency, jitter, camera_ms = random_case(seed)
    need = Pace(leased(500, **robot), rate, 2, camera_ms).need(latency + jitter)
    envelope = leased(need.lease_ms, **robot)
    assert Pace(envelope, rate, need.horizon, camera_ms).fits(latency + jitter)
    source = creeper(envelope, rate, need.horizon, cameras=Cameras({"top": Lagging(camera_ms)}))
    seconds = 0.6 + 4 * latency / 1000
    outcome = simulate(envelope, source, seconds=seconds, latency_ms=latency, jitter_ms=jitter)
    assert stops(outcome) == []


@pytest.mark.parametrize(("lease", "rows", "cause"), [(0.9, 1, "lease"), (1, 0.9, "chunk_end")])
def test_a_tenth_less_than_the_advice_is_not_enough(lease, rows, cause):
    need = Pace(leased(500, 6), 30, 2).need(600)
    envelope = leased(round(need.lease_ms * lease), 6)
    source = creeper(envelope, 30, round(need.horizon * rows))
    assert ("BRAKE", cause) in stops(simulate(envelope, source, seconds=2.5, latency_ms=600))
    assert not source.pace.fits(600)


def test_a_slow_line_sends_a_long_chunk_in_parts():
    envelope = leased(2500, 6, baud=115_200, state_ms=40)
    outcome = simulate(envelope, creeper(envelope, 30, 75), seconds=3, latency_ms=1000)
    assert stops(outcome) == []
    assert outcome.trace.word(wire.ADMITTED)[-1] > 2 * 4


def test_a_lost_chunk_is_sent_again_since_no_other_is_near():
    envelope = leased(1500, 6)
    whole = simulate(envelope, creeper(envelope, 30, 45), seconds=2, latency_ms=600)
    pending = whole.trace.word(wire.PENDING)
    arrival = whole.trace.ticks[1:][(pending[1:] > 0) & (pending[:-1] == 0)][1] - whole.start_tick
    cut = f"cut@{arrival / 1000 - 0.03}+0.04"
    lost = simulate(envelope, creeper(envelope, 30, 45), seconds=2, latency_ms=600, faults=[cut])
    assert not lost.trace.word(wire.PENDING)[lost.trace.ticks == lost.start_tick + arrival].any()
    assert stops(lost) == []


@pytest.mark.parametrize("steps", [10, 100])
def test_the_most_steps_fit_and_one_more_does_not(steps):
    source = creeper(leased(500, 6), 30, 24)
    source.warm_up(source.envelope.profile.home, 0)

    def timed(count):
        return judge(source, [20 + 5.0 * count] * 20, encoder_ms=20, pass_ms=5.0, steps=count)

    most = timed(steps).most_steps
    assert 10 < most < 100
    assert (timed(most).fits, timed(most + 1).fits) == (True, False)
    fastest = creeper(source.envelope, 30, 24)
    assert stops(simulate(source.envelope, fastest, seconds=1.5, latency_ms=20 + 5 * most)) == []
