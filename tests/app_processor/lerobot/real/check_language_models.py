import numpy as np
import pytest

from tests.app_processor.lerobot.real.language_makers import Tuned
from tests.app_processor.lerobot.real.makers import ARM, DECLARED, edit
from tickguard.app_processor.lerobot.importing import import_checkpoint
from tickguard.app_processor.policies.loading import load_policy
from tickguard.protocol.errors import InputError


def imported(tuned, tmp_path):
    import_checkpoint(tuned.folder, ARM, tmp_path / "out", **DECLARED)
    return load_policy(tmp_path / "out", ARM, seams="none")


def assert_acts_alike(policy, tuned):
    observation = tuned.observation()
    policy.reset(0)
    np.testing.assert_allclose(policy.predict(observation), tuned.rollout(observation), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "cameras", "renames", "options"),
    [
        ("smolvla", ("front", "side"), {"front": "camera1", "side": "camera2"}, {"state": 3}),
        ("smolvla", ("front", "camera2"), {"front": "camera1"}, {"state": 3}),
        ("smolvla", ("camera1",), {}, {"state": 6, "empty_cameras": 1}),
        ("pi0", ("camera1", "wrist"), {"wrist": "camera3"}, {}),
        ("pi0", ("camera1",), {}, {"padded": True}),
        ("pi05", ("camera1", "camera2"), {}, {}),
        ("pi05", ("camera1",), {}, {"use_relative_actions": True}),
    ],
    ids=str,
)
def test_a_fine_tuned_model_acts_as_in_lerobot(tmp_path, capsys, kind, cameras, renames, options):
    tuned = Tuned(tmp_path, kind, cameras, renames, **options)
    capsys.readouterr()
    policy = imported(tuned, tmp_path)
    assert capsys.readouterr().out == ""  # it may be carrying JSON
    assert policy.cameras == cameras
    assert_acts_alike(policy, tuned)


def test_a_camera_that_the_checkpoint_does_not_tell_of_is_used_if_given(tmp_path):
    tuned = Tuned(tmp_path, "smolvla", ("front",), {"front": "camera1"}, state=3)
    tuned.cameras += ("camera3",)
    policy = imported(tuned, tmp_path)
    assert policy.cameras == ("front",)
    assert_acts_alike(policy, tuned)


def test_a_declared_padding_does_not_reach_the_prompt(tmp_path):
    tuned = Tuned(tmp_path, "pi05", ("camera1",))
    (tmp_path / "policy.toml").write_text(
        'kind="lerobot"\nmodel="tuned"\nrate_hz=25\njoints=["c","a","b"]\nunits="deg"\n'
        "[state]\nwidth=32\n"
    )
    assert_acts_alike(load_policy(tmp_path, ARM, seams="none"), tuned)


@pytest.mark.parametrize("kind", ["pi0", "pi05"])
def test_weights_that_lerobot_would_leave_random_are_refused(tmp_path, kind):
    tuned = Tuned(tmp_path, kind, ("camera1",))
    edit(tuned.folder / "config.json", max_action_dim=16)
    with pytest.raises(InputError, match=r"does not fit config\.json: .*size mismatch"):
        imported(tuned, tmp_path)


def test_a_memory_of_every_frame_is_refused(tmp_path):
    tuned = Tuned(tmp_path, "pi05", ("camera1",), use_proprioceptive_memory=True)
    with pytest.raises(InputError, match="keeps its history"):
        imported(tuned, tmp_path)
