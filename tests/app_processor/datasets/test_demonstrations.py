import io
import json

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import tickguard
from tickguard.app_processor.datasets import demonstrations
from tickguard.app_processor.datasets.demonstrations import (
    Selection,
    parse_episodes,
    read_demonstrations,
)
from tickguard.app_processor.training.from_files import read_examples
from tickguard.app_processor.training.recipe import Recipe
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import load_profile

KEY = "observation.images.top"


@pytest.fixture
def robot(arm):
    return arm("a", "b")


def wave(times, phase=0):
    return np.column_stack([np.sin(times + phase), np.cos(2 * times) / 2])


def write_csv(path, rows=60, rate=30, phase=0):
    times = np.arange(rows) / rate
    table = np.column_stack([times, wave(times, phase)])
    np.savetxt(path, table, delimiter=",", header="time,a,b", comments="")
    return path


def shade(episode, row):
    return 20 + 100 * episode + 8 * row


def write_dataset(root, version, kind, lengths=(9, 12)):
    """Each frame's red is `shade`. The columns are in the order b, a."""
    vector, v3 = {"dtype": "float32", "names": ["b.pos", "a.pos"]}, version == "v3.0"
    name = "file-{file_index:03d}" if v3 else "episode_{episode_index:06d}"
    info = {
        "codebase_version": version,
        "fps": 10,
        "total_episodes": len(lengths),
        "data_path": f"data/{name}.parquet",
        "video_path": f"videos/{{video_key}}/{name}.mp4",
        "features": {"action": vector, "observation.state": vector, KEY: {"dtype": kind}},
    }
    for folder in ("meta/episodes/chunk-000", "data", f"videos/{KEY}"):
        (root / folder).mkdir(parents=True)
    (root / "meta/info.json").write_text(json.dumps(info))
    rows = [(episode, row) for episode, length in enumerate(lengths) for row in range(length)]
    groups = [rows] if v3 else [[x for x in rows if x[0] == n] for n in range(len(lengths))]
    for number, group in enumerate(groups):
        stem = name.format(file_index=0, episode_index=number)
        episodes, times = np.array(group).T / [[1], [10]]
        frames = [np.full((32, 48, 3), (shade(*at), 40, 90), np.uint8) for at in group]
        table = {"episode_index": episodes.astype(int), "timestamp": times}
        table |= {"action": list(wave(times)), "observation.state": list(wave(times) - 0.1)}
        if kind == "image":
            table[KEY] = [{"bytes": png(frame), "path": None} for frame in frames]
        else:
            write_video(root / f"videos/{KEY}/{stem}.mp4", frames)
        pq.write_table(pa.table(table), root / f"data/{stem}.parquet")
    starts = np.cumsum([0, *lengths[:-1]]) / 10
    index = {"episode_index": range(len(lengths)), f"videos/{KEY}/from_timestamp": starts}
    pq.write_table(pa.table(index), root / "meta/episodes/chunk-000/file-000.parquet")
    return root


def png(frame):
    Image.fromarray(frame).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write_video(path, frames):
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, {"crf": "5", "g": "4"}, width=48, height=32)
        for frame in [*map(av.VideoFrame.from_ndarray, frames), None]:
            video.mux(stream.encode(frame))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("kind", ["video", "image"])
@pytest.mark.parametrize("stride", [1, 2])
def test_each_row_of_a_dataset_gets_its_own_frame(tmp_path, robot, version, kind, stride):
    root = write_dataset(tmp_path, version, kind)
    episodes = read_demonstrations([root], robot, Selection(), 10 / stride, 24)
    assert len(episodes) == 2
    for number, (episode, length) in enumerate(zip(episodes, (9, 12), strict=True)):
        rows = np.arange(0, length, stride)
        assert episode.actions == pytest.approx(wave(rows / 10)[:, ::-1])
        assert episode.states == pytest.approx(episode.actions - 0.1)
        assert episode.images["top"].shape == (len(rows), 16, 24, 3)
        assert episode.images["top"][..., 0].mean((1, 2)) == pytest.approx(
            shade(number, rows), abs=3
        )


def test_a_video_that_is_short_damaged_or_absent_is_named(tmp_path, robot):
    video = write_dataset(tmp_path, "v2.1", "video") / f"videos/{KEY}/episode_000001.mp4"
    for damage, message in (
        (lambda: write_video(video, np.zeros((5, 32, 48, 3), np.uint8)), "no frame at 0.500 s"),
        (lambda: video.write_text("#EXTM3U\n#EXTINF:1,\nepisode_000000.mp4\n"), "not an MP4"),
        (video.unlink, "no such file"),
    ):
        damage()
        with pytest.raises(InputError, match=f"episode_000001.mp4: {message}"):
            read_demonstrations([tmp_path], robot, Selection())
    for selection in (Selection(cameras=[]), Selection(episodes=parse_episodes("0"))):
        assert read_demonstrations([tmp_path], robot, selection)
    with pytest.raises(InputError, match="no camera 'tip'; did you mean 'top'"):
        read_demonstrations([tmp_path], robot, Selection(cameras=["tip"]))


def test_depth_is_no_camera_and_another_storage_format_is_named(tmp_path, robot):
    path = write_dataset(tmp_path, "v3.0", "image") / "meta/info.json"
    info = json.loads(path.read_text())
    info["features"][f"{KEY}_depth"] = {"dtype": "video", "info": {"is_depth_map": True}}
    path.write_text(json.dumps(info))
    with pytest.warns(UserWarning, match=f"depth is not learned from: {KEY}_depth"):
        assert list(read_demonstrations([tmp_path], robot, Selection())[0].images) == ["top"]
    path.write_text(json.dumps(info | {"storage_format": "lance"}))
    with pytest.raises(InputError, match="storage_format: 'lance' cannot be read"):
        read_demonstrations([tmp_path], robot, Selection())


def test_an_index_of_floats_is_read_and_one_of_words_is_refused(tmp_path, robot):
    file = write_dataset(tmp_path, "v3.0", "image") / "meta/episodes/chunk-000/file-000.parquet"
    pq.write_table(pa.table({"episode_index": [0, 1], "data/file_index": [0.0, 0.0]}), file)
    assert len(read_demonstrations([tmp_path], robot, Selection())) == 2
    pq.write_table(pa.table({"episode_index": [0, 1], "data/file_index": ["a", "b"]}), file)
    with pytest.raises(InputError, match="not in LeRobot's layout"):
        read_demonstrations([tmp_path], robot, Selection())


def test_frames_past_the_limit_are_refused(tmp_path, robot, monkeypatch):
    monkeypatch.setattr(demonstrations, "MAX_IMAGE_BYTES", 15 * 32 * 48 * 3)
    with pytest.raises(InputError, match="more than the limit"):
        read_demonstrations([write_dataset(tmp_path, "v3.0", "image")], robot, Selection())


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([0.1, None], r"row 3, column 'observation.state\[a.pos\]': nan is not a finite"),
        ([0.1], "row 3, column 'observation.state': 1 values, where row 0 has 2"),
        ([0.1, 57.0], r"row 3, column 'observation.state\[a.pos\]': 57 is far outside .*--units"),
    ],
)
def test_a_bad_row_is_named_and_its_episode_can_be_left_out(tmp_path, robot, cell, message):
    file = write_dataset(tmp_path, "v2.1", "image") / "data/episode_000001.parquet"
    table = pq.read_table(file).to_pydict()
    table["observation.state"][3] = cell
    pq.write_table(pa.table(table), file)
    with pytest.raises(InputError, match=f"episode 1: {message}"):
        read_demonstrations([tmp_path], robot, Selection())
    assert len(read_demonstrations([tmp_path], robot, Selection(episodes=[range(1)]))) == 1


def test_a_folder_of_csv_files_is_read_in_order_and_at_one_rate(tmp_path, robot):
    write_csv(tmp_path / "take2.CSV", 200, 100, phase=2)
    write_csv(tmp_path / "take10.csv", 50, 25, phase=10)
    (tmp_path / "._take2.csv").write_bytes(b"\xff")
    episodes = read_demonstrations([tmp_path], robot, Selection())
    assert [episode.rate_hz for episode in episodes] == [30, 30]
    for episode, phase, rows in zip(episodes, (2, 10), (60, 59), strict=True):
        assert episode.actions == pytest.approx(wave(np.arange(rows) / 30, phase), abs=1e-3)
        assert (episode.states == episode.actions).all()


def test_a_folder_gives_its_datasets_too_and_names_what_it_leaves(tmp_path, robot):
    write_csv(tmp_path / "a.csv", rate=10)
    write_dataset(tmp_path / "b", "v2.1", "image")
    (tmp_path / "c").mkdir()
    with pytest.warns(UserWarning, match="so left out: c$"):
        episodes = read_demonstrations([tmp_path], robot, Selection(cameras=[]))
    assert [len(episode.actions) for episode in episodes] == [60, 9, 12]


def test_no_motion_is_made_up_for_a_long_gap(tmp_path, robot):
    times = np.delete(np.arange(120), [10, 11, *range(40, 70)]) / 30
    table = np.column_stack([times, wave(times)])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="time,a,b")
    with pytest.warns(UserWarning, match="resampled|cut it into 2 episodes"):
        before, after = read_demonstrations([tmp_path], robot, Selection())
    assert before.actions == pytest.approx(wave(np.arange(40) / 30), abs=1e-3)
    assert after.actions == pytest.approx(wave(np.arange(70, 120) / 30), abs=1e-3)


def test_a_csv_file_may_mark_its_episodes_and_hold_states(tmp_path, robot):
    rows = [f"{n};{i / 10};{i};{-i};{i + n};0" for n in (7, 9) for i in range(3)]
    (path := tmp_path / "all.csv").write_text("\n".join(["Episode;time;a;b;qa;qb", *rows]))
    selection = Selection(units="deg", state_columns=["qa", "qb"], episodes=parse_episodes("1,8-9"))
    (episode,) = read_demonstrations([path], robot, selection)
    assert np.degrees(episode.actions[:, 1]) == pytest.approx([0, -1, -2])
    assert np.degrees(episode.states[:, 0]) == pytest.approx([9, 10, 11])


def test_a_run_gives_back_the_motion_that_it_replayed(tmp_path, robot, arm):
    times = np.arange(46) / 30
    motion = (1 - np.cos(2 * times))[:, None] * [0.3, -0.2]
    path = tmp_path / "motion.csv"
    np.savetxt(path, np.column_stack([times, motion]), delimiter=",", header="time,a,b")
    tickguard.replay(path, robot, out=tmp_path / "run", virtual_time=True)
    (episode,) = read_demonstrations([tmp_path / "run"], arm("b", "a"), Selection(units="deg"))
    for found in (episode.actions, episode.states):
        # Tracking starts a little before the first sample is due.
        began = np.interp(0.3, found[:40, 1], times[:40]) - np.pi / 4
        expected = (1 - np.cos(2 * (times[10:40] - began)))[:, None] * [-0.2, 0.3]
        assert found[10:40] == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="has no joint 'c'"):
        read_demonstrations([tmp_path / "run"], arm("a", "c"), Selection())


def test_no_chunk_spans_two_episodes_and_short_ones_are_warned_of(tmp_path, robot):
    for number, rows in enumerate((200, 10, 200, 30, 220)):
        write_csv(tmp_path / f"{number}.csv", rows, phase=number)
    with pytest.warns(UserWarning, match="rows where most have 200") as said:
        examples = read_examples([tmp_path], robot, Recipe())
    assert [str(each.message).split("; ")[1][:8] for each in said] == ["left out", "was it c"]
    assert examples.actions.shape == (650, 24, 2)
    first = wave(np.arange(200) / 30)
    assert examples.actions[50] == pytest.approx(first[50:74])
    assert examples.states[50] == pytest.approx(first[49:51])
    assert examples.actions[199] == pytest.approx(first[[-1] * 24])
    assert examples.states[200] == pytest.approx(wave(np.zeros(2), 2))
    with pytest.raises(InputError, match="10 rows at 30 Hz, and no episode is longer"):
        read_examples([tmp_path / "1.csv"], robot, Recipe())


@pytest.mark.parametrize("text", ["3-1", "a", "1,,2", "-1"])
def test_a_bad_list_of_episodes_is_refused(text):
    with pytest.raises(InputError, match="--episodes"):
        parse_episodes(text)


def test_real_teleoperation_matches_its_derived_csv_file(shared):
    folder = shared / "data/so101_teleop"
    profile, table = load_profile(folder / "robot.toml"), folder / "episodes.arrow"
    with pytest.warns(UserWarning, match=r"have no names.*\(and 49 more like it\)"):
        episodes = read_demonstrations([table], profile, Selection(units="normalized"))
    assert (len(episodes), sum(len(each.states) for each in episodes)) == (50, 14_954)
    derived = np.loadtxt(folder / "episode0.csv", delimiter=",", skiprows=1)
    assert episodes[0].actions == pytest.approx(derived[:, 1:], abs=1e-5)
    with pytest.raises(InputError, match="declare the units"):
        read_demonstrations([table], profile, Selection())


def test_a_real_dataset_without_its_videos_trains_on_states(shared, arm):
    robot = arm("shoulder_pan", "elbow_flex")
    with pytest.warns(UserWarning, match="will not see screwdriver, side, top"):
        episodes = read_demonstrations(
            [shared / "data/lerobot_v21_koch"], robot, Selection(units="normalized")
        )
    assert (len(episodes), sum(len(each.states) for each in episodes)) == (5, 1217)
