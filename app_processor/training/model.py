"""An encoder, a network, an algorithm and a loss, put together from a recipe."""

import torch
from torch import Tensor, nn

from tickguard.app_processor.training.algorithms import build_algorithm
from tickguard.app_processor.training.algorithms.base import Algorithm, Draw, look_up
from tickguard.app_processor.training.losses import choose_loss, gripper_bce
from tickguard.app_processor.training.networks import NETWORKS
from tickguard.app_processor.training.networks.base import Observations, Shape
from tickguard.app_processor.training.networks.encoder import Encoder
from tickguard.app_processor.training.recipe import Recipe
from tickguard.app_processor.training.scaling import Scaling
from tickguard.app_processor.training.spectra import cap_spectra

ROWS_PER_MODE, MIN_MODES = 3, 4


class Model(nn.Module):
    """Initial weights come from torch's global generator.

    The attribute names of its modules are the keys of stored checkpoints, and must not change.
    """

    def __init__(self, recipe: Recipe, scaling: Scaling) -> None:
        super().__init__()
        self.recipe, self.scaling = recipe, scaling
        joints, sizes = len(scaling.joints), list(scaling.cameras.values())
        self.encoder = Encoder(
            scaling.history * joints, recipe.width, sizes, recipe.image_channels, recipe.image_shift
        )
        self.algorithm = algorithm = check_recipe(recipe, scaling.horizon, joints)
        self.network = NETWORKS[recipe.network](algorithm.shape, algorithm.channels)
        if recipe.spectral_norm:
            for part in (self.encoder.state, self.network):
                cap_spectra(part, recipe.spectral_norm)
        self.learned: frozenset[str] = frozenset()
        """The digests of the episodes that it was trained on, also before fine-tuning."""
        self._loss = choose_loss(algorithm, recipe)
        self._grippers = [scaling.joints.index(name) for name in scaling.grippers]

    @property
    def device(self) -> torch.device:
        return self.network.basis.device

    def prepare(self, observed: Observations, actions: Tensor) -> None:
        """Fit statistics to a sample of the training examples, before the first step."""
        self.encoder.prepare(observed)
        self.algorithm.prepare(actions)

    def forward(self, observed: Observations, actions: Tensor) -> Tensor:
        """The loss on a batch."""
        output = self.algorithm(self.network, self.encoder(observed), actions)
        prediction, targets = output["prediction"], self.algorithm.get_targets(output, actions)
        if "scale" in output:
            prediction, targets = prediction * output["scale"], targets * output["scale"]
        loss: Tensor = self._loss(prediction, targets) + output.get("penalty", 0)
        if self.recipe.gripper_loss:
            loss = loss + gripper_bce(*(x[..., self._grippers] for x in (prediction, targets)))
        return loss

    @torch.no_grad()
    def predict(self, observed: Observations, draw: Draw) -> Tensor:
        return self.algorithm.predict(self.network, self.encoder(observed), draw)


def check_recipe(recipe: Recipe, horizon: int, joints: int) -> Algorithm:
    """The recipe's algorithm, or an `InputError` if its parts do not fit. It needs no data."""
    modes = recipe.modes or max(horizon // ROWS_PER_MODE, MIN_MODES)
    algorithm = build_algorithm(Shape(horizon, joints, recipe.width, recipe.depth, modes), recipe)
    look_up(NETWORKS, "network", recipe.network)
    choose_loss(algorithm, recipe)
    return algorithm
