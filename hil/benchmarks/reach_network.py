"""The reaching policy as a network, trained and retrained by the code behind `tickguard train`."""

import numpy as np

from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.job import fit
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.recipe import Recipe
from tickguard.app_processor.training.validation import predictions
from tickguard.hil.benchmarks.reach import Episodes
from tickguard.hil.pillar.task import ROBOT
from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.robot.envelope import load_profile

RECIPE = Recipe(
    algorithm="bc",
    width=64,
    depth=2,
    actions="absolute",
    image_channels=8,
    image_shift=0,
    steps=600,
    batch=32,
    validation=0,
)
RETRAINING_STEPS = 200
HALF_LIFE = 20.0  # episodes


class NetworkPolicy:
    def __init__(
        self, datasets: list[Episodes], recipe: Recipe, start: Model | None = None
    ) -> None:
        self._profile, self._datasets = load_profile(ROBOT), datasets
        images = np.concatenate([dataset.images for dataset in datasets])
        poses = np.concatenate([dataset.poses for dataset in datasets])
        self._model = fit(self._examples(images, poses), recipe, start=start, device="cpu").model

    @classmethod
    def train(cls, dataset: Episodes) -> "NetworkPolicy":
        return cls([dataset], RECIPE)

    def retrained(self, dataset: Episodes, *, weighted: bool) -> "NetworkPolicy":
        keys = {"steps": RETRAINING_STEPS, "half_life": HALF_LIFE if weighted else None}
        recipe = RECIPE.model_copy(update=keys)
        return NetworkPolicy([*self._datasets, dataset], recipe, self._model)

    def predict(self, images: Image) -> Floats:
        return predictions(self._model, self._examples(images, self._profile.home))[:, -1]

    def _examples(self, images: Image, poses: Floats) -> Examples:
        home = np.tile(self._profile.home, (len(images), 1, 1))
        chunks = np.concatenate([home, np.broadcast_to(poses, home[:, 0].shape)[:, None]], axis=1)
        return Examples(self._profile, 1.0, home, chunks, {"top": images}, np.arange(len(home)))
