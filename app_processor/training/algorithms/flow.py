"""Flow matching: straight paths from noise to a chunk, followed by an ODE solver."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tickguard.app_processor.training.algorithms.base import Algorithm, Draw, Output, tempered
from tickguard.app_processor.training.networks.base import Network, Shape
from tickguard.app_processor.training.recipe import FlowKeys

LEAST_LEFT = 1e-3  # of the way to the chunk: keeps the field finite at its end

Field = Callable[[Tensor, float], Tensor]


class FlowMatching(Algorithm):
    """`progress` runs from 0 at the noise to 1 at the chunk.

    The network's time is the progress, or with `reverse` what is left of it. The network
    estimates the chunk at the path's end. The loss is on that `sample`, or on the `velocity` that
    leads there.
    """

    iterative = True

    def __init__(self, shape: Shape, keys: FlowKeys) -> None:
        super().__init__(shape)
        self.keys, self.sign = keys, -1 if keys.reverse else 1
        self.predicts_in_action_space = keys.prediction == "sample"

    def forward(self, network: Network, features: Tensor, actions: Tensor) -> Output:
        progress = self.draw_progress(len(actions)).to(actions.device)
        noise = torch.randn_like(actions)
        sample = torch.lerp(noise, actions, progress[:, None, None])
        if self.keys.sigma:
            sample = sample + self.keys.sigma * torch.randn_like(actions)
        time = self._turn(progress)
        if self.predicts_in_action_space:
            return {"prediction": network(features, sample, time)}
        velocity = self._velocity(network, features, sample, time)
        return {"prediction": velocity, "noise": noise, "scale": tempered(1 / self._left(time))}

    def draw_progress(self, count: int) -> Tensor:
        """Where on their paths `count` training examples are taken."""
        if self.keys.times == "uniform":
            return torch.rand(count)
        if self.keys.times == "logit-normal":
            return (self.keys.logit_mean + self.keys.logit_std * torch.randn(count)).sigmoid()
        return torch.distributions.Beta(*self.keys.beta).sample((count,)) * (1 - LEAST_LEFT)

    def get_targets(self, output: Output, actions: Tensor) -> Tensor:
        return actions if self.predicts_in_action_space else self.sign * (actions - output["noise"])

    def predict(self, network: Network, features: Tensor, draw: Draw) -> Tensor:
        def field(sample: Tensor, progress: float) -> Tensor:
            time = self._turn(features.new_full((len(sample),), progress))
            return self.sign * self._velocity(network, features, sample, time)

        noise = draw((len(features), self.shape.horizon, self.shape.joints))
        return integrate(field, noise, self.keys.solver, self.keys.steps)

    def call(
        self, network: Network, features: Tensor, draw: Draw, sample: Tensor, time: Tensor
    ) -> Tensor:
        return self._velocity(network, features, sample, time)

    def settings(self) -> dict[str, Any]:
        table = {"noise_at": int(self.keys.reverse), "solver": self.keys.solver}
        return {"kind": "flow", "steps": self.keys.steps, "flow": table}

    def _velocity(self, network: Network, features: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        """By the network's time."""
        end: Tensor = network(features, sample, time)
        return self.sign * (end - sample) / self._left(time)

    def _left(self, time: Tensor) -> Tensor:
        return (1 - self._turn(time))[:, None, None].clamp(min=LEAST_LEFT)

    def _turn(self, time: Tensor) -> Tensor:
        """From progress to the network's time, or back."""
        return 1 - time if self.keys.reverse else time


def integrate(field: Field, x: Tensor, solver: str, steps: int) -> Tensor:
    """Follow `field` from time 0 to 1.

    At time 1 a flow's field is singular. The last step never asks there: it is of one order less,
    which leaves the order of the whole unchanged.
    """
    usual, last = SOLVERS[solver]
    for step in range(steps):
        x = (last if step == steps - 1 else usual)(field, x, step / steps, 1 / steps)
    return x


def _euler(field: Field, x: Tensor, t: float, h: float) -> Tensor:
    return x + h * field(x, t)


def _heun(field: Field, x: Tensor, t: float, h: float) -> Tensor:
    first = field(x, t)
    return x + h / 2 * (first + field(x + h * first, t + h))


def _third_order(field: Field, x: Tensor, t: float, h: float) -> Tensor:
    first = field(x, t)
    second = field(x + h / 3 * first, t + h / 3)
    return x + h / 4 * (first + 3 * field(x + 2 * h / 3 * second, t + 2 * h / 3))


def _rk4(field: Field, x: Tensor, t: float, h: float) -> Tensor:
    first = field(x, t)
    second = field(x + h / 2 * first, t + h / 2)
    third = field(x + h / 2 * second, t + h / 2)
    return x + h / 6 * (first + 2 * second + 2 * third + field(x + h * third, t + h))


SOLVERS = {"euler": (_euler, _euler), "heun": (_heun, _euler), "rk4": (_rk4, _third_order)}
