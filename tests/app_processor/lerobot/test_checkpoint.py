import json
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from tickguard.app_processor.lerobot.checkpoint import Checkpoint
from tickguard.app_processor.lerobot.describe import describe
from tickguard.app_processor.lerobot.importing import import_checkpoint
from tickguard.app_processor.policies.loading import load_policy
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import read_profile

ARM = read_profile("so101")
STATE = {"observation.state": {"type": "STATE", "shape": [6]}}
CONFIG = {
    "type": "act",
    "input_features": STATE | {"observation.images.top": {"type": "VISUAL", "shape": [3, 48, 64]}},
    "output_features": {"action": {"type": "ACTION", "shape": [6]}},
}
DECLARED = {"rate": 30, "joints": ARM.names, "units": ["normalized"]}
PRE = "policy_preprocessor.json"


def write(folder, changes=None):
    files = {"config.json": CONFIG, "model.safetensors": "", PRE: {"steps": []}}
    files |= {"policy_postprocessor.json": {"steps": []}} | (changes or {})
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def reading(**features):
    return {"config.json": CONFIG | {"input_features": STATE | features}}


def with_state_file(name):
    return {PRE: {"steps": [{"registry_name": "normalizer_processor", "state_file": name}]}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"config.json": None}, "has no config.json"),
        ({"config.json": "{"}, "config.json: Invalid JSON"),
        ({"config.json": {"model_type": "bert"}}, "config.json: type: Field required"),
        ({"model.safetensors": None}, "no model.safetensors$"),
        ({"model.safetensors": None, "model.pt": ""}, "model.pt is a pickle"),
        ({PRE: None}, f"{PRE}: No such file"),
        ({PRE: {"steps": [{"class": "my.Step"}]}}, "step 1 names code to import"),
        (with_state_file("stats.safetensors"), "stats.safetensors: no such file"),
        (with_state_file("../stats.safetensors"), "leads outside the checkpoint"),
        (reading(world={"type": "ENV", "shape": [4]}), "reads 'world'"),
        (reading(depth={"type": "VISUAL", "shape": [1, 8, 8]}), "not an RGB image"),
        (reading(**{"observation.state": {"type": "STATE", "shape": [9]}}), "has 9 numbers"),
    ],
)
def test_a_bad_checkpoint_is_refused_before_lerobot_is_needed(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        import_checkpoint(write(tmp_path / "in", changes), ARM, tmp_path / "out", **DECLARED)


def test_a_checkpoint_for_another_robot_is_refused(tmp_path):
    with pytest.raises(InputError, match="6 numbers, but there are 7 joints"):
        describe(Checkpoint(write(tmp_path)), read_profile("panda"))


def test_an_existing_folder_is_not_overwritten(tmp_path):
    with pytest.raises(InputError, match="already exists"):
        import_checkpoint(write(tmp_path), ARM, tmp_path, **DECLARED)


def test_without_lerobot_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lerobot", None)
    with pytest.raises(InputError, match="pip install 'lerobot"):
        load_policy(write(tmp_path), ARM)


@pytest.mark.parametrize(
    ("place", "part"), [("me/cubes", None), ("hub/datasets--me--cubes/snapshots/1f/red", "red")]
)
def test_rate_and_names_come_from_the_training_data_if_here(tmp_path, monkeypatch, place, part):
    names = [f"main_{name}" for name in reversed(ARM.names)]
    features = {"action": {"names": names}, "observation.state": {"names": list(ARM.names)}}
    info = {"codebase_version": "v3.0", "fps": 15, "data_path": "", "features": features}
    training = {"dataset": {"repo_id": "me/cubes", "root": None, "subfolder": part}}
    folder = tmp_path / "checkpoints/last/pretrained_model"
    write(folder, {"train_config.json": training, f"cache/{place}/meta/info.json": info})
    monkeypatch.setenv("HF_LEROBOT_HOME", str(folder / "cache"))
    manifest = describe(Checkpoint(tmp_path), ARM, units=["normalized"])
    assert (manifest.rate_hz, manifest.joints) == (15, ARM.names[::-1])
    assert manifest.state_joints == ARM.names
    assert [(camera.name, camera.size) for camera in manifest.cameras] == [("top", (48, 64))]


def test_whatever_is_assumed_is_announced(tmp_path):
    checkpoint = Checkpoint(write(tmp_path))
    with pytest.warns(UserWarning, match="assuming 30 Hz .* joint order .* units"):
        describe(checkpoint, ARM)
    with pytest.warns(UserWarning, match="--units deg,deg,deg,deg,deg,normalized"):
        describe(checkpoint, ARM, **DECLARED | {"units": ["deg"]})


def tuned(folder, renames=None, state=32, action=6, recorded=None, statistics=None):
    """A fine-tuned pi0, with its base's three cameras. `recorded` are its dataset's features."""
    image = {"type": "VISUAL", "shape": [3, 224, 224]}
    inputs = {f"observation.images.{name}": image for name in ("one", "two", "three")}
    inputs["observation.state"] = {"type": "STATE", "shape": [state]}
    outputs = {"action": {"type": "ACTION", "shape": [action]}}
    renames = {f"observation.images.{a}": f"observation.images.{b}" for a, b in renames or ()}
    steps = [
        {"registry_name": "rename_observations_processor", "config": {"rename_map": renames}},
        {"registry_name": "normalizer_processor", "state_file": "statistics"},
    ]
    info = {"codebase_version": "v3.0", "fps": 15, "data_path": "", "features": recorded}
    config = {"type": "pi0", "input_features": inputs, "output_features": outputs}
    write(folder, {"config.json": config, PRE: {"steps": steps}, "meta/info.json": info})
    means = {f"{key}.mean": np.zeros(width) for key, width in (statistics or {}).items()}
    save_file(means, folder / "statistics")
    return Checkpoint(folder), ARM


def images(*names):
    return {f"observation.images.{name}": {} for name in names}


@pytest.mark.parametrize(
    ("renames", "recorded", "expected"),
    [
        ([("front", "one")], ["front", "three", "unread"], ["front", "three"]),
        ([("front", "one"), ("gone", "two")], ["front"], ["front"]),
        ([("one", "two")], ["one"], ["one"]),
        ([], ["two"], ["two"]),
    ],
)
def test_a_tuned_models_cameras_are_its_datas_at_any_size(tmp_path, renames, recorded, expected):
    found = tuned(tmp_path, renames, recorded=images(*recorded))
    cameras = describe(*found, dataset=tmp_path, **DECLARED).cameras
    assert [(camera.name, camera.size) for camera in cameras] == [(name, None) for name in expected]


def test_cameras_that_nothing_tells_of_are_an_announced_assumption(tmp_path):
    with pytest.warns(UserWarning, match="trained without two and three"):
        describe(*tuned(tmp_path, [("front", "one")]), **DECLARED)


@pytest.mark.parametrize("statistics", [{}, {"observation.state": 6}, {"observation.state": 32}])
def test_a_state_padded_to_32_is_the_joints(tmp_path, statistics):
    assert describe(*tuned(tmp_path, statistics=statistics), **DECLARED).state_joints == ARM.names


def test_padded_actions_need_names(tmp_path):
    found = tuned(tmp_path, action=32)
    with pytest.raises(InputError, match="--joints"):
        describe(*found, rate=30, units=["normalized"])
    assert describe(*found, **DECLARED).joints == ARM.names


def test_the_advice_for_a_wider_state_can_be_followed(tmp_path):
    recorded = {"action": {"names": ["m1", "m2"]}}
    recorded["observation.state"] = {"names": ["m2", "m1", "gripper"]}
    found = tuned(tmp_path, action=2, recorded=recorded, statistics={"observation.state": 3})
    declared = DECLARED | {"joints": ARM.names[:2]}
    with pytest.raises(InputError, match="--dataset"):
        describe(*found, **declared)
    with pytest.warns(UserWarning, match="does not move"):
        manifest = describe(*found, dataset=tmp_path, **declared)
    assert manifest.state_joints == ("shoulder_lift", "shoulder_pan", "gripper")


def test_the_training_data_is_found_in_a_moved_cache(tmp_path, monkeypatch):
    info = {"codebase_version": "v3.0", "fps": 15, "data_path": "", "features": {}}
    files = {"train_config.json": {"dataset": {"repo_id": "me/cubes"}}}
    write(tmp_path, files | {"huggingface/lerobot/me/cubes/meta/info.json": info})
    monkeypatch.setattr("os.environ", {"XDG_CACHE_HOME": str(tmp_path)})
    assert Checkpoint(tmp_path).training_data().fps == 15
