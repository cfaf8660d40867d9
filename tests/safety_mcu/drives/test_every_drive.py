"""What every drive must do. A `strict` one is its firmware bundle, held to 32 bits."""

import numpy as np
import pytest

from tests.kit import assert_limits
from tests.safety_mcu.drives.benches import Bench, strict_bundle
from tickguard.protocol import wire
from tickguard.safety_mcu.drives.dry_run import DryRun

START, THERE = (0.3, -0.5, 1.0), (0.7, -0.2, 0.6)
CLOSE = 0.003  # rad: a step of the coarsest servo, and a half
MEASURING = ["feetech", "dynamixel", "python"]
every_drive = pytest.mark.parametrize("kind", [*MEASURING, "pwm"])
with_feedback = pytest.mark.parametrize("kind", MEASURING)


def near(pose):
    return pytest.approx(np.array(pose), abs=CLOSE)


@every_drive
def test_connecting_measures_the_arm_and_writes_nothing_to_it(kind):
    bench = Bench(kind)
    bench.connect()
    assert bench.seen == near(START)
    assert (bench.robot.writes, bench.robot.torque) == (0, [False] * 3)


@every_drive
def test_arming_holds_the_arm_where_it_stands_and_it_then_follows(kind):
    bench = Bench(kind)
    bench.connect()
    assert bench.ask(wire.ARM) is None
    for _ in range(100):
        bench.run(1)
        assert bench.robot.pose == near(START)
    assert bench.robot.torque == [True] * 3
    bench.go(THERE)
    assert bench.robot.pose == near(THERE)
    assert bench.seen == near(bench.robot.pose)
    assert (bench.cause, bench[wire.BAD_REPLIES]) == ("chunk_end", 0)
    assert_limits(bench.trace)


@pytest.mark.parametrize("kind", ["feetech", "dynamixel", "pwm"])
def test_a_board_s_32_bits_give_the_same_ticks_across_the_counter_s_wrap(kind):
    def rows(names):
        bench = Bench(kind, first_tick=wire.WRAP - 300, names=names).arm()
        bench.go(THERE)
        bench.ask(wire.DISARM, b"")
        bench.run(60)
        assert (bench.state, bench.robot.torque) == ("DISARMED", [False] * 3)
        return bench.rows

    assert rows(strict_bundle(kind)) == rows(None)


@every_drive
@pytest.mark.parametrize("cause", ["stop", "heartbeat", "estop"])
def test_a_stop_or_a_fault_keeps_torque_on_and_disarming_ends_it(kind, cause):
    bench = Bench(kind).arm()
    bench.move(THERE, knots=14)
    bench.beating, bench.estop = cause != "heartbeat", cause == "estop"
    if cause == "stop":
        bench.ask(wire.STOP, b"")
    bench.run(350)
    assert (bench.cause, bench.robot.torque) == (cause, [True] * 3)
    assert bench.robot.pose == near(bench.envelope.to_units(bench.command))
    bench.ask(wire.DISARM, b"")
    bench.run(60)
    assert bench.robot.torque == [False] * 3


@every_drive
def test_an_emergency_stop_that_releases_does_so_only_at_rest(kind):
    bench = Bench(kind, estop="release").arm()
    bench.move(THERE)
    bench.run(200)
    bench.estop = True
    bench.run(2)
    while bench.state == "BRAKE":
        assert bench.robot.torque == [True] * 3
        bench.run(1)
    bench.run(30)
    assert bench.robot.torque == [False] * 3


@every_drive
def test_a_new_governor_finds_the_arm_holding_and_neither_drops_nor_jerks_it(kind):
    bench = Bench(kind).arm()
    bench.go(THERE)
    held, writes = bench.robot.pose.copy(), bench.robot.writes
    bench.restart()
    bench.connect()
    assert (bench.robot.writes, bench.robot.torque) == (writes, [True] * 3)
    bench.arm().run(100)
    assert (bench.state, bench.robot.pose) == ("HOLD", near(held))
    bench.restart()
    bench.ask(wire.DISARM, b"")
    bench.run(60)
    assert bench.robot.torque == [False] * 3


@every_drive
def test_a_dry_run_moves_the_command_and_writes_nothing(kind):
    bench = Bench(kind, wrap=DryRun, estop="release").arm()
    bench.go((1.0, 0.2, 0.3))
    bench.run(200)
    assert (bench.state, bench.seen) == ("HOLD", near(START))
    assert bench.envelope.to_units(bench.command)[0] > 0.9
    bench.estop = True
    bench.ask(wire.DISARM, b"")
    bench.run(100)
    assert bench.robot.writes == 0


@with_feedback
def test_an_arm_that_was_moved_without_torque_does_not_snap_back(kind):
    bench = Bench(kind).arm()
    bench.go(THERE)
    bench.ask(wire.DISARM, b"")
    bench.run(60)
    bench.robot.push(START)
    bench.run(200)
    assert bench.ask(wire.ARM) is None
    for _ in range(100):
        bench.run(1)
        assert bench.robot.pose == near(START)
    assert (bench.state, bench.robot.torque) == ("HOLD", [True] * 3)


@with_feedback
def test_an_arm_that_slips_just_as_it_is_armed_gets_no_torque(kind):
    bench = Bench(kind)
    bench.connect()
    bench.robot.cut()
    bench.run(12)
    bench.arm()
    bench.robot.push(THERE)
    bench.robot.cut(False)
    bench.until("FAULT", 300)
    assert (bench.cause, bench.robot.writes) == ("drive", 0)


@with_feedback
def test_a_short_silence_is_counted_and_is_no_fault(kind):
    bench = Bench(kind).arm()
    bench.move(THERE, knots=14)
    bench.run(100)
    bench.robot.cut()
    bench.run(12)
    bench.robot.cut(False)
    bench.until("HOLD")
    bench.run(60)
    assert bench[wire.BAD_REPLIES] > 0
    assert (bench.cause, bench.seen) == ("chunk_end", near(bench.envelope.to_units(bench.command)))


@with_feedback
@pytest.mark.parametrize("away", [150, 2000])
def test_lost_feedback_latches_and_its_return_moves_nothing_until_the_next_arming(kind, away):
    bench = Bench(kind).arm()
    bench.move((1.5, 0.7, -0.2))
    bench.run(150)
    bench.robot.cut()
    cut_at = bench.tick
    assert 85 <= bench.until("BRAKE") - cut_at <= 101
    bench.run(away - 100)
    assert bench.ask(wire.ACKNOWLEDGE) in ("hazard", "state")
    left, writes = bench.robot.pose.copy(), bench.robot.writes
    bench.robot.cut(False)
    bench.run(200)
    assert (bench.state, bench.cause, bench.robot.writes) == ("FAULT", "feedback", writes)
    bench.rearm()
    assert bench.robot.pose == near(left)
    bench.go(START)
    assert bench.robot.pose == near(START)


@with_feedback
@pytest.mark.parametrize(("cause", "bit"), [("overheat", 0x04), ("overload", 0x20)])
def test_an_alarm_latches_names_its_joint_and_lasts_as_long_as_its_cause(kind, cause, bit):
    def alarm(on):
        if kind == "python":
            bench.robot.own.trouble = (cause, "b") if on else None
        else:
            bench.robot.servos[1].alarms = bit * on

    bench = Bench(kind).arm()
    bench.move(THERE)
    alarm(True)
    bench.until("FAULT", 200)
    assert (bench.cause, bench.culprit, bench.ask(wire.ACKNOWLEDGE)) == (cause, "b", "hazard")
    alarm(False)
    bench.run(100)
    assert bench.state == "FAULT"
    bench.rearm()
    assert bench.state == "HOLD"
