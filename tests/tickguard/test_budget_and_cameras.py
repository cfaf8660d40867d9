"""The two commands, and the policy's flags of `run`, as a user types them."""

import json
import re
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
import tomli_w
from PIL import Image

from tests.app_processor.cameras.fakes import write_video
from tests.app_processor.policies.folders import save_graph, save_manifest
from tests.kit import profile_of
from tests.openpi_server import OpenpiServer
from tickguard import cli
from tickguard.app_processor.budget import measure
from tickguard.app_processor.cameras import snapshots
from tickguard.app_processor.policies.process import ProcessPolicy


@pytest.fixture
def tickguard(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(snapshots, "DEVICES", tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["tickguard", *line.split()])
        with warnings.catch_warnings(action="always"), pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return call


def save_robot(folder, **timing):
    keys = profile_of(timing=timing).model_dump(by_alias=True, exclude_none=True)
    (folder / "robot.toml").write_text(tomli_w.dumps(keys))


def test_budget_takes_a_local_policys_time_apart(tickguard):
    status, out, _ = tickguard("budget --robot so101 --policy demo --steps 4 --calls 3 --json")
    found = json.loads(out)
    assert status == (0 if found["fits"] else 1)
    assert (found["steps"], found["calls"], found["horizon"]) == (4, 3, 24)
    assert 0 < found["encoder_ms"] + 4 * found["pass_ms"] < 2 * found["slowest_ms"]
    assert found["median_ms"] <= found["p95_ms"] <= found["slowest_ms"] < found["planned_ms"]


def test_budget_says_what_ran_and_advises_no_more_steps_than_were_trained(tickguard, tmp_path):
    save_robot(tmp_path, lease_ms=60_000)
    save_graph(
        tmp_path / "model.onnx", "float[1,999,2] sample", "y = Neg(sample)", "float[1,999,2] y"
    )
    keys = {"kind": "diffusion", "horizon": 999, "joints": ["a", "b"]}
    save_manifest(tmp_path, diffusion={"train_steps": 20, "clip": 1.0}, **keys)
    flags = "--calls 1 --threads 2 --device cuda --int8 --seams Blend --json"
    _, out, err = tickguard(f"budget --robot robot.toml --policy . {flags}")
    assert json.loads(out).items() >= {"most_steps": 20, "device": "cpu", "int8": False}.items()
    assert "falling back to CPU" in err


@pytest.mark.parametrize(("in_time", "advised"), [(0, 0), (1, 0), (5, 5)])
def test_budget_and_doctor_advise_only_steps_that_keep_the_motion(
    tickguard, monkeypatch, in_time, advised
):
    judge = measure.judge
    slow = {"fits": False, "advice": "too slow", "most_steps": in_time}
    monkeypatch.setattr(measure, "judge", lambda *given: replace(judge(*given), **slow))
    _, out, err = tickguard("budget --robot so101 --policy demo --steps 1 --calls 1 --json")
    assert json.loads(out)["most_steps"] == advised
    assert "--steps 1 moves actions by" in err
    _, out, _ = tickguard("doctor --robot so101 --policy demo --json")
    assert re.findall(r"--steps (\d+)", out) == [str(advised)] * bool(advised)


def test_budget_fails_a_short_lease_and_passes_a_long_one(tickguard, tmp_path):
    with OpenpiServer(joints=2, horizon=1000, delay_s=0.06) as server:
        line = f"budget --robot robot.toml --policy {server.url} --calls 2"
        save_robot(tmp_path, lease_ms=150)
        status, out, _ = tickguard(line)
        assert (status, out.split("\n")[0]) == (1, "It does not fit.")
        assert "unbroken motion needs lease_ms = " in out
        save_robot(tmp_path, lease_ms=60_000)
        status, out, _ = tickguard(line)
        assert (status, out[:7]) == (0, "It fits")


def test_budget_stands_in_for_a_camera_that_is_not_given(tickguard, tmp_path):
    save_robot(tmp_path)
    with OpenpiServer(joints=2) as server:
        keys = {"kind": "openpi", "url": server.url, "rate_hz": 30, "joints": ["a", "b"]}
        (tmp_path / "policy.toml").write_text(tomli_w.dumps(keys | {"camera": [{"name": "top"}]}))
        _, out, err = tickguard("budget --robot robot.toml --policy . --calls 1 --json")
        assert server.observations[-1]["top"].shape == (3, 480, 640)
    assert "no --camera top=SOURCE" in err
    assert json.loads(out)["camera_ms"] > 100


def test_run_names_the_lease_and_horizon_before_arming_and_only_if_they_fall_short(tickguard):
    line = "run --robot so101 --policy demo --sim --virtual-time --seconds 0.1 --latency-ms"
    status, _, err = tickguard(f"{line} 400")
    assert status == 0
    assert "needs lease_ms = " in err.split("is armed")[0]
    assert "(so101 has 500) and a horizon of 29 rows at 30 Hz (the policy has 24)" in err
    assert "lease_ms" not in tickguard(f"{line} 100")[2]


def test_run_hands_its_flags_to_the_policy(tickguard, monkeypatch):
    given, start = {}, ProcessPolicy.__init__

    def note(self, spec, profile, options, **keywords):
        given.update(options)
        start(self, spec, profile, options, **keywords)

    monkeypatch.setattr(ProcessPolicy, "__init__", note)
    run = "run --robot so101 --policy demo --sim --virtual-time --seconds 0.1"
    assert not tickguard(f"{run} --steps 3 --seams none --int8 --device CPU --threads 2")[0]
    assert given == {"steps": 3, "seams": "none", "int8": True, "device": "CPU", "threads": 2}
    assert "threads: should be 1 to 64" in tickguard(f"{run} --threads 99")[2]


def test_a_server_is_sent_the_frames_and_the_task(tickguard, tmp_path):
    save_robot(tmp_path)
    write_video(tmp_path / "clip.avi", [90] * 25, fps=25)
    with OpenpiServer(joints=2) as server:
        status, out, _ = tickguard(
            f"run --robot robot.toml --policy {server.url} --sim --virtual-time --seconds 0.2 "
            "--camera cam_high=clip.avi --task fold --json"
        )
        for request in server.observations:
            assert request["images"]["cam_high"][:, 112, 112].tolist() == [90, 0, 200]
            assert request["prompt"] == "fold"
        assert len(server.observations) > 3
    assert (status, json.loads(out)["cameras"]) == (0, ["cam_high: video clip.avi"])


def test_cameras_writes_each_snapshot_over_its_label_and_overwrites_nothing(tickguard, tmp_path):
    for name, red in (("a", 10), ("b", 250)):
        write_video(tmp_path / f"{name}.avi", [red], fps=25)
    line = "cameras --camera left=a.avi --camera right=b.avi --out sheet.png"
    status, out, _ = tickguard(line)
    assert status == 0
    assert "--camera right=b.avi  (32x24" in out
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    assert sheet[180, [240, 720]].tolist() == [[10, 0, 200], [250, 0, 200]]
    left, right = np.split(sheet[360:], 2, axis=1)
    assert left.any()
    assert not np.array_equal(left, right)
    assert tickguard(line)[0] == 2


def test_cameras_shows_a_robots_simulated_views(tickguard, tmp_path):
    found = json.loads(tickguard("cameras --robot so101 --json")[1])
    assert list(found["cameras"]) == ["front", "side", "top"]
    assert (tmp_path / found["sheet"]).is_file()


def test_cameras_says_so_when_it_finds_none(tickguard, monkeypatch):
    monkeypatch.setattr(snapshots, "NUMBERS_TRIED", 0)
    status, _, err = tickguard("cameras")
    assert (status, err[:26]) == (2, "error: no camera was found")


def test_devices_are_named_by_their_socket(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "DEVICES", tmp_path)
    monkeypatch.setattr(sys, "platform", "linux")
    sockets = tmp_path / "v4l/by-path"
    sockets.mkdir(parents=True)
    for number in range(3):
        (tmp_path / f"video{number}").touch()
    for number in range(2):
        (sockets / f"usb-1-video-index{number}").symlink_to(f"../../video{number}")
    assert snapshots.find_devices() == {
        "video0": str(sockets / "usb-1-video-index0"),
        "video2": str(tmp_path / "video2"),
    }
