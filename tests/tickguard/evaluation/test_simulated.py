"""Evaluations in virtual time."""

import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import tickguard as api
from tests.command import COMMAND, tickguard
from tests.kit import profile_of
from tickguard.app_processor.evaluation.starts import Starts
from tickguard.app_processor.motion.margins import margins_at
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS, GOALS
from tickguard.protocol.robot.envelope import Envelope

SO101 = api.load_profile("so101")
FIXTURE = Path(__file__).parents[2] / "fixtures" / "evaluation-v1"
HOSTILE = '</script><img src=x onerror="document.title=1">'
TURNED = SO101.home + np.array([-0.25, 0, 0, 0, 0, 0])
POLICIES = """
import os, numpy as np, tickguard
home = tickguard.load_profile("so101").home
def turn(seen):
    return home + [-0.25, 0, 0, 0, 0, 0]
def crash(seen):
    return os._exit(3) if seen.time > 0.05 else home
def noisy(seen):
    return turn(seen) + np.random.default_rng(int(1000 * seen.time)).normal(0, 0.003, 6)
def turned(seen):
    return seen.state[-1, 0] < home[0] - 0.15
turning, crashing, shaking = (tickguard.FunctionPolicy(f, 20) for f in (turn, crash, noisy))
"""


def turn(_):
    return TURNED


def still(seen):
    return seen.state[-1]


def turned(seen):
    return seen.state[-1, 0] < SO101.home[0] - 0.15


def evaluate(out, *functions, **options):
    policies = [api.FunctionPolicy(each, 20) if callable(each) else each for each in functions]
    usual = {"episodes": 2, "seconds": 0.5, "success": turned, "conditions": "none"}
    usual |= {"spread": 0.003, "virtual_time": True}
    return api.evaluate(options.pop("robot", "so101"), policies, out=out, **usual | options)


@pytest.fixture
def named(tmp_path):
    (tmp_path / "mine.py").write_text(POLICIES)
    return lambda name: f"python:{tmp_path / 'mine.py'}:{name}"


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    policies = {HOSTILE: api.FunctionPolicy(turn, 20), "still": api.FunctionPolicy(still, 20)}
    options = {"episodes": 30, "seconds": 0.5, "success": turned, "virtual_time": True}
    return api.evaluate(
        "so101", policies, out=tmp_path_factory.mktemp("e"), spread=0.003, **options
    )


def test_the_demo_passes_the_pillar_and_the_record_shows_its_tip_at_the_goal(tmp_path):
    flags = "--robot so101 --policy demo --sim --virtual-time --scene pillar --episodes 2 --seed 1"
    summary = json.loads(tickguard("eval", *flags.split(), "--out", tmp_path, "--json").stdout)
    (demo,) = summary["policies"]
    assert (demo["policy"], demo["episodes"], demo["successes"]) == ("demo", 2, 2)
    assert (demo["low"], demo["high"]) == pytest.approx(binomtest(2, 2).proportion_ci())
    assert summary["better"] is None
    assert set(summary["conditions"]) == {"payload_kg", "friction", "latency_ms", "obstacles"}
    recorded = api.open_run(tmp_path).episodes(rate_hz=100)
    for episode, line in zip(recorded, api.open_evaluation(tmp_path).episodes, strict=True):
        tip = Envelope(SO101).tool_pose(episode.measured[-1])[:3, 3]
        assert np.linalg.norm(tip - GOALS[1]) == pytest.approx(GOAL_RADIUS, abs=0.005)
        assert episode.command[0] == pytest.approx(line["start"], abs=0.005)
        assert (episode.outcome, set(episode.control)) == ("success", {"policy"})
    assert not list(tmp_path.rglob("report.html"))


def test_going_straight_through_the_pillar_is_a_failure(tmp_path):
    straight = SO101.home * [-1, 1, 1, 1, 1, 1]
    options = {"scene": "pillar", "success": None, "seconds": 3, "episodes": 1}
    (episode,) = evaluate(tmp_path, lambda _: straight, **options).episodes
    assert (episode["success"], episode["cause"]) == (False, "judged")


def test_a_comparison_ends_as_soon_as_one_is_better_on_matched_starts_in_drawn_order(compared):
    summary, episodes = compared.summary, compared.episodes
    assert (summary["better"], summary["rounds"], summary["interval"]) == (HOSTILE, 6, "anytime")
    assert [each["successes"] for each in summary["policies"]] == [6, 0]
    for first, second in zip(episodes[::2], episodes[1::2], strict=True):
        assert first["policy"] != second["policy"]
        assert (first["start"], first["conditions"]) == (second["start"], second["conditions"])
    assert len({each["policy"] for each in episodes[::2]}) == 2
    assert len({tuple(each["start"]) for each in episodes}) == 6


def test_the_page_is_offline_has_its_plots_and_keeps_a_name_as_text(compared, watched_page):
    page, requests, errors = watched_page
    page.goto(address := (compared.folder / "results.html").as_uri())
    assert page.inner_text("h1") == f"{HOSTILE} is better"
    assert page.locator(".js-plotly-plot").count() == 3 + len(compared.summary["conditions"])
    assert page.locator(".moments tr").count() == 1 + 12
    assert (requests, errors) == ([address], [])


def test_a_crash_is_that_episodes_failure_and_the_policy_is_loaded_again(tmp_path, named):
    with pytest.warns(UserWarning, match="the policy failed"):
        result = evaluate(tmp_path / "e", named("crashing"), turn)
    crashing, turning = result.summary["policies"]
    assert (crashing["failure_causes"], turning["successes"]) == ({"crash": 2}, 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stop_is_that_episodes_failure_and_is_counted(tmp_path, capsys):
    result = evaluate(
        tmp_path,
        lambda seen: TURNED * (np.nan if seen.time else 1),
        progress=True,
        seconds=9,
        success=lambda _: False,
        episodes=1,
    )
    (policy,) = result.summary["policies"]
    assert (policy["failure_causes"], policy["stop_causes"]) == ({"lease": 1}, {"lease": 1})
    assert "the policy proposed NaN" in capsys.readouterr().err


def test_a_takeover_is_counted_and_is_no_unaided_success(tmp_path):
    result = evaluate(tmp_path, still, leaders=turn, take_over=lambda s: s.time > 0.1, seconds=2)
    (policy,) = result.summary["policies"]
    assert (policy["successes"], policy["aided"], policy["takeovers"]) == (0, 2, 2)
    assert all("operator" in each.control for each in api.open_run(tmp_path).episodes())


def test_each_episode_has_its_own_clock_and_matched_ones_share_a_seed(tmp_path):
    class Noting(api.Policy):
        rate_hz = 20

        def __init__(self):
            self.times = {}

        def reset(self, seed):
            self.latest = self.times[seed] = []

        def predict(self, observation):
            getattr(self, "latest", []).append(observation.time)
            return SO101.home

    first, second = Noting(), Noting()
    evaluate(tmp_path, first, second, spread=0)
    assert first.times == second.times
    _, one, two = first.times.values()
    assert one == two == pytest.approx(np.arange(10) / 20, abs=0.01)


def test_the_failures_of_a_slow_policy_share_a_high_latency(tmp_path):
    robot = {"robot": profile_of(1), "start": [0.0], "spread": 0, "seconds": 0.3}
    options = {"conditions": {"latency_ms": (0, 300)}, "episodes": 16}
    result = evaluate(
        tmp_path, lambda _: [0.5], success=lambda s: s.state[0, 0] > 0.02, **robot, **options
    )
    (finding,) = result.summary["policies"][0]["failures_share"]
    assert (finding["condition"], finding["direction"]) == ("latency_ms", "higher")


def test_a_payload_sags_the_arm_friction_holds_it_back_and_obstacles_block_it(tmp_path):
    def end(name, goal=TURNED, seconds=0.6, **conditions):
        seen = []
        none = {"payload_kg": 0, "friction": 1, "latency_ms": 0, "obstacles": 0}
        options = {"conditions": none | conditions, "episodes": 1, "spread": 0, "seconds": seconds}
        evaluate(tmp_path / name, lambda _: goal, success=seen.append, **options)
        return seen[-1]

    plain, far = end("plain"), SO101.home * [-2.5, 1, 1, 1, 1, 1]
    assert end("heavy", payload_kg=0.1).tool[2, 3] < plain.tool[2, 3] - 0.002
    assert end("stiff", friction=5).state[0, 0] > plain.state[0, 0] + 0.005
    assert end("blocked", far, 2, obstacles=50).state[0, 0] > far[0] + 0.5


def test_light_and_obstacles_show_in_a_simulated_camera(tmp_path):
    def picture(name, **conditions):
        seen = []
        options = {"conditions": conditions, "episodes": 1, "seconds": 0.05, "spread": 0}
        options |= {"cameras": {"top": "sim:top,size=48x48"}, "video": False}
        evaluate(tmp_path / name, still, success=seen.append, **options)
        return seen[0].images["top"].astype(float)

    plain = picture("plain", light=1, obstacles=0)
    assert picture("dark", light=0.4, obstacles=0).mean() < 0.7 * plain.mean()
    assert (np.abs(picture("posts", light=1, obstacles=30) - plain) > 40).mean() > 0.003


def test_starts_keep_within_the_limits_and_clear_of_the_table_however_wide_the_spread():
    starts = Starts(envelope := Envelope(SO101), 0, None, 0.6)
    poses = np.array([starts.draw(number)[1] for number in range(1, 60)])
    assert ((poses >= SO101.lower) & (poses <= SO101.upper)).all()
    assert min(m["margin_mm"] for p in poses for m in margins_at(envelope, p).values()) > 0
    assert np.ptp(poses[:, 0]) > 2


def test_a_start_that_the_guard_keeps_the_arm_short_of_is_no_failure(tmp_path, monkeypatch):
    low = SO101.home + np.array([0, 0.15, 0, 0, 0, 0])
    monkeypatch.setattr(Starts, "draw", lambda *_: (SO101.home, low))
    (episode,) = evaluate(tmp_path, still, episodes=1, seconds=0.2).episodes
    assert episode["cause"] == "time"
    assert np.abs(api.open_run(tmp_path).episodes()[0].command[0] - low).max() > 0.03


def test_each_of_a_list_of_starts_is_used_before_any_comes_again():
    starts = Starts(Envelope(profile_of(1)), 0, [[0.1], [0.2], [0.3]], None)
    drawn = [round(starts.draw(number)[1][0], 3) for number in range(1, 7)]
    assert sorted(drawn[:3]) == sorted(drawn[3:]) == [0.1, 0.2, 0.3]


def test_after_ctrl_c_a_kill_and_a_full_disk_it_resumes_to_the_unbroken_result(tmp_path, named):
    policy, out = named("shaking"), tmp_path / "broken"
    command = f"eval --robot so101 --policy {policy} --success {named('turned')} --sim "
    command = [*COMMAND, *f"{command} --virtual-time --episodes 6 --seconds 1 --out {out}".split()]
    for kind, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert any(line.startswith("Episode") for line in process.stderr)
            process.send_signal(kind)
            assert process.wait() == status
    with (out / "episodes.jsonl").open("a") as file:
        file.write('{"round": 9, "pol')
    assert not api.open_evaluation(out).summary["finished"]
    options = {"episodes": 6, "seconds": 1, "success": named("turned"), "virtual_time": True}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, ((out / "parts/000001/run.mcap").stat().st_size * 3 // 4, limits[1])
    )
    try:
        with pytest.raises(api.TickguardError, match=r"too large.*resumes it"):
            api.evaluate("so101", policy, out=out, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    resumed = api.evaluate("so101", policy, out=out, **options)
    whole = api.evaluate("so101", policy, out=tmp_path / "whole", **options)
    assert (resumed.episodes, resumed.summary) == (whole.episodes, whole.summary)
    assert np.array_equal(*(api.open_run(e.folder).ticks().measured for e in (resumed, whole)))
    (tmp_path / "mine.py").write_text(POLICIES + "# trained again")
    with pytest.raises(api.InputError, match=r"the policy .*shaking has changed"):
        api.evaluate("so101", policy, out=out, **options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "it has seed 0, not 1"),
        ({"episodes": 3}, "it has episodes 1, not 3"),
        ({"spread": 0.01}, "--start or --spread has changed"),
        ({"success": still}, "it has success 'turned', not 'still'"),
        ({"conditions": None}, "it has conditions {}"),
    ],
)
def test_a_resume_with_other_settings_is_refused_with_the_cause(tmp_path, change, cause):
    before = evaluate(tmp_path, still, episodes=1, seconds=0.01).episodes
    with pytest.raises(api.InputError, match=cause):
        evaluate(tmp_path, still, **{"episodes": 1, "seconds": 0.01} | change)
    assert api.open_evaluation(tmp_path).episodes == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"episodes": 0}, "episodes: should be greater"),
        ({"seconds": float("nan")}, "seconds"),
        ({"alpha": 0.5}, "alpha"),
        ({"success": None}, "add --scene or --success"),
        ({"view": True}, "cannot go with --view"),
        ({"scene": "pilar"}, "pillar"),
        ({"scene": "pillar", "robot": "panda"}, "it is for so101"),
        ({"conditions": {"payload": 1}}, "payload_kg"),
        ({"conditions": {"friction": (2, 1)}}, "from low to high"),
        ({"conditions": {"light": 1}}, "needs a simulated camera"),
        ({"conditions": {"friction": 1}, "ideal": True}, "would not act"),
        ({"spread": [0.1, 0.1]}, "one number for each of 6 joints"),
        ({"start": [9, 0, 0, 0, 0, 0]}, "outside its range"),
        ({"start": [0, 1.2, 0.5, 0, 0, 0]}, "too near 'table"),
        ({"faults": "cut@1"}, "takes no 'faults'"),
        ({"port": "loop://", "virtual_time": False, "scene": "pillar"}, "for a simulation"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(tmp_path, options, cause):
    with pytest.raises(api.InputError, match=cause):
        evaluate(tmp_path / "e", still, **options)
    assert not (tmp_path / "e").exists()


def test_a_policy_that_does_not_load_leaves_no_folder(tmp_path):
    with pytest.raises(api.InputError, match="policy"):
        evaluate(tmp_path / "e", still, lambda _: [1, 2])
    assert not (tmp_path / "e").exists()


def test_a_stored_evaluation_opens_and_gives_its_results_again(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "e")
    stored = json.loads((folder / "results.json").read_text())
    again = json.loads(tickguard("report", folder, "--json").stdout)
    assert stored["better"] == again["better"] == "turn"
    for then, now in zip(stored["policies"], again["policies"], strict=True):
        assert (then.pop("low"), then.pop("high")) == pytest.approx((now["low"], now["high"]))
        assert then.items() <= now.items()
    assert len(api.open_run(folder).episodes(rate_hz=200)) == 12


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("evaluation.json", '"version": 1', '"version": 2', "upgrade tickguard"),
        ("episodes.jsonl", '"round":2', '"round":1', "line 3: this episode is repeated"),
        ("episodes.jsonl", '"round":2', "", "line 3: damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_refused(tmp_path, name, old, new, cause):
    folder = shutil.copytree(FIXTURE, tmp_path / "e")
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with pytest.raises(api.InputError, match=cause):
        api.open_evaluation(folder)
