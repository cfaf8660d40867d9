import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from tests.app_processor.policies.folders import (
    RAMP,
    STEPPED,
    arm,
    fixed_direct,
    ramp_flow,
    save_graph,
    save_manifest,
    seen,
)
from tickguard.app_processor.policies import FunctionPolicy, load_policy
from tickguard.app_processor.policies.manifest import read_manifest, write_manifest
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import read_profile

ROOT = Path(__file__).parents[3]
FIXTURE = ROOT / "tests/fixtures/policy-v1"


def test_a_six_line_manifest_runs_a_flow(tmp_path):
    policy = load_policy(ramp_flow(tmp_path), arm())
    assert len(read_manifest(tmp_path).model_fields_set) == 6
    assert (policy.rate_hz, policy.history, policy.horizon, policy.steps) == (40, 1, 16, 10)
    for pose in ([0.3, -0.5], [1.0, 1.0], [1.0, 1.0]):
        np.testing.assert_allclose(policy.predict(seen(pose)), pose + RAMP, atol=1e-5)


def test_a_version_1_folder_still_means_the_same():
    chunk = load_policy(FIXTURE, arm()).predict(seen(np.radians([20, -10])))
    normalised = np.array([(-10 - 5) / 30, (20 + 10) / 40]) + RAMP[1:]
    np.testing.assert_allclose(np.degrees(chunk[:, ::-1]), normalised * [60, 90], atol=1e-3)


def test_a_written_manifest_reads_back_the_same(tmp_path):
    write_manifest(read_manifest(FIXTURE), tmp_path)
    assert read_manifest(tmp_path) == read_manifest(FIXTURE)


def test_running_a_policy_does_not_import_torch():
    code = (
        "import sys; from tests.app_processor.policies.folders import arm, seen\n"
        "from tickguard.app_processor.policies import load_policy\n"
        "load_policy(sys.argv[1], arm()).predict(seen([0, 0]))\n"
        "assert not {'torch', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, FIXTURE], check=True, cwd=ROOT)


def test_the_seed_alone_decides_the_noise(tmp_path):
    save_graph(tmp_path / "model.onnx", STEPPED, "out = Sub(state, sample)")
    policy = load_policy(save_manifest(tmp_path), arm())

    def draw(seed):
        policy.reset(seed)
        policy.check_start(np.zeros(2))
        return [policy.predict(seen([0, 0])) for _ in range(2)]

    assert np.array_equal(draw(1), draw(1))
    assert not np.allclose(draw(1), draw(2))
    assert not np.allclose(*draw(1))


def test_renamed_inputs_an_encoder_and_whole_timesteps(tmp_path):
    save_graph(tmp_path / "eye.onnx", "float[B,2] q", "code = Add(q, q)", "float[B,2] code")
    save_graph(
        tmp_path / "model.onnx",
        "float[B,T,2] x, int64[B] t, float[B,2] code",
        "other = Neg(x) size = Shape(x) wide = Expand(code, size) "
        "late = Cast<to=1>(t) clean = Add(wide, late)",
        "float[B,T,2] other, float[B,T,2] clean",
    )
    save_manifest(
        tmp_path,
        kind="diffusion",
        encoder="eye.onnx",
        inputs={"sample": "x", "time": "t"},
        state={"key": "q"},
        action={"key": "clean"},
        diffusion={"prediction": "sample"},
    )
    for seams in ("guide", "blend"):
        policy = load_policy(tmp_path, arm(), seams=seams)
        np.testing.assert_allclose(policy.predict(seen([0.2, 0.7])), [[0.4, 1.4]] * 16, atol=1e-6)
        np.testing.assert_allclose(policy.features, [0.4, 1.4], atol=1e-6)


def test_a_ddpm_policy_runs_as_trained_or_in_fewer_ddim_steps(tmp_path):
    save_graph(tmp_path / "model.onnx", STEPPED, "out = Tanh(sample)")

    def draw(sampler, steps, **keys):
        save_manifest(tmp_path, kind="diffusion", diffusion={"sampler": sampler}, **keys)
        text = (tmp_path / "policy.toml").read_text()
        (tmp_path / "policy.toml").write_text(text.replace("steps = 10\n", "steps = 100\n"))
        return load_policy(tmp_path, arm(), steps=steps).predict(seen([0, 0]))

    assert np.array_equal(draw("ddpm", 10), draw("ddim", 10))
    assert not np.allclose(draw("ddpm", None), draw("ddim", None))


@pytest.mark.parametrize(
    ("own", "asked", "last"),
    [(10, None, 0), (10, 10, 0), (10, 20, 0), (10, 4, 24), (10, 1, 99), (1, None, 99)],
)
def test_fewer_steps_or_one_are_trailing_and_others_keep_their_spacing(tmp_path, own, asked, last):
    """The network's clean sample is a hundredth of its timestep, so a chunk shows the last one."""
    body = "size = Shape(sample) wide = Expand(time, size) out = Div(wide, hundred)"
    save_graph(tmp_path / "model.onnx", STEPPED, body, hundred=100.0)
    save_manifest(tmp_path, kind="diffusion", steps=own, diffusion={"prediction": "sample"})
    assert load_policy(tmp_path, arm(), steps=asked).predict(seen([0, 0])) == pytest.approx(
        last / 100
    )


def test_a_count_whose_steps_span_too_few_timesteps_is_warned_of():
    with pytest.warns(UserWarning, match="span only 60 of the 100 timesteps"):
        load_policy("demo", "so101", steps=60)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"horizon": 50}, "horizon: 50, but the graph's input 'sample' has 16 rows"),
        ({"history": 2}, "history: 2, but the graph's input 'state' has 1 rows"),
        ({"action": {"width": 32}}, "2 joints padded to 32, but the graph's input 'sample' has 2"),
        ({"state": {"width": 32}}, "'state' is [1, 1, 2], but the manifest makes it [1, 1, 32]"),
        ({"model": "modle.onnx"}, "modle.onnx: no such file; did you mean 'model.onnx'?"),
        ({"model": "policy.toml"}, "not a usable ONNX graph"),
        ({"joints": ["shoulder", "elbw"]}, "no joint 'elbw'; did you mean 'elbow'?"),
        ({"joints": ["elbow", "Elbow.pos"]}, "'elbow' is named 2 times"),
        ({"joints": []}, "joints: the list is empty"),
        ({"horizn": 16}, "unknown key 'horizn'; did you mean 'horizon'?"),
        ({"version": 2}, "version: 2 is newer"),
        ({"rate_hz": 0}, "rate_hz: should be greater than 0"),
        ({"steps": 10**9}, "steps: should be less than or equal to 1000"),
        ({"kind": "diffusion", "steps": 200}, "steps: 200, but the network was trained on 100"),
        ({"kind": "direct"}, "nothing feeds the graph's input 'sample'"),
        ({"diffusion": {"clip": 1.0}}, "no effect on kind 'flow'"),
        ({"inputs": {"sample": "samples"}}, "no input 'samples'; did you mean 'sample'?"),
        ({"inputs": {"time": "t"}}, "nothing feeds the graph's input 'time'"),
        ({"action": {"key": "outs"}}, "no output 'outs'; did you mean 'out'?"),
        ({"action": {"first_row": 16}}, "first_row: should be below the horizon of 16"),
        ({"units": "mm"}, "'shoulder' is in rad, which mm cannot become"),
        ({"units": ["deg"] * 3}, "units: 3 units for 2 joints"),
        ({"action": {"mean": [0, 0]}}, "action: std: missing"),
        ({"action": {"mean": [0, 0], "std": [1, np.inf]}}, "action: std 2: should be a finite"),
        ({"state": {"min": [np.nan, 0], "max": [1, 1]}}, "state: min 1: should be a finite"),
        ({"state": {"min": [0], "max": [1]}}, "state: min: 1 numbers for 2 joints"),
        ({"state": {"q01": [0, 2], "q99": [1, 1]}}, "q01 is above q99 for 'elbow'"),
        ({"state": {"mean": [0, 0], "max": [1, 1]}}, "mean/std and min/max are given"),
        ({"camera": [{"name": "top"}]}, "camera 'top': the graph has no input 'top'"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused_with_its_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        load_policy(ramp_flow(tmp_path, **keys), arm())
    assert str(tmp_path) in str(refusal.value)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_off_graph_is_refused(tmp_path, kept):
    graph = ramp_flow(tmp_path) / "model.onnx"
    graph.write_bytes(graph.read_bytes()[: int(graph.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"model\.onnx: not a usable ONNX graph"):
        load_policy(tmp_path, arm())


def test_an_output_of_open_shape_is_checked_by_running_it(tmp_path):
    body = "size = Shape(state) rows = Mul(size, times) out = Expand(state, rows)"
    save_graph(
        tmp_path / "model.onnx", "float[B,H,2] state", body, "float[B,T,2] out", times=[1, 8, 1]
    )
    with pytest.raises(InputError, match="horizon: 16, but the graph's output has 8 rows"):
        load_policy(save_manifest(tmp_path, kind="direct"), arm())


def test_what_is_not_a_policy_is_refused(tmp_path):
    for spec, message in [
        ("dem", "did you mean 'demo'"),
        (tmp_path, "has no policy.toml"),
        (FIXTURE / "model.onnx", "give the folder"),
        (len, "FunctionPolicy"),
    ]:
        with pytest.raises(InputError, match=message):
            load_policy(spec, arm())


def test_a_missing_accelerator_is_announced(tmp_path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.warns(UserWarning, match="no cuda .* falling back to CPU"):
        policy = load_policy(ramp_flow(tmp_path), arm(), device="CUDA")
    assert policy.device == "cpu"
    np.testing.assert_allclose(policy.predict(seen([0, 0])), RAMP, atol=1e-5)
    with pytest.raises(InputError, match="use cpu, cuda, tensorrt"):
        load_policy(tmp_path, arm(), device="tensor-rt")


def test_a_nan_from_the_network_reaches_the_runtime_as_nan(tmp_path):
    policy = load_policy(fixed_direct(tmp_path, [[0, 0], [np.inf, 0], [0, 0]]), arm())
    assert not np.isfinite(
        policy.predict(seen([0, 0], planned=np.zeros((3, 2)), delay_rows=2))
    ).all()


def test_a_graph_with_nan_weights_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"model\.onnx: weight 'actions' holds NaN"):
        load_policy(fixed_direct(tmp_path, [[0, 0], [np.nan, 0], [0, 0]]), arm())


def test_a_function_is_a_policy():
    policy = FunctionPolicy(lambda observation: [[1, 2], [3, 4]], rate_hz=30, history=2)
    assert load_policy(policy, read_profile("so101")) is policy
    assert policy.predict(seen([0, 0])).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "result", [None, [1, 2, 3], [[1, 2, 3]], [[1, 2], [3]], "up", np.zeros((0, 2))]
)
def test_a_function_that_returns_no_chunk_is_named(result):
    with pytest.raises(InputError, match=re.escape("[rows, 2]")):
        FunctionPolicy(lambda observation: result, 30).predict(seen([0, 0]))
