"""Small examples and recipes."""

import numpy as np

from tests.app_processor.policies.folders import arm
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.recipe import Recipe, nest, parse_settings

ARM = arm(names=("swing", "lift", "gripper"))
HORIZON, RATE_HZ = 5, 5
SMALL = "width=32 depth=1 modes=3 batch=32 steps=6 image_size=16 image_channels=4"


def recipe(words=""):
    return Recipe.model_validate(nest(parse_settings(f"{SMALL} {words}".split())))


def fork(count=400, cameras=()):
    """The first joint goes 0.5 rad left or right, and the others return to zero.

    With a camera the way is no matter of chance: a bright square shows it.
    """
    rng = np.random.default_rng(0)
    states = np.repeat(rng.uniform(-0.5, 0.5, (count, 1, 3)), 2, axis=1)
    ways, ramp = rng.choice([-1, 1], count), np.linspace(0, 1, HORIZON)
    actions = states[:, -1:] * (1 - ramp[:, None])
    actions[..., 0] = states[:, -1:, 0] + 0.5 * ways[:, None] * ramp
    frames = np.zeros((count, 12, 16, 3), np.uint8)
    frames[ways < 0, 4:8, 2:6, 0] = frames[ways > 0, 4:8, 10:14, 0] = 255
    images, episodes = dict.fromkeys(cameras, frames), np.arange(count) * 10 // count
    return Examples(ARM, RATE_HZ, states, actions, images, episodes)


def swings(chunks, examples):
    """How far each chunk takes the first joint."""
    return chunks[:, -1, 0] - examples.states[:, -1, 0]
