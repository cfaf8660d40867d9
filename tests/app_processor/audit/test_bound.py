"""The Lipschitz bound, against closed forms and against autograd on exported networks."""

import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from tests.app_processor.policies.folders import arm, save_graph, save_manifest, seen
from tickguard.app_processor.audit import changes
from tickguard.app_processor.audit.changes import UnboundedError
from tickguard.app_processor.audit.lipschitz import lipschitz_bound
from tickguard.app_processor.policies import load_policy

ARM, ROW = arm(), "float[1,1,2]"


def bound_of(folder, robot=ARM, **keys):
    save_manifest(folder, **{"kind": "direct", "horizon": 1} | keys)
    return lipschitz_bound(load_policy(folder, robot, seams="none"), robot)


def of_text(folder, body, inputs="", keys=None, **constants):
    save_graph(folder / "model.onnx", f"{ROW} state{inputs}", body, f"{ROW} out", **constants)
    return bound_of(folder, **keys or {})


def export(folder, function, history=1, opset=17):
    class Wrapped(nn.Module):
        def forward(self, state):
            return function(state)

    with warnings.catch_warnings(action="ignore"):  # the quick exporter is deprecated
        example = (torch.zeros(1, history, 2),)
        options = {"input_names": ["state"], "opset_version": opset, "dynamo": False}
        torch.onnx.export(Wrapped(), example, folder / "model.onnx", **options)


def tanh_gelu(x):
    return 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x**3)))


ACTIVATIONS = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
    "gelu as tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "gelu with a power": tanh_gelu,
    "quick gelu": lambda x: x * torch.sigmoid(1.702 * x),
    "silu": functional.silu,
    "shifted silu": lambda x: functional.silu(3 * x - 4),
    "mish": functional.mish,
    "elu": lambda x: functional.elu(x, 1.5),
    "selu": functional.selu,
    "celu": lambda x: functional.celu(x, 2.0),
    "leaky": lambda x: functional.leaky_relu(x, 1.7),
    "prelu": lambda x: functional.prelu(x, torch.tensor([-2.0])),
    "softplus": functional.softplus,
    "hardswish": functional.hardswish,
    "hardswish by a clip": lambda x: x * (x + 3).clamp(0, 6) / 6,
    "hardsigmoid": functional.hardsigmoid,
    "sine": lambda x: torch.sin(30 * x),
    "abs": torch.abs,
    "erf": torch.erf,
    "maximum": lambda x: torch.maximum(x, 0.1 * x),
}


@pytest.mark.parametrize("opset", [17, 20])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_has_its_true_slopes_however_it_is_spelled(tmp_path, name, opset):
    x = torch.linspace(-30, 30, 600_000, requires_grad=True)
    (slopes,) = torch.autograd.grad(ACTIVATIONS[name](x).sum(), x)
    for lean in (0, -40):  # which brings out the greatest slope, and then the least
        export(tmp_path, lambda x, lean=lean: ACTIVATIONS[name](x) + lean * x, opset=opset)
        steepest = float((slopes + lean).abs().max())
        assert steepest - 1e-5 <= bound_of(tmp_path) <= steepest + 2e-3


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"units": "deg", "action": {"mean": [1, 2], "std": [30, 5]}},
        {"joints": ["elbow", "shoulder"], "state": {"min": [-1, 0], "max": [2, 0.5]}},
        {"action": {"mode": "relative", "absolute": ["elbow"], "scale": [0.1, -2]}},
        {"action": {"mode": "relative", "first_row": 2}, "state": {"units": "normalized"}},
        {"action": {"mode": "velocity"}, "rate_hz": 2},
        {"joints": ["elbow"], "hold": ["shoulder"], "state": {"width": 2}, "action": {"width": 2}},
    ],
)
def test_a_linear_policy_has_the_norm_of_what_the_runtime_computes(tmp_path, keys):
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Flatten(), nn.Linear(4, 9), nn.Linear(9, 6)).requires_grad_(False)
    export(tmp_path, lambda x: 5 * layers(x).reshape(1, 3, 2) - x[:, :1], history=2)
    bound, policy = bound_of(tmp_path, horizon=3, **keys), load_policy(tmp_path, ARM, seams="none")
    norms = []
    for planned in (None, np.zeros((1, 2))):
        states = np.eye(5, 4, -1).reshape(5, 2, 2)
        origin, *moved = (policy.predict(seen(*state, planned=planned)) for state in states)
        norms += [np.linalg.norm(row, 2) for row in np.stack(moved - origin, axis=2)]
    assert bound == pytest.approx(max(norms), rel=1e-4)


def random_network(rng):
    """From [1, 2, 2] to [1, 3, 2], by steps that each draw on earlier tensors of [1, 4, 6]."""

    def weights(*shape):
        return torch.tensor(rng.normal(0, shape[-1] ** -0.5, shape), dtype=torch.float32)

    def step():
        matrix, bias, kernel, wide = weights(6, 6), weights(6), weights(4, 4, 3), weights(6, 12)
        bend, spread = rng.choice(list(ACTIVATIONS.values())), 1 + bias[:4].abs()
        return rng.choice(
            [
                lambda a, b: bend(functional.linear(a, matrix, bias)),
                lambda a, b: a + bend(b @ matrix),
                lambda a, b: bend(functional.conv1d(a, kernel, bias[:4], padding=2, dilation=2)),
                lambda a, b: functional.conv_transpose1d(a, kernel, padding=1) - b,
                lambda a, b: functional.linear(torch.cat([bend(a), b], dim=2), wide),
                lambda a, b: torch.cat([a[..., 3:], bend(b)[..., :3]], dim=2) * bias,
                lambda a, b: a[:, :1].expand(1, 4, 6) / 3 + b.mean(dim=2, keepdim=True),
                lambda a, b: functional.batch_norm(a, bias[:4], spread, bias[2:], bias[:4]),
                lambda a, b: functional.pad(a.flip(1)[..., 2:], (1, 1), mode="reflect"),
                lambda a, b: torch.minimum(a, b[:, 1:2]),
                lambda a, b: (4 * a).softmax(dim=2),
                lambda a, b: functional.layer_norm(a, (6,), bias, bias, eps=0.5),
            ]
        )

    first, steps = weights(24, 4), [(step(), rng.integers(i + 1)) for i in range(6)]

    def network(state):
        tensors = [functional.linear(state.flatten(1), first).reshape(1, 4, 6)]
        for function, other in steps:
            tensors.append(function(tensors[-1], tensors[other]))
        return tensors[-1][:, 1:, 2:4]

    return network


@pytest.mark.parametrize("seed", range(25))
def test_no_jacobian_of_a_random_graph_passes_the_bound(tmp_path, seed):
    network = random_network(rng := np.random.default_rng(seed))
    export(tmp_path, network, history=2)
    states = torch.tensor(rng.normal(0, 1, (2000, 1, 2, 2)), dtype=torch.float32)
    jacobians = torch.vmap(torch.func.jacrev(network))(states).reshape(-1, 3, 2, 4)
    assert float(torch.linalg.matrix_norm(jacobians, 2).max()) <= bound_of(tmp_path, horizon=3)


def test_a_chain_of_layers_is_well_below_the_product_of_its_norms(tmp_path):
    torch.manual_seed(0)
    layers = [nn.Linear(*sizes).requires_grad_(False) for sizes in ((2, 32), (32, 32), (32, 2))]
    export(tmp_path, nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2]))
    assert bound_of(tmp_path) < 0.6 * np.prod([np.linalg.norm(x.weight, 2) for x in layers])


def test_only_the_rows_own_part_of_a_last_activation_counts(tmp_path):
    export(tmp_path, lambda x: torch.tanh(3 * x.repeat(1, 9, 1)))
    assert bound_of(tmp_path, horizon=9) == pytest.approx(3, rel=1e-4)


def test_a_clip_can_undo_what_the_network_takes_from_the_state(tmp_path):
    relative = {"action": {"mode": "relative"}}
    assert of_text(tmp_path, "out = Neg(state)", keys=relative) == 0
    relative["action"]["clip"] = 0.1
    assert of_text(tmp_path, "out = Neg(state)", keys=relative) == pytest.approx(1, rel=1e-4)


def test_the_bound_runs_through_an_encoder_and_split_inputs(tmp_path):
    body = "both = Concat<axis=2>(b, a) code = Mul(both, gains) unused = Exp(both)"
    inputs, outputs = "float[1,1,1] a, float[1,1,1] b", f"{ROW} code, {ROW} unused"
    save_graph(tmp_path / "encoder.onnx", inputs, body, outputs, gains=[3.0, 1.0])
    save_graph(tmp_path / "model.onnx", f"{ROW} code", "out = Relu(code)", f"{ROW} out")
    state = {"split": {"a": ["shoulder"], "b": ["elbow"]}, "mean": [0, 0], "std": [1, 0.5]}
    assert bound_of(tmp_path, encoder="encoder.onnx", state=state) == pytest.approx(6, rel=1e-4)


def test_noise_may_be_added_but_is_never_taken_for_a_constant_gain(tmp_path):
    noise = {"inputs": f", {ROW} noise", "keys": {"inputs": {"noise": "noise"}}}
    added = of_text(tmp_path, "e = Exp(noise) s = Add(state, e) out = Tanh(s)", **noise)
    assert added == pytest.approx(1, rel=1e-4)
    with pytest.raises(UnboundedError, match="Mul"):
        of_text(tmp_path, "out = Mul(state, noise)", **noise)


BRANCH = f"g () => ({ROW} y) {{ y = Exp(state) }}"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("e = Exp(state) f = Floor(e) out = Tanh(f)", "Exp .at 'e'., Floor"),
        ("out = Mul(state, state)", "Mul"),
        ("r = Relu(state) out = Mul(state, r)", "Mul"),
        ("r = Softplus(state) out = Mul(state, r)", "Mul"),
        ("q = Mul(state, state) r = Tanh(q) s = Sin(q) out = Add(r, s)", "Mul"),
        ("out = Div(one, state)", "Div"),
        ("out = Sign(state)", "Sign"),
        ("i = Cast<to=6>(state) out = Cast<to=1>(i)", "Cast"),
        ("b = Greater(state, one) out = Where(b, state, one)", "Greater.*Where"),
        ("r = RandomNormal<shape=[2]>() out = Mul(state, r)", "RandomNormal"),
        ("out = Mul(state, endless)", "not finite"),
        (
            "s = ReduceSum(state) b = Greater(s, one) "
            f"out = If(b) <then_branch = {BRANCH}, else_branch = {BRANCH}>",
            "If",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_what_has_no_bound_is_named(tmp_path, body, named):
    with pytest.raises(UnboundedError, match=named):
        of_text(tmp_path, body, one=1.0, endless=[np.inf, 1.0])


def test_a_jump_in_the_manifest_and_a_graph_beyond_the_memory_are_named(tmp_path, monkeypatch):
    with pytest.raises(UnboundedError, match=r"action\.binary"):
        of_text(tmp_path, "out = Neg(state)", keys={"action": {"binary": ["elbow"]}})
    monkeypatch.setattr(changes, "MAX_NUMBERS", 3)
    with pytest.raises(UnboundedError, match="over 3 numbers"):
        of_text(tmp_path, "out = Relu(state)")
