"""Learning from runs in which an operator took over."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.app_processor.record.synthetic import ARM, make_rows, record, set_state
from tests.app_processor.training import toys
from tickguard.app_processor.training import job
from tickguard.app_processor.training.from_files import read_examples
from tickguard.app_processor.training.loop import Trainer
from tickguard.app_processor.training.recipe import Recipe
from tickguard.cli import app
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError

RECIPE, SPEED = Recipe(rate_hz=10, horizon=5), 3e-4  # rad a tick, so a pose tells its tick
TICKS = np.arange(6000)


def run(folder, *takeovers, outcome=None, moving=TICKS, stop=slice(0), **about):
    """The operator has control from each even one of the ticks `takeovers` to the next."""
    events = [(t, "control", ("operator", "policy")[i % 2]) for i, t in enumerate(takeovers)]
    if outcome:
        events = [(0, "episode", "episode 1: start"), *events]
        events.append((5999, "episode", f"episode 1: {outcome}"))
    rows = make_rows(len(TICKS), command=np.outer(moving * SPEED, [1, 1]))
    set_state(rows, stop, wire.HOLD)
    record(folder, rows, events=events, about={"policy": "cloned"} | about)
    return folder


def export(folder, *runs):
    line = ["export", *map(str, runs), "--lerobot", str(folder)]
    assert CliRunner().invoke(app, line, catch_exceptions=False).exit_code == 0
    return folder


def ticks(positions):
    return np.rint(positions[..., 0] / SPEED).astype(int)


def begins(examples):
    return ticks(examples.actions[:, 0]).tolist()


@pytest.mark.parametrize("exported", [False, True])
def test_only_the_operators_chunks_are_learned_and_the_policys_rows_are_history(tmp_path, exported):
    path = run(tmp_path / "run", 1000, 2000, 5000)
    if exported:
        path = export(tmp_path / "set", path)
    examples = read_examples([path], ARM, RECIPE)
    assert begins(examples) == [*range(1000, 1600, 100), *range(5000, 6000, 100)]
    assert ticks(examples.actions[5]).tolist() == [1500, 1600, 1700, 1800, 1900]
    assert ticks(examples.states[0] + 0.01).tolist() == [900, 1000]
    assert examples.is_correction.all()


def test_a_networks_own_run_is_no_demonstration_beside_an_operators_but_a_scripts_is(tmp_path):
    alone, helped = run(tmp_path / "alone"), run(tmp_path / "helped", 5000)
    script = run(tmp_path / "script", policy="python:expert.py:expert")
    teleop = run(tmp_path / "teleop", policy="actions")
    assert len(read_examples([alone], ARM, RECIPE)) == 60
    with pytest.warns(UserWarning, match="alone: episode 0: .* ran by itself are left out: 1"):
        examples = read_examples([script, teleop, alone, helped], ARM, RECIPE)
    assert examples.is_correction.tolist() == [False] * 120 + [True] * 10
    corrected = run(tmp_path / "corrected", 5000, policy="python:learner.py:policy")
    assert len(read_examples([corrected], ARM, RECIPE)) == 10
    with pytest.raises(InputError, match=r"nothing to learn from: .* ran by itself"):
        read_examples([run(tmp_path / "trial", command="eval", outcome="success")], ARM, RECIPE)


def test_a_scripts_run_is_still_a_demonstration_in_an_export(tmp_path):
    script = run(tmp_path / "script", policy="python:expert.py:expert")
    data = export(tmp_path / "set", script, run(tmp_path / "alone"), run(tmp_path / "helped", 5000))
    with pytest.warns(UserWarning, match="episode 1: .* ran by itself are left out: 1"):
        examples = read_examples([data], ARM, RECIPE)
    assert examples.is_correction.tolist() == [False] * 60 + [True] * 10


def test_an_episode_that_an_evaluation_dropped_counts_as_a_failure(tmp_path):
    dropped = run(tmp_path / "a", 1000, 2000, 5000, outcome="end", command="eval")
    assert begins(read_examples([dropped], ARM, RECIPE)) == list(range(1000, 1600, 100))
    with pytest.warns(UserWarning, match="left out: 1"), pytest.raises(InputError, match="no epis"):
        export(tmp_path / "set", dropped)


def test_a_failure_keeps_the_corrections_that_were_handed_back(tmp_path):
    failed = run(tmp_path / "a", 1000, 2000, 5000, outcome="failure")
    botched = run(tmp_path / "b", policy="actions", outcome="failure")
    with pytest.warns(UserWarning, match="marked failure are left out: 1"):
        examples = read_examples([failed, botched], ARM, RECIPE)
    assert begins(examples) == list(range(1000, 1600, 100))


def test_the_wait_for_the_operators_hand_and_too_short_a_correction_are_left_out(tmp_path):
    waits = TICKS - (TICKS - 1100).clip(0, 900)  # it stands from tick 1100 to 2000
    with pytest.warns(UserWarning, match="move for under a chunk"):
        examples = read_examples([run(tmp_path, 1000, 3000, 4000, 4300, moving=waits)], ARM, RECIPE)
    assert begins(examples) == list(range(1100, 1700, 100))


def test_an_episode_is_held_out_whole_and_never_beside_its_copy(tmp_path):
    for number in range(3):
        run(tmp_path / str(number), 1000, 2000, 4000, moving=TICKS + number, stop=slice(2500, 3000))
    examples = read_examples([tmp_path], ARM, RECIPE)
    assert len(examples.split(0.3)[1]) == len(examples) // 3
    for number in range(3):
        shutil.copytree(tmp_path / str(number), tmp_path / str(3 + number))
    examples = read_examples([tmp_path], ARM, RECIPE)
    learned, held = (set(begins(examples.take(rows))) for rows in examples.split(0.3))
    assert held
    assert not learned & held


def test_retraining_validates_on_nothing_that_the_first_policy_learned():
    examples = toys.fork()
    first = job.fit(examples.take(np.arange(320)), toys.recipe(), device="cpu").model
    second = job.fit(examples, toys.recipe("validation=0.4"), start=first, device="cpu")
    assert second.held_out == 2  # the one held out before, and the older of the two new ones
    assert first.learned < second.model.learned


def test_a_weight_draws_corrections_that_much_more_often():
    examples = replace(toys.fork(), corrections=np.arange(400) >= 300)
    model = job.fit(examples, toys.recipe("correction_weight=6 batch=8000 steps=1")).model
    drawn = Trainer(model, examples, np.arange(400)).draw_rows()
    assert (drawn >= 300).float().mean() == pytest.approx(600 / 900, abs=0.02)
