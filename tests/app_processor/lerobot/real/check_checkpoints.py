import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from lerobot.processor import AbsoluteActionsProcessorStep, RelativeActionsProcessorStep
from safetensors.torch import load_file, save_file

from tests.app_processor.lerobot.real.makers import (
    ARM,
    DECLARED,
    SIZE,
    SMALL,
    Trained,
    edit,
    statistics,
)
from tickguard import cli
from tickguard.app_processor.holds.probes import answers
from tickguard.app_processor.lerobot import graphs
from tickguard.app_processor.lerobot.importing import import_checkpoint
from tickguard.app_processor.policies.loading import load_policy
from tickguard.app_processor.policies.manifest import read_manifest
from tickguard.hil.benchmarks import lerobot_peer
from tickguard.protocol.errors import InputError

ATOL = 1e-4  # rad


@pytest.fixture(scope="module")
def act(tmp_path_factory):
    return Trained(tmp_path_factory.mktemp("act"), "act", cameras=("top", "wrist"))


@pytest.fixture(scope="module")
def diffusion(tmp_path_factory):
    options = {"resize_shape": (48, 64), "crop_ratio": 0.9, "use_group_norm": True}
    return Trained(tmp_path_factory.mktemp("ddpm"), "diffusion", ("top", "wrist"), **options)


@pytest.fixture
def copy(act, tmp_path):
    return shutil.copytree(act.folder, tmp_path / "copy")


def imported(folder, tmp_path, **options):
    result = import_checkpoint(folder, ARM, tmp_path / "out", **DECLARED | options)
    return result, load_policy(tmp_path / "out", ARM, seams="none")


def assert_acts_alike(policy, trained, rows):
    observation = trained.observation()
    policy.reset(0)
    chunk = policy.predict(observation)
    np.testing.assert_allclose(chunk, trained.rollout(observation, rows), atol=ATOL)


def test_act_gives_lerobots_actions_and_runs_without_torch(act, tmp_path):
    result, policy = imported(act.folder, tmp_path)
    assert result.error < 1e-5
    assert (policy.rate_hz, policy.horizon, policy.cameras) == (25, 10, ("top", "wrist"))
    assert_acts_alike(policy, act, 10)
    code = (
        "import sys; sys.modules.update(torch=None, lerobot=None)\n"
        "from tickguard.app_processor.policies.loading import load_policy\n"
        "from tickguard.protocol.robot.profile import Profile\n"
        "load_policy(sys.argv[1], Profile.model_validate_json(sys.argv[2]))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "out", ARM.to_json()], check=True)


def test_act_may_have_cameras_of_two_sizes(act, copy, tmp_path):
    features = json.loads((copy / "config.json").read_text())["input_features"]
    features["observation.images.wrist"]["shape"] = [3, 96, 64]
    edit(copy / "config.json", input_features=features)
    result, _ = imported(copy, tmp_path)
    assert [camera.size for camera in result.manifest.cameras] == [(64, 96), (96, 64)]
    assert result.error < 1e-5


def test_the_benchmark_times_an_imported_checkpoint_beside_lerobot(tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot_peer, "FRAME", SIZE)
    options = SMALL["diffusion"] | {"vision_backbone": "resnet10"}
    figures = lerobot_peer.compare("diffusion", tmp_path, 1, int8=False, **options)
    assert figures["speedup"] == figures["peer_ms"] / figures["ours_ms"]
    assert figures["parity_error"] < 1e-4
    assert figures["steps"] == 10


def test_ddpm_is_kept_as_trained_in_two_graphs(diffusion, tmp_path):
    result, policy = imported(diffusion.folder, tmp_path)
    manifest = read_manifest(tmp_path / "out")
    assert (manifest.diffusion.sampler, manifest.encoder) == ("ddpm", "encoder.onnx")
    assert (policy.steps, policy.history, policy.horizon) == (100, 2, 7)
    assert result.error < 1e-4


def test_fewer_steps_give_lerobots_ddim_actions(diffusion, tmp_path):
    _, policy = imported(diffusion.folder, tmp_path, steps=5)
    options = {"resize_shape": (48, 64), "crop_ratio": 0.9, "use_group_norm": True}
    options |= {"noise_scheduler_type": "DDIM", "num_inference_steps": 5}
    ddim = Trained(tmp_path / "ddim", "diffusion", diffusion.cameras, **options)
    ddim.policy.diffusion.noise_scheduler.register_to_config(timestep_spacing="trailing")
    noise = torch.tensor(np.random.default_rng(3).standard_normal((1, 8, 3))).float()
    policy.reset(3)
    expected = ddim.rollout(ddim.observation(), 7, noise=noise)
    np.testing.assert_allclose(policy.predict(ddim.observation()), expected, atol=ATOL)


def test_quantiles_renamed_cameras_and_relative_actions_carry_over(tmp_path):
    modes = {"STATE": "QUANTILES", "ACTION": "QUANTILE10", "VISUAL": "MIN_MAX"}
    trained = Trained(tmp_path / "act", "act", modes=modes)
    relative = RelativeActionsProcessorStep(True, ["b."], DECLARED["joints"])
    trained.before.steps.insert(-1, relative)
    trained.after.steps.insert(1, AbsoluteActionsProcessorStep(True, relative))
    trained.before.steps[0].rename_map = {"observation.images.front": "observation.images.top"}
    trained.cameras = ("front",)
    trained.save()
    result, policy = imported(trained.folder, tmp_path)
    assert (result.manifest.action.mode, result.manifest.action.absolute) == ("relative", ("b",))
    assert_acts_alike(policy, trained, 10)


def test_ensembling_keeps_the_checkpoints_coefficient(tmp_path):
    trained = Trained(tmp_path / "act", "act", temporal_ensemble_coeff=-0.7, n_action_steps=1)
    _, plain = imported(trained.folder, tmp_path)
    policy, theirs = load_policy(tmp_path / "out", ARM), trained.policy.temporal_ensembler
    for row in range(3):
        seen = replace(trained.observation(), time=row / 25, planned=np.zeros((1, 3)))
        expected = theirs.update(torch.tensor(plain.predict(seen))[None])[0]
        np.testing.assert_allclose(policy.predict(seen)[0], expected, atol=1e-6)


def test_an_old_checkpoint_has_its_statistics_among_the_weights(act, copy, tmp_path):
    weights = load_file(copy / "model.safetensors")
    for key, held in act.stats.items():
        owners = ["normalize_targets", "unnormalize_outputs"]
        for owner in owners if key == "action" else ["normalize_inputs"]:
            for name in ("mean", "std"):
                weights[f"{owner}.buffer_{key.replace('.', '_')}.{name}"] = held[name].clone()
    for file in copy.glob("policy_p*"):
        file.unlink()
    with pytest.raises(InputError, match=r"'mean' of 'observation\.state' is missing"):
        imported(copy, tmp_path)
    save_file(weights, copy / "model.safetensors")
    assert_acts_alike(imported(copy, tmp_path)[1], act, 10)


def test_joints_that_never_moved_give_a_warning_and_sane_actions(tmp_path):
    stats = statistics(["top"], spread=(40.0, 0.0, 0.0005))
    trained = Trained(tmp_path / "act", "act", stats=stats)
    with pytest.warns(UserWarning, match="'a', 'b' hardly moved"):
        _, converted = imported(trained.folder, tmp_path)
    (tmp_path / "policy.toml").write_text(
        'kind="lerobot"\nmodel="act"\nrate_hz=25\njoints=["c","a","b"]\nunits="deg"\n'
    )
    with pytest.warns(UserWarning, match="'a', 'b' hardly moved"):
        original = load_policy(tmp_path, ARM)
    observation = trained.observation()
    np.testing.assert_allclose(
        original.predict(observation), converted.predict(observation), atol=1e-3
    )


@pytest.fixture
def command(act, tmp_path, monkeypatch, capsys):
    def run(*options):
        words = ["import", act.folder, "--robot", "so101", "--out", tmp_path / "out", *options]
        words += ["--joints", "elbow_flex,shoulder_pan,shoulder_lift", "--units", "deg"]
        monkeypatch.setattr(sys, "argv", ["tickguard", *map(str, words), "--rate", "25"])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_command_reports_its_parity(command, tmp_path):
    status, out, err = command("--json")
    facts = json.loads(out)
    assert status == 0
    assert "does not move wrist_flex, wrist_roll, gripper" in err
    assert (facts["kind"], facts["rate_hz"], facts["cameras"]) == ("direct", 25, ["top", "wrist"])
    assert facts["parity_error"] < 1e-5
    assert read_manifest(tmp_path / "out").hold == ("wrist_flex", "wrist_roll", "gripper")


def test_a_wrong_conversion_fails_parity_and_leaves_nothing(command, tmp_path, monkeypatch):
    def spoil(model, folder, export=graphs.export_act):
        model.policy.model.action_head.bias.data += 0.05
        return export(model, folder)

    monkeypatch.setattr(graphs, "export_act", spoil)
    status, _, err = command()
    assert status == 1
    assert "differs from LeRobot" in err
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*Residual VQ")
def test_another_kind_of_policy_runs_under_torch_with_its_history(tmp_path):
    trained = Trained(tmp_path / "vqbet", "vqbet")
    result, policy = imported(trained.folder, tmp_path)
    assert (result.manifest.kind, result.error, policy.history) == ("lerobot", None, 3)
    assert_acts_alike(policy, trained, 5)


def test_a_bare_checkpoint_says_what_it_assumes_and_where_it_runs(diffusion, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="assuming 30 Hz|falling back to CPU") as heard:
        policy = load_policy(diffusion.folder, ARM, device="cuda", steps=2)
    assert len([w for w in heard if w.category is UserWarning]) == 2
    assert policy.predict(diffusion.observation()).shape == (7, 3)
    with pytest.raises(InputError, match="declare the policy's `units`"):
        policy.check_start(ARM.home)


@pytest.mark.filterwarnings("ignore:.*assum")
def test_diffusion_gives_a_hold_samples_that_a_seed_fixes_and_act_gives_one(act, diffusion):
    for trained, varies in ((act, False), (diffusion, True)):
        policy = load_policy(trained.folder, ARM, steps=2 if varies else None)
        first, again = (answers(policy, [trained.observation()], 2) for _ in range(2))
        assert np.array_equal(first, again)
        assert np.ptp(first, axis=1).any() == varies


def change_tensor(file, name, change):
    tensors = load_file(file)
    tensors[name] = change(tensors[name])
    save_file({key: value for key, value in tensors.items() if value is not None}, file)


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-10])


def unnormaliser(folder):
    steps = json.loads((folder / "policy_postprocessor.json").read_text())["steps"]
    return folder / steps[0]["state_file"]


BIAS = "model.action_head.bias"
DAMAGE = {
    "model.safetensors: damaged or cut short": lambda f: cut_short(f / "model.safetensors"),
    "unnormalizer.*: damaged or cut short": lambda f: cut_short(unnormaliser(f)),
    "does not fit config.json: .*size mismatch": lambda f: edit(f / "config.json", dim_model=64),
    f"does not fit config.json: .*{BIAS}": lambda f: change_tensor(
        f / "model.safetensors", BIAS, lambda _: None
    ),
    f"'{BIAS}' are not finite": lambda f: change_tensor(
        f / "model.safetensors", BIAS, lambda bias: bias * torch.nan
    ),
    "'std' of 'action' is missing": lambda f: change_tensor(
        unnormaliser(f), "action.std", lambda _: None
    ),
    "'std' of 'action' is not finite": lambda f: change_tensor(
        unnormaliser(f), "action.std", lambda std: std / 0
    ),
    "'mean' of 'action' has 2 numbers": lambda f: change_tensor(
        unnormaliser(f), "action.mean", lambda mean: mean[:2].clone()
    ),
    "config.json: not a configuration.*'octopus'": lambda f: edit(
        f / "config.json", type="octopus"
    ),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_checkpoint_is_refused_with_the_cause(copy, tmp_path, message):
    DAMAGE[message](copy)
    with pytest.raises(InputError, match=message):
        imported(copy, tmp_path)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"units": ["rad"]}, "declare the policy's `units`"), ({"steps": 5}, "not sample in steps")],
)
def test_options_that_do_not_fit_are_refused(act, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        imported(act.folder, tmp_path, **options)
