"""`export --lerobot`. LeRobot's own loader and trainer get its datasets in lerobot/real."""

import json
import resource

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import tickguard
from tests.app_processor.record.synthetic import make_rows, record, robot
from tickguard import InputError, TickguardError
from tickguard.app_processor.cameras.video import VideoWriter
from tickguard.app_processor.datasets.demonstrations import Selection, read_demonstrations
from tickguard.app_processor.datasets.frames import from_video
from tickguard.cli import app
from tickguard.hil.benchmarks.counting import number_of, numbered

ARM = robot("shoulder", "gripper")
pytestmark = pytest.mark.filterwarnings("ignore:.*marked failure are left out")


def filmed(folder, task="stack", size=(128, 96), ends=("success", "failure", "end"), arm=ARM):
    """Episodes of a second. Frame n is captured about tick 33.3 n, and arrives 100 ticks later."""
    events = [(1500, "control", "operator")]
    for number, end in enumerate(ends):
        events += [(1000 + 1000 * number, "episode", "episode 1: start")]
        events += [(2000 + 1000 * number, "episode", f"episode 1: {end}")]
    events.sort(key=lambda event: event[0])
    record(folder, make_rows(4200, profile=arm), events=events, about={"task": task}, profile=arm)
    writer, jitter = VideoWriter(folder / "run.mcap"), np.random.default_rng(0).integers(-6, 7, 126)
    jitter[::30] = -3
    for number in range(1, 126) if size else ():
        writer.add(
            "top", round(number * 100 / 3) + int(jitter[number]), numbered(number, *size), 100
        )
    writer.close()
    return folder


def export(*words):
    done = CliRunner().invoke(app, ["export", *map(str, words), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_runs_become_one_dataset_in_lerobots_units_which_reads_back_as_they_do(tmp_path):
    runs = [filmed(tmp_path / "a"), filmed(tmp_path / "b", task="", ends=["success"])]
    said = export(*runs, "--lerobot", tmp_path / "data", "--task", 'wipe "it"\n')
    assert (said["episodes"], said["frames"]) == (3, 90)
    table = pq.read_table(tmp_path / "data/data").to_pydict()
    ticks = tickguard.open_run(runs[0]).ticks()
    shoulder, gripper = ticks.command[ticks.tick == 1100][0]
    assert table["action"][3] == pytest.approx([np.degrees(shoulder), (gripper + 2) * 25])
    assert table["intervention"][:30] == [False] * 15 + [True] * 15
    assert np.flatnonzero(table["next.success"]).tolist() == [29, 89]
    tasks = pq.read_table(tmp_path / "data/meta/tasks.parquet")["task"].to_pylist()
    assert [tasks[index] for index in table["task_index"][::30]] == [
        "stack",
        "stack",
        'wipe "it"\n',
    ]
    statistics = json.loads((tmp_path / "data/meta/stats.json").read_text())
    assert statistics["action"]["std"] == pytest.approx(np.std(table["action"], axis=0))
    video = tmp_path / "data/videos/observation.images.top/chunk-000/file-001.mp4"
    assert list(map(number_of, from_video(video, 0, 30, 30))) == list(range(87, 117))

    ours, theirs = (
        read_demonstrations(each, ARM, Selection()) for each in (runs, [tmp_path / "data"])
    )
    for one, other in zip(ours, theirs, strict=True):
        assert other.actions == pytest.approx(one.actions, abs=1e-6)
        assert other.states == pytest.approx(one.states, abs=1e-6)
        assert (other.control.tolist(), other.corrected) == (one.control.tolist(), one.corrected)
        assert np.abs(other.images["top"] - one.images["top"].astype(float)).mean() < 4


def test_the_choices_of_episodes_cameras_rate_and_units(tmp_path):
    runs = [filmed(tmp_path / "a"), filmed(tmp_path / "b", size=None)]
    flags = ["--failures", "--episodes", "1", "--cameras", "none", "--rate", "50"]
    said = export(*runs, "--lerobot", tmp_path / "data", *flags, "--robot-type", "koch_follower")
    info = json.loads((tmp_path / "data/meta/info.json").read_text())
    assert (said["frames"], info["fps"], info["robot_type"]) == (100, 50, "koch_follower")
    assert info["features"]["action"]["names"] == ["shoulder.pos", "gripper.pos"]
    assert info["features"]["action"]["units"] == ["normalized"] * 2
    assert not (tmp_path / "data/videos").exists()


@pytest.mark.parametrize(
    ("other", "flags", "words"),
    [
        ({"size": (64, 48)}, [], r"cameras are top \(64x48\), but .* has top \(128x96\)"),
        ({"size": None}, [], "its cameras are none"),
        ({"arm": robot("a", "b")}, [], "its joints are a, b"),
        ({}, ["--cameras", "tip"], "no camera 'tip'; it has top"),
        ({}, ["--episodes", "1"], "--failures keeps"),
        ({}, ["--rate", "0"], "--rate 0"),
        ({}, ["--loads"], "--loads: it is for --csv"),
        ({}, ["--csv", "x.csv"], "one of --csv"),
        ({}, ["missing"], "no such run"),
    ],
)
def test_what_cannot_be_one_dataset_is_refused_and_nothing_is_left(tmp_path, other, flags, words):
    runs = [filmed(tmp_path / "a"), filmed(tmp_path / "b", **other)]
    with pytest.raises(InputError, match=words):
        export(*runs, "--lerobot", tmp_path / "data", *flags)
    assert sorted(tmp_path.iterdir()) == runs


def test_the_units_of_an_arm_with_dynamixel_servos_are_not_guessed(tmp_path):
    about = {"drives": ["dynamixel:/dev/ttyACM0"]}
    record(tmp_path / "a", make_rows(200, profile=ARM), about=about, profile=ARM)
    with pytest.raises(InputError, match=r"--robot-type.*koch_follower"):
        export(tmp_path / "a", "--lerobot", tmp_path / "data")


def test_nothing_is_overwritten_and_a_full_disk_leaves_no_half_dataset(tmp_path):
    run = tickguard.open_run(filmed(tmp_path / "a"))
    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    with pytest.raises(InputError, match="nothing is ever overwritten"):
        run.export_lerobot(run.folder)
    assert before == {path: path.read_bytes() for path in run.folder.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(TickguardError, match="cannot be written: File too large"):
            run.export_lerobot(tmp_path / "data")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [run.folder]
    (tmp_path / "data").mkdir()
    assert run.export_lerobot(tmp_path / "data") == 2
