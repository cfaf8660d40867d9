import numpy as np
import pytest

from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.base import Observation
from tickguard.hil.benchmarks import pillar as benchmark
from tickguard.hil.pillar import expert as pillar_expert
from tickguard.hil.pillar.task import judge, start_pose
from tickguard.protocol.robot.envelope import Envelope, load_profile

SO101 = load_profile("so101")
INNER, MIDDLE, OUTER = pillar_expert.POSTURES
FAR_PAN = -0.72


@pytest.fixture(scope="module", params=benchmark.POLICIES.values())
def policy(request):
    return load_policy(request.param, SO101)


def path(*stops):
    """Straight moves of a second each, at 100 Hz, from home through each pan and posture."""
    poses = [SO101.home, *([pan, *posture, *SO101.home[4:]] for pan, posture in stops)]
    times = np.arange(100 * len(stops) + 1) / 100
    return np.column_stack([np.interp(times, range(len(poses)), x) for x in np.array(poses).T])


@pytest.mark.parametrize(("posture", "route"), [(INNER, "inner"), (OUTER, "outer")])
def test_the_judge_names_the_route_and_the_time(posture, route):
    verdict = judge(SO101, path((0.4, posture), (-0.4, posture), (FAR_PAN, MIDDLE)), 0.01)
    (crossing,) = verdict.crossings
    assert verdict.success
    assert (crossing.route, crossing.flips) == (route, 0)
    assert 2.6 < crossing.arrival_s < 3
    assert 0.02 < verdict.clearance < 0.05


def test_the_judge_fails_a_path_through_the_pillar_and_one_that_stops_short():
    through = judge(SO101, path((FAR_PAN, MIDDLE)), 0.01)
    assert (through.contact, len(through.crossings), through.success) == (True, 1, False)
    short = judge(SO101, path((0.4, OUTER), (-0.5, OUTER)), 0.01)
    assert (short.contact, short.crossings, short.success) == (False, (), False)


def test_the_judge_counts_a_change_of_side():
    stops = (0.6, INNER), (0.6, OUTER), (-0.4, OUTER), (FAR_PAN, MIDDLE)
    (crossing,) = judge(SO101, path(*stops), 0.01).crossings
    assert (crossing.route, crossing.flips) == ("outer", 1)


def test_the_script_circles_the_pillar_either_way():
    starts = np.array([start_pose(SO101, seed) for seed in range(8)])
    runs = pillar_expert.follow(starts, 0 * starts, 300, np.random.default_rng(0))
    verdicts = [judge(SO101, run, 1 / pillar_expert.RATE_HZ) for run in runs]
    assert min(verdict.clearance for verdict in verdicts) > 0.02
    routes = {tuple(crossing.route for crossing in verdict.crossings) for verdict in verdicts}
    assert routes == {("inner", "outer") * 2, ("outer", "inner") * 2}


def test_demonstrations_start_at_their_state_and_stay_in_range():
    examples = pillar_expert.demonstrations(SO101, 2000, np.random.default_rng(0))
    assert (examples.actions[:, 0] == examples.states[:, -1]).all()
    arm = examples.actions[..., :5]
    assert ((SO101.lower[:5] < arm) & (arm < SO101.upper[:5])).all()


def test_both_routes_are_sampled_from_the_same_start(policy):
    policy.reset(0)
    at_home = Observation(state=np.array([SO101.home] * 2))
    lifts = np.array([policy.predict(at_home)[-1, 1] for _ in range(100)]) - SO101.home[1]
    assert min((lifts > 0.2).sum(), (lifts < -0.2).sum()) >= 25


@pytest.mark.parametrize("stall_s", [0.2, 0.7, 1.7])
def test_a_stalled_policy_resumes_and_comes_back(policy, stall_s):
    faults = [f"stall@{stall_s}+0.9"]
    verdict = benchmark.episode(policy, Envelope(SO101), 1, seconds=6.5, faults=faults)
    assert not verdict.contact
    assert len(verdict.crossings) == 2
    assert verdict.crossings[1].arrival_s > 4.8, "the stall should have cost time"


def test_the_benchmark_goes_there_and_back_without_contact_at_every_latency(monkeypatch):
    count = len(benchmark.LATENCIES_MS)
    monkeypatch.setattr(benchmark, "QUICK_EPISODES", count)
    result = benchmark.measure(quick=True)
    assert (result.ours, result.peer) == (100, 100)
    for name in benchmark.POLICIES:
        figures = result.details[name]
        assert figures["returns"] == count
        assert figures["inner"] + figures["outer"] == count
