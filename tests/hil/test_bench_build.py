"""A bench build between two runs."""

from unittest.mock import Mock

from tests.kit import profile_of
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.firmware_sim.boards.unix.process import running_unix
from tickguard.hil.board.client import BoardClient
from tickguard.hil.board.transports import BenchBuild, MachineTransport
from tickguard.protocol import wire
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.firmware.boards import NUCLEO
from tickguard.safety_mcu.firmware.build import Firmware


def test_a_board_whose_simulated_arm_has_gone_is_left_without_torque(micropython):
    envelope = Envelope(profile_of())
    with running_unix(Firmware(envelope, NUCLEO)) as machine:
        line = MachineTransport(machine)
        line.close = Mock()
        bench = BenchBuild(line, envelope)
        loop = HostLoop(envelope, bench)
        loop.connect()
        loop.arm(acknowledge=True)
        assert loop.state[wire.POWER]
        bench.simulation = Mock()
        bench.close()
        client = BoardClient(line)
        while client.report is None:
            client.status()
    assert not State.read(client.report.body)[wire.POWER]
