"""Each algorithm's mathematics, against closed forms and diffusers."""

from itertools import product

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler
from scipy import stats
from torch import distributions

from tickguard.app_processor.policies import manifest, samplers
from tickguard.app_processor.training.algorithms.base import normal, run_sampler, sample_class
from tickguard.app_processor.training.algorithms.diffusion import Diffusion
from tickguard.app_processor.training.algorithms.flow import FlowMatching
from tickguard.app_processor.training.algorithms.posteriors import (
    GaussianPosterior,
    QuantisedPosterior,
)
from tickguard.app_processor.training.algorithms.priors import VampPrior
from tickguard.app_processor.training.algorithms.variational import Variational, conditional_mmd
from tickguard.app_processor.training.losses import likelihood
from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.recipe import DiffusionKeys, FlowKeys, LatentKeys

SHAPE = Shape(horizon=4, joints=3, width=16, depth=1, modes=4)
FEATURES = torch.zeros(64, 16)
DRAW = normal(FEATURES)


def by_torch(field, solver, steps):
    table = samplers.flow_steps(manifest.Flow(solver=solver), steps)
    return float(run_sampler(table, field, torch.tensor(0.5, dtype=torch.float64), DRAW))


def by_runtime(field, solver, steps, noise_at=0):
    class Half:
        def standard_normal(self, shape):
            return np.full(shape, 0.5)

    table = samplers.flow_steps(manifest.Flow(solver=solver, noise_at=noise_at), steps)

    def network(x, index):
        return -field(x, 1 - table[index].time) if noise_at else field(x, table[index].time)

    return samplers.sample(table, network, (1,), Half())[0]


def by_runtime_reversed(field, solver, steps):
    return by_runtime(field, solver, steps, noise_at=1)


@pytest.mark.parametrize("solve", [by_torch, by_runtime, by_runtime_reversed])
@pytest.mark.parametrize(("solver", "order"), [("euler", 1), ("heun", 2), ("rk4", 4)])
def test_a_solver_shows_its_order_and_never_asks_at_the_data(solve, solver, order):
    def field(x, time):
        assert time < 0.999
        return -x * x * np.exp(time)

    exact = 1 / (1 + np.e)
    coarse, fine = (abs(solve(field, solver, steps) - exact) for steps in (64, 128))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize(
    ("prediction", "schedule", "sampler"),
    list(product(["epsilon", "sample", "velocity"], ["cosine", "linear"], ["ddim", "ddpm"])),
)
def test_diffusion_noises_targets_and_samples_as_diffusers_does(prediction, schedule, sampler):
    keys = DiffusionKeys(prediction=prediction, schedule=schedule, sampler=sampler)
    algorithm, chunks, seen = Diffusion(SHAPE, keys), torch.randn(64, 4, 3), []
    peer = {"ddim": DDIMScheduler, "ddpm": DDPMScheduler}[sampler](
        num_train_timesteps=100,
        beta_start=1e-3,
        beta_end=0.2,
        beta_schedule=schedule.replace("cosine", "squaredcos_cap_v2"),
        prediction_type=prediction.replace("velocity", "v_prediction"),
        clip_sample=False,
    )
    assert peer.alphas_cumprod[-1] < 1e-4, "the last timestep should be noise"

    def network(features, sample, time):
        seen.append(sample)
        return 0.7 * sample + 0.3 * (sample.flip(2) + time[:, None, None]).tanh()

    output = algorithm(network, FEATURES, chunks)
    mix = chunks, output["noise"], output["time"]
    targets = {"epsilon": output["noise"], "sample": chunks, "velocity": peer.get_velocity(*mix)}
    assert torch.allclose(seen[0], peer.add_noise(*mix), atol=1e-4)
    assert torch.allclose(algorithm.get_targets(output, chunks), targets[prediction], atol=1e-4)
    exact = algorithm(lambda *_: chunks, FEATURES, chunks)
    assert torch.allclose(exact["prediction"], algorithm.get_targets(exact, chunks), atol=1e-4)

    torch.manual_seed(1)
    ours = algorithm.predict(network, FEATURES, DRAW)
    torch.manual_seed(1)
    sample = torch.randn_like(chunks)
    peer.set_timesteps(10)
    for time in peer.timesteps:
        answer = algorithm.call(network, FEATURES, DRAW, sample, time.expand(64))
        sample = peer.step(answer, time, sample).prev_sample
    assert torch.allclose(ours, sample, atol=1e-3)


@pytest.mark.parametrize(
    ("prediction", "reverse", "solver"),
    list(product(["sample", "velocity"], [False, True], ["euler", "heun", "rk4"])),
)
def test_a_flows_exact_answer_has_no_loss_and_samples_the_data(prediction, reverse, solver):
    chunks = torch.randn(4, 3).expand(64, -1, -1)

    def oracle(features, sample, time):
        return chunks

    keys = FlowKeys(prediction=prediction, reverse=reverse, solver=solver)
    algorithm = FlowMatching(SHAPE, keys)
    output = algorithm(oracle, FEATURES, chunks)
    assert torch.allclose(output["prediction"], algorithm.get_targets(output, chunks), atol=1e-3)
    slope = algorithm.call(oracle, FEATURES, DRAW, 0 * chunks, torch.full((64,), 0.75))
    assert torch.allclose(slope, -chunks / 0.75 if reverse else chunks / 0.25)
    assert torch.allclose(algorithm.predict(oracle, FEATURES, DRAW), chunks, atol=1e-4)


@pytest.mark.parametrize(
    ("keys", "distribution"),
    [
        ({"times": "uniform"}, lambda x: x),
        ({"times": "beta", "beta": (3, 1.5)}, stats.beta(3, 1.5, scale=0.999).cdf),
        (
            {"times": "logit-normal", "logit_mean": -1, "logit_std": 0.5},
            lambda x: stats.norm(-1, 0.5).cdf(np.log(x / (1 - x))),
        ),
    ],
)
def test_times_follow_their_distribution(keys, distribution):
    times = FlowMatching(SHAPE, FlowKeys(**keys)).draw_progress(5000)
    assert stats.kstest(times.double().numpy(), distribution).pvalue > 0.01


def test_sigma_is_the_spread_about_the_straight_path():
    algorithm, chunks = (
        FlowMatching(SHAPE, FlowKeys(sigma=0.2, prediction="velocity")),
        torch.randn(64, 4, 3),
    )
    seen = []
    output = algorithm(lambda _, *inputs: seen.extend(inputs) or chunks, FEATURES, chunks)
    sample, time = seen[0], seen[1][:, None, None]
    straight = time * chunks + (1 - time) * output["noise"]
    assert float((sample - straight).std()) == pytest.approx(0.2, rel=0.1)


def test_classes_are_chosen_by_their_probability():
    chances = torch.tensor([0.1, 0.6, 0.3])
    shares = sample_class(chances.log().expand(20_000, -1), DRAW).bincount() / 20_000
    assert torch.allclose(shares, chances, atol=0.01)


def test_the_mixtures_loss_is_its_negative_log_likelihood():
    parameters, chunks = torch.randn(8, 2, 4, 5), torch.randn(8, 4, 3)
    spread = 0.05 + torch.nn.functional.softplus(parameters[..., 3:4])
    mixture = distributions.MixtureSameFamily(
        distributions.Categorical(logits=2 * parameters[..., 4].mean(dim=2)),
        distributions.Independent(distributions.Normal(parameters[..., :3], spread), 2),
    )
    expected = -mixture.log_prob(chunks).mean() / 12 - np.log(2 * np.pi) / 2
    assert float(likelihood(parameters, chunks)) == pytest.approx(float(expected), rel=1e-5)


@torch.no_grad()
def test_the_gaussian_penalty_is_the_kl_divergence():
    wrapper = Variational(
        FlowMatching(SHAPE, FlowKeys()), LatentKeys(posterior="gaussian", weight=1)
    )
    wrapper.posterior.summary.last.bias.copy_(torch.tensor([1.0, -0.5, -2.0, 0.5]))
    features, chunks = torch.randn(4000, 16), torch.randn(4000, 4, 3)
    mean, log_variance = wrapper.posterior.moments(features, chunks)
    posterior = distributions.Normal(mean, (log_variance / 2).exp())
    expected = distributions.kl_divergence(posterior, distributions.Normal(0, 1)).sum(dim=1).mean()
    penalty = wrapper(lambda *inputs: inputs[1], features, chunks)["penalty"]
    assert float(penalty) == pytest.approx(float(expected), rel=0.05)


@torch.no_grad()
def test_the_vamp_priors_samples_have_its_density():
    keys = LatentKeys(posterior="gaussian", size=1, components=3)
    posterior, prior = GaussianPosterior(SHAPE, keys), VampPrior(SHAPE, keys)
    prior.actions *= 30
    posterior.summary.last.weight[0] *= 10
    grid, features = torch.linspace(-30, 30, 6001), torch.zeros(6001, 16)
    below = prior.log_density(posterior, features, grid[:, None]).exp().cumsum(0) / 100
    samples = prior.sample(posterior, features, DRAW)[:, 0]
    assert stats.kstest(samples, lambda x: np.interp(x, grid + 0.005, below)).pvalue > 0.01


def test_the_discrepancy_sees_a_latent_that_tells_of_the_observation():
    features, noise, other = torch.randn(3, 600, 2)
    assert abs(conditional_mmd(noise, other, features)) < 0.01
    assert conditional_mmd(noise + 1, other, features) > 0.05
    assert conditional_mmd(features, other, features) > 0.05, "its marginal alone is the prior's"


def test_codebooks_come_into_use_and_each_leaves_less_over():
    posterior = QuantisedPosterior(SHAPE, LatentKeys(posterior="vq"))
    features, chunks = torch.randn(128, 16), 5 * torch.randn(128, 4, 3)
    with torch.no_grad():
        for _ in range(300):
            posterior(features, chunks)
    code, exact = posterior.eval()(features, chunks), posterior.moments(features, chunks)[0]
    assert [len(book.unique()) for book in code.indices.T] == [4, 4]
    assert torch.allclose(code.latent, posterior.decode(code.indices), atol=1e-6)
    first = (exact - posterior.codes[0][code.indices[:, 0]]).square().mean()
    assert code.commitment < 0.6 * first < 0.36 * exact.var(dim=0).mean()
    assert code.latent.requires_grad


@pytest.mark.parametrize(("training", "mixing", "share"), [(1, 0, 0), (1, 0.3, 0.3), (0, 0, 1)])
@torch.no_grad()
def test_the_prior_gives_its_share_of_latents_in_training_and_all_in_validation(
    training, mixing, share
):
    keys = LatentKeys(posterior="mmd", mixing=mixing)
    wrapper = Variational(FlowMatching(SHAPE, FlowKeys()), keys).train(bool(training))
    features, chunks = torch.zeros(1000, 16), torch.randn(1000, 4, 3)
    given = wrapper(lambda features, *_: features, features, chunks)["prediction"]
    own = wrapper.embed(wrapper.posterior(features, chunks).latent)
    assert float((given != own).any(dim=1).float().mean()) == pytest.approx(share, abs=0.04)
