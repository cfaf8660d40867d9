"""The simulated tasks that judge an evaluation's episodes."""

from collections.abc import Callable
from dataclasses import dataclass

from tickguard.firmware_sim.arm.scenes import PILLAR
from tickguard.hil.pillar import task as pillar
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile

Judge = Callable[[Floats], str | None]
"""From a measured pose alone: `success`, `failure`, or None while the episode goes on."""


@dataclass(frozen=True, kw_only=True)
class Scene:
    robot: str
    world: str | None  # what stands round the arm, by its name in `firmware_sim.arm.scenes`
    seconds: float  # that an episode may last
    spread: float  # of the starts round home, as a share of each joint's range
    judge: Callable[[Profile], Judge]


SCENES = {
    "pillar": Scene(
        robot=pillar.ROBOT, world=PILLAR, seconds=8.0, spread=0.013, judge=pillar.judge_poses
    ),
}


def find_scene(name: str, profile: Profile) -> Scene:
    if (scene := SCENES.get(name.lower())) is None:
        raise InputError(f"--scene {name}: no such scene; {suggest(name, SCENES)}")
    if profile.names != load_profile(scene.robot).names or not profile.has_geometry:
        raise InputError(f"--scene {name}: it is for {scene.robot}; judge others with --success")
    return scene
