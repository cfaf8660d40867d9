"""The `firmware` commands, and runs on a board, through ptys and the real mpremote."""

import json
import re
from pathlib import Path

import pytest

from tests.board_cables import Cables
from tests.command import check_trace, summary_of, tickguard
from tickguard.firmware_sim.boards.emulator.process import Pico
from tickguard.firmware_sim.boards.machine import CONSOLE
from tickguard.firmware_sim.boards.unix.process import running_unix
from tickguard.hil.board.client import BoardClient
from tickguard.hil.board.selftest import selftest
from tickguard.hil.board.transports import MachineTransport
from tickguard.protocol import service
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import BUILT_IN
from tickguard.safety_mcu.firmware.boards import LARGE_NUCLEO, PICO
from tickguard.safety_mcu.firmware.build import Firmware

TWO_JOINTS = Path(__file__).parents[2] / "examples" / "two_joints.toml"
PATIENT = """
[timing]
lease_ms = 5000
heartbeat_ms = 5000
resume_ms = 60000
feedback_ms = 5000
"""


@pytest.fixture
def robot(tmp_path):
    path = tmp_path / "robot.toml"
    text = (BUILT_IN / "so101.toml").read_text()
    path.write_text(re.sub(r"following_ms = \d+", "following_ms = 5000", text) + PATIENT)
    return path


def test_one_cable_takes_a_stock_pico_to_a_bench_run_and_back(emulator):
    firmware = Firmware(Envelope(load_profile(TWO_JOINTS)), link="usb")
    pico = Pico()
    pico.grounded.add(PICO.estop)
    pico.copy({"main.py": b"print('mine')"})
    with Cables(pico) as cables:
        flags = ["--robot", TWO_JOINTS, "--port", cables.console, "--link", "usb", "--json"]
        assert json.loads(tickguard("firmware", "deploy", *flags).stdout) == firmware.facts()
        cables.unplug()
        pico.send[CONSOLE].extend(b"\r\x03\x03typing\r\0")
        pico.run(20_000)
        transport = MachineTransport(pico, line=CONSOLE)
        found = selftest(transport, firmware.envelope, 0.2)
        assert (found.armed, found.problems, pico.resets) == (True, [], 0)
        assert found.firmware == firmware.facts()["firmware"]
        pico.send[CONSOLE].extend(BoardClient(transport).question(service.LEAVE).encode())
        pico.expect(b">>> ")
        assert pico.execute("print(open('main_before.py').read())") == "print('mine')\r\n"


def test_mujoco_is_the_drive_of_a_board_and_records_its_every_tick(
    micropython, shared, robot, tmp_path
):
    firmware = Firmware(Envelope(load_profile(robot)), LARGE_NUCLEO, "plant")
    with Cables(running_unix(firmware)) as cables:
        board = ["--robot", robot, "--port", cables.link]
        flight = ["run", "--policy", "demo", "--fault", "estop@1.5"]
        refused = tickguard(*flight, *board, "--out", tmp_path / "run", status=2)
        tickguard(*flight, *board, "--plant", cables.drive, "--out", tmp_path / "run")
        tickguard("firmware", "history", *board, "--out", tmp_path / "last")
    assert "the board has plant drives" in refused.stderr
    summary = summary_of(tmp_path / "run")
    assert summary["chunks_admitted"] > 0
    assert summary["stop_causes"][-1] == summary_of(tmp_path / "last")["stop_causes"][-1] == "estop"
    check_trace(shared, tmp_path / "run", robot)


def test_build_writes_two_files_and_never_over_a_main_of_the_users(tmp_path):
    build = ["firmware", "build", "--robot", "arm8", "--board", "PICO2", "--out", tmp_path]
    facts = json.loads(tickguard(*build, "--json").stdout)
    assert facts["files"] == {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert (facts["board"], facts["bench"]) == ("pico2", True)
    (tmp_path / "main.py").write_text("mine")
    assert "would be overwritten" in tickguard(*build, status=2).stderr
    assert (tmp_path / "main.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("build --out fw --drive modle", "did you mean 'model'"),
        ("build --out fw --drive feetech", "--calibration"),
        ("deploy --port absent", "cannot open the port"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, arguments, cause):
    done = tickguard("firmware", *arguments.split(), "--robot", "arm8", status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())
