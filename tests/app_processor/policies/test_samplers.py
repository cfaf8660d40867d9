import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler, FlowMatchEulerDiscreteScheduler

from tickguard.app_processor.policies.manifest import Diffusion, Flow
from tickguard.app_processor.policies.samplers import diffusion_steps, flow_steps, sample

SHAPE = (1, 16, 8)
MIX = np.random.default_rng(0).normal(size=(8, 8)) / 4


def network(x, time):
    return 0.7 * x + 0.3 * np.tanh(x @ MIX + time / 50)


class TorchNoise:
    """Gives our sampler the draws that diffusers takes from the same seed."""

    def __init__(self):
        self.generator = torch.Generator().manual_seed(1)

    def standard_normal(self, shape):
        return torch.randn(shape, generator=self.generator, dtype=torch.float64).numpy()


def by_diffusers(scheduler, call=network):
    noise = TorchNoise()
    x = torch.from_numpy(noise.standard_normal(SHAPE))
    for time in scheduler.timesteps:
        output = torch.from_numpy(call(x.numpy(), float(time)))
        x = scheduler.step(output, time, x, generator=noise.generator).prev_sample
    return x.numpy()


def by_us(steps, call=network):
    return sample(steps, lambda x, i: call(x, steps[i].time), SHAPE, TorchNoise())


@pytest.mark.parametrize("schedule", ["squaredcos_cap_v2", "linear", "scaled_linear"])
@pytest.mark.parametrize("prediction", ["epsilon", "sample", "v_prediction"])
@pytest.mark.parametrize(
    ("sampler", "count", "train_steps", "clip"),
    [
        ("ddim", 10, 100, 1.0),
        ("ddim", 10, 100, None),
        ("ddim", 7, 1000, 0.5),
        ("ddim", 1, 100, 1.0),
        ("ddpm", 100, 100, 1.0),
        ("ddim", 6, 100, 1.0),
        ("ddim", 8, 100, 1.0),
        ("ddpm", 12, 100, None),
        ("ddpm", 1, 100, 1.0),
    ],
)
@pytest.mark.parametrize("spacing", ["leading", "trailing"])
def test_diffusion_matches_diffusers(
    schedule, prediction, sampler, count, train_steps, clip, spacing
):
    scheduler = {"ddim": DDIMScheduler, "ddpm": DDPMScheduler}[sampler](
        num_train_timesteps=train_steps,
        beta_schedule=schedule,
        timestep_spacing="trailing" if count == 1 else spacing,
        prediction_type=prediction,
        clip_sample=clip is not None,
        clip_sample_range=clip or 1.0,
    )
    scheduler.set_timesteps(count)
    settings = Diffusion(
        sampler=sampler,
        spacing=spacing,
        train_steps=train_steps,
        schedule=schedule,
        prediction=prediction,
        clip=clip,
    )
    steps = diffusion_steps(settings, count)
    assert [step.time for step in steps] == scheduler.timesteps.tolist()
    # Unclipped samples reach 200, where the float32 of diffusers' schedule shows.
    assert by_us(steps) == pytest.approx(by_diffusers(scheduler), abs=1e-4, rel=2e-5)


def test_flow_with_noise_at_one_matches_diffusers():
    scheduler = FlowMatchEulerDiscreteScheduler()
    scheduler.set_timesteps(sigmas=np.linspace(1, 0.1, 10))
    ours = by_us(flow_steps(Flow(noise_at=1, time_scale=1000), 10))
    assert np.abs(ours - by_diffusers(scheduler)).max() < 1e-4


def test_the_two_time_conventions_give_the_same_sample():
    forward = by_us(flow_steps(Flow(), 5))
    backward = by_us(flow_steps(Flow(noise_at=1), 5), lambda x, time: -network(x, 1 - time))
    np.testing.assert_allclose(forward, backward, atol=1e-12)


@pytest.mark.parametrize("sampler", ["ddim", "ddpm"])
def test_an_infinite_output_is_never_clipped_into_a_position(sampler):
    steps = diffusion_steps(Diffusion(sampler=sampler, clip=1.0), 10)
    assert np.isnan(
        by_us(steps, lambda x, time: np.full(SHAPE, np.inf if time == 50 else 0.1))
    ).all()
