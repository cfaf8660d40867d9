"""Training, storing and loading a forecaster."""

import shutil
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
import torch

from tickguard import Forecaster, InputError, train_forecaster
from tickguard.app_processor.forecasting.tubes.banded import Precision
from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.training.algorithms.modes import ModeDiffusion
from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.tubes.clusters import clusters
from tickguard.app_processor.training.tubes.export import ExportGraph, write_graphs, write_manifest
from tickguard.app_processor.training.tubes.head import Head, curvature, distil
from tickguard.app_processor.training.tubes.keys import TubeKeys
from tickguard.app_processor.training.tubes.standalone import Backbone, FlatMlp, ForecasterKeys
from tickguard.hil.tubes import gaussian_process

STORED = Path(__file__).parents[2] / "fixtures" / "tubes-v1"
SHAPE = Shape(5, 2, 16, 1, 5)


def backbone(**keys):
    torch.manual_seed(0)
    algorithm = ModeDiffusion(SHAPE, TubeKeys(**keys), 10)
    algorithm.prepare(torch.randn(200, 5, 2).cumsum(1))
    return algorithm


def test_the_head_recovers_a_gaussian_process_with_no_calibration(tmp_path):
    brief = {"steps": 400, "width": 32, "depth": 1, "head_share": 0.6}
    found = gaussian_process.recover(tmp_path, gaussian_process.KEYS.model_copy(update=brief))
    assert found["deviation_error_mean"] < 0.15 < found["error_without_context_mean"] / 2
    assert found["banded_against_dense"] < 1e-6


def test_the_teacher_is_the_slope_of_the_score():
    algorithm, network = backbone(), FlatMlp(SHAPE)
    torch.nn.init.normal_(network.last.weight, std=0.3)
    given, (anchor, probe, other) = algorithm.given_by(torch.randn(1, 16)), torch.randn(3, 1, 10)
    low, high = (
        algorithm.noise_in(network, given, anchor + step * other, torch.tensor([0.2]))
        for step in (-0.01, 0.01)
    )
    taught = curvature(algorithm, network, given, anchor, probe, 0.2)
    slope = ((high - low) * probe).sum() / 0.02 / 0.2
    assert (taught * other).sum().item() == pytest.approx(slope.item(), rel=0.01)


@pytest.mark.parametrize(("bandwidth", "rank"), [(0, 0), (1, 0), (2, 3)])
def test_training_and_the_runtime_mean_the_same_precision(bandwidth, rank):
    algorithm = backbone(bandwidth=bandwidth, rank=rank)
    head = Head(algorithm, algorithm.keys).requires_grad_(False)
    parts = head(30 * torch.randn(1, 16), torch.ones(1, 10), torch.randn(1, 10))
    factor, low_rank = head.factor(*parts[:2])[0], parts[2].flatten(1, 2)[0]
    dense = Precision(*(x.double().numpy() for x in parts)).dense()[0]
    assert dense == pytest.approx((factor.T @ factor + low_rank @ low_rank.T).numpy(), abs=1e-4)
    steps = np.arange(10) // 2
    assert dense[np.abs(steps - steps[:, None]) > bandwidth].any() == bool(rank)


def distilled(curvatures, **keys):
    """Eigenvalues of the whitened precision. The teacher's are `curvatures`: usual, then rare."""
    algorithm = backbone(modes=1, keep=1, bandwidth=4, **keys).requires_grad_(False)
    features = torch.zeros(40, 16)
    features[:2, 0] = 8

    def noise_in(network, given, sample, level):
        odd = given.condition[:, :1] - algorithm.embedding[0, 0] > 4
        return level[:, None] * (sample - given.centre) * torch.where(odd, *curvatures[::-1])

    algorithm.noise_in = noise_in
    head = distil(algorithm, None, features, algorithm.keys, 150).requires_grad_(False)
    given = algorithm.given_by(features[-1:] + algorithm.embedding)
    parts = head(given.condition, given.scale, given.centre)
    root = algorithm.root.numpy()
    return np.linalg.eigvalsh(root.T @ Precision(*(x.numpy() for x in parts)).dense()[0] @ root)


@pytest.mark.parametrize("rare", [2.0, -20.0])
def test_the_head_takes_out_the_teachers_blur_and_bears_a_few_saddles(rare):
    # A variance of 0.25, blurred by as much again, has a curvature of 2.
    assert distilled((2.0, rare), teacher_noise=0.5) == pytest.approx(np.full(10, 4), rel=0.2)


def test_a_long_smooth_regression_does_not_run_away():
    torch.manual_seed(0)
    keys = TubeKeys(modes=1, keep=1)
    algorithm = ModeDiffusion(Shape(30, 2, 192, 1, 30), keys, 10).requires_grad_(False)
    algorithm.prepare(torch.randn(500, 30, 2).cumsum(1).cumsum(1))
    algorithm.noise_in = lambda _, given, sample, level: 12 * level[:, None] * sample
    features = 3 * torch.randn(40, 192)
    head = distil(algorithm, None, features, keys, 20).requires_grad_(False)
    given = algorithm.given_by(features + algorithm.embedding)
    parts = head(given.condition, given.scale, algorithm.decode(None, given))
    variances = np.einsum("btaa->bta", Precision(*(x.double().numpy() for x in parts)).marginals())
    assert 0 < variances.min() <= variances.max() < 100 * algorithm.root.square().sum(1).max()


def test_clusters_find_the_one_axis_in_forty_that_has_two_humps():
    points = torch.randn(1000, 40, generator=torch.Generator().manual_seed(0))
    points[:, 17] = points[:, 17].sign() + 0.1 * points[:, 0].roll(1)
    centres, scales = clusters(points, 2, 0.05)
    assert sorted(centres[:, 17].tolist()) == pytest.approx([-1, 1], abs=0.05)
    assert scales[:, 17].max() < 0.15


def test_modes_learn_a_fork_and_its_odds(tmp_path):
    rng = np.random.default_rng(0)
    sides = np.where(rng.random(3000) < 0.6, 1.0, -1.0)
    futures = (sides[:, None] + rng.normal(0, 0.1, (3000, 3))).cumsum(axis=1)[..., None]
    sizes = {"modes": 2, "keep": 2, "width": 16, "depth": 1, "steps": 300, "head_share": 0.5}
    tubes = train_forecaster(np.ones((3000, 1)), futures, tmp_path, step_s=0.5, **sizes).forecast(
        [[1]]
    )
    assert tubes.times == pytest.approx([0.5, 1, 1.5])
    assert tubes.weights[0] == pytest.approx([0.6, 0.4], abs=0.06)
    assert tubes.means[0, :, -1, 0] == pytest.approx([3, -3], abs=0.15)
    assert tubes.widths[0, :, 0] == pytest.approx(0.1 * np.sqrt([1, 2, 3]), rel=0.3)
    assert tubes.entropy[0] == pytest.approx(0.673, abs=0.03)


def test_a_stored_forecaster_still_knows_its_process():
    contexts = np.random.default_rng(0).uniform(-1, 1, (300, 3))  # more than one block
    covariance, scales = gaussian_process.truth(contexts)
    true = np.sqrt(np.einsum("btt->bt", covariance))[..., None] * scales
    assert np.abs(Forecaster(STORED).forecast(contexts).widths / true - 1).mean() < 0.15


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("tubes.toml", b"version = 1", b"version = 2", "version"),
        ("tubes.toml", b"keep = 1", b"keep = 2", "the graphs give 1 of 12"),
        ("tubes.toml", b"[caution]", b"[caution]\nslow_width=2\nhold_width=1", "below hold_width"),
        ("head.onnx", b"low_rank", b"low_rang", "not one forecaster's"),
        ("step.onnx", b"\x08", b"\xff", "not a usable ONNX graph"),
    ],
)
def test_a_damaged_folder_is_named(tmp_path, name, old, new, said):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((STORED / name).read_bytes().replace(old, new))
    with pytest.raises(InputError, match=said):
        Forecaster(tmp_path)


@pytest.mark.parametrize("contexts", [[1, 2, 3], [[1, 2]], [[1, 2, np.inf]], [[]], "abc"])
def test_bad_contexts_are_refused(contexts):
    with pytest.raises(InputError, match="contexts: "):
        Forecaster(STORED).forecast(contexts)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"futures": np.ones((29, 4, 2))}, "one for each of the 30"),
        ({"futures": np.ones((30, 600, 2))}, "at most 1,024"),
        ({"groups": [1, 2]}, "groups"),
        ({"step_s": 0}, "step_s"),
        ({"keep": 7}, "more than modes"),
        ({"hold_width": 0.1}, "for a policy"),
        ({"out": STORED}, "tubes-v1"),
    ],
)
def test_bad_training_input_writes_nothing(tmp_path, options, said):
    given = {"contexts": np.ones((30, 2)), "futures": np.ones((30, 4, 2)), "step_s": 1}
    with pytest.raises(InputError, match=said):
        train_forecaster(**given | {"out": tmp_path / "new"} | options)
    assert not (tmp_path / "new").exists()


def test_the_joined_graph_gives_what_the_torch_modules_do(tmp_path):
    rng = np.random.default_rng(0)
    contexts, futures = rng.normal(size=(200, 3)), rng.normal(size=(200, 5, 2)).cumsum(axis=1)
    keys = ForecasterKeys(steps=30, width=16, depth=1, modes=4, keep=2, passes=3, calibrate=False)
    model = Backbone(contexts, futures, keys)
    algorithm, head = model.algorithm, Head(model.algorithm, keys).requires_grad_(False)
    torch.nn.init.normal_(model.network.last.weight, std=0.3)  # so that every pass matters
    graph = ExportGraph(model.encoder, algorithm, model.network, head)
    write_graphs(graph, 3, tmp_path)
    write_manifest(graph, 1, contexts, futures, tmp_path)
    found = Graphs(tmp_path).propose(contexts[:7])

    features, trend = model.encoder(torch.tensor(contexts[:7]).float())
    prior = algorithm.prior(features).softmax(1)
    kept, picks = prior.topk(2)
    given = algorithm.given_by((features[:, None] + algorithm.embedding[picks]).flatten(0, 1))
    anchors = algorithm.decode(model.network, given)
    for ours, theirs in (
        (found.weights, kept / kept.sum(1, keepdim=True)),
        (found.entropy, torch.special.entr(prior).sum(1)),
        (found.means, algorithm.chunks(anchors).unflatten(0, (7, 2)) + trend[:, None]),
        *zip(astuple(found.precision), head(given.condition, given.scale, anchors), strict=True),
    ):
        assert ours == pytest.approx(theirs.numpy(), abs=1e-5)
