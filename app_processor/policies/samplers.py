"""From noise to actions: Euler, Heun and RK4 for flow matching, DDIM and DDPM for diffusion.

Every step of every sampler is linear in the sample, the network's outputs and the clean estimate
made of them. A sampler is therefore a table of coefficients, and one loop runs them all.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.policies.manifest import Diffusion, Flow
from tickguard.protocol.arrays import Floats

# Diffusion starts after tau = 0, where guidance counts most, and DDPM's fresh noise weakens early
# guidance. With these gains both keep a route about as often as a flow does.
GUIDANCE_GAIN = {"ddim": 2.0, "ddpm": 4.0}

# Runge-Kutta methods: each stage's node (its time within the step), and its weight.
EULER = (0.0,), (1.0,)
HEUN = (0.0, 1.0), (1 / 2, 1 / 2)
THIRD_ORDER = (0.0, 1 / 3, 2 / 3), (1 / 4, 0.0, 3 / 4)
RK4 = (0.0, 1 / 2, 1 / 2, 1.0), (1 / 6, 1 / 3, 1 / 3, 1 / 6)
# A flow's field is singular at the data, so the last step uses a method with no node there.
# That method is one order lower, which leaves the global order unchanged.
SOLVERS = {"euler": (EULER, EULER), "heun": (HEUN, EULER), "rk4": (RK4, THIRD_ORDER)}


@dataclass(frozen=True, kw_only=True)
class Step:
    """One pass through the network, and the update of the sample that follows it."""

    time: float
    """The network's time input."""
    clean: tuple[float, float]
    """The clean estimate, as weights of the sample and the output."""
    advance: tuple[float, float, float]
    """The next sample, as weights of the sample, the output and the clipped clean estimate."""
    pull: float
    """The share of the clean estimate's distance from a guide that is added to the next sample."""
    noise: float = 0.0
    """The standard deviation of fresh noise."""
    clip: float | None = None
    stage: tuple[float, ...] = ()
    """In a later stage of a Runge-Kutta step: the weights of its earlier stages' outputs."""


@dataclass(frozen=True)
class Guide:
    """Actions that the sample should agree with, and how much each matters, from 0 to 1."""

    target: Floats
    weight: Floats


def sample(
    steps: Sequence[Step],
    network: Callable[[Floats, int], Floats],
    shape: tuple[int, ...],
    rng: np.random.Generator,
    guide: Guide | None = None,
) -> Floats:
    """Draw one sample; `network(x, i)` is the output for `x` at `steps[i].time`."""
    x = rng.standard_normal(shape)
    earlier: list[Floats] = []
    for index, step in enumerate(steps):
        output = network(x, index)
        if not np.isfinite(output).all():
            # Clipping would turn an infinity into a plausible position.
            return np.full(shape, np.nan)
        clean = step.clean[0] * x + step.clean[1] * output
        if step.clip is not None:
            clean = clean.clip(-step.clip, step.clip)
        x = step.advance[0] * x + step.advance[1] * output + step.advance[2] * clean
        earlier = [*earlier, output] if step.stage else [output]
        for weight, slope in zip(step.stage, earlier, strict=False):
            x += weight * slope
        if guide is not None:
            x += step.pull * guide.weight * (guide.target - clean)
        if step.noise:
            x += step.noise * rng.standard_normal(shape)
    return x


def _pull(tau: float, next_tau: float, gain: float = 1.0) -> float:
    """Real-time chunking's guidance weight times the step, with tau from 0 (noise) to 1.

    The Jacobian of the clean estimate is taken as the identity, so no gradient is needed. The cap
    at 1 is the method's beta set to the step count: more would overshoot the guide.
    """
    spread = tau * (1 - tau)
    return min(1.0, gain * (next_tau - tau) * (1 - 2 * spread) / spread) if spread else 1.0


def flow_steps(flow: Flow, count: int) -> list[Step]:
    """`count` steps of equal length, with one entry for each stage of each."""
    sign, (method, last_method) = -1 if flow.noise_at else 1, SOLVERS[flow.solver]
    steps = []
    for index in range(count):
        nodes, weights = last_method if index == count - 1 else method
        # Differences between rows of the Butcher tableau: each stage updates the sample in node.
        moves = np.diff([*np.diag(nodes[1:], k=-1), weights], axis=0) * sign / count
        for stage, (node, move) in enumerate(zip(nodes, moves.tolist(), strict=True)):
            tau = (index + node) / count
            steps.append(
                Step(
                    time=(flow.noise_at + sign * tau) * flow.time_scale,
                    clean=(1.0, sign * (1 - tau)),
                    advance=(1.0, move[stage], 0.0),
                    pull=0.0 if stage else _pull(tau, tau + 1 / count),
                    stage=tuple(move[:stage]),
                )
            )
    return steps


def alphas_cumprod(diffusion: Diffusion) -> Floats:
    """For each training timestep, the share of a noisy sample's variance that is signal."""
    count, first, last = diffusion.train_steps, diffusion.beta_start, diffusion.beta_end
    if diffusion.schedule == "cosine":
        curve = np.cos((np.arange(count + 1) / count + 0.008) / 1.008 * np.pi / 2) ** 2
        betas = np.minimum(1 - curve[1:] / curve[:-1], 0.999)
    elif diffusion.schedule == "linear":
        betas = np.linspace(first, last, count)
    else:
        betas = np.linspace(first**0.5, last**0.5, count) ** 2
    return np.cumprod(1 - betas).clip(1e-30)


def diffusion_steps(diffusion: Diffusion, count: int) -> list[Step]:
    """DDIM with eta 0, or DDPM, on diffusers' timesteps.

    10 of 100 are 90, 80, ..., 0 with leading spacing, and 99, 89, ..., 9 with trailing. A single
    step is always trailing: at timestep 0 the network would take pure noise for a clean sample.
    """
    shares, total = alphas_cumprod(diffusion), diffusion.train_steps
    stride = total // count
    times = list(range((count - 1) * stride, -1, -stride))
    if diffusion.spacing == "trailing" or count == 1:
        times = [round(time) - 1 for time in np.arange(total, 0, -total / count)[:count]]
    # In diffusers a DDIM step spans one stride, even where the next timestep is further off.
    ends = [time - stride for time in times] if diffusion.sampler == "ddim" else [*times[1:], -1]
    return [
        _diffusion_step(diffusion, time, shares[time], shares[end] if end >= 0 else 1.0)
        for time, end in zip(times, ends, strict=True)
    ]


def _diffusion_step(diffusion: Diffusion, time: int, share: float, next_share: float) -> Step:
    # A noisy sample is alpha * clean + sigma * epsilon.
    alpha, sigma = math.sqrt(share), math.sqrt(max(1 - share, 1e-30))
    next_alpha, next_sigma = math.sqrt(next_share), math.sqrt(1 - next_share)
    clean, epsilon = {
        "epsilon": ((1 / alpha, -sigma / alpha), (0.0, 1.0)),
        "sample": ((0.0, 1.0), (1 / sigma, -alpha / sigma)),
        "velocity": ((alpha, -sigma), (sigma, alpha)),
    }[diffusion.prediction]
    if diffusion.sampler == "ddim":
        advance, noise = (next_sigma * epsilon[0], next_sigma * epsilon[1], next_alpha), 0.0
    else:
        beta, shrink = 1 - share / next_share, (next_sigma / sigma) ** 2
        advance = (alpha / next_alpha * shrink, 0.0, next_alpha * beta / sigma**2)
        noise = math.sqrt(beta * shrink)
    # Divided by alpha + sigma, the sample is a flow's at tau = alpha / (alpha + sigma).
    size = next_alpha + next_sigma
    pull = size * _pull(
        alpha / (alpha + sigma), next_alpha / size, GUIDANCE_GAIN[diffusion.sampler]
    )
    return Step(
        time=time, clean=clean, advance=advance, pull=pull, noise=noise, clip=diffusion.clip
    )
