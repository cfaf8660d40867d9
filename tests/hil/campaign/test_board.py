"""Campaigns on a board's bench build. The board is its firmware on unix MicroPython."""

import json
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from tests.board_cables import Cables
from tests.campaign_kit import plan_of, profile_file, trial_of
from tests.command import COMMAND
from tests.kit import profile_of
from tickguard.firmware_sim.boards.emulator.process import running_pico
from tickguard.firmware_sim.boards.unix.process import running_unix
from tickguard.hil.board.transports import MachineTransport
from tickguard.hil.campaign.board import identify
from tickguard.hil.campaign.subject import TrialRunner
from tickguard.hil.campaign.verdict import expect, judge
from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.frames import Deframer
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.firmware.boards import NUCLEO
from tickguard.safety_mcu.firmware.build import Firmware

pytestmark = pytest.mark.usefixtures("micropython")


def board_of(profile, drive="model"):
    return running_unix(Firmware(Envelope(profile), NUCLEO, drive))


def test_trials_follow_each_other_by_acknowledging_homing_and_arming():
    trials = [
        trial_of("estop@0.3", seconds=0.4),
        trial_of("jam@0.05", seconds=1.5, start={"a": 0.3}),
        trial_of("late@0.1:0.12", "reorder@0+0.1", seconds=0.4, start={"a": 0.3}),
        trial_of("kill@0.1"),
    ]
    with closing(MachineTransport(board_of(profile_of()))) as transport:
        runner = TrialRunner(plan_of(), transport)
        for trial in trials:
            capture = runner.capture(trial)
            result = judge(1, trial, expect(trial, profile_of(), capture.slack), capture)
            assert {each.fate for each in result.expectations} == {"met"}
            assert (result.verdict, capture.state[-1]) == ("pass", wire.FAULT)
            assert capture.trace.command[1] == pytest.approx(trial.pose(profile_of()), abs=0.01)


class WithoutWatchdog(MachineTransport):
    """Falls silent for good at the order to hang."""

    silent_ms = 0

    def now(self):
        return super().now() + self.silent_ms

    def exchange(self, data):
        asks = [frame.body[0] for frame in Deframer().feed(data) if frame.kind == wire.ASK]
        if self.silent_ms or service.HANG in asks:
            self.silent_ms += 10
            return b""
        return super().exchange(data)


def test_a_board_that_never_comes_back_from_a_hang_ends_the_campaign():
    with (
        closing(WithoutWatchdog(board_of(profile_of()))) as transport,
        pytest.raises(TickguardError, match="its watchdog does not reset it"),
    ):
        TrialRunner(plan_of(), transport).capture(trial_of("reset@0.1"))


def test_a_pico_that_is_made_to_hang_comes_back_disarmed(emulator):
    trial = trial_of("reset@0.1", seconds=0.2)
    with closing(MachineTransport(running_pico(Firmware(Envelope(profile_of()))))) as transport:
        capture = TrialRunner(plan_of(), transport).capture(trial)
    assert judge(1, trial, expect(trial, profile_of(), capture.slack), capture).verdict == "pass"


def test_a_late_answer_is_unobservable_only_if_this_computer_paused():
    trial = trial_of("cut@0.1", within_ms=20)
    with closing(MachineTransport(board_of(profile_of()))) as transport:
        capture = TrialRunner(plan_of(), transport).capture(trial)
    expected = expect(trial, profile_of(), capture.slack)
    assert judge(1, trial, expected, capture).verdict == "fail"
    assert judge(1, trial, expected, replace(capture, doubt="a pause")).verdict == "unobservable"


class InBursts(MachineTransport):
    """Hands on what the board has sent only every 50 ms."""

    held, due = b"", 0

    def exchange(self, data):
        self.held += super().exchange(data)
        if self.now() < self.due:
            return b""
        arrived, self.held, self.due = self.held, b"", self.now() + 50
        return arrived


def test_a_line_slower_than_its_allowance_puts_the_trial_in_doubt():
    with closing(InBursts(board_of(profile_of()))) as transport:
        assert (
            "held messages back"
            in TrialRunner(plan_of(), transport).capture(trial_of("cut@0.1")).doubt
        )


@pytest.mark.parametrize(
    ("profile", "drive", "words"),
    [(profile_of(), "plant", "--drive model"), (profile_of(1), "model", "limits are not those")],
)
def test_another_build_is_refused_before_any_arming(profile, drive, words):
    with (
        closing(MachineTransport(board_of(profile, drive))) as transport,
        pytest.raises(InputError, match=words),
    ):
        identify(transport, Envelope(profile_of()))


def test_the_command_on_a_port_records_the_board_and_its_firmware(tmp_path):
    profile = profile_of(timing={"heartbeat_ms": 5000, "late_ms": 2000})
    scenario = tmp_path / "estop.toml"
    scenario.write_text('[[trial]]\nseconds = 1\nfaults = ["estop@0.3"]\n')
    flags = "--robot", profile_file(tmp_path, profile), "--scenario", scenario, "--json"
    with Cables(board_of(profile)) as cables:
        port = "--port", cables.link, "--out", tmp_path / "out"
        done = subprocess.run(
            [*COMMAND, "campaign", *flags, *port], stdout=subprocess.PIPE, check=False
        )
    summary = json.loads(done.stdout)
    # On a busy computer the stand-in falls behind real time, and the trial may prove nothing.
    assert (summary["trials"], summary["violations"], summary["governor"]) == (1, 0, "board")
    assert done.returncode == 1 - summary["passes"]
    assert summary["board"] == f"{NUCLEO.name}, at {cables.link}"
    assert summary["firmware"] == Firmware(Envelope(profile), NUCLEO).facts()["firmware"]
