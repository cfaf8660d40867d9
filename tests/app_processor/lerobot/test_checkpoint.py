import json
import sys

import pytest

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
