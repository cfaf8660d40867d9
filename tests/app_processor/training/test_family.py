"""Every member of the family trains, exports and runs."""

import logging

import numpy as np
import pytest
import torch

from tests.app_processor.training.toys import ARM, fork, recipe, swings
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.runtime.sources import PolicySource
from tickguard.app_processor.training import export, validation
from tickguard.app_processor.training.algorithms import HEADS
from tickguard.app_processor.training.algorithms.posteriors import POSTERIORS
from tickguard.app_processor.training.algorithms.priors import CODEBOOK_PRIORS, CONTINUOUS_PRIORS
from tickguard.app_processor.training.job import fit
from tickguard.app_processor.training.model import Model, check_recipe
from tickguard.app_processor.training.networks import NETWORKS
from tickguard.app_processor.training.scaling import Scaling
from tickguard.hil.benchmarks.algorithms import VARIANTS, recipe_of
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope

BC, VAE = "algorithm=bc", "latent.posterior=gaussian"
EPSILON = "algorithm=diffusion diffusion.prediction=epsilon"
# An export takes seconds, so each of these stands for several parts.
EXPORTED = [
    f"{BC} bc.head=mixture {VAE} latent.prior=transformer actions=absolute",
    f"{BC} bc.head=tokens bc.tokens=2 latent.posterior=vq latent.prior=uniform-codebook",
    f"{BC} bc.head=energy bc.candidates=64 {VAE} latent.prior=dit-flow",
    f"{EPSILON} diffusion.sampler=ddpm diffusion.schedule=linear network=unet "
    f"{VAE} latent.prior=vamp",
    "flow.solver=rk4 flow.reverse=true network=dit latent.posterior=vq gripper_loss=bce",
]


def test_the_benchmark_leaves_no_part_out():
    recipes = [recipe_of(name) for name in VARIANTS]
    assert {each.bc.head for each in recipes} == set(HEADS)
    assert {each.network for each in recipes} == set(NETWORKS)
    assert {each.latent.posterior for each in recipes} == {None, *POSTERIORS}
    priors = {*CONTINUOUS_PRIORS, *CODEBOOK_PRIORS} - {"gaussian", "codebook"}  # the defaults
    assert {each.latent.prior for each in recipes} == {None, *priors}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_step_is_finite_and_makes_no_tensor_on_the_wrong_device(name):
    """The `meta` device holds no numbers, but like a GPU it refuses a tensor from the CPU."""
    examples, plan = fork(20, ["top"]), recipe(f"{VARIANTS[name]} width=32 depth=1")
    examples = examples.take(np.arange(8))
    scaling = Scaling.fit(examples, np.arange(8), plan)
    model, (observed, actions) = Model(plan, scaling), scaling.tensors(examples)
    model.prepare(observed, actions)
    model(observed, actions).backward()
    assert all(x.grad.isfinite().all() for x in model.parameters() if x.grad is not None)
    assert model.encoder.cameras[0].layers[0].weight.grad.any()
    meta = torch.device("meta")
    loss = model.to(meta)(observed.take(torch.arange(8), meta), actions.to(meta))
    assert loss.device == meta


@pytest.mark.parametrize(
    "words",
    [
        f"{BC} bc.head=mixture",
        f"{BC} bc.head=tokens bc.bins=2 bc.tokens=3",
        f"{BC} bc.head=energy bc.candidates=128",
        "algorithm=diffusion",
        "algorithm=flow",
        f"{BC} latent.posterior=vq latent.codebooks=1",
    ],
)
def test_a_generative_policy_takes_both_branches(words):
    examples = fork()
    model = fit(
        examples, recipe(f"{words} steps=300 batch=64 learning_rate=0.02 validation=0")
    ).model
    chunks = validation.predictions(model, examples)
    ends = swings(chunks, examples)
    assert min((ends > 0.35).mean(), (ends < -0.35).mean()) > 0.3
    assert np.abs(chunks[:, -1, 1:]).mean() < 0.12


def test_regression_averages_the_branches_unless_a_camera_shows_the_way(tmp_path):
    plan = recipe(f"{BC} steps=150 learning_rate=0.01 validation=0")
    blind = fit(fork(), plan).model
    assert np.abs(swings(validation.predictions(blind, fork()), fork())).mean() < 0.1

    examples = fork(cameras=["wrist cam"])
    export.export_policy(fit(examples, plan).model, examples, tmp_path)
    policy = load_policy(tmp_path, ARM)
    assert policy.cameras == ("wrist cam",)
    for row in range(20):
        larger = examples.images["wrist cam"][row, None].repeat(3, axis=1).repeat(3, axis=2)
        chunk = policy.predict(
            Observation(state=examples.states[row], images={"wrist cam": larger})
        )
        assert chunk == pytest.approx(examples.actions[row], abs=0.12)


@pytest.mark.filterwarnings("error:.*running as exported")
@pytest.mark.parametrize("words", EXPORTED)
def test_an_export_gives_torchs_chunks_and_runs_through_the_governor(words, tmp_path, caplog):
    examples = fork()
    gap = export.export_policy(fit(examples, recipe(words)).model, examples, tmp_path)
    assert gap < 1e-5
    assert not [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]
    assert not any(b".py" in graph.read_bytes() for graph in tmp_path.glob("*.onnx"))
    envelope = Envelope(ARM)
    trace = simulate(
        envelope, PolicySource(load_policy(tmp_path, ARM), envelope), seconds=0.4
    ).trace
    assert trace.word(wire.ADMITTED)[-1] >= 3
    assert np.ptp(trace.command, axis=0).max() > 1e-3


def test_an_export_that_disagrees_with_torch_writes_nothing(tmp_path, monkeypatch):
    model = fit(fork(), recipe()).model
    wrong = model.algorithm.settings() | {"flow": {"noise_at": 1}}
    monkeypatch.setattr(model.algorithm, "settings", lambda: wrong)
    with pytest.raises(TickguardError, match="differs from the trained one by"):
        export.export_policy(model, fork(), tmp_path / "policy")
    assert not (tmp_path / "policy").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("loss=cross-entropy", "loss: 'cross-entropy' does not fit flow; choose from mse, l1"),
        (f"{BC} bc.head=mixture loss=mse", "'mse' does not fit the mixture head; choose from like"),
        (f"{BC} bc.head=tokens {VAE} loss=l1", "'l1' does not fit the tokens head"),
        ("flow.prediction=velocity gripper_loss=bce", "use flow.prediction=sample"),
        (f"{EPSILON} {VAE} gripper_loss=bce", "use diffusion.prediction=sample"),
        (f"{VAE} latent.prior=codebook", "'codebook' does not fit the posterior 'gaussian'"),
        ("latent.posterior=vq latent.prior=vamp", "choose from codebook, uniform-codebook"),
        ("bc.head=mixture", "bc: these keys have no effect on algorithm 'flow'"),
        ("algorithm=difusion", "algorithm: unknown name 'difusion'; did you mean 'diffusion'"),
        ("network=u-net", "did you mean 'unet'"),
    ],
)
def test_parts_that_do_not_fit_are_refused_without_data(words, message):
    with pytest.raises(InputError, match=message):
        check_recipe(recipe(words), 8, 3)
