"""What a bus sets in its servos, what it puts back, and how it names their alarms."""

import pytest

from tests.safety_mcu.drives.benches import MOTORS, Bench, strict_bundle
from tests.safety_mcu.drives.test_buses import findings
from tickguard.firmware_sim.servos.servo import FITTED
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.safety_mcu.drives import bus_memory as on

START, THERE = (0.3, -0.5, 1.0), (0.7, -0.2, 0.6)
PATIENT = {"resume_ms": 10_000}
every_make = pytest.mark.parametrize("kind", ["feetech", "dynamixel"])
# What a slow, weak last program left: addresses, formats and values.
LEFT = {
    "feetech": [(41, "B", 3), (44, "3H", 700, 20, 300)],
    "dynamixel": [(80, "3H", 5, 6, 7), (100, "H", 300), (108, "2i", 2, 3)],
}


def left_behind(kind, registers=None, **options):
    bench = Bench(kind, **options)
    for servo in bench.robot.servos:
        for register in LEFT[kind] if registers is None else registers:
            servo.put(*register)
    bench.restart()
    return bench


def settings(bench):
    spans = [(41, 42), (44, 50)] if bench.robot.wiring.kind == "feetech" else [(80, 116)]
    return [servo.registers[a:b] for servo in bench.robot.servos for a, b in spans]


def leave(bench):
    bench.ask(wire.STOP, b"")
    bench.run(150)
    bench.lockstep.drive.words[on.LEAVING] = 1
    bench.run(40)
    assert bench.lockstep.governor.m[wire.CAUSE] == wire.CAUSE_STOP  # our own writes are no fault


@every_make
@pytest.mark.parametrize("strict", [False, True])
def test_what_the_last_program_left_does_not_slow_the_arm_and_is_back_after_a_release(kind, strict):
    bench = left_behind(kind, names=strict_bundle(kind) if strict else None)
    found = settings(bench)
    for pose in (THERE, START):
        bench.arm().go(pose)
        assert bench.robot.pose == pytest.approx(pose, abs=0.003)
        bench.ask(wire.DISARM, b"")
        bench.run(100)
        assert (settings(bench), bench.robot.torque) == (found, [False] * 3)


@pytest.mark.parametrize("lost", range(1, 6))
def test_no_lost_packet_leaves_a_dynamixel_with_the_last_program_s_settings(lost):
    bench = left_behind("dynamixel")
    servo, writes = bench.robot.servos[1], iter(range(1, 1000))
    write = servo.write
    servo.write = lambda *packet: next(writes) == lost or write(*packet)
    bench.arm().run(100)
    assert servo.torque
    assert [servo.get(address, "H") for address in (84, 100, 108, 112)] == [640, 885, 0, 0]


@every_make
def test_a_governor_that_ends_with_torque_on_puts_back_nothing_that_would_weaken_the_hold(kind):
    bench = left_behind(kind).arm()
    bench.go(THERE)
    leave(bench)
    servo = bench.robot.servos[0]
    if kind == "feetech":
        assert (servo.get(41, "B"), servo.cap) == (3, 1000)
    else:
        assert (servo.get(112, "i"), servo.cap, servo.get(84, "H")) == (3, 885, 640)
    assert (bench.robot.pose, servo.torque) == (pytest.approx(THERE, abs=0.003), True)


@every_make
def test_a_gripper_s_cap_outlasts_the_governor_only_while_it_grips(kind):
    bench = Bench(kind, gripper=True)
    servo, greatest = bench.robot.servos[2], bench.robot.servos[2].cap
    servo.shaft.obstacle = servo.shaft.position - 20
    bench.arm().go(THERE)
    leave(bench)
    assert servo.cap == greatest // 2
    bench.restart()
    bench.arm().go(START)
    leave(bench)
    assert servo.cap == greatest


def test_a_feetech_gripper_moves_under_lerobot_s_cap_and_holds_below_its_overload_level():
    registers = [(16, "H", 500), (48, "H", 500), (36, "B", 25)]
    bench = left_behind("feetech", registers, gripper=True, timing=PATIENT, lag=FITTED).arm()
    servo = bench.robot.servos[2]
    servo.shaft.obstacle = servo.shaft.position - 100
    bench.go((0.3, -0.5, 0))
    assert servo.cap == 500
    bench.run(2500)
    assert (bench.state, servo.cap) == ("HOLD", 240)
    bench.go((0.3, -0.5, 1.5))
    assert servo.cap == 500
    bench.run(500)
    bench.go((0.3, -0.5, 0))
    leave(bench)
    assert servo.cap == 240


@pytest.mark.parametrize("phase", [0x00, 0x04, 0x08, 0x0C])
def test_a_feetech_follows_whatever_a_speed_of_0_means_to_it(phase):
    bench = left_behind("feetech", [(18, "B", phase)]).arm()
    bench.go(THERE)
    assert bench.robot.pose == pytest.approx(THERE, abs=0.003)


@pytest.mark.parametrize(
    ("registers", "table", "gains"),
    [
        ([], {}, (4000, 0, 640)),
        ([(0, "H", 1200)], {}, (0, 0, 400)),
        ([(0, "H", 1120)], {}, (0, 0, 800)),
        ([(0, "H", 1070)], {}, (5, 6, 7)),
        ([(11, "B", 5)], {}, (5, 6, 7)),
        ([(64, "B", 1)], {}, (5, 6, 7)),
        ([], {"gains": {"b": [1500, 0, 600]}}, (600, 0, 1500)),
    ],
    ids=["XL430", "XL330", "XM540", "unknown", "current-based", "holding", "given"],
)
def test_a_dynamixel_s_gains(registers, table, gains):
    bench = left_behind("dynamixel", LEFT["dynamixel"] + registers, table=table).arm()
    bench.run(60)
    assert tuple(bench.robot.servos[1].get(address, "H") for address in (80, 82, 84)) == gains


@pytest.mark.parametrize(
    ("registers", "text"),
    [([(0, "H", 1070), (84, "H", 0)], "position gain of 0"), ([(12, "B", 2)], "shadow servo")],
)
def test_a_dynamixel_without_gain_or_coupled_to_another_is_refused(registers, text):
    bench = left_behind("dynamixel", registers)
    bench.connect()
    assert bench.ask(wire.ARM) == "hazard"
    with pytest.raises(InputError, match=text):
        findings(bench)


@every_make
def test_a_voltage_alarm_is_named_and_refuses_arming(kind):
    bench = Bench(kind)
    bench.robot.servos[1].alarms = 0x01
    bench.connect()
    assert bench.ask(wire.ARM) == "hazard"
    assert "servo 2 (b) reports 'voltage'" in findings(bench)[0]


@every_make
@pytest.mark.parametrize("trips", [False, True])
def test_a_short_sag_is_no_fault_but_a_long_one_is_and_so_is_one_that_costs_torque(kind, trips):
    bench = Bench(kind, timing=PATIENT).arm()
    servo = bench.robot.servos[1]
    for alarms in (0, 0x01, 0):
        servo.alarms = alarms
        bench.run(150)
    assert bench.state == "HOLD"
    servo.alarms = 0x01
    if trips:
        servo.let_go()
    bench.until("FAULT", 100 if trips else 400)
    assert (bench.cause, bench.culprit) == ("voltage", "b")


def test_a_dynamixel_s_hardware_error_is_named():
    bench = Bench("dynamixel")
    bench.robot.servos[0].alarms = 0x10
    bench.run(100)
    assert "electrical shock" in findings(bench)[0]


@pytest.mark.parametrize("turns", [-4096, 4096])
def test_a_feetech_that_reads_a_turn_off_is_named_and_gets_no_goal(turns):
    bench = Bench("feetech").arm()
    servo = bench.robot.servos[0]
    servo.turns = turns
    bench.until("FAULT", 100)
    assert (bench.cause, bench.culprit, bench.seen[0]) == (
        "turn_count",
        "a",
        pytest.approx(0.3, abs=0.002),
    )
    bench.restart()
    (said,) = findings(bench)
    assert "negative" in said
    assert "power off and on" in said


def test_a_joint_s_zero_may_lie_off_the_middle_of_its_calibrated_range():
    bench = Bench("dynamixel", table={"middle": {"a": 0.3}})
    assert bench.robot.servos[0].shaft.position == pytest.approx(sum(MOTORS["a"][1:]) / 2)
    assert bench.seen == pytest.approx(START, abs=0.002)


@pytest.mark.parametrize(
    ("kind", "table", "text"),
    [
        ("dynamixel", {"middle": {"d": 0.3}}, "middle: no joint 'd'"),
        ("dynamixel", {"middle": {"c": 0.3}}, "stretched"),
        ("dynamixel", {"gains": {"a": [0, 0, 600]}}, "above 0"),
        ("feetech", {"gains": {"a": [16, 0, 32]}}, "for dynamixel, not feetech"),
    ],
)
def test_a_middle_or_gains_that_cannot_be_used_are_refused(kind, table, text):
    with pytest.raises((InputError, ValueError), match=text):
        Bench(kind, table=table, gripper=True)


def test_a_calibration_with_a_shadow_servo_is_refused():
    with pytest.raises(InputError, match="b and b_shadow turn one joint"):
        Bench("dynamixel", motors=MOTORS | {"b_shadow": MOTORS["b"]})
