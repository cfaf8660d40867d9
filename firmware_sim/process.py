"""The safety side of a real-time simulation: the Linux governor and a plant, in one process.

SIGUSR1 jams the joints or frees them, and SIGUSR2 opens or closes the emergency stop.
"""

import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.boards.firmware import FirmwareLockstep
from tickguard.firmware_sim.boards.paced import PacedFirmware, PlantServer
from tickguard.firmware_sim.boards.plant_line import PlantBridge
from tickguard.protocol import wire
from tickguard.protocol.line import Line, SerialLine
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.service import PLANT_BAUD
from tickguard.safety_mcu.ports.linux.compiled import timely_governor
from tickguard.safety_mcu.ports.linux.loop import LinuxPort
from tickguard.safety_mcu.ports.linux.process import GovernorProcess


class SimulatedGovernor(GovernorProcess):
    """`line` is a descriptor. If it is a URL, a board at that port governs, and this is its arm."""

    def __init__(
        self,
        line: int | str,
        profile: Profile,
        world: World,
        rows: Path | None,
        governor: str = "python",
    ) -> None:
        envelope = Envelope(profile)
        rig, joints = Rig(envelope, world), len(envelope.joints)
        opened = SerialLine(line, PLANT_BAUD) if isinstance(line, str) else Line(line)
        firmware = None if governor == "python" else FirmwareLockstep(governor, envelope)
        super().__init__(rows, joints)
        record: Callable[[Sequence[int]], None] = self.log.add_row if self.log else lambda _: None
        self._port: LinuxPort | PacedFirmware | PlantServer
        if isinstance(line, str):
            self._port = PlantServer(PlantBridge(rig, joints, record), opened)
        elif firmware:
            self._port = PacedFirmware(firmware, opened, rig, record)
        else:
            self._port = LinuxPort(timely_governor(envelope), opened, rig, self.log)
        signal.signal(signal.SIGTERM, lambda *_: setattr(self._port, "leaving", True))
        signal.signal(signal.SIGUSR1, lambda *_: setattr(rig.plant, "jammed", not rig.plant.jammed))
        signal.signal(signal.SIGUSR2, lambda *_: setattr(rig, "estop", not rig.estop))

    def state(self) -> int:
        port = self._port
        return port.governor.m[wire.STATE] if isinstance(port, LinuxPort) else port.state

    def run(self) -> None:
        self._port.run()
