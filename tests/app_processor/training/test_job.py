"""Seeds, checkpoints, validation, fine-tuning, and what is said of doubtful data."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from tests.app_processor.policies.folders import arm
from tests.app_processor.training.toys import ARM, fork, recipe, swings
from tickguard.app_processor.policies.torch_device import choose_device
from tickguard.app_processor.training import checkpoint, validation
from tickguard.app_processor.training.checks import check_folder
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.job import fit
from tickguard.app_processor.training.loop import Trainer
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.scaling import Scaling
from tickguard.protocol.errors import InputError, TickguardError

STORED = Path(__file__).parents[2] / "fixtures" / "checkpoint-v1"


def weights(trained):
    return torch.cat([x.flatten() for x in trained.model.state_dict().values()])


def interrupt(examples, plan, folder, step):
    done = []
    with pytest.raises(TickguardError, match=f"stopped at step {step}; add --resume"):
        fit(
            examples,
            plan,
            folder=folder,
            progress=lambda *_: done.append(1),
            stop=lambda: len(done) == step,
        )


@pytest.fixture
def cut_short(tmp_path):
    interrupt(fork(), recipe(), tmp_path, 3)
    return tmp_path


def test_a_seed_gives_one_result_and_another_seed_another():
    first, again, other = (weights(fit(fork(), recipe(f"seed={seed}"))) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize(
    "words",
    [
        "flow.times=beta half_life=2 steps=130 batch=4",
        "algorithm=bc bc.head=energy bc.candidates=40 latent.posterior=vq steps=12",
    ],
)
def test_a_resumed_training_ends_with_the_same_weights_and_curve(words, tmp_path):
    examples, plan = fork(60, ["top"]), recipe(words)
    whole = fit(examples, plan)
    interrupt(examples, plan, tmp_path, 7)
    steps = []
    resumed = fit(examples, plan, folder=tmp_path, progress=lambda step, _: steps.append(step))
    assert steps[0] == 8
    assert torch.equal(weights(resumed), weights(whole))
    assert resumed.curve == whole.curve


def test_resuming_with_another_recipe_or_other_data_is_refused(cut_short):
    before = (cut_short / checkpoint.FILE_NAME).read_bytes()
    with pytest.raises(InputError, match=r"flow\.sigma: 0\.1, but this training began with 0\.0"):
        fit(fork(), recipe("flow.sigma=0.1"), folder=cut_short)
    with pytest.raises(InputError, match="began with other data"):
        fit(fork().take(np.arange(400)[::-1]), recipe(), folder=cut_short)
    assert (cut_short / checkpoint.FILE_NAME).read_bytes() == before


def test_only_a_new_folder_or_an_unfinished_training_is_written_to(cut_short, tmp_path_factory):
    check_folder(cut_short, resume=True)
    with pytest.raises(InputError, match="unfinished training; add --resume"):
        check_folder(cut_short, resume=False)
    for name, message in (("policy.toml", "already holds a policy"), ("notes", "other files")):
        (file := tmp_path_factory.mktemp("out") / name).touch()
        with pytest.raises(InputError, match=message):
            check_folder(file.parent, resume=True)
    with pytest.raises(InputError, match="cannot hold a policy"):
        check_folder(file / "below", resume=False)


@pytest.mark.parametrize("damage", ["truncated", "pickle", "foreign", "lacking", "newer"])
def test_a_bad_checkpoint_is_named_and_never_unpickled(cut_short, damage):
    path = cut_short / checkpoint.FILE_NAME
    header, tensors = checkpoint.read_checkpoint(cut_short)
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:-100])
    elif damage == "pickle":
        torch.save(tensors, path)
    elif damage == "foreign":
        save_file(tensors, path)
    elif damage == "lacking":
        del tensors["average.network.last.bias"]
        checkpoint.write_checkpoint(cut_short, header, tensors)
    else:
        text = header.model_dump_json().replace('"version":1', '"version":2')
        save_file(tensors, path, {checkpoint.KEY: text})
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: (damaged|version)"):
        checkpoint.load_model(cut_short)


def test_a_checkpoint_of_version_1_still_loads_and_resumes(tmp_path):
    """It is of `fork()`, stopped at step 150 of 160."""
    model, examples = checkpoint.load_model(STORED), fork()
    assert np.abs(validation.predictions(model, examples)[:, -1, 1:]).mean() < 0.05
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    steps = []
    fit(examples, model.recipe, folder=tmp_path, progress=lambda step, _: steps.append(step))
    assert steps == list(range(151, 161))


def trainer_of(examples, plan):
    rows = np.arange(len(examples))
    return Trainer(Model(plan, Scaling.fit(examples, rows, plan)), examples, rows)


def test_the_average_forgets_over_a_fiftieth_of_the_steps():
    trainer = trainer_of(fork(), recipe("steps=500"))
    expected = trainer.model.network.last.bias.detach().clone()
    for _ in range(10):
        trainer.advance()
        expected += (trainer.model.network.last.bias.detach() - expected) / 10
    assert torch.allclose(trainer.average.network.last.bias, expected, atol=1e-7)
    assert not torch.allclose(trainer.model.network.last.bias, expected, atol=1e-4)


def test_an_episode_is_drawn_half_as_often_as_one_a_half_life_later():
    examples = fork()
    rows = trainer_of(examples, recipe("half_life=3 batch=16384")).draw_rows()
    expected = 2 ** (np.arange(10) / 3)
    shares = np.bincount(examples.episodes[rows]) / len(rows)
    assert shares == pytest.approx(expected / expected.sum(), abs=0.01)


@pytest.mark.parametrize(("episodes", "share", "held"), [(2, 0.1, 1), (50, 0.2, 10), (9, 0, 0)])
def test_whole_episodes_are_held_out_but_never_the_newest(episodes, share, held):
    examples = replace(fork(), episodes=np.arange(400) * episodes // 400)
    trained, out = (set(examples.episodes[rows]) for rows in examples.split(share))
    assert (len(out), len(trained)) == (held, episodes - held)
    assert episodes - 1 in trained


def test_held_out_episodes_have_no_effect_on_the_weights():
    examples, plan = fork(), recipe("algorithm=bc bc.head=tokens")
    actions = examples.actions.copy()
    actions[examples.split(plan.validation)[1]] += 0.3
    plain, shifted = fit(examples, plan), fit(replace(examples, actions=actions), plan)
    assert torch.equal(weights(plain), weights(shifted))
    assert shifted.errors["policy"] > plain.errors["policy"]


def test_the_rules_of_thumb_are_exact_on_their_own_motion():
    model, examples = fit(fork(), recipe()).model, fork()
    line = examples.states[:, :1] + 0.04 * np.arange(6)[:, None]
    errors = validation.errors(model, replace(examples, states=line[:, :2], actions=line[:, 1:]))
    assert errors["constant_velocity"] == pytest.approx(0, abs=1e-9)
    assert errors["hold_still"] == pytest.approx(np.sqrt(np.mean(np.arange(5) ** 2)))


def test_one_row_of_history_gives_no_figure_for_constant_velocity():
    examples = replace(fork(), states=fork().states[:, -1:])
    assert fit(examples, recipe("history=1")).errors.keys() == {"policy", "hold_still"}


def test_fine_tuning_starts_from_the_policy_and_follows_the_recent_episodes():
    examples, plan = fork(), recipe("algorithm=bc steps=100 learning_rate=0.01 validation=0")
    start = fit(examples, plan)
    still = plan.model_copy(update={"steps": 1, "learning_rate": 1e-9, "seed": 5})
    assert torch.allclose(weights(fit(examples, still, start=start.model)), weights(start))

    # Of late the arm has always gone right.
    ordered = examples.take(np.argsort(swings(examples.actions, examples)))
    ordered = replace(ordered, episodes=examples.episodes)
    tuned = fit(ordered, plan.model_copy(update={"half_life": 1}), start=start.model).model
    assert swings(validation.predictions(tuned, examples), examples).mean() > 0.4


@pytest.mark.parametrize(
    ("words", "change", "message"),
    [
        ("width=48", {}, "width: 48, but the policy to fine-tune has 32"),
        ("flow.reverse=true", {}, "flow.reverse: True, but"),
        ("", {"rate_hz": 6}, "rate_hz: the data has 6, but"),
        ("", {"profile": arm("deg", names=ARM.names)}, "units: the data has"),
        ("", {"images": fork(cameras=["top"]).images}, "cameras: the data has"),
    ],
)
def test_fine_tuning_refuses_what_would_change_the_weights_meaning(words, change, message):
    with pytest.raises(InputError, match=message):
        fit(replace(fork(), **change), recipe(words), start=fit(fork(), recipe()).model)


def test_a_constant_joint_is_held_wherever_it_stands():
    examples = fork()
    examples.actions[..., 1] = examples.states[..., 1] = 0.25
    with pytest.warns(UserWarning, match="'lift' is constant in the data"):
        model = fit(examples, recipe()).model
    assert model.scaling.settings()["hold"] == ("lift",)
    before = validation.predictions(model, examples)
    examples.states[..., 1] = -1.5
    after = validation.predictions(model, examples)
    assert (after[..., 1] == -1.5).all()
    assert (after[..., ::2] == before[..., ::2]).all()
    with pytest.raises(InputError, match="no joint moves"):
        fit(replace(examples, actions=0 * examples.actions), recipe())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episodes": None}, "one episode only"),
        ({"rate_hz": 30}, "ends before the lease of 500 ms"),
        ({"actions": np.add(fork().actions, [0, 0, 2])}, "of the actions of 'gripper' lie outside"),
        ({"states": fork().states * [1, 0, 1]}, "the state of 'lift' is constant although"),
        ({"images": {"top": np.zeros((400, 8, 8, 3), np.uint8)}}, "'top' shows one picture"),
        ({}, "no better than holding still"),
    ],
)
def test_doubts_are_warned_of(change, message):
    with pytest.warns(UserWarning, match=message):
        fit(replace(fork(), **change), recipe())


def test_a_diverging_run_stops_with_advice():
    with pytest.raises(TickguardError, match=r"diverged at step \d+; lower the learning rate"):
        fit(fork(), recipe("steps=50 learning_rate=1e12"))


@pytest.mark.parametrize("field", ["states", "actions"])
@pytest.mark.parametrize("bad", [np.zeros((8, 2, 5)), np.full((8, 2, 3), np.nan)])
def test_bad_examples_are_refused(field, bad):
    arrays = {"states": np.zeros((8, 2, 3)), "actions": np.zeros((8, 2, 3)), field: bad}
    with pytest.raises(InputError, match=f"{field}: (shape|some values are not finite)"):
        Examples(ARM, 30, **arrays)


def test_a_gpu_is_chosen_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cpu")] == ["cuda", "cpu"]
    with pytest.warns(UserWarning, match="no mps here; falling back to CPU"):
        assert choose_device("mps").type == "cpu"
    with pytest.raises(InputError, match="did you mean 'cuda'"):
        choose_device("cuda0")


def test_scaling_in_parts_is_that_of_the_whole(monkeypatch):
    examples = fork()
    rows = np.arange(len(examples))
    whole = Scaling.fit(examples, rows, recipe())
    moves = examples.actions - examples.states[:, -1:]
    assert whole.action[1] == pytest.approx(moves.std(axis=(0, 1)), rel=1e-5)
    actions = whole.tensors(examples)[1]
    monkeypatch.setattr("tickguard.app_processor.training.scaling.AT_ONCE", 7)
    assert Scaling.fit(examples, rows, recipe()) == whole
    assert torch.equal(whole.tensors(examples)[1], actions)
