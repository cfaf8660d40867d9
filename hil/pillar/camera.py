"""The pillar task with a pillar that moves between episodes, so that only a camera can find it.

It stands further in or further out than usual. That blocks the route on its side, or all but
blocks it, and nothing in the arm's joints tells which side that is.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np

from tickguard.app_processor.training.data import Examples
from tickguard.firmware_sim.arm.render import Renderer
from tickguard.firmware_sim.arm.scenes import PILLAR_CENTRE, pillar_at
from tickguard.hil.pillar import expert as pillar_expert
from tickguard.protocol.robot.profile import Profile

CAMERA = "top"
SIZE = (64, 64)  # the pillar is three pixels wide
OUTWARD = (0.02, 0.065)  # m from its usual place, inward or outward; the routes are at 0.065
SIDEWAYS = 0.015  # m, either way


def place_pillar(rng: np.random.Generator) -> tuple[str, float]:
    """A scene, and its free route: 1 for the outer, or -1 for the inner."""
    free = float(rng.choice([-1.0, 1.0]))
    x = PILLAR_CENTRE[0] - free * rng.uniform(*OUTWARD)
    return pillar_at(x, PILLAR_CENTRE[1] + rng.uniform(-SIDEWAYS, SIDEWAYS)), free


def demonstrations(profile: Profile, scenes: int, each: int, rng: np.random.Generator) -> Examples:
    """`each` scripted chunks in each of `scenes` scenes, with what the camera saw."""
    names, free = zip(*(place_pillar(rng) for _ in range(scenes)), strict=True)
    examples = pillar_expert.demonstrations(profile, scenes * each, rng, np.repeat(free, each))
    frames = []
    for name, poses in zip(names, np.split(examples.states[:, -1], scenes), strict=True):
        with closing(Renderer(profile, CAMERA, SIZE, scene=name)) as renderer:
            frames += [renderer.draw(pose) for pose in poses]
    episodes = np.repeat(np.arange(scenes), each)
    return replace(examples, images={CAMERA: np.stack(frames)}, episodes=episodes)
