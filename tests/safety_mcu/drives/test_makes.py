"""What is particular to one make of servo, or to PWM."""

import pytest

from tests.safety_mcu.drives.benches import MOTORS, Bench, wire_up
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.safety_mcu.drives.diagnose import check_bus
from tickguard.safety_mcu.drives.linux_pwm import LinuxPwm, SysfsPwm
from tickguard.safety_mcu.drives.parameters import pwm_parameters

START = (0.3, -0.5, 1.0)


def test_a_feetech_joint_that_strains_within_its_following_error_latches_an_overload():
    bench = Bench("feetech", timing={"resume_ms": 10_000}).arm()
    bench.robot.servos[0].shaft.jammed = True
    bench.go((0.5, -0.5, 1.0))
    bench.until("FAULT", 2500)
    assert (bench.cause, bench.culprit) == ("overload", "a")


@pytest.mark.parametrize("turns", [-3 * 4096, -4096, 5 * 4096])
def test_a_dynamixel_that_counts_from_another_turn_is_measured_and_driven_alike(turns):
    bench = Bench("dynamixel")
    bench.robot.servos[0].turns = turns
    bench.restart()
    assert bench.seen == pytest.approx(START, abs=0.002)
    bench.arm().go((0.6, -0.5, 1.0))
    assert bench.robot.pose[0] == pytest.approx(0.6, abs=0.002)


def test_a_dynamixel_whose_bus_watchdog_has_tripped_is_unlocked_before_its_goal_is_set():
    bench = Bench("dynamixel")
    bench.robot.servos[0].put(98, "B", 0xFF)
    bench.arm().run(100)
    assert (bench.robot.torque, bench.robot.pose[0]) == ([True] * 3, pytest.approx(0.3, abs=0.002))


def test_a_one_turn_dynamixel_past_its_encoder_s_zero_gets_no_torque():
    bench = Bench("dynamixel", pose=(2.0, 0, 0), motors=MOTORS | {"a": (-1000, 600, 3400)})
    bench.robot.servos[0].put(11, "B", 3)
    bench.restart()
    bench.connect()
    assert bench.ask(wire.ARM) == "hazard"
    bench.robot.push((1.5, 0, 0))
    bench.run(200)
    assert bench.ask(wire.ARM) is None


@pytest.mark.parametrize(("in_servo", "in_file"), [(1, 0), (0, 1), (1, 1)])
def test_a_dynamixel_is_armed_only_if_it_turns_the_way_it_was_calibrated(in_servo, in_file):
    bench = Bench("dynamixel")
    profile = bench.envelope.profile
    (bench.robot.wiring,) = wire_up(profile, MOTORS, b={"drive_mode": in_file})
    bench.robot.servos[1].put(10, "B", in_servo)
    bench.restart()
    bench.connect()
    if in_servo == in_file:
        assert bench.ask(wire.ARM) is None
    else:
        assert bench.ask(wire.ARM) == "hazard"
        with pytest.raises(InputError, match=r"servo 2 \(b\) turns the other way"):
            check_bus(profile, bench.robot.wiring, bench.lockstep.drive)


def test_pwm_pulses_span_the_range_either_way_round():
    bench = Bench("pwm", pose=(-2.0, -2.0, 1.0)).arm()
    assert [output.duty for output in bench.robot.outputs] == [500_000, 2_400_000, 1_750_000]


@pytest.fixture
def chip(tmp_path):
    for channel in (2, 3, 6):
        (tmp_path / f"pwm{channel}").mkdir()
        for name in ("duty_cycle", "period", "enable"):
            (tmp_path / f"pwm{channel}" / name).write_text("0\n")
        (tmp_path / f"pwm{channel}" / "polarity").write_text("normal\n")
    return tmp_path


def test_linux_pwm_writes_nanoseconds_and_latches_when_an_output_is_refused(chip):
    bench = Bench("pwm")
    literals = pwm_parameters(bench.envelope, bench.robot.wiring)
    bench.robot.open = lambda _: LinuxPwm([SysfsPwm(chip, pin) for pin in (2, 3, 6)], literals)
    bench.restart()
    files = [chip / "pwm2" / name for name in ("period", "enable", "duty_cycle")]
    assert [int(file.read_text()) for file in files] == [20_000_000, 1, 0]
    bench.arm()
    assert int(files[2].read_text()) == 1_650_000
    files[2].unlink()
    files[2].mkdir()
    bench.move((1.0, 0.0, 0.0))
    bench.until("FAULT", 300)
    assert bench.cause == "drive"


@pytest.mark.parametrize(("polarity", "duty"), [("normal", 1_500_000), ("inversed", 0)])
def test_linux_pwm_keeps_a_running_pulse_unless_it_is_upside_down(chip, polarity, duty):
    found = {"period": 20_000_000, "duty_cycle": 1_500_000, "enable": 1, "polarity": polarity}
    for name, value in found.items():
        (chip / "pwm2" / name).write_text(f"{value}\n")
    assert SysfsPwm(chip, 2).duty_ns() == duty
    left = {name: (chip / "pwm2" / name).read_text().strip() for name in ("polarity", "enable")}
    assert left == {"polarity": "normal", "enable": "1"}


def test_a_missing_pwm_chip_is_named(tmp_path):
    with pytest.raises(InputError, match=r"pwmchip9/export: No such file"):
        SysfsPwm(tmp_path / "pwmchip9", 0)


@pytest.mark.parametrize("read", [lambda: 1 / 0, lambda: [0.0], lambda: "no"])
def test_a_python_class_that_raises_or_misreads_latches_and_says_so_once(read, capsys):
    bench = Bench("python").arm()
    bench.robot.own.read = read
    bench.until("FAULT", 90)
    bench.run(50)
    assert (bench.cause, capsys.readouterr().err.count("Traceback")) == ("drive", 1)


def test_a_python_class_that_reads_nan_has_lost_its_feedback():
    bench = Bench("python").arm()
    bench.robot.own.read = lambda: [float("nan")] * 3
    bench.until("FAULT", 200)
    assert (bench.cause, bench.seen) == ("feedback", pytest.approx(START))
