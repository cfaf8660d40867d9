"""A run's video: what it holds, when each frame was taken, and what a kill or a full disk does."""

import resource
import signal
import subprocess
import sys
import warnings
from contextlib import suppress

import cv2
import numpy as np
import psutil
import pytest

import tickguard
from tests.app_processor.cameras.fakes import write_video
from tests.daemon_kit import wait, write_robot
from tickguard._assembly import Assembly, Setup
from tickguard._daemon import Daemon
from tickguard.app_processor.cameras import taps, video_process
from tickguard.app_processor.cameras.video import VideoWriter
from tickguard.app_processor.daemon import archive
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.record.folder import part_folders
from tickguard.app_processor.record.footage import read_footage
from tickguard.firmware_sim.arm.render import Renderer
from tickguard.hil.benchmarks.counting import CountingCamera, number_of, numbered

SMALL = (128, 96)
FILMING = """
import sys, tickguard
from tickguard.hil.benchmarks.counting import CountingCamera

with tickguard.Arm(sys.argv[1], out=sys.argv[2], cameras={"top": CountingCamera((128, 96))}) as arm:
    while (seen := arm.get_observation()).time < 1000:
        arm.send_action(arm.profile.home)
        arm.pace(30)
        if seen.time > 3:
            print(flush=True)
"""


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr(tickguard.Arm, "_writes_report", False)


def footage_of(folder):
    return read_footage([(folder, 0, 0)])


def all_frames(footage):
    frames = footage.decode(np.arange(len(footage.ticks)))
    return [frame.to_ndarray(format="rgb24") for frame in frames]


def sway(arm, seconds):
    while (seen := arm.get_observation()).time < seconds:
        arm.send_action(arm.profile.home + 0.3 * np.sin(3 * seen.time))
        arm.pace(30)


def test_each_row_has_the_picture_of_its_own_pose(tmp_path):
    cameras = {"../a <b>": "sim,size=161x121"}
    with tickguard.Arm("so101", virtual_time=True, cameras=cameras, out=tmp_path) as arm:
        sway(arm, 0.8)
    (episode,), (file,) = arm.run.episodes(), tmp_path.glob("*.mp4")
    renderer = Renderer(arm.profile, size=(161, 121))
    drawn = np.array([renderer.draw(pose) for pose in episode.measured[8:20]], float)
    renderer.close()
    kept = np.array(list(episode.frames("../a <b>")), float)[8:20]
    errors = np.abs(kept[:, None] - drawn).mean(axis=(2, 3, 4))
    assert errors.argmin(axis=1).tolist() == list(range(12))
    assert errors.diagonal().max() < 2
    # Another decoder opens it too, and finds as many frames as the summary says.
    capture, count = cv2.VideoCapture(str(file)), 0
    while capture.read()[0]:
        count += 1
    assert arm.run.summary["video"] == {"../a <b>": {"frames": count, "lost": 0}}


def test_a_file_is_kept_frame_for_frame_unless_video_is_off(tmp_path):
    clip = write_video(tmp_path / "clip.avi", range(0, 250, 10), 30)
    hold = tickguard.FunctionPolicy(lambda seen: np.tile(seen.state[-1], (20, 1)), rate_hz=30)
    keywords = {"cameras": {"top": clip}, "seconds": 0.7, "virtual_time": True}
    run = tickguard.run(write_robot(tmp_path), hold, out=tmp_path / "on", **keywords)
    footage = footage_of(run.folder)["top"]
    since = footage.ticks - run.summary["start_tick"]
    colours = np.array([frame[0, 0] for frame in all_frames(footage)])[since >= 0]
    assert since[since >= 0][:20].tolist() == [int(n * 1000 / 30) for n in range(20)]
    assert colours[:20] == pytest.approx(np.array([[10 * n, 0, 200] for n in range(20)]), abs=4)
    run = tickguard.run(
        tmp_path / "robot.toml", hold, out=tmp_path / "off", video=False, **keywords
    )
    assert (list(run.folder.glob("*.mp4")), run.summary["video"]) == ([], {})


def test_an_arm_in_real_time_keeps_every_frame_of_its_own_cameras_at_its_tick(tmp_path):
    cameras = {"top": CountingCamera(SMALL), "wrist": CountingCamera(SMALL, 20)}
    with tickguard.Arm(write_robot(tmp_path), cameras=cameras, out=tmp_path / "run") as arm:
        sway(arm, 1.5)
        seen = arm.get_observation()
        arm.sleep(0.2)
    summary = arm.run.summary
    assert (summary["verdict"], summary["ended_by"], summary["stops"]) == ("clean", "close", [])
    for name, period in (("top", 1000 / 30), ("wrist", 50)):
        footage = footage_of(arm.run.folder)[name]
        numbers = list(map(number_of, all_frames(footage)))
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert summary["video"][name] == {"frames": len(numbers), "lost": 0}
        assert np.median(np.diff(footage.ticks)) == pytest.approx(period, abs=1)
        # The frame that the script was shown was captured shortly before that.
        captured = footage.ticks[numbers.index(number_of(seen.images[name][-1]))]
        assert -20 < summary["start_tick"] + 1000 * seen.time - captured < period + 200
    (episode,) = arm.run.episodes()
    assert set(np.diff([number_of(each) for each in episode.frames("top")][:-6])) == {1}


def test_a_hung_encoder_holds_up_no_action_and_the_lost_frames_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(taps, "BACKLOG_MS", 500)
    monkeypatch.setattr(video_process, "HANG_S", 1.5)
    monkeypatch.setattr(video_process, "RETRY_S", 0.0)
    camera = CountingCamera(SMALL)
    with (
        warnings.catch_warnings(record=True) as said,
        tickguard.Arm(write_robot(tmp_path), cameras={"top": camera}, out=tmp_path / "run") as arm,
    ):
        warnings.simplefilter("always")
        wait(lambda: footage_of(tmp_path / "run"))
        arm._video._writer._child.signal(signal.SIGSTOP)
        while len(list(tmp_path.glob("run/*.mp4"))) < 2:
            sway(arm, arm.get_observation().time + 0.1)
    numbers = list(map(number_of, all_frames(footage_of(arm.run.folder)["top"])))
    counts = arm.run.summary["video"]["top"]
    assert counts["lost"] >= 25
    assert counts["frames"] + counts["lost"] == pytest.approx(numbers[-1] - numbers[0] + 1, abs=4)
    assert arm.run.summary["verdict"] == "clean"
    assert any("camera 'top': frames are not recorded" in str(each.message) for each in said)


def test_a_kill_of_every_process_loses_under_two_seconds(tmp_path):
    command = [sys.executable, "-c", FILMING, write_robot(tmp_path), tmp_path / "run"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as script:
        script.stdout.readline()
        family = [psutil.Process(script.pid), *psutil.Process(script.pid).children(recursive=True)]
        for kind in (signal.SIGSTOP, signal.SIGKILL):  # so that none sees another end
            for process in family:
                process.send_signal(kind)
    run = tickguard.open_run(tmp_path / "run")
    (episode,), footage = run.episodes(), footage_of(run.folder)["top"]
    assert run.ticks().tick[-1] - footage.ticks[-1] < 2000
    assert set(np.diff(list(map(number_of, all_frames(footage))))) == {1}
    assert len(list(episode.frames("top"))) == len(episode.tick) > 60
    assert run.export_lerobot(tmp_path / "data") == 1


def test_a_file_that_is_cut_anywhere_reads_up_to_there_and_junk_is_left_out(tmp_path):
    writer = VideoWriter(tmp_path / "run.mcap")
    for number in range(60):
        assert not writer.add("top", 33 * number, numbered(number, *SMALL), 0)
    (file,) = tmp_path.glob("*.mp4")
    whole, counts = file.read_bytes(), []
    for end in np.linspace(2000, len(whole), 15).astype(int):
        file.write_bytes(whole[:end])
        found = footage_of(tmp_path).get("top")
        numbers = list(map(number_of, all_frames(found))) if found else []
        assert numbers == list(range(len(numbers)))
        counts.append(len(numbers))
    assert counts == sorted(counts)
    assert counts[-1] >= 45
    writer.close()
    file.write_bytes(b"not a video")
    with pytest.warns(UserWarning, match="damaged"):
        assert footage_of(tmp_path) == {}


def test_a_disk_that_refuses_the_video_ends_no_run(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    noise = np.random.default_rng(0).integers(0, 256, (30, 240, 320, 3), np.uint8)
    writer = VideoWriter(tmp_path / "run.mcap")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        troubles = [writer.add("top", 33 * n, noise[n % 30], 0) for n in range(90)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (troubles[0], troubles[-1]) == ("", f"{tmp_path}: File too large")
    assert all_frames(footage_of(tmp_path)["top"])


def test_a_daemon_films_only_while_armed_and_its_budget_covers_the_video(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "TEND_S", 0.05)
    monkeypatch.setattr(archive, "HANDOVER_S", 0.05)
    out, budget, used = tmp_path / "run", 1_500_000, []
    hold = tickguard.FunctionPolicy(lambda seen: np.tile(seen.state[-1], (40, 1)), rate_hz=20)
    settings = Settings(policy="hold", sim=True, out=out, socket=tmp_path / "s")
    cameras = {"top": CountingCamera((480, 360))}
    assembly = Assembly(
        Setup(robot=write_robot(tmp_path), policy=hold, cameras=cameras, task="hold")
    )
    with Daemon(settings.model_copy(update={"disk_budget_mb": budget / 1e6}), assembly) as daemon:
        loop = daemon.loop
        loop.wait(lambda: False, 300)
        assert not list(out.rglob("*.mp4"))
        loop.arm()
        while (out / "parts" / "000001").exists():
            loop.wait(lambda: False, 50)
            with suppress(FileNotFoundError):
                used.append(sum(file.stat().st_size for file in out.glob("parts/*/*")))
            assert max(used, default=0) <= budget
        loop.interrupt()
    assert max(used) > budget / 2
    parts = part_folders(out)
    assert all(list(part.glob("*.mp4")) for part in parts[:-1])
    numbers = [
        n
        for part in parts
        for f in footage_of(part).values()
        for n in map(number_of, all_frames(f))
    ]
    assert set(np.diff(numbers)) == {1}
    (episode,) = tickguard.open_run(out).episodes()
    assert (episode.task, len(list(episode.frames("top")))) == ("hold", len(episode.tick))
