"""Which simulated arm each way in gets."""

import pytest

import tickguard as api
from tests.command import tickguard
from tickguard._assembly import Setup
from tickguard.app_processor.daemon.settings import read_settings
from tickguard.protocol.robot.profile import BUILT_IN

LIFT = 1


@pytest.mark.parametrize(("flags", "low", "high"), [((), 0.02, 0.06), (("--ideal",), -1e-6, 1e-6)])
def test_so101_droops_unless_it_is_ideal(tmp_path, flags, low, high):
    profile, log = api.load_profile("so101"), tmp_path / "still.csv"
    log.write_text("\n".join([",".join(profile.names), *[",".join(map(str, profile.home))] * 15]))
    line = "--robot", "so101", "--rate", 30, "--virtual-time", "--out", tmp_path / "run"
    tickguard("replay", log, *line, *flags)
    ticks = api.open_run(tmp_path / "run").ticks()
    assert low < (ticks.measured - ticks.command)[-1, LIFT] < high


def test_a_copy_under_another_name_falls_when_its_emergency_stop_releases_it(tmp_path):
    text = (BUILT_IN / "so101.toml").read_text().replace('"so101"', '"mine"\nestop = "release"')
    (tmp_path / "mine.toml").write_text(text)
    keywords = {"virtual_time": True, "faults": ["estop@0.1"], "out": tmp_path / "run"}
    with api.Arm(tmp_path / "mine.toml", **keywords) as arm:
        arm.send_action(arm.profile.home)
        arm.sleep(0.09)
        high = arm.get_observation().tool[2, 3]
        arm.sleep(1.5)
        assert 0 < arm.get_observation().tool[2, 3] < high - 0.01


def test_a_daemon_takes_it_from_its_settings_and_a_real_arm_refuses_it(tmp_path):
    (tmp_path / "d.toml").write_text('robot = "so101"\npolicy = "demo"\nsim = true\nideal = true')
    assert Setup.of(read_settings(tmp_path / "d.toml", {})).ideal
    with pytest.raises(api.InputError, match="--ideal: it is for a simulation"):
        Setup(robot="so101", drives="feetech", ideal=True)


def test_a_run_whose_arm_only_droops_ends_once_it_has_braked(tmp_path):
    summary = api.run("so101", "demo", seconds=1, virtual_time=True, out=tmp_path / "r").summary
    assert summary["last_tick"] - summary["end_tick"] < 150
