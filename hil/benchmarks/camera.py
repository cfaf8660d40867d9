"""A policy trained on the simulated camera, beside the same one trained without it."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from tickguard.app_processor.cameras import Cameras, Moment, View
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.policies import Policy
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.recipe import Recipe
from tickguard.hil.benchmarks import pillar
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.training import train_and_load
from tickguard.hil.pillar import camera as pillar_camera
from tickguard.hil.pillar.task import ROBOT
from tickguard.hil.simulation import SimulatedFeed
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile

RECIPE = Recipe(
    width=96,
    depth=2,
    modes=6,
    image_channels=8,
    image_shift=0,
    steps=2000,
    batch=64,
    learning_rate=4e-3,
    validation=0,
)
SCENES, EACH, EPISODES = 60, 150, 100
QUICK_SCENES, QUICK_STEPS, QUICK_EPISODES = 10, 600, 4
SECONDS = 3.0  # time to reach the goal once
SPEC = parse_source("sim:{},size={}x{}".format(pillar_camera.CAMERA, *pillar_camera.SIZE))


class _NewestFrame(SimulatedFeed):
    """Renders only the newest frame, since the policy uses no older one."""

    def view(self, moment: Moment) -> View:
        return super().view(replace(moment, poses=moment.poses[-1:]))


def evaluate(policy: Policy, profile: Profile, episodes: int) -> dict[str, Any]:
    """Run episodes through the governor, each with the pillar in a new place."""
    envelope = pillar.bare_envelope()
    rng, verdicts, right = np.random.default_rng(1), [], 0
    for seed in range(episodes):
        scene, free = pillar_camera.place_pillar(rng)
        feeds = {name: _NewestFrame(SPEC, profile, None, scene) for name in policy.cameras}
        with closing(Cameras(feeds)) as cameras:
            verdict = pillar.episode(
                policy, envelope, seed, seconds=SECONDS, scene=scene, cameras=cameras, massless=True
            )
        verdicts.append(verdict)
        right += verdict.success and verdict.crossings[0].route == ("inner", "outer")[free > 0]
    return pillar.summary(verdicts) | {"by_the_free_route": right}


def measure(quick: bool) -> Result:
    profile = load_profile(ROBOT)
    scenes, episodes = (QUICK_SCENES, QUICK_EPISODES) if quick else (SCENES, EPISODES)
    recipe = RECIPE.model_copy(update={"steps": QUICK_STEPS}) if quick else RECIPE
    seen = pillar_camera.demonstrations(profile, scenes, EACH, np.random.default_rng(0))

    def attempt(examples: Examples) -> dict[str, Any]:
        policy, cpu_s = train_and_load(examples, recipe)
        return evaluate(policy, profile, episodes) | {"training_cpu_s": round(cpu_s, 1)}

    ours, blind = attempt(seen), attempt(replace(seen, images={}))
    return Result(
        ours=100 * ours["successes"] / episodes,
        peer=100 * blind["successes"] / episodes,
        unit="% of episodes that reach the goal without contact",
        peer_name="the same recipe without the camera",
        details={"episodes": episodes, "camera": ours, "blind": blind},
    )
