"""The drift monitors beside a running policy, and the experiments with the camera."""

import json
import threading

import numpy as np
import pytest

import tickguard
from tests.command import tickguard as command
from tests.daemon_kit import running
from tests.kit import profile_of
from tickguard import InputError
from tickguard.app_processor.monitors.inputs import read_taps
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.policies.base import InspectedPolicy
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.benchmarks import diagnosis
from tickguard.hil.benchmarks.life_cycle import FIRST_DEMOS, life_cycles
from tickguard.hil.benchmarks.reach import ImagePool, LinearPolicy, World
from tickguard.hil.virtual import simulate
from tickguard.protocol.robot.envelope import Envelope

ROBOT = profile_of(1)
OWN_TAP = f'[[tap]]\nname = "lamp"\nfunction = "{__name__}:lamp"\ncause = "lighting"\n'
LAMP = {"level": lambda: 1.0}


def lamp(observation):
    return LAMP["level"]()


class Wander(InspectedPolicy):
    """It makes for a random place near `centre`."""

    rate_hz = 30.0

    def __init__(self, centre=0.0):
        self.centre = centre
        self.reset(0)

    def reset(self, seed):
        self.rng = np.random.default_rng(seed)

    def predict(self, observation):
        self.features = self.rng.normal(size=3)
        return np.full((20, 1), self.centre + self.rng.normal(0, 0.01))


def write_settings(folder, text=""):
    (folder / "drift.toml").write_text(f"reference = 20\n{text}")
    return folder / "drift.toml"


def fly(settings, name, seconds, policy=None):
    options = {"out": settings.parent / name, "virtual_time": True, "monitor": settings}
    return tickguard.run(ROBOT, policy or Wander(), seconds=seconds, seed=len(name), **options)


@pytest.fixture(scope="module")
def asked():
    source, seen = PolicySource(Wander(), Envelope(ROBOT)), []
    source.observers.append(lambda asked, *_: seen.append(asked))
    source.memory = 100
    simulate(source.envelope, source, seconds=0.3)
    return seen[-1]


def attached(settings):
    monitor = OnlineMonitor(settings)
    source = monitor.attach(PolicySource(Wander(), Envelope(ROBOT)))
    return monitor, source


def work(monitor, source, asked, episodes):
    for _ in range(episodes):
        for _ in range(3):
            source.propose(asked)
        monitor.mark("success")
        monitor.catch_up()


def test_an_alarm_in_a_later_run_stops_it_and_stands_until_a_restart(tmp_path):
    settings = write_settings(tmp_path, 'episode_s = 0.5\n[alarm]\nenvironment = "stop"\n')
    first = fly(settings, "first", 11.5)
    assert first.summary["drift"]["first"] is None
    assert list(first.summary["drift"]["alarms"]) == [
        *("actions", "corrections", "features", "state.noise", "state.pose")
    ]
    assert 22 <= len(read_taps(first.folder, "run", 20, episode_s=0.5)["actions"]) <= 24

    with pytest.warns(UserWarning, match="Drift in"):
        second = fly(settings, "second", 60, Wander(centre=0.5))
    assert (second.summary["ended_by"], second.summary["final_state"]) == ("drift", "HOLD")
    assert second.summary["drift"]["cause"] == "environment"
    page = (second.folder / "report.html").read_text()
    assert page.count("<polyline points") == 5
    assert "A drift alarm ended the run" in page
    assert len(read_taps(tmp_path, "runs", 2)["actions"]) == 2

    with pytest.raises(InputError, match="an alarm forbids motion"):
        fly(settings, "third", 1)
    assert not (tmp_path / "third").exists()
    found = json.loads(command("monitor", "--config", settings, "--restart", "--json").stdout)
    assert (found["first"], found["reference_wanted"]) == (None, 0)
    with pytest.warns(UserWarning, match="Drift in"):
        assert fly(settings, "unmended", 60, Wander(centre=0.5)).summary["ended_by"] == "drift"
    found = json.loads(command("monitor", "--config", settings, "--new-reference", "--json").stdout)
    assert (found["first"], found["reference_wanted"]) == (None, 20)
    assert fly(settings, "third", 0.4).summary["drift"]["reference_wanted"] == 19


@pytest.mark.parametrize(("response", "speed"), [("warn", 1), ("slow", 0.25), ("stop", 0)])
def test_a_users_own_tap_has_the_response_that_its_cause_asks_for(
    tmp_path, monkeypatch, asked, response, speed
):
    text = f'[alarm]\nlighting = "{response}"\nslow_speed = 0.25\n{OWN_TAP}'
    monitor, source = attached(write_settings(tmp_path, text))
    work(monitor, source, asked, 20)
    assert source.throttle.speed == 1
    monkeypatch.setitem(LAMP, "level", lambda: 0.5)
    work(monitor, source, asked, 50)
    assert (monitor.status["first"], source.throttle.speed) == ("lamp", speed)
    monitor.close()
    monitor, source = attached(tmp_path / "drift.toml")
    assert source.throttle.speed == speed
    monitor.restart()
    source.propose(asked)
    assert source.throttle.speed == 1
    monitor.close()


@pytest.mark.parametrize(
    ("level", "episodes", "first"), [(1.0, 0, None), (0.5, 0, "lamp"), (0.5, 50, "lamp")]
)
def test_a_swap_renews_the_reference_of_the_policys_taps_alone(
    tmp_path, monkeypatch, asked, level, episodes, first
):
    monitor, source = attached(write_settings(tmp_path, OWN_TAP))
    work(monitor, source, asked, 20)
    monkeypatch.setitem(LAMP, "level", lambda: level)
    work(monitor, source, asked, episodes)
    assert monitor.policy_swapped() == (not episodes)  # the lamp's alarm stands
    monitor.close()
    monitor, source = attached(tmp_path / "drift.toml")
    if episodes:
        monitor.restart()
    source.policy.centre = 0.5
    work(monitor, source, asked, 70)
    monitor.close()
    assert (monitor.status["first"], monitor.status["alarms"]["actions"]) == (first, None)


def test_a_tap_that_prints_leaves_the_json_whole(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import atexit, os\nprint('loading')\natexit.register(print, 'leaving')\n"
        "def tap(seen):\n    print('python')\n    return os.write(1, b'native')\n"
    )
    settings = write_settings(tmp_path, '[[tap]]\nname = "a"\nfunction = "chatty:tap"')
    line = "run --robot so101 --policy demo --sim --virtual-time --seconds 0.5 --json --monitor"
    done = command(*line.split(), settings, cwd=tmp_path)
    assert json.loads(done.stdout)["drift"]["reference_wanted"] == 19
    assert all(word in done.stderr for word in ("loading", "python", "native", "leaving"))


@pytest.mark.parametrize("level", [lambda: 1 / 0, lambda: np.nan, lambda: [1, 2]])
def test_a_tap_that_fails_costs_an_episode_and_one_warning(tmp_path, monkeypatch, asked, level):
    monitor, source = attached(write_settings(tmp_path, OWN_TAP))
    monitor.warn = (said := []).append
    work(monitor, source, asked, 1)
    monkeypatch.setitem(LAMP, "level", level)
    work(monitor, source, asked, 2)
    monitor.close()
    assert monitor.status["reference_wanted"] == 19
    assert len(said) == 1
    assert "tap 'lamp'" in said[0]


def test_a_tap_that_hangs_holds_up_no_chunk(tmp_path, monkeypatch, asked):
    entered, released = threading.Event(), threading.Event()
    monkeypatch.setitem(LAMP, "level", lambda: entered.set() or released.wait(60))
    monitor, source = attached(write_settings(tmp_path, OWN_TAP))
    monitor.start()
    source.propose(asked)
    assert entered.wait(60)
    for _ in range(200):
        source.propose(asked)
    monitor.mark("end")
    assert monitor.status["reference_wanted"] == 20
    released.set()
    monitor.close()
    assert monitor.status["reference_wanted"] == 19


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[alarm]\nsensor = "halt"', "alarm: sensor: should be 'warn', 'slow' or 'stop'"),
        ("false_alarms = 0.1", "did you mean 'false_alarm'"),
        ('[[tap]]\nname = "a"\nfunction = "nowhere:f"', "tap 'a': function: cannot be imported"),
        ('[[tap]]\nname = "actions"\nfunction = "math:sin"', "another tap has it"),
        ('state = "no/such/folder.npz"', "cannot be kept"),
    ],
)
def test_bad_settings_move_nothing(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        fly(write_settings(tmp_path, text), "run", 1)
    assert not (tmp_path / "run").exists()


def test_a_daemon_is_stopped_by_a_standing_alarm_and_counts_marked_episodes(
    tmp_path, monkeypatch, asked
):
    settings = write_settings(tmp_path, '[alarm]\nenvironment = "stop"\n')
    monitor, source = attached(settings)
    work(monitor, source, asked, 20)
    source.policy.centre = 0.5
    work(monitor, source, asked, 50)
    monitor.close()
    with running(tmp_path, "--monitor", settings) as daemon:
        before = daemon.client.arm()
        after = daemon.until(lambda s: not s["armed"] and s["state"] == "HOLD")
        assert any("a drift alarm asked to stop" in event["text"] for event in after["events"])
        for name, joint in after["joints"].items():
            assert joint["command"] == pytest.approx(before["joints"][name]["command"], abs=1e-6)
        assert daemon.client.swap(tmp_path / "circle")["drift"]["first"] is None

        daemon.moving()
        chunks = daemon.client.mark("start")["link"]["chunks_admitted"]
        daemon.until(lambda s: s["link"]["chunks_admitted"] > chunks + 5)
        daemon.client.mark("success")
        daemon.until(lambda s: s["drift"]["reference_wanted"] == 19)
        for option, kept in (("--restart", "keep their"), ("--new-reference", "gather a new")):
            assert "20 more to go" in command("monitor", "--socket", tmp_path / "s", option).stdout
            assert any(kept in event["text"] for event in daemon.client.status()["events"])
    assert len(read_taps(tmp_path / "run", "run", 1)["actions"]) == 1
    assert "Gathering the reference" in (tmp_path / "run/report.html").read_text()


def test_the_camera_experiments_find_each_cause_and_its_remedy():
    rng = np.random.default_rng(0)
    table = ImagePool(400, rng)
    policy = LinearPolicy.train(table.draw(World(), FIRST_DEMOS, rng, training=True))
    clean, *shifted = (
        policy.taps(table.draw(world, 200, rng, training=False).images)
        for world in (World(), *diagnosis.SHIFTS.values())
    )
    for cause, taps in zip(diagnosis.SHIFTS, shifted, strict=True):
        assert diagnosis.detection(clean, taps, cause, 0, 2, rng)["restart"]["right_first"] == 100
    for errors in diagnosis.interventions(table, LinearPolicy.train, 1, rng).values():
        assert errors["right"] < min(errors["none"], errors["wrong"])
    moved = diagnosis.first_episodes(table, 1, rng)["environment"]
    assert moved["missed"] < 5 < 30 < moved["would_miss"] < moved["held"]
    for lived in life_cycles(table, 1, 50, rng).values():
        scheduled = lived["scheduled, as many as holds"]
        assert scheduled["interventions"] >= max(lived["holds"]["interventions"], 2)
