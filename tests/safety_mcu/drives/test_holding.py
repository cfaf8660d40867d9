"""Arming an arm that holds: joint b hangs below its goal, and the gripper c grips something."""

import numpy as np
import pytest

from tests.safety_mcu.drives.benches import Bench, fly, strict_bundle
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.app_processor.stl.promise import check_promise
from tickguard.protocol import wire
from tickguard.protocol.trace import Trace

GOAL = np.array([0.4, -0.3, 0.2])
DROOP = np.array([0, 0.1, 0])  # more than a chunk may be off at its start
GRIP = np.array([-np.inf, -np.inf, 0.8])
BUSES = ["feetech", "dynamixel"]
measuring = pytest.mark.parametrize("kind", [*BUSES, "python"])


def near(pose):
    return pytest.approx(pose, abs=0.003)


def holding(kind, **options):
    bench = Bench(kind, gripper=True, **options).arm()
    bench.robot.load(DROOP, GRIP)
    bench.go(GOAL)
    assert bench.seen[1] == near(GOAL[1] - DROOP[1])
    return bench


def stop(bench):
    bench.ask(wire.STOP, b"")
    bench.run(120)


def arm_again(bench):
    """Return the command, once the servos have had time to follow it."""
    if bench.state == "FAULT":
        assert bench.ask(wire.ACKNOWLEDGE) is None
    bench.run(80)
    bench.arm().run(100)
    assert (bench.state, bench.robot.torque) == ("HOLD", [True] * 3)
    whole = Trace.from_rows(bench.envelope, np.array(bench.rows, np.uint32))
    assert all(outcome.verdict == "holds" for outcome in check_promise(whole))
    return bench.envelope.to_units(bench.command)


def assert_keeps_its_goal(bench):
    pose = bench.robot.pose
    assert arm_again(bench) == near(GOAL)
    assert bench.robot.pose == near(pose)


@measuring
@pytest.mark.parametrize("restart", [False, True])
def test_over_four_stops_and_armings_it_does_not_sink_and_keeps_its_grip(kind, restart):
    bench = holding(kind)
    goals = []
    for servo in getattr(bench.robot, "servos", [])[2:]:
        servo.shaft.aim = lambda goal, aim=servo.shaft.aim: goals.append(goal) or aim(goal)
    for _ in range(4):
        stop(bench)
        if restart:
            bench.restart()
        assert_keeps_its_goal(bench)
    assert len(set(goals)) <= 1  # not for one packet did it let go


@pytest.mark.parametrize("kind", BUSES)
def test_a_board_s_32_bits_find_the_goal_of_a_servo_in_any_turn(kind):
    bench = holding(kind, names=strict_bundle(kind))
    if kind == "dynamixel":
        servo = bench.robot.servos[1]
        servo.turns -= 8192
        servo.put(116, "i", servo.get(116, "i") - 8192)
    bench.restart()
    assert_keeps_its_goal(bench)


@measuring
@pytest.mark.parametrize("cause", ["heartbeat", "lease", "estop"])
def test_a_fault_that_is_not_the_arm_s_keeps_the_goal(kind, cause):
    bench = holding(kind)
    bench.beating, bench.estop = cause != "heartbeat", cause == "estop"
    bench.until("FAULT")
    assert bench.cause == cause
    bench.beating, bench.estop = True, False
    bench.run(2)
    assert_keeps_its_goal(bench)


@measuring
@pytest.mark.parametrize("why", ["feedback", "pushed", "pushed and restarted", "disarmed"])
def test_otherwise_it_starts_from_the_measured_pose(kind, why):
    bench = holding(kind)
    stop(bench)
    if why == "feedback":
        bench.robot.cut()
        bench.until("FAULT")
        bench.robot.cut(False)
    elif why == "disarmed":
        bench.ask(wire.DISARM, b"")
    else:
        bench.robot.load(DROOP * 1.7, GRIP)
    bench.run(150)
    if why == "pushed and restarted":
        bench.restart()
    measured = bench.seen
    assert arm_again(bench) == near(measured)


@pytest.mark.parametrize("kind", BUSES)
@pytest.mark.parametrize("restart", [False, True])
def test_a_servo_that_lost_torque_unseen_by_any_arming_is_not_sent_to_its_old_goal(kind, restart):
    bench = holding(kind)
    bench.beating = False
    bench.until("FAULT")
    bench.beating = True
    if restart:
        bench.restart()
    bench.robot.servos[2].let_go()
    bench.run(60)
    measured = bench.seen
    assert arm_again(bench) == near(measured)


@pytest.mark.parametrize("kind", BUSES)
def test_a_goal_register_outside_the_calibration_is_not_believed(kind):
    bench = holding(kind)
    bench.robot.servos[2].put(bench.robot.servos[2].GOAL, "H", 0)
    bench.restart()
    assert arm_again(bench) == near([*GOAL[:2], bench.seen[2]])


def test_a_class_that_cannot_tell_its_goals_starts_from_the_measured_pose_after_a_restart():
    bench = holding("python")
    bench.robot.own.held_goals = lambda: None
    stop(bench)
    assert_keeps_its_goal(bench)
    bench.restart()
    measured = bench.seen
    assert arm_again(bench) == near(measured)


@measuring
def test_a_recording_of_the_held_pose_sets_off_from_the_command_and_so_moves_nothing(kind):
    bench = holding(kind)
    source = ReplaySource(np.tile(GOAL, (10, 1)), 30, bench.envelope)
    trace, _ = fly(bench.envelope, [bench.robot], source)
    assert (trace.word(wire.STATE) == wire.TRACK).any()
    assert np.abs(trace.command - GOAL).max() < 0.003
