import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tickguard as api
from tests.command import check_trace, summary_of, tickguard
from tickguard.hil.faults.kinds import FLAG_KINDS
from tickguard.protocol.robot.profile import BUILT_IN

EXAMPLES = Path(__file__).parents[2] / "examples"
PAN_TILT = (EXAMPLES / "two_joints.csv", "--robot", EXAMPLES / "two_joints.toml")


def test_the_demo_stalls_holds_resumes_and_bears_noise(tmp_path, shared):
    done = tickguard("demo", "--virtual-time", "--seconds", 8, "--json", cwd=tmp_path)
    summary = json.loads(done.stdout)
    assert (summary["stop_causes"], summary["final_state"]) == (["lease"], "HOLD")
    assert summary["bad_frames"] > 0
    assert "outlived its lease" in done.stderr
    folder = tmp_path / summary["folder"]
    assert sorted(os.listdir(folder)) == ["report.html", "run.mcap", "summary.json"]  # noqa: PTH208
    assert api.open_run(folder).ticks().state[7900] == "TRACK"
    check_trace(shared, folder, BUILT_IN / "so101.toml")


def test_a_seed_gives_the_same_run_and_another_seed_another(tmp_path):
    def commands(name, seed):
        options = {"virtual_time": True, "faults": ["bitflip@0:3e-5"], "seed": seed}
        return api.run("so101", "demo", seconds=1, out=tmp_path / name, **options).ticks().command

    first = commands("a", 1)
    assert np.array_equal(first, commands("b", 1))
    assert not np.array_equal(first[:1200], commands("c", 2)[:1200])


def test_replay_warns_of_clamping_tells_what_it_altered_and_can_be_exported(tmp_path):
    done = tickguard("replay", *PAN_TILT, "--virtual-time", "--out", tmp_path)
    assert "tilt: 1 of 9 samples are outside -30..60 deg" in done.stderr
    assert "velocity" in done.stdout
    (tmp_path / "report.html").unlink()
    tickguard("report", tmp_path)
    assert (tmp_path / "report.html").exists()
    tickguard("export", tmp_path, "--csv", tmp_path / "trace.csv")
    header = (tmp_path / "trace.csv").read_text().partition("\n")[0].split(",")
    assert set(header) == {"tick", "arming", "state", "cmd.pan", "cmd.tilt", "pos.pan", "pos.tilt"}


@pytest.mark.parametrize(
    "kind", sorted(FLAG_KINDS.keys() - {"freeze", "unplug", "lag", "crash", "late", "reset"})
)
def test_a_real_episode_passes_the_independent_checker_under_each_fault(tmp_path, shared, kind):
    data = shared / "data/so101_teleop"
    lines = (data / "episode0.csv").read_text().splitlines()
    (tmp_path / "part.csv").write_text("\n".join(lines[:1] + lines[50:125]))
    options = {"virtual_time": True, "faults": [f"{kind}@1+0.8"], "out": tmp_path / "run"}
    api.replay(tmp_path / "part.csv", data / "robot.toml", **options)
    check_trace(shared, tmp_path / "run", data / "robot.toml")


@pytest.mark.parametrize("tens", range(5))
@pytest.mark.filterwarnings("ignore:.*samples are outside")
def test_all_50_real_episodes_pass_unbroken_and_within_limits(tmp_path, shared, tens):
    data = shared / "data/so101_teleop"
    for episode in range(10 * tens, 10 * tens + 10):
        options = {"episode": episode, "units": "normalized", "out": tmp_path / str(episode)}
        run = api.replay(data / "episodes.arrow", data / "robot.toml", virtual_time=True, **options)
        assert run.summary["stop_causes"] == []
        check_trace(shared, run.folder, data / "robot.toml")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --robot so110 --policy demo --sim", "did you mean 'so101'"),
        ("run --robot panda --policy demo --sim", "so101"),
        ("run --robot so101 --policy nowhere --sim", "nowhere"),
        ("run --robot so101 --policy demo", "--sim"),
        ("run --robot so101 --policy demo --port no-such-port", "no-such-port: cannot open"),
        ("run --robot so101 --policy demo --sim --seconds -1", "--seconds"),
        ("run --robot so101 --policy demo --sim --model none.xml", "none.xml"),
        ("replay none.csv --robot so101", "none.csv"),
        ("demo --fault stal@1", "did you mean 'stall'"),
        ("demo --governor pyton", "did you mean 'python'"),
        ("demo --seconds soon", "--seconds"),
        ("demo --second 1", "--seconds"),
        ("replay none.csv", "--robot"),
        pytest.param(f"replay none.csv --robot {'x' * 300}", "name too long", id="long name"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, arguments, cause):
    done = tickguard(*arguments.split(), "--out", "run", status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


def test_a_run_is_never_overwritten(tmp_path):
    tickguard("replay", *PAN_TILT, "--virtual-time", "--out", tmp_path)
    before = (tmp_path / "run.mcap").read_bytes(), summary_of(tmp_path)
    tickguard("replay", *PAN_TILT, "--virtual-time", "--out", tmp_path, status=2)
    assert ((tmp_path / "run.mcap").read_bytes(), summary_of(tmp_path)) == before


def test_a_copied_profile_is_the_built_in_one_and_replaces_no_file(tmp_path):
    tickguard("profile", "copy", "so101", "--out", tmp_path / "arm.toml")
    tickguard("profile", "copy", "panda", "--out", tmp_path / "arm.toml", status=2)
    assert (tmp_path / "arm.toml").read_text() == (BUILT_IN / "so101.toml").read_text()


def test_one_fault_or_one_list_of_columns_may_be_plain_text(tmp_path):
    (tmp_path / "a.csv").write_text("time,b,a\n0,10,0\n0.1,10,0\n")
    options = {"columns": "a,b", "faults": "cut@0", "virtual_time": True, "out": tmp_path / "run"}
    run = api.replay(tmp_path / "a.csv", EXAMPLES / "two_joints.toml", **options)
    assert run.summary["stop_causes"] == ["heartbeat"]
    np.testing.assert_allclose(run.ticks().command[0], [0, 10], atol=1e-3)


def test_a_baud_rate_that_cannot_carry_the_traffic_is_refused(tmp_path):
    slow = tmp_path / "slow.toml"
    slow.write_text((EXAMPLES / "two_joints.toml").read_text() + "[link]\nbaud = 115200\n")
    with pytest.raises(api.InputError, match=r"baud 115200 cannot carry .* raise it to 185556"):
        api.replay(EXAMPLES / "two_joints.csv", slow, out=tmp_path / "run")


def test_a_policy_that_fails_in_warm_up_is_bad_input(tmp_path):
    policy = api.FunctionPolicy(lambda seen: np.zeros((16, 32)), 30)
    with pytest.raises(api.InputError, match=r"\[rows, 6\], not \[16, 32\]"):
        api.run("so101", policy, seconds=1, out=tmp_path / "run")


def imported_by(code, cwd):
    report = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}})"
    done = subprocess.run([sys.executable, "-c", report], capture_output=True, check=True, cwd=cwd)
    return set(done.stdout.decode().split())


def test_running_a_policy_needs_no_extra(tmp_path):
    code = "import tickguard; tickguard.run('so101', 'demo', seconds=0.2, virtual_time=True)"
    assert not imported_by(code, tmp_path) & {"torch", "pyarrow", "scipy", "cv2", "onnx"}


def test_help_imports_nothing_heavy(tmp_path):
    assert not imported_by("import tickguard.cli", tmp_path) & {"numpy", "pydantic", "mujoco"}


def test_help_lists_every_command_under_one_of_the_jobs():
    text = tickguard("--help").stdout
    places = [text.index(job) for job in ("On a laptop", "On a bench", "On the robot")]
    assert places[0] < text.index(" replay ") < places[1] < text.index(" campaign ") < places[2]
    assert "─ Commands" not in text
    assert "<bool>" not in text


@pytest.mark.parametrize(
    ("example", "said"),
    [("own_policy.py", "reached 1.92 rad"), ("pull_the_cable.py", "Cause: heartbeat")],
)
def test_an_example_does_what_it_says(tmp_path, example, said):
    run = [sys.executable, EXAMPLES / example]
    assert (
        said in subprocess.run(run, capture_output=True, text=True, check=True, cwd=tmp_path).stdout
    )
