import numpy as np
import pytest

from tests.app_processor.policies.folders import (
    SIX_LINES,
    arm,
    echo_direct,
    fixed_direct,
    save_graph,
    save_manifest,
    seen,
)
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.images import frames
from tickguard.app_processor.policies.manifest import Camera, Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.protocol.errors import InputError

PERCENT = {"min": [-90, -100], "max": [80, 100]}


def joint_map(profile=None, **keys):
    return JointMap(Manifest.model_validate(SIX_LINES | keys), profile or arm(), "policy.toml")


def test_joints_are_matched_by_name():
    mapping = joint_map(joints=["Elbow.pos", "shoulder.pos"])
    assert mapping.state(seen([1, 2]))["state"].tolist() == [[2, 1]]
    assert mapping.positions([[0.5, 0.25]], seen([1, 2])).tolist() == [[0.25, 0.5]]


def test_clip_and_binary_make_no_number_of_nan_or_infinity():
    mapping = joint_map(action={"clip": 1, "binary": ["elbow"]})
    chunk = mapping.positions([[np.inf, np.nan], [np.nan, -np.inf], [-7, 0.5]], seen([0, 0]))
    assert not np.isfinite(chunk[:2]).any()
    assert chunk[2].tolist() == [-1, 0]


def test_a_reversed_joints_statistics_are_checked_like_any_other():
    statistics = {"min": [-1, 0], "max": [1, 100]}
    mapping = joint_map(zero_to_one={"elbow": [1, 0]}, state=statistics)
    with pytest.raises(InputError, match=r"'elbow' span -99\.\.1"):
        mapping.check_start(np.zeros(2))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"zero_to_one": {"elbo": [0, 1]}}, "'elbo' is not in joints"),
        ({"zero_to_one": {"elbow": [1, 1]}}, "two different positions"),
        ({"action": {"binary": ["claw"]}}, "'claw' is not in joints"),
    ],
)
def test_scales_for_no_joint_or_of_no_length_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        joint_map(**keys)


def test_a_joint_that_the_policy_lacks_is_refused_unless_held():
    robot = arm(names=("shoulder", "wrist", "elbow"))
    with pytest.raises(InputError, match=r"also has wrist; .* hold = \['wrist'\]"):
        joint_map(robot)
    mapping = joint_map(robot, hold=["wrist"])
    assert mapping.positions([[1, 2]], seen([0, 0.5, 0])).tolist() == [[1, 0.5, 2]]
    sagging = seen([0, 0.4, 0], planned=np.array([[0, 0.5, 0]]))
    assert mapping.positions([[1, 2]], sagging).tolist() == [[1, 0.5, 2]]


def test_a_short_history_is_padded_with_its_oldest_row(tmp_path):
    policy = load_policy(echo_direct(tmp_path, history=3), arm())
    assert policy.history == 3
    assert policy.predict(seen([1, 1], [2, 2]))[:, 0].tolist() == [1, 1, 2]
    assert policy.predict(seen([0, 0], [1, 1], [2, 2], [3, 3]))[:, 0].tolist() == [1, 2, 3]


def test_padding_is_dropped_only_where_declared(tmp_path):
    with pytest.raises(InputError, match=r"2 joints, but .* has 32 columns; .* width = 32"):
        load_policy(echo_direct(tmp_path, width=32, state={"width": 32}), arm())
    echo_direct(tmp_path, width=32, state={"width": 32}, action={"width": 32})
    assert load_policy(tmp_path, arm()).predict(seen([1, 2])).tolist() == [[1, 2]]
    with pytest.raises(InputError, match="2 joints, but the actions have 32 columns"):
        joint_map().positions(np.zeros((4, 32)), seen([0, 0]))


def test_the_state_can_be_split_over_keys():
    state = joint_map(state={"split": {"hand": ["elbow"], "arm": ["shoulder"]}}).state(seen([1, 2]))
    assert {key: rows.tolist() for key, rows in state.items()} == {"hand": [[2]], "arm": [[1]]}


@pytest.mark.parametrize(
    "statistics",
    [
        {"mean": [10, -20], "std": [20, 40]},
        {"min": [-10, -60], "max": [30, 20]},
        {"q01": [-10, -60], "q99": [30, 20]},
    ],
)
def test_statistics_are_in_the_declared_units(statistics):
    mapping = joint_map(units=["deg", "normalized"], state=statistics, action=statistics)
    pose = [np.radians(20), -1.2]
    np.testing.assert_allclose(mapping.state(seen(pose))["state"], [[0.5, -1]], atol=1e-6)
    np.testing.assert_allclose(mapping.positions([[0.5, -1]], seen([0, 0])), [pose])


def test_relative_actions_start_from_the_newest_state():
    mapping = joint_map(units="deg", action={"mode": "relative", "absolute": ["elbow"]})
    chunk = mapping.positions([[0, 10], [5, 20]], seen([0, 0], np.radians([30, 30])))
    np.testing.assert_allclose(np.degrees(chunk), [[30, 10], [35, 20]])


def test_velocities_are_integrated_from_the_command_in_flight():
    mapping = joint_map(action={"mode": "velocity", "absolute": ["elbow"]})
    assert mapping.velocity_joints == (0,)
    actions = [[4, 1], [8, 2]]
    np.testing.assert_allclose(
        mapping.positions(actions, seen([1, 0])), [[1, 1], [1.1, 2], [1.3, 2]]
    )
    lagging = seen([0.9, 0], planned=np.array([[1.0, 0]]))
    np.testing.assert_allclose(mapping.positions(actions, lagging)[:, 0], [1, 1.1, 1.3])


@pytest.mark.parametrize("mode", ["absolute", "relative", "velocity"])
def test_actions_are_the_inverse_of_positions(mode):
    action = {"mode": mode, "absolute": ["elbow"], "first_row": 1} | PERCENT
    mapping = joint_map(joints=["elbow", "shoulder"], units="normalized", action=action)
    actions, observation = np.random.default_rng(0).normal(size=(5, 2)), seen([0.3, 0.1])
    chunk = mapping.positions(actions, observation)
    np.testing.assert_allclose(mapping.actions(chunk, observation), actions[1:])


@pytest.mark.parametrize("extent", [0, 0.001])
@pytest.mark.parametrize("pair", [("min", "max"), ("mean", "std")])
def test_a_joint_that_never_moved_in_the_data_gives_sane_values(extent, pair):
    second = [1, extent] if pair[0] == "mean" else [1, 0.5 + extent]
    statistics = {pair[0]: [0, 0.5], pair[1]: second}
    with pytest.warns(UserWarning, match="'elbow' hardly moved"):
        mapping = joint_map(state=statistics, action=statistics)
    assert abs(mapping.state(seen([0, 1.5]))["state"][0, 1]) <= 3
    assert abs(mapping.actions(np.array([[0, 1.5]]), seen([0, 0]))[0, 1]) <= 3
    assert mapping.positions([[0, 2]], seen([0, 1.5]))[0, 1] == pytest.approx(0.5, abs=0.003)


@pytest.mark.parametrize("table", ["state", "action"])
def test_percent_statistics_on_a_robot_in_radians_are_refused_unless_declared(table):
    with pytest.raises(InputError, match=r"'shoulder' span -90\.\.80, .* -2\.\.2 rad"):
        joint_map(**{table: PERCENT}).check_start(np.zeros(2))
    joint_map(units="normalized", **{table: PERCENT}).check_start(np.zeros(2))


def test_radian_statistics_on_a_robot_in_degrees_are_refused_unless_declared():
    robot, radians = arm("deg", 110), {"min": [-1.5, -1], "max": [1.5, 1]}
    with pytest.raises(InputError, match="as radians would"):
        joint_map(robot, action=radians).check_start(np.array([40.0, 0]))
    for units in ("rad", "deg"):
        joint_map(robot, action=radians, units=units).check_start(np.array([40.0, 0]))


def test_without_statistics_a_trial_chunk_shows_the_mismatch(tmp_path):
    with pytest.raises(InputError, match=r"asks for -95 rad at 'elbow', whose range is -2\.\.2"):
        load_policy(fixed_direct(tmp_path, [[1, -95]] * 4), arm()).check_start(np.zeros(2))
    for actions, keys in [([1, -95], {"units": "deg"}), ([3, -5], {}), ([-np.inf, np.inf], {})]:
        load_policy(fixed_direct(tmp_path, [actions] * 4, **keys), arm()).check_start(np.zeros(2))


def test_frames_reach_the_graph_resized_and_channels_first(tmp_path):
    body = "means = ReduceMean<keepdims=0>(eye, axes) out = Identity(means)"
    save_graph(
        tmp_path / "model.onnx", "float[1,2,3,8,6] eye", body, "float[1,2,3] out", axes=[3, 4]
    )
    camera = {"name": "top", "key": "eye", "mean": [0, 0, 0.5], "std": [1, 1, 0.5]}
    names = ["red", "green", "blue"]
    save_manifest(tmp_path, kind="direct", horizon=2, joints=names, camera=[camera])
    policy = load_policy(tmp_path, arm(names=names))
    assert (policy.cameras, policy.history) == (("top",), 2)
    video = np.zeros((2, 48, 64, 3), np.uint8)
    video[0, ..., 0], video[1, ..., 2] = 51, 255
    chunk = policy.predict(seen([0, 0, 0], images={"top": video}))
    np.testing.assert_allclose(chunk, [[0.2, 0, -1], [0, 0, 1]], atol=1e-6)
    with pytest.raises(InputError, match="--camera top=SOURCE"):
        policy.predict(seen([0, 0, 0]))


def test_padding_keeps_a_frame_in_proportion():
    camera = Camera(name="top", size=(8, 8), layout="hwc", dtype="uint8", fit="pad")
    (frame,) = frames(camera, seen([0], images={"top": np.full((1, 20, 40, 3), 9, np.uint8)}), 1)
    assert frame[:, 0, 0].tolist() == [0, 0, 9, 9, 9, 9, 0, 0]
