"""What every algorithm does. Chunks are standard scores, [batch, horizon, joints]."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor, nn

from tickguard.app_processor.policies.samplers import Step
from tickguard.app_processor.training.networks.base import Network, Shape
from tickguard.protocol.errors import InputError, suggest

T = TypeVar("T")

MAX_GAIN = 2.0

Output: TypeAlias = dict[str, Tensor]
"""`prediction` and what `get_targets` needs. A `scale`, if there is one, multiplies the prediction
and the targets before the loss, and a `penalty` is added after it."""
Classes: TypeAlias = tuple[Tensor, Tensor]
"""[batch, ..., classes], and the same without the last axis."""
Draw: TypeAlias = Callable[[tuple[int, ...]], Tensor]
"""Gives standard normal numbers of a shape. `predict` has no other source of randomness."""


class Algorithm(nn.Module, ABC):
    """A way to train and sample any `Network`. `features` are [batch, width]."""

    losses: tuple[str, ...] = ("mse", "l1", "huber")
    """The keys of `LOSSES` that fit its prediction; the first is the default."""
    predicts_in_action_space = True
    """Whether its prediction is a chunk."""
    iterative = False
    """Whether the runtime's sampler repeats `call`. If not, the result of one is the chunk."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.channels = shape.joints
        """The network's output channels for each row of a chunk."""

    def prepare(self, actions: Tensor) -> None:
        """Fit statistics to training chunks, before the first step."""

    @abstractmethod
    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        """One training pass."""

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        """What the `prediction` in the output of `forward` should have been."""
        return actions

    @abstractmethod
    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        """One chunk for each row of `features`."""

    def call(
        self, network: Network, features: Tensor, draw: Draw, sample: Tensor, time: Tensor
    ) -> Tensor:
        """The graph that gets exported. Its draws stay the same throughout a chunk."""
        return self.predict(network, features, draw)

    def classes(self, network: Network, features: Tensor, actions: Tensor) -> Classes:
        """The logits of its discrete choices, and the choices that `actions` stand for."""
        raise InputError(
            "--data: this policy has no class outputs; "
            "the heads tokens and mixture have, and so have tubes and a learned codebook"
        )

    def settings(self) -> dict[str, Any]:
        """The keys of `policy.toml` that make the runtime sample as `predict` does."""
        return {"kind": "direct"}

    def direct(self, network: Network, features: Tensor) -> Tensor:
        """The network's output from the features alone."""
        blank = features.new_zeros(len(features), self.shape.horizon, self.shape.joints)
        output: Tensor = network(features, blank, blank[:, 0, 0])
        return output


class Iterative(Algorithm):
    """An algorithm that samples by repeating `call`, on the runtime's own table of `steps`."""

    iterative = True
    steps: list[Step]

    @abstractmethod
    def output(self, network: Network, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        """What the sampler expects of the graph for a noisy `sample` at `time`, [batch]."""

    def call(
        self, network: Network, features: Tensor, draw: Draw, sample: Tensor, time: Tensor
    ) -> Tensor:
        return self.output(network, features, sample, time)

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        def output(sample: Tensor, time: float) -> Tensor:
            return self.output(network, features, sample, features.new_full((len(sample),), time))

        noise = draw((len(features), self.shape.horizon, self.shape.joints))
        return run_sampler(self.steps, output, noise, draw)


def run_sampler(
    steps: list[Step], network: Callable[[Tensor, float], Tensor], x: Tensor, draw: Draw
) -> Tensor:
    """`samplers.sample` in torch, from the noise `x`, with no guidance and no clipping."""
    outputs: list[Tensor] = []
    for step in steps:
        outputs = [*outputs[: len(step.stage)], network(x, step.time)]
        of_sample, of_output = (step.advance[i] + step.advance[2] * step.clean[i] for i in (0, 1))
        x = float(of_sample) * x
        for weight, output in zip((*step.stage, of_output), outputs, strict=True):
            x = x + float(weight) * output
        if step.noise:
            x = x + step.noise * draw(tuple(x.shape))
    return x


def min_snr_scale(gain: Tensor) -> Tensor:
    """The `scale` for a target that magnifies an error in the chunk by `gain`: min-SNR weighting.

    Without it the nearly clean samples, which matter least, would dominate the loss.
    """
    return (MAX_GAIN / gain).clamp(max=1)


def normal(like: Tensor) -> Draw:
    """Draws from torch's own generator, on the device of `like`."""
    return lambda shape: torch.randn(shape, device=like.device)


def sample_class(logits: Tensor, draw: Draw) -> Tensor:
    """Sample one class for each row of `logits`, by the Gumbel-max trick."""
    uniform = (1 + torch.erf(draw(tuple(logits.shape)) * 0.5**0.5)) / 2
    return (logits - (-uniform.clamp(1e-6, 1 - 1e-6).log()).log()).argmax(dim=-1)


def look_up(table: Mapping[str, T], key: str, name: str) -> T:
    """The entry that the recipe's `key` names."""
    if name not in table:
        raise InputError(f"{key}: unknown name '{name}'; {suggest(name, table)}")
    return table[name]
