"""Holds from end to end: calibrated on files, and obeyed by runs and by the daemon."""

import json
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import tickguard
from tests import command
from tests.app_processor.policies.folders import arm
from tests.daemon_kit import running, write_policy, write_robot
from tests.kit import profile_of
from tests.openpi_server import OpenpiServer
from tickguard import FunctionPolicy, InputError
from tickguard.app_processor.cameras import Cameras, Feed, View
from tickguard.app_processor.datasets.demonstrations import Episode
from tickguard.app_processor.holds.calibrating import Calibrator
from tickguard.app_processor.holds.calibration import Calibration
from tickguard.app_processor.holds.guard import guard
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.policies.seams import steadied
from tickguard.app_processor.record import open_run
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.hil.virtual import simulate
from tickguard.protocol.robot.envelope import Envelope

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROBOT = profile_of(2)
ALONG = np.linspace([0, 0], [1.5, 0], 60)  # the good episodes: joint a turns, and b stays
run = partial(tickguard.run, virtual_time=True, ideal=True)


def write_good(path, poses=ALONG, names=ROBOT.names, count=7):
    rng, rows = np.random.default_rng(0), []
    for number in range(count):
        noisy = poses + rng.normal(0, 0.003, poses.shape)
        rows += [[number, row / 20, *pose] for row, pose in enumerate(noisy)]
    header = ",".join(["episode", "time", *names])
    np.savetxt(path, rows, "%.6g", ",", header=header, comments="")
    return path


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return write_good(tmp_path_factory.mktemp("good") / "good.csv")


class Wavering(tickguard.Policy):
    """It turns joint a. While `torn`, it sends b to one side and the other in turn."""

    rate_hz = 20.0

    def __init__(self, rows=16, torn=lambda seen: False, speed=0.4):
        self.rows, self.torn, self.speed, self.side = rows, torn, speed, 1.0

    def predict(self, seen):
        ahead = self.speed * (seen.time + np.arange(self.rows) / self.rate_hz)
        self.side = -self.side if self.torn(seen) else self.side
        return np.column_stack([ahead, np.full(self.rows, self.side * self.torn(seen))])


def calibrated(policy, good, folder, **options):
    return tickguard.calibrate_hold(ROBOT, policy, good, out=folder / "h.npz", **options)["hold"]


def holds_of(done):
    return [event for event in open_run(done.folder).events() if event.kind == "hold"]


@pytest.mark.parametrize(("rows", "seams"), [(16, None), (40, "ensemble"), (1, None)])
def test_samples_that_disagree_hold_the_arm_and_none_of_them_reaches_it(
    good, tmp_path, rows, seams
):
    file, calls = calibrated(Wavering(rows), good, tmp_path), []

    def torn(seen):
        calls.extend([seen] * (seen.time > 0.8))  # its time stands still in a hold
        return 0 < len(calls) <= 200

    policy = Wavering(rows, torn)
    done = run(ROBOT, policy, seconds=3.5, holds=file, seams=seams, out=tmp_path / "run")
    ticks, (began, ended) = done.ticks(), holds_of(done)
    assert np.abs(ticks.command[:, 1]).max() < 1e-8
    assert (
        began.text
        == "holding still (samples): the policy's samples disagree by 50% of a joint's range"
    )
    assert ended.text.startswith("going on")
    still = ticks.command[(ticks.tick > began.tick + 400) & (ticks.tick < ended.tick), 0]
    assert len(still) > 400
    assert np.ptp(still) < 0.005
    assert ticks.command[-1, 0] > still[0] + 0.2
    assert (done.summary["holds"], done.summary["verdict"]) == ({"samples": 1}, "clean")
    assert "The policy held still once (samples)." in (done.folder / "report.html").read_text()


def test_an_operator_takes_over_during_a_hold_and_the_policy_goes_on_after_it(good, tmp_path):
    file = calibrated(Wavering(speed=1.0), good, tmp_path)
    beyond = []

    def wishes(seen):
        """From a while after the arm has left the good episodes' way, until it is well back."""
        position = seen.state[-1, 0]
        beyond[:] = [*beyond, *[seen] * int(position > 1.5)] if position > 1 else []
        return len(beyond) > 20

    leading = {"leaders": lambda seen: seen.state[-1] - [0.1, 0], "take_over": wishes}
    done = run(ROBOT, Wavering(speed=1.0), seconds=5, holds=file, out=tmp_path / "run", **leading)
    told = [e.text[:26] for e in open_run(done.folder).events() if e.kind in ("hold", "control")]
    assert told[:4] == ["holding still (state.pose)", "operator", "policy", told[0]]
    ticks, again = done.ticks(), holds_of(done)[1].tick
    first = ticks.command[ticks.tick < again, 0]
    assert 1.5 < first[:2200].max() < 1.75
    assert first[2200:].min() < 1.05
    assert done.summary["stop_causes"] == []


def test_a_takeover_by_the_clock_comes_though_a_hold_has_stopped_the_policys_time(good, tmp_path):
    file = calibrated(Wavering(speed=1.0), good, tmp_path)
    leading = {"leaders": lambda seen: seen.state[-1], "take_over": lambda s: 2.5 < s.time < 2.8}
    done = run(ROBOT, Wavering(speed=1.0), seconds=3, holds=file, out=tmp_path / "run", **leading)
    told = [e.text[:26] for e in open_run(done.folder).events() if e.kind in ("hold", "control")]
    assert told == ["holding still (state.pose)", "operator", "policy", told[0]]


def test_an_evaluation_gives_each_policy_its_own_file_and_names_the_hold(good, tmp_path):
    policies = {"slow": Wavering(), "fast": Wavering(speed=1.0)}
    files = [
        calibrated(policies["slow"], good, tmp_path),
        calibrated(policies["fast"], good, good.parent),
    ]
    options = {"virtual_time": True, "ideal": True, "conditions": "none", "spread": 0}
    result = tickguard.evaluate(
        ROBOT,
        policies,
        episodes=1,
        seconds=2,
        success=lambda _: False,
        holds=files,
        out=tmp_path / "eval",
        **options,
    )
    found = [(each["holds"], each["failure_causes"]) for each in result.summary["policies"]]
    assert found == [(0, {"time": 1}), (1, {"hold": 1})]


class Table(Feed):
    """A grey table, with a mug on it from 1 to 2 s."""

    label = "a table"

    def view(self, moment):
        frames = np.full((1, 48, 64, 3), 120, np.uint8)
        frames[0, 10:14, 30:34] = 250 if 1000 < moment.tick - moment.start_tick < 2000 else 120
        return View(frames, moment.tick)


def test_an_unfamiliar_picture_holds_any_policy_until_it_has_gone(tmp_path):
    envelope, policy = Envelope(ROBOT), steadied(Wavering(), ROBOT)
    pieces = [Episode("", 20, ALONG, ALONG, {"top": np.full((60, 48, 64, 3), 120, np.uint8)})]
    calibrator = Calibrator(policy, envelope, pieces[0], task="", samples=0, is_code=True)
    calibrator.calibrate("", [pieces] * 7, (), 0.25).save(tmp_path / "h.npz")
    with pytest.raises(InputError, match="it watches the camera 'top'; give that with --camera"):
        guard(PolicySource(policy, envelope), None, tmp_path / "h.npz")
    source, told = PolicySource(policy, envelope, cameras=Cameras({"top": Table()})), []
    source.holds.tell = told.append
    assert guard(source, None, tmp_path / "h.npz")
    ran = simulate(envelope, source, seconds=3.5, ideal=True)
    at = np.interp([1400, 2450, 3450], ran.trace.ticks - ran.start_tick, ran.trace.command[:, 0])
    assert np.diff(at) == pytest.approx([0, 0.35], abs=0.06)
    assert [text[:25] for text in told] == [
        "holding still (image.top)",
        "going on, after a hold of",
    ]


def test_a_file_for_another_policy_or_robot_is_refused_and_the_right_one_is_picked(good, tmp_path):
    file, out = calibrated(Wavering(), good, tmp_path), tmp_path / "run"
    with pytest.raises(InputError, match=r"h\.npz: it is for 'Wavering' .* gives other actions"):
        run(ROBOT, Wavering(speed=0.45), seconds=1, holds=file, out=out)
    with pytest.raises(InputError, match="it is for the robot 'test', not 'other'"):
        run(profile_of(2, name="other"), Wavering(), seconds=1, holds=file, out=out)
    with pytest.raises(InputError, match="robot 'test', with other joints"):
        run(profile_of(2, {"unit": "deg"}), Wavering(), seconds=1, holds=file, out=out)
    assert not out.exists()
    other = calibrated(Wavering(speed=0.45), good, good.parent)
    source = PolicySource(Wavering(), Envelope(ROBOT))
    assert guard(source, None, [other, file])
    assert source.holds.file == file


def test_a_network_s_folder_keeps_its_calibration_which_changes_no_motion(tmp_path):
    robot, policy = tickguard.load_profile("so101"), tmp_path / "policy"
    shutil.copytree(DEMOS["demo-flow"], policy)
    plain = run(robot, policy, seconds=1, out=tmp_path / "plain").ticks()
    good = write_good(tmp_path / "good.csv", plain.measured[::50], robot.names)
    flags = "--robot", "so101", "--policy", policy, "--json"
    found = json.loads(command.tickguard("calibrate-hold", good, *flags).stdout)
    assert (found["hold"], found["samples"]) == (str(policy / "hold.npz"), 4)
    assert (found["episodes"], found["false_holds"]) == (7, 0.25)
    done = run(robot, policy, seconds=2.5, out=tmp_path / "run")
    assert np.array_equal(done.ticks().command[:1000], plain.command[:1000])
    assert done.summary["holds"] == {"state.pose": 1}  # where the good episodes ended
    for other, options in (("demo", {}), ("demo-flow", {"steps": 2})):
        source = PolicySource(tickguard.load_policy(other, robot, **options), Envelope(robot))
        with pytest.raises(InputError, match="gives other actions"):
            guard(source, policy, ())


def test_the_daemon_names_a_hold_stays_armed_and_keeps_its_policy_against_a_stale_swap(tmp_path):
    robot, policy = write_robot(tmp_path), write_policy(tmp_path / "circle")
    angles = np.pi / 4 + np.linspace(-0.3, 0.3, 20)
    arc = 0.5**0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    good = write_good(tmp_path / "good.csv", arc, tickguard.load_profile(robot).names)
    found = tickguard.calibrate_hold(robot, policy, good, out=tmp_path / "h.npz")
    assert found["samples"] == 0  # this network draws none
    with running(tmp_path, "--robot", robot, "--policy", policy, "--hold", found["hold"]) as daemon:
        daemon.moving()
        status = daemon.until(lambda status: status["policy"]["hold"])
        assert (status["policy"]["hold"]["cause"], status["armed"]) == ("state.pose", True)
        assert "Holding still: the arm's pose is unlike" in status["advice"]
        with pytest.raises(tickguard.TickguardError, match="gives other actions"):
            daemon.client.swap(str(write_policy(tmp_path / "faster", speed=2.0)))
        assert daemon.client.stop()["policy"]["hold"] is None
    assert '"event": "hold"' in (tmp_path / "log").read_text()
    assert command.summary_of(daemon.out)["holds"]["state.pose"] >= 1


def test_a_server_and_a_function_of_tool_deltas_are_sampled():
    rng, robot = np.random.default_rng(0), tickguard.load_profile("so101")
    seen = tickguard.Observation(state=robot.home[None])
    with (
        OpenpiServer(actions=lambda _: np.full((8, 2), rng.choice([-1.0, 1.0]))) as server,
        closing(tickguard.load_policy(server.url, ROBOT)) as served,
    ):
        drawn = served.sample(tickguard.Observation(state=np.zeros((1, 2))), 12)
    assert np.ptp(drawn, axis=0) == pytest.approx(np.full((8, 2), 0.5))
    deltas = FunctionPolicy(lambda _: rng.normal(0, 0.01, 7), 20, mode="tool_delta")
    assert np.ptp(tickguard.load_policy(deltas, robot).sample(seen, 3), axis=0).all()


def test_a_function_that_counts_its_calls_is_not_sampled(good, tmp_path):
    steps = iter(range(10**6))
    policy = FunctionPolicy(lambda _: [next(steps) / 100, 0], 20)
    with pytest.warns(UserWarning, match="depends on its earlier calls"):
        file = calibrated(policy, good, tmp_path)
    assert Calibration.load(Path(file)).head.samples == 0
    assert guard(PolicySource(policy, Envelope(ROBOT)), None, file)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out": None}, "--out: missing"),
        ({"samples": 1}, "--samples 1: it must be 2 to 64"),
        ({"false_holds": 0.01}, "too few good episodes: 7, .* take 199"),
        ({"cameras": ["top"]}, "no camera 'top'"),
        ({"policy": FunctionPolicy(lambda _: 1 / 0, 20)}, "a call failed: .*division by zero"),
        ({"policy": FunctionPolicy(lambda _: [np.nan, 0], 20)}, "answers it with NaN"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(good, tmp_path, options, words):
    keywords = {"policy": Wavering(), "good": good, "out": tmp_path / "h.npz"} | options
    with pytest.raises(InputError, match=words):
        tickguard.calibrate_hold(ROBOT, **keywords)
    assert not any(tmp_path.iterdir())


def test_a_file_that_is_no_calibration_is_neither_replaced_nor_used(good, tmp_path):
    with pytest.raises(InputError, match="it exists, and is no calibration"):
        tickguard.calibrate_hold(ROBOT, Wavering(), good, out=good)
    arrays, path = dict(np.load(FIXTURES / "hold-v1.npz")), tmp_path / "bad.npz"
    for changed, words in (
        ({"version": 2}, "version: 2, .* upgrade tickguard"),
        ({"known.0": arrays["known.0"] * np.nan}, "damaged"),
        ({"known.1": arrays["known.1"][:, :1]}, "damaged"),
        ({"answers": np.zeros(4)}, "damaged"),
    ):
        np.savez(path, **arrays | changed)
        with pytest.raises(InputError, match=words):
            Calibration.load(path)


def test_a_stored_calibration_still_fits_its_policy_and_judges_as_it_did():
    robot, stored = arm("deg", 90.0), Calibration.load(FIXTURES / "hold-v1.npz")
    policy = steadied(tickguard.load_policy(FIXTURES / "policy-v1", robot), robot)
    assert stored.misfit(policy, Envelope(robot), ["top"]) == ""

    def cause(pose, grey):
        images = {"top": np.full((1, 12, 12, 3), grey, np.uint8)}
        doubt = stored.doubt(policy, tickguard.Observation(state=np.array([pose]), images=images))
        return doubt and doubt.cause

    found = cause([10.0, 5.0], 120), cause([10.0, 50.0], 120), cause([10.0, 5.0], 60)
    assert found == (None, "state.pose", "image.top")
