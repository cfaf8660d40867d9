"""The reaching policy as a network, taught and retrained by the code behind `tickguard train`."""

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


class NetworkReacher:
    def __init__(self, lessons: list[Episodes], recipe: Recipe, start: Model | None = None) -> None:
        self._profile, self._lessons = load_profile(ROBOT), lessons
        pictures = np.concatenate([lesson.pictures for lesson in lessons])
        poses = np.concatenate([lesson.poses for lesson in lessons])
        self._model = fit(self._examples(pictures, poses), recipe, start=start, device="cpu").model

    @classmethod
    def taught(cls, lesson: Episodes) -> "NetworkReacher":
        return cls([lesson], RECIPE)

    def retrained(self, lesson: Episodes, *, weighted: bool) -> "NetworkReacher":
        keys = {"steps": RETRAINING_STEPS, "half_life": HALF_LIFE if weighted else None}
        return NetworkReacher([*self._lessons, lesson], RECIPE.model_copy(update=keys), self._model)

    def predict(self, pictures: Image) -> Floats:
        return predictions(self._model, self._examples(pictures, self._profile.home))[:, -1]

    def _examples(self, pictures: Image, poses: Floats) -> Examples:
        home = np.tile(self._profile.home, (len(pictures), 1, 1))
        chunks = np.concatenate([home, np.broadcast_to(poses, home[:, 0].shape)[:, None]], axis=1)
        return Examples(self._profile, 1.0, home, chunks, {"top": pictures}, np.arange(len(home)))
