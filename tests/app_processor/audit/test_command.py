"""`tickguard audit`: the search, the noise and the calibration."""

import json

import numpy as np
import pytest
import tomli_w
import torch
from scipy.special import softmax
from typer.testing import CliRunner

from tests.app_processor.policies.folders import arm, ramp_flow, save_graph, save_manifest
from tests.app_processor.training import toys
from tickguard import FunctionPolicy
from tickguard.app_processor.audit import search
from tickguard.app_processor.audit.calibration import calibrate
from tickguard.app_processor.audit.sensitivity import describe, measure
from tickguard.app_processor.training import job, validation
from tickguard.cli import app
from tickguard.protocol.errors import InputError

ARM, ROW, NOISE = arm(), "float[1,1,2]", np.full(2, 0.001)


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(search, "PLACES", 120)


def audit(folder, *words, robot=ARM):
    file = folder / "robot.toml"
    keys = robot.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    file.write_text(tomli_w.dumps(keys))
    line = ["audit", folder, "--robot", file, *words]
    text = CliRunner().invoke(app, [*map(str, line)], catch_exceptions=False).stdout
    return json.loads(text) if "--json" in words else text


def classifier(folder, last="Identity"):
    """Its action is linear, and its logits are three times too large."""
    body = f"out = MatMul(state, gains) z = MatMul(state, scores) route = {last}(z)"
    weights = {"gains": [[3.0, 0.0], [-4.0, 1.0]], "scores": 3 * np.eye(2, 3)}
    outputs = f"{ROW} out, float[1,1,3] route"
    save_graph(folder / "model.onnx", f"{ROW} state", body, outputs, **weights)
    return save_manifest(folder, kind="direct", horizon=1, rate_hz=50)


def draw(logits, rng):
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)


def test_noise_through_a_linear_policy_is_set_against_the_limits(tmp_path):
    facts = audit(classifier(tmp_path), "--noise", "0.002,0.001", "--json")
    norm = np.linalg.norm([[3, 0], [-4, 1]], 2)
    for key in ("lipschitz_bound", "worst_found", "typical"):
        assert facts[key] == pytest.approx(norm, rel=2e-3)
    assert facts["noise_bound"] == pytest.approx(norm * np.hypot(0.002, 0.001), rel=1e-4)
    # 0.01 rad each way at 50 Hz is 1 rad/s and 100 rad/s², where 2 and 40 are allowed.
    expected = {"jitter": 0.01, "velocity_share": 0.5, "acceleration_share": 2.5}
    assert facts["joints"]["shoulder"]["worst"] == pytest.approx(expected, rel=2e-3)
    assert "noise alone can pass the limits of shoulder." in audit(tmp_path)


def test_the_search_climbs_a_narrow_peak_of_any_policy():
    def steep(seen):
        shoulder, elbow = seen.state[-1]
        return [np.tanh(20 * (shoulder - 1.3)) / (1 + elbow**2), 0]

    facts = measure(FunctionPolicy(steep, 30), ARM, NOISE)
    assert facts["lipschitz_bound"] is None
    assert facts["typical"] < 0.5 < 17 < facts["worst_found"] <= 20


def test_a_sampler_is_searched_with_its_noise_held(tmp_path):
    facts = audit(ramp_flow(tmp_path), "--json")
    assert (facts["lipschitz_bound"], facts["worst_found"]) == (None, pytest.approx(1, rel=0.01))
    assert "flow sampler" in facts["unbounded"]


def test_chance_is_not_taken_for_sensitivity():
    rng = np.random.default_rng(0)
    facts = measure(FunctionPolicy(lambda seen: rng.random(2), 30), ARM, NOISE)
    assert facts["worst_found"] is None
    assert "answers to one observation differ" in "".join(describe(facts))


@pytest.mark.parametrize("last", ["Identity", "Softmax"])
def test_a_users_overconfident_output_gets_its_temperature(tmp_path, last):
    states = (rng := np.random.default_rng(0)).uniform(-2, 2, (4000, 2))
    truth = states @ np.eye(2, 3)
    np.savez(tmp_path / "held.npz", states=states, labels=(labels := draw(truth, rng)))
    found = audit(classifier(tmp_path, last), "--labels", tmp_path / "held.npz", "--json")
    found, sure = found["calibration"], softmax(3 * truth, axis=1).max(axis=1)
    gaps, bins = sure - (truth.argmax(axis=1) == labels), np.digitize(sure, np.arange(15) / 15)
    assert found["error"] == pytest.approx(np.abs(np.bincount(bins, gaps)).sum() / 4000, abs=1e-3)
    assert found["temperature"] == pytest.approx(3, rel=0.06)
    assert found["error_at_temperature"] < 0.03 < 0.15 < found["error"]
    assert "share right" in (tmp_path / "calibration.html").read_text()


def test_no_example_judges_a_temperature_that_was_fitted_to_it():
    truth = (rng := np.random.default_rng(0)).normal(0, 2, (4000, 3))
    labels, logits = draw(truth, rng), truth * np.repeat([0.2, 5], 2000)[:, None]
    fitted = calibrate(logits, labels)
    assert fitted.after.error > 0.1 + calibrate(logits / fitted.temperature, labels).before.error


@pytest.mark.parametrize(
    ("arrays", "words", "message"),
    [
        ({"labels": np.full(30, 3)}, [], "whole numbers 0 to 2"),
        ({"labels": np.zeros((30, 2))}, [], "do not fit a class output"),
        ({"states": np.zeros((30, 5))}, [], r"should be \[examples, 2\]"),
        ({"states": np.zeros((29, 2))}, [], "a row for each"),
        ({"logits": np.full((30, 3), np.nan)}, [], "finite numbers"),
        ({"logits": np.ones((5, 3)), "states": np.ones(5), "labels": np.ones(5)}, [], "takes 20"),
        ({}, ["--logits", "rout"], "route"),
        ({}, ["--noise", "1,2,3"], "one number, or 2"),
        ({}, ["--noise", "nan"], "of each joint's range"),
    ],
)
def test_bad_input_is_named(tmp_path, arrays, words, message):
    good = {"states": np.zeros((30, 2)), "labels": np.zeros(30)}
    np.savez(file := tmp_path / "held.npz", **good | arrays)
    with pytest.raises(InputError, match=message):
        audit(classifier(tmp_path), "--labels", file, *words)


@pytest.mark.filterwarnings("ignore:on held-out episodes")
@pytest.mark.parametrize(
    "words",
    [
        "algorithm=bc bc.head=tokens",
        "algorithm=bc bc.head=mixture",
        "algorithm=tubes",
        "latent.posterior=vq",
    ],
)
def test_our_classes_are_judged_on_episodes_that_were_not_learned(words):
    examples = toys.fork()
    model = job.fit(examples, toys.recipe(words), device="cpu").model
    logits, labels = validation.held_out_classes(model, examples)
    assert len(labels) == len(examples) // 10
    assert logits.shape[:-1] == labels.shape
    with pytest.raises(InputError, match="trained on all of it"):
        validation.held_out_classes(model, examples.take(examples.split(0.1)[0]))


@pytest.mark.filterwarnings("ignore:on held-out episodes")
def test_normalised_spectra_bring_the_bound_near_what_is_found(tmp_path):
    recipe = toys.recipe("algorithm=bc steps=100 learning_rate=0.05 spectral_norm=0.8")
    model = job.train_policy(toys.fork(), recipe, tmp_path, device="cpu")[0].model
    layers = [x for x in model.modules() if isinstance(x, torch.nn.Linear)]
    assert 0.75 < max(np.linalg.norm(x.weight, 2) for x in layers) < 0.88
    facts = audit(tmp_path, "--json", robot=toys.ARM)
    assert facts["worst_found"] <= facts["lipschitz_bound"] < 10 * facts["worst_found"]
