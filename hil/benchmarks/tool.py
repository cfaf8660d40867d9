"""What it costs to turn one row of a tool action into joint positions."""

import statistics
from collections.abc import Callable

import mink
import numpy as np
from scipy.spatial.transform import Rotation

from tickguard.app_processor.policies import FunctionPolicy, Observation, load_policy
from tickguard.app_processor.policies.ik import SITE, kinematic_model
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.timing import interleaved_ms
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.kinematics import Tool

RATE_HZ = 100


def _calls(robot: str, rng: np.random.Generator) -> dict[str, Callable[[], object]]:
    """From a random pose near home, to a goal that is up to half a period's travel away."""
    profile = load_profile(robot)
    tool, joints = Tool(profile), len(profile.joints)
    start = profile.home + rng.uniform(-0.4, 0.4, joints)
    steps = np.array([joint.max_velocity for joint in profile.joints]) / RATE_HZ
    pose = tool.poses((start + rng.uniform(-0.5, 0.5, joints) * steps)[None])[0]
    turn = Rotation.from_matrix(pose[:3, :3]).as_rotvec()
    row = np.concatenate([pose[:3, 3], turn, start[len(tool.joints) :]])
    policy = load_policy(FunctionPolicy(lambda _: row, RATE_HZ, mode="tool_pose"), profile)
    seen = Observation(state=start[None])

    arm, task = mink.Configuration(kinematic_model(tool)), mink.FrameTask(*SITE, 1.0, 0.3)

    def plain() -> None:
        arm.update(start[tool.joints])
        task.set_target(mink.SE3.from_matrix(pose))
        for _ in range(2):
            arm.integrate_inplace(mink.solve_ik(arm, [task], 1, "daqp", 1e-9), 1)

    return {"ours": lambda: policy.predict(seen), "mink": plain}


def measure(quick: bool) -> Result:
    rng, details = np.random.default_rng(0), {}
    for robot in ("panda", "so101"):
        poses = [interleaved_ms(_calls(robot, rng), 3, 5) for _ in range(10 if quick else 100)]
        for name in ("ours", "mink"):
            each = [1000 * statistics.median(times[name]) for times in poses]
            details[f"{robot}_{name}_us"] = round(statistics.median(each))
            details[f"{robot}_{name}_worst_us"] = round(max(each))
    return Result(
        ours=details["panda_ours_us"],
        peer=details["panda_mink_us"],
        unit="us from one row of a tool's pose to the panda's joints",
        peer_name="two bare iterations of mink",
        details=details,
    )
