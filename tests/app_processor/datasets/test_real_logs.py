"""Each kind of real log, as its logger wrote it, through the governor."""

import pytest

import tickguard
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.record import open_run
from tickguard.app_processor.record.check import check_run
from tickguard.protocol.robot.profile import Profile

SO101 = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
LOGS = {
    "so101_teleop/episode0.csv": (SO101, {}),
    "so101_teleop/episodes.arrow": (SO101, {"episode": 49, "units": "normalized"}),
    "lerobot_v21_koch": (SO101[:5], {"episode": 2, "units": "normalized"}),
    "csv_so101_circle/circle.csv": (SO101[:2], {"columns": ["target_1", "target_2"]}),
    "csv_tiago/tiago_position.csv": (["torso_lift_joint"], {}),
    "csv_ur_rtde/robot_data.csv": (["actual_q_0", "actual_q_1"], {}),
}
LIMITS = {"min": -7, "max": 7, "max_velocity": 20, "max_acceleration": 200, "max_jerk": 20_000}


@pytest.mark.filterwarnings("ignore:.*(resampled|no names|bridged|clamped)")
@pytest.mark.parametrize("log", LOGS)
def test_a_real_log_replays_to_its_last_sample_within_the_promise(shared, tmp_path, log):
    path, (names, options) = shared / "data" / log, LOGS[log]
    joints = [{"name": n, "unit": "m" if "torso" in n else "rad", **LIMITS} for n in names]
    robot = Profile.model_validate({"name": "arm", "joint": joints})
    run = tickguard.replay(path, robot, out=tmp_path, virtual_time=True, **options)
    motion, summary = read_motion(path, robot, **options), run.summary
    assert (summary["stop_causes"], summary["chunks_refused"]) == ([], {})
    assert summary["proposals"]["samples_followed"] >= len(motion.positions)
    assert open_run(tmp_path).trace().command[-1] == pytest.approx(motion.positions[-1], abs=0.01)
    assert check_run(tmp_path).worst.verdict == "holds"
