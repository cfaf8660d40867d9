import json
import sys

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from tickguard.app_processor.datasets import read_motion, tables
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import read_profile

KOCH = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll")
TABLE = {
    "action": [[0.0, 1.0], [0.5, 1.5], [-1.0, 0.25], [-0.5, 0.75]],
    "timestamp": [0.0, 0.05, 0.0, 0.05],
    "episode_index": [0, 0, 1, 1],
}


@pytest.fixture
def dataset(tmp_path):
    """Writes a v3.0 folder whose two episodes are in its second file."""

    def write(names=("b.pos", "a.pos"), table=None, **changes):
        info = {
            "codebase_version": "v3.0",
            "fps": 20,
            "total_episodes": 2,
            "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
            "features": {"action": {"names": names}},
        }
        index = {"episode_index": [0, 1], "data/chunk_index": [0, 0], "data/file_index": [1, 1]}
        for name, columns in (
            ("meta/episodes/chunk-000/file-000.parquet", index),
            ("data/chunk-000/file-001.parquet", TABLE | (table or {})),
        ):
            (tmp_path / name).parent.mkdir(parents=True)
            pq.write_table(pa.table(columns), tmp_path / name)
        (tmp_path / "meta/info.json").write_text(json.dumps(info | changes))
        return tmp_path

    return write


@pytest.mark.parametrize("names", [["b", "a"], {"motors": ["main_b", "main_a"]}, {"a": 1, "b": 0}])
def test_joints_are_matched_by_name_however_names_are_stored(dataset, arm, names):
    motion = read_motion(dataset(names), arm("a", "b"), episode=1)
    assert (motion.rate_hz, motion.warnings) == (20, ())
    assert motion.positions.tolist() == [[0.25, -1.0], [0.75, -0.5]]


def test_without_a_choice_the_first_episode_is_read_and_announced(dataset, arm):
    motion = read_motion(dataset(), arm("b"))
    assert motion.positions.tolist() == [[0.0], [0.5]]
    assert motion.warnings == ("episode 0 of 2; choose another with --episode",)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"names": ["left_a", "right_a"]}, "no column for joint 'a'"),
        ({"names": ["main_a", "main_a.pos"]}, "'a' could be"),
        ({"names": ["a", "b", "c"]}, "names 3 values, but the data has 2"),
        ({"names": None}, "2 unnamed values for 1 joints"),
        ({"total_episodes": 1}, "no episode 1; it has 1"),
        ({"fps": 0}, "info.json: fps"),
        ({"codebase_version": "v1.6"}, "codebase_version: 'v1.6'"),
        ({"data_path": "../other/file.parquet"}, "leads outside"),
        ({"data_path": "/other/file.parquet"}, "leads outside"),
        ({"data_path": "{file_index.real}"}, "may only use the fields"),
        ({"data_path": "gone.parquet"}, "gone.parquet: no such file"),
        ({"data_path": "meta/info.json"}, "damaged"),
        ({"table": {"action": [[0, 1]] * 3 + [[0, None]]}}, "row 1, column 'a.pos': nan"),
        ({"table": {"action": [[0, 1]] * 3 + [[0]]}}, "row 1, column 'action': 1 values"),
        ({"table": {"action": ["left"] * 4}}, "not in LeRobot's layout"),
        ({"table": {"timestamp": [0, 1, 1, 0]}}, "episode 1: row 1.* backward"),
    ],
)
def test_a_bad_dataset_is_refused_with_the_cause(dataset, arm, changes, message):
    with pytest.raises(InputError, match=message):
        read_motion(dataset(**changes), arm("a"), episode=1)


@pytest.mark.parametrize(
    ("name", "write"), [("t.parquet", pq.write_table), ("t.arrow", pyarrow.feather.write_feather)]
)
def test_a_lone_table_is_read_by_position(tmp_path, arm, name, write):
    write(pa.table(TABLE), tmp_path / name)
    motion = read_motion(tmp_path / name, arm("a"), episode=1, columns=["1"])
    assert (motion.rate_hz, motion.positions.tolist()) == (20, [[0.25], [0.75]])
    with pytest.raises(InputError, match="no episode 2; it has 0 to 1"):
        read_motion(tmp_path / name, arm("a", "b"), episode=2)


def test_a_file_that_git_lfs_has_not_fetched_is_named_as_such(tmp_path, arm):
    (tmp_path / "t.parquet").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        read_motion(tmp_path / "t.parquet", arm("a"))


def test_a_file_that_unpacks_past_the_limit_is_refused(dataset, arm, monkeypatch):
    monkeypatch.setattr(tables, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_motion(dataset(), arm("a"))


def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, arm):
    path, rng, refused = tmp_path / "t.parquet", np.random.default_rng(0), 0
    pq.write_table(pa.table(TABLE), path)
    intact, profile = path.read_bytes(), arm("a", "b")
    for at in range(0, len(intact), 2):
        path.write_bytes(intact[:at] + rng.bytes(1) + intact[at + 1 :])
        try:
            assert np.isfinite(read_motion(path, profile).positions).all()
        except InputError:
            refused += 1
    assert refused > 50


def test_without_pyarrow_the_extra_is_named(dataset, arm, monkeypatch):
    folder = dataset()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="'data' extra"):
        read_motion(folder, arm("a"))


def test_a_real_v21_dataset_is_untouched(shared, arm):
    folder = shared / "data/lerobot_v21_koch"
    motion = read_motion(folder, arm(*KOCH, unit="normalized", reach=100), episode=3)
    raw = pq.read_table(folder / "data/chunk-000/episode_000003.parquet")["action"].to_pylist()
    assert motion.rate_hz == 30
    np.testing.assert_array_equal(motion.positions, np.array(raw)[:, :5])
    with pytest.raises(InputError, match=r"joint 'screwdriver' .did you mean 'screwdriver\.vel'"):
        read_motion(folder, arm(*KOCH, "screwdriver"))


def test_all_real_teleoperated_episodes_are_regular_and_convert(shared):
    folder = shared / "data/so101_teleop"
    profile = read_profile(folder / "robot.toml")
    motions = [
        read_motion(folder / "episodes.arrow", profile, episode=episode, units="normalized")
        for episode in range(50)
    ]
    assert {motion.rate_hz for motion in motions} == {30}
    derived = read_motion(folder / "episode0.csv", profile)
    np.testing.assert_allclose(motions[0].positions, derived.positions, atol=1e-6)
