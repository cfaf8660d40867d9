"""`tickguard train`, as a user runs it."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.command import check_trace
from tickguard.app_processor.training import checkpoint, from_files, job
from tickguard.cli import app
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import load_profile

# Runs a policy folder where torch cannot be imported.
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import tickguard
tickguard.run(*sys.argv[1:3], seconds=2, out=sys.argv[3], virtual_time=True)
"""

WITH_FREQUENT_PROGRESS = """
from tickguard.app_processor import progress
from tickguard.cli import main
progress.LINE_EVERY_S = 0.02
main()
"""


def train(*words):
    return CliRunner().invoke(app, ["train", *map(str, words)], catch_exceptions=False)


@pytest.mark.filterwarnings("ignore:.*(no names|outside its range)")
def test_real_recordings_become_the_same_policy_across_a_stop_and_a_kill(shared, tmp_path):
    data, out = shared / "data/so101_teleop", tmp_path / "policy"
    robot, file = data / "robot.toml", tmp_path / "recipe.toml"
    file.write_text("width = 48\nsteps = 9\n[flow]\nsolver = 'heun'\n")
    words = [data / "episodes.arrow", "--robot", robot, "--units", "normalized", "--out", out]
    words += ["--recipe", file, "--set", "depth=1", "--steps", 400, "--resume", "--device", "cpu"]

    def cut_short(number):
        command = [sys.executable, "-c", WITH_FREQUENT_PROGRESS, "train", *map(str, words)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if ", loss " in line and " of 400 steps" in line)
            process.send_signal(number)
            return process.stderr.read(), process.wait()

    said, status = cut_short(signal.SIGTERM)
    step = checkpoint.read_checkpoint(out)[0].step
    assert (status, f"stopped at step {step}; add --resume" in said) == (1, True)
    assert cut_short(signal.SIGKILL)[1] == -signal.SIGKILL
    facts = json.loads(train(*words, "--json").stdout)
    assert (facts["episodes"], facts["held_out_episodes"], facts["steps"]) == (50, 5, 400)
    errors = facts["held_out_error_percent"]
    assert errors["policy"] < 0.8 * min(errors["hold_still"], errors["constant_velocity"])
    assert "held-out episodes" in (out / "loss.html").read_text()

    model = checkpoint.load_model(out)
    assert (model.recipe.width, model.recipe.depth, model.recipe.flow.solver) == (48, 1, "heun")
    selection = from_files.Selection(units="normalized")
    examples = from_files.read_examples(words[:1], load_profile(robot), model.recipe, selection)
    unbroken = job.fit(examples, model.recipe, device="cpu").model.state_dict()
    assert all(np.array_equal(x, unbroken[name]) for name, x in model.state_dict().items())

    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, robot, out, tmp_path / "run"], check=True)
    assert json.loads((tmp_path / "run/summary.json").read_text())["chunks_admitted"] > 20
    check_trace(shared, tmp_path / "run", robot)

    tuning = from_files.resolve_recipe({"half_life": 5}, None, model, examples.profile)
    assert (tuning.width, tuning.flow.solver, tuning.half_life) == (48, "heun", 5)
    with pytest.raises(InputError, match="already holds a policy"):
        train(*words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--loss contrastive", "loss: 'contrastive' does not fit flow"),
        ("--algorithm bc --head mixtrue", "did you mean 'mixture'"),
        ("--prior vamp", "posterior: missing"),
        ("--steps 0", "steps: should be greater than or equal to 1"),
        ("--half-life nan", "half_life: should be a finite number"),
        ("--set flow.slover=heun", "unknown key 'slover'; did you mean 'solver'"),
        ("--set width", "should be KEY=VALUE"),
        ("--set flow=1 --set flow.steps=2", "also given a value of its own"),
        ("--set width=100000", "width: should be less than or equal to 2048"),
        ("--device gpu", "unknown device 'gpu'"),
        ("--init nowhere", "nowhere: no checkpoint.safetensors"),
        ("", "absent.csv: no such file"),
    ],
)
def test_bad_input_is_refused_before_the_data_is_read(tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        train("absent.csv", "--robot", "so101", "--out", tmp_path / "policy", *words.split())
    assert not (tmp_path / "policy").exists()
