"""The training loop, the same for every algorithm and network."""

import copy

import numpy as np
import torch
from torch import Tensor

from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.model import Model
from tickguard.protocol.arrays import Ints
from tickguard.protocol.errors import TickguardError

WARM_UP_SHARE = 0.05
AVERAGE_SHARE = 0.02  # time constant of the weights' moving average, as a share of the steps
MAX_GRADIENT = 1.0


class Trainer:
    """Fits `model` to some `rows` of the examples, one step at a time.

    Random numbers come from torch's global generator. `state` includes the generator's, so a
    restored trainer gives the same weights as one that never stopped.
    """

    def __init__(self, model: Model, examples: Examples, rows: Ints) -> None:
        self.model, self.recipe, self.step = model.train(), model.recipe, 0
        self.average = copy.deepcopy(model).eval().requires_grad_(False)
        """The moving average of the weights, which is what gets validated and exported."""
        # The examples stay in main memory, and go to the device a batch at a time.
        self._observed, self._actions = model.scaling.tensors(examples)
        self._rows = torch.from_numpy(rows)
        self._cumulative_weights = None
        weights = np.where(examples.is_correction[rows], self.recipe.correction_weight, 1.0)
        if self.recipe.half_life or (weights != 1).any():
            ages = torch.from_numpy(examples.ages[rows]).double()
            fading = 0.5 ** (ages / (self.recipe.half_life or np.inf))
            self._cumulative_weights = (torch.from_numpy(weights) * fading).cumsum(0)
        self._weights = list(model.parameters())
        self._averages = list(self.average.parameters())
        self._buffers = list(zip(self.average.buffers(), model.buffers(), strict=True))
        self._optimizer = torch.optim.AdamW(self._weights, betas=(0.9, 0.99), fused=True)

    def advance(self) -> float:
        """Take one step, and return its loss."""
        recipe, rows, device = self.recipe, self.draw_rows(), self.model.device
        loss = self.model(self._observed.take(rows, device), self._actions[rows].to(device))
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        size = torch.nn.utils.clip_grad_norm_(self._weights, MAX_GRADIENT)
        if not (loss + size).isfinite():
            raise TickguardError(
                f"training diverged at step {self.step + 1}; lower the learning rate"
            )
        share = min((self.step + 1) / (WARM_UP_SHARE * recipe.steps), 1 - self.step / recipe.steps)
        self._optimizer.param_groups[0]["lr"] = recipe.learning_rate * share
        self._optimizer.step()
        self.step += 1
        with torch.no_grad():
            for average, weight in zip(self._averages, self._weights, strict=True):
                average.lerp_(weight, min(1.0, 1 / (AVERAGE_SHARE * recipe.steps)))
            for copied, buffer in self._buffers:
                copied.copy_(buffer)
        return float(loss.item())

    def draw_rows(self) -> Tensor:
        """The examples of one batch."""
        if self._cumulative_weights is None:
            return self._rows[torch.randint(len(self._rows), (self.recipe.batch,))]
        marks = torch.rand(self.recipe.batch, dtype=torch.float64) * self._cumulative_weights[-1]
        return self._rows[torch.searchsorted(self._cumulative_weights, marks)]

    def state(self) -> dict[str, Tensor]:
        """Everything that `restore` needs, by name."""
        tensors = {"generator": torch.get_rng_state()}
        for part, model in (("model", self.model), ("average", self.average)):
            tensors |= {f"{part}.{name}": x for name, x in model.state_dict().items()}
        for index, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{index}.{name}": x for name, x in moments.items()}
        return {name: x.detach().cpu().contiguous() for name, x in tensors.items()}

    def restore(self, tensors: dict[str, Tensor], step: int) -> None:
        self.model.load_state_dict(part_of(tensors, "model"))
        self.average.load_state_dict(part_of(tensors, "average"))
        moments = {i: part_of(tensors, f"optimizer.{i}") for i in range(len(self._weights))}
        state = {"state": {index: found for index, found in moments.items() if found}}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | state)
        self.step = step
        torch.manual_seed(self.recipe.seed + step)  # for a GPU, whose generator is not kept
        torch.set_rng_state(tensors["generator"])


def part_of(tensors: dict[str, Tensor], part: str) -> dict[str, Tensor]:
    """The tensors whose names begin with `part`, by the rest of their names."""
    prefix = f"{part}."
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}
