"""The rewrites change what runs, never what comes out. The oracle is the graph as exported."""

from collections import Counter

import numpy as np
import onnxruntime
import pytest
from hypothesis import assume, given, settings, strategies as st

from tests.app_processor.policies.folders import STEPPED, arm, save_graph, save_manifest, seen
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.network import NetworkSpec
from tickguard.app_processor.policies.sessions import Session
from tickguard.app_processor.policies.speed import activations, winograd
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.stages import Stages

pytestmark = pytest.mark.filterwarnings("error")

FILM = """
    t = Reshape(time, one_by_one)
    embedded = Gemm(t, embed)
    seen = Flatten(state)
    joined = Concat<axis=-1>(embedded, seen)
    soft = Softplus(joined)
    bent = Tanh(soft)
    mish = Mul(joined, bent)
    film = Gemm<transB=1>(mish, mix, bias)
    column = Reshape(film, to_column)
    x = Transpose<perm=[0,2,1]>(sample)
    wide = Conv<pads=[2,2]>(x, first)
    scaled = Mul(wide, column)
    again = Conv<pads=[2,2]>(scaled, second)
    both = Concat<axis=1>(again, wide)
    narrow = Conv(both, last)
    out = Transpose<perm=[0,2,1]>(narrow)
"""


def film_flow(folder, **keys):
    rng = np.random.default_rng(0)
    shapes = {"embed": (1, 8), "mix": (96, 10), "bias": (96,)}
    shapes |= {"first": (96, 2, 5), "second": (96, 96, 5), "last": (2, 192, 1)}
    weights = {n: rng.normal(size=s) / np.sqrt(np.prod(s[1:])) / 2 for n, s in shapes.items()}
    save_graph(
        folder / "model.onnx", STEPPED, FILM, one_by_one=[1, 1], to_column=[1, 96, 1], **weights
    )
    return save_manifest(folder, **keys)


def chunks(folder, **options):
    policy = load_policy(folder, arm(), **options)
    return np.array([policy.predict(seen(pose)) for pose in ([0.5, -1], [-2, 0.1])])


@pytest.fixture
def parts(monkeypatch):
    """The operators of each stage that gets started, in order."""
    started, start = [], Graph.start

    def spy(self, outputs, given, *rest):
        started.append(Counter(node.op_type for node in self.leading_to(outputs, given)[0]))
        return start(self, outputs, given, *rest)

    monkeypatch.setattr(Graph, "start", spy)
    return started


def test_conditioning_leaves_the_step_and_the_chunk_stays_the_same(tmp_path, parts):
    expected = chunks(film_flow(tmp_path, rewrite=False))
    assert not parts
    np.testing.assert_allclose(chunks(film_flow(tmp_path)), expected, atol=1e-5)
    at_load, each_chunk, each_step = parts
    assert at_load["Sigmoid"] == each_chunk["Sigmoid"] == 1
    assert not {"Conv", "Softplus", "Sigmoid", "Gemm"} & set(each_step)


def same_as_exported(folder, shape, body, scale=1.0, **weights):
    """Run `body` from x to y both ways."""
    path = folder / "model.onnx"
    save_graph(
        path, f"float{list(shape)} x", body, f"float[{','.join('BCHW'[: len(shape)])}] y", **weights
    )
    x = (scale * np.random.default_rng(0).normal(size=shape)).astype(np.float32)
    spec = NetworkSpec({}, [{"x": x.copy()}], "x", "y")
    staged = Stages(Graph(path, {"x": x}), spec, "cpu", 1).network()
    expected = Session(path, "exported").run({"x": x})["y"]
    np.testing.assert_allclose(staged(x, 0), expected, rtol=1e-5, atol=2e-5)


@settings(max_examples=80)
@given(
    op=st.sampled_from(["Conv", "ConvTranspose"]),
    channels=st.tuples(st.integers(1, 5), st.integers(1, 5)),
    rows=st.integers(1, 12),
    taps=st.integers(1, 5),
    stride=st.integers(1, 3),
    dilation=st.integers(1, 2),
    pads=st.tuples(st.integers(0, 3), st.integers(0, 3)),
    biased=st.booleans(),
)
def test_any_short_convolution_is_the_same_as_a_product(
    tmp_path_factory, op, channels, rows, taps, stride, dilation, pads, biased
):
    reach = (taps - 1) * dilation + 1
    assume(rows + sum(pads) >= reach if op == "Conv" else (rows - 1) * stride + reach > sum(pads))
    rng = np.random.default_rng(1)
    weights = {"w": rng.normal(size=(*(channels[::-1] if op == "Conv" else channels), taps))}
    weights |= {"b": rng.normal(size=channels[1])} if biased else {}
    keys = f"strides=[{stride}], dilations=[{dilation}], pads={list(pads)}"
    body = f"y = {op}<{keys}>(x, {', '.join(weights)})"
    same_as_exported(tmp_path_factory.mktemp("conv"), (1, channels[0], rows), body, **weights)


@pytest.mark.parametrize(
    ("body", "kernel"),
    [
        ("y = Conv<group=2>(x, w)", (4, 2, 3)),
        ('y = Conv<auto_pad="SAME_LOWER">(x, w)', (4, 4, 2)),
        ("y = ConvTranspose<strides=[2], output_padding=[1]>(x, w)", (4, 4, 3)),
        ("c = Conv(x, w) d = Mul(c, row) y = Sub(x, d)", (4, 4, 1)),
        ("c = Conv(x, w) d = LeakyRelu<alpha=0.3>(c) y = Concat<axis=2>(d, x)", (4, 4, 1)),
    ],
)
def test_less_usual_layers_keep_their_meaning(tmp_path, body, kernel):
    weights = np.random.default_rng(2).normal(size=kernel)
    same_as_exported(tmp_path, (1, 4, 4), body, w=weights, row=np.arange(4.0))


RESIDUAL = """
    c = Conv<pads=[1,1,1,1]>(x, w) scaled = Mul(c, gain) r = Relu(scaled)
    d = Conv<pads=[1,1,1,1]>(r, v, b) sum = Add(d, x) y = Mul(sum, column)
"""


@pytest.mark.parametrize("shape", [(1, 16, 16), (2, 15, 10), (1, 13, 19), (3, 1, 22), (2, 41, 55)])
def test_convolutions_of_images_are_the_same_by_tiles(tmp_path, parts, shape):
    rng, channels = np.random.default_rng(3), winograd.MIN_CHANNELS
    kernels = {name: rng.normal(size=(channels, channels, 3, 3)) / 100 for name in "wv"}
    others = {"gain": (1, channels, 1, 1), "b": channels, "column": shape[-1]}
    weights = kernels | {name: rng.normal(size=size) for name, size in others.items()}
    same_as_exported(tmp_path, (shape[0], channels, *shape[1:]), RESIDUAL, **weights)
    assert "Conv" not in parts[-1]
    assert parts[-1]["Transpose"] == 2  # into tile order once, and out of it once


@pytest.mark.parametrize(
    "keys", ["pads=[1,1,0,0]", "pads=[1,1,1,1], strides=[2,2]", "pads=[1,1,1,1], dilations=[2,2]"]
)
def test_other_convolutions_of_images_keep_their_meaning(tmp_path, keys):
    kernel = np.random.default_rng(3).normal(size=(128, 128, 3, 3)) / 100
    same_as_exported(tmp_path, (1, 128, 20, 20), f"y = Conv<{keys}>(x, w)", w=kernel)


@pytest.mark.parametrize("scale", [0.01, 3, 20, 1e4])
def test_mish_holds_at_every_scale(tmp_path, scale):
    same_as_exported(tmp_path, (1, 8, 64), "y = Mish(x)", scale)


def test_a_rewrite_that_changes_the_output_is_dropped(tmp_path, monkeypatch):
    def wrong(self, node):
        return node.op_type == "Tanh" and bool(
            self._graph.add("Relu", *node.input, out=node.output[0])
        )

    expected = chunks(film_flow(tmp_path, rewrite=False))
    monkeypatch.setattr(activations.FastMish, "__call__", wrong)
    with pytest.warns(UserWarning, match="running as exported, since .* other outputs"):
        assert np.array_equal(chunks(film_flow(tmp_path)), expected)


def test_a_rewrite_that_raises_is_named_and_costs_only_the_speed(tmp_path, monkeypatch):
    expected = chunks(film_flow(tmp_path, rewrite=False))
    monkeypatch.setattr(activations.FastMish, "__call__", lambda self, node: {}["gap"])
    with pytest.warns(UserWarning, match="rewriting it raised KeyError") as told:
        assert np.array_equal(chunks(film_flow(tmp_path), int8=True), expected)
    assert "keeping float32" in str(told[-1].message)


def test_a_session_owns_the_weights_that_it_was_handed(tmp_path):
    save_graph(
        tmp_path / "m.onnx", "float[9000] x", "y = Add(x, w)", "float[9000] y", w=[1.0] * 9000
    )
    given = {"x": np.zeros(9000, np.float32)}
    graph = Graph(tmp_path / "m.onnx", given)
    graph.weights["w"] = weights = graph.weights["w"].copy()
    session = graph.start(["y"], given, "m", "cpu", 1)
    weights[:] = 7
    assert (session.run(given)["y"] == 1).all()


def test_noise_inside_a_graph_is_not_computed_ahead(tmp_path, parts):
    save_graph(tmp_path / "model.onnx", STEPPED, "r = RandomNormalLike(time) out = Add(sample, r)")
    chunks(save_manifest(tmp_path))
    assert not parts


def test_int8_is_used_only_within_the_tolerance(tmp_path, parts):
    exact = chunks(film_flow(tmp_path))
    error = np.abs(chunks(tmp_path, int8=True) - exact).max() / 4
    assert parts[-1]["MatMulNBits"] == 1
    assert 1e-5 < error < 0.01
    with pytest.warns(UserWarning, match="keeping float32, since int8 moves an action by"):
        kept = chunks(film_flow(tmp_path, int8_tolerance=error / 10), int8=True)
    assert np.array_equal(kept, exact)


def branches(folder, **keys):
    """A flow of two large products side by side. The smaller one carries nearly all the signal."""
    rng = np.random.default_rng(4)
    body = """
        flat = Flatten(sample) wide = MatMul(flat, spread)
        a = MatMul(wide, loud) b = MatMul(wide, quiet) both = Concat<axis=1>(a, b)
        narrow = MatMul(both, gather) out = Reshape(narrow, shape)
    """
    weights = {
        "spread": rng.normal(size=(32, 300)) / 6,
        "loud": rng.normal(size=(300, 120)) / 17,
        "quiet": rng.normal(size=(300, 600)) / 1700,
        "gather": rng.normal(size=(720, 32)) / 11,
    }
    save_graph(folder / "model.onnx", STEPPED, body, shape=[1, 16, 2], **weights)
    return save_manifest(folder, **keys)


def test_a_sensitive_layer_stays_in_float_if_the_tolerance_needs_it(tmp_path, parts):
    exact = chunks(branches(tmp_path))
    coarse = np.abs(chunks(branches(tmp_path, int8_tolerance=1), int8=True) - exact).max() / 4
    assert parts[-1]["MatMulNBits"] == 2
    found = chunks(branches(tmp_path, int8_tolerance=coarse / 10), int8=True)
    assert parts[-1]["MatMulNBits"] == 1
    assert 0 < np.abs(found - exact).max() / 4 < coarse / 10


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        (onnxruntime, "__version__", "1.22.1", "ONNX Runtime 1.23"),
        (np, "show_config", lambda mode: {"SIMD Extensions": {"baseline": ["NEON"]}}, "AVX2"),
    ],
)
def test_int8_is_refused_where_it_would_be_slow(tmp_path, monkeypatch, owner, name, value, cause):
    exact = chunks(film_flow(tmp_path))
    monkeypatch.setattr(owner, name, value)
    with pytest.warns(UserWarning, match=f"keeping float32.*{cause}"):
        assert np.array_equal(chunks(tmp_path, int8=True), exact)


def test_int8_says_when_it_has_nothing_to_do(tmp_path):
    save_graph(tmp_path / "model.onnx", STEPPED, "out = Neg(sample)")
    with pytest.warns(UserWarning, match="no large product"):
        chunks(save_manifest(tmp_path), int8=True)
