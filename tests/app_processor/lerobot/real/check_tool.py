"""The worked manifest for an end-effector checkpoint, beside LeRobot's own processors."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from lerobot.robots.so_follower.robot_kinematic_processor import (
    compute_forward_kinematics_joints_to_ee,
)

import tickguard
from tests.app_processor.lerobot.real.makers import SIZE, Trained, statistics
from tickguard.protocol.robot.kinematics import Tool

EXAMPLE = Path(__file__).parents[4] / "examples" / "tool" / "lerobot_ee"
SO101 = tickguard.load_profile("so101")
GRIPPER = SO101.joints[5]


class Kinematics:
    """In place of LeRobot's, which needs placo. The makers' URDF turns its frame about y."""

    def forward_kinematics(self, degrees):
        return Tool(SO101).poses(np.radians(degrees)[None])[0] @ np.diag([-1, 1, -1, 1])


def recorded(positions):
    """As LeRobot would write these positions to a dataset."""
    values = [*np.degrees(positions[:5]), 100 * (positions[5] - GRIPPER.min) / GRIPPER.span]
    joints = {f"{name}.pos": value for name, value in zip(SO101.names, values, strict=True)}
    return torch.tensor(
        [*compute_forward_kinematics_joints_to_ee(joints, Kinematics(), SO101.names).values()]
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("ee") / "policy")
    spread = torch.tensor([0.005] * 3 + [0.01] * 3 + [2.0])
    numbers = {"mean": recorded(SO101.home) + torch.tensor([0, 0, 0.01, 0, 0, 0, 5]), "std": spread}
    stats = statistics(["front"]) | {"observation.state": numbers, "action": numbers}
    return Trained(folder / "pretrained_model", "act", ("front",), stats=stats, width=7)


def test_the_tool_goes_where_lerobot_would_send_it(trained):
    state = SO101.home + np.array([0.01, -0.01, -0.01, 0.01, 0.01, 0.1])
    frames = np.random.default_rng(0).integers(0, 256, (1, *SIZE, 3), dtype=np.uint8)
    pixels = torch.tensor(frames[0]).permute(2, 0, 1) / 255
    batch = {"observation.state": recorded(state), "observation.images.front": pixels}
    wanted = trained.after(trained.policy.predict_action_chunk(trained.before(batch)))[0]

    policy = tickguard.load_policy(trained.folder.parent, SO101)
    policy.check_start(state)
    chunk = policy.predict(tickguard.Observation(state=state[None], images={"front": frames}))
    misses = (torch.stack([recorded(row) for row in chunk]) - wanted).abs().amax(dim=0)
    assert misses[:3].max() < 1e-5
    assert misses[3:6].max() < 0.03  # five joints cannot take every orientation
    assert misses[6] < 1e-3


def test_it_runs(trained, tmp_path):
    options = {"seconds": 0.5, "virtual_time": True, "cameras": {"front": "sim"}}
    policy = tickguard.load_policy(trained.folder.parent, SO101)
    run = tickguard.run(SO101, policy, out=tmp_path / "run", **options)
    assert run.summary["verdict"] == "clean"
    assert (recorded(run.ticks().command[-1]) - recorded(SO101.home))[2] > 0.002
