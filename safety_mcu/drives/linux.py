"""Opening a real drive on Linux or macOS."""

import contextlib
from pathlib import Path

from tickguard.protocol.errors import InputError
from tickguard.protocol.line import SerialLine
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.drives.linux_pwm import LinuxPwm, SysfsPwm
from tickguard.safety_mcu.drives.python_link import PythonProcess
from tickguard.safety_mcu.drives.recipes import BUS_TYPES, bus_literals, pwm_literals


class BusLine(SerialLine):
    """A serial port with the calls of a board's line."""

    def receive(self, buffer: bytearray, most: int) -> int:
        data = self.read(most)
        buffer[: len(data)] = data
        return len(data)

    def send(self, buffer: bytearray, count: int) -> int:
        self.write(buffer[:count])
        return 0

    def _open(self) -> int:
        descriptor = super()._open()
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)  # an FTDI's latency timer: 1 ms, not 16
        return descriptor


def open_drive(envelope: Envelope, wiring: Wiring) -> Drive:
    port = wiring.table.port
    if wiring.kind == "python":
        return PythonProcess(envelope, wiring)
    if not port:
        example = "/sys/class/pwm/pwmchip0" if wiring.kind == "pwm" else "/dev/ttyACM0"
        raise InputError(f"--drive {wiring}: name its port, as in {wiring.kind}:{example}")
    if wiring.kind == "pwm":
        servos = pwm_literals(envelope, wiring)
        return LinuxPwm([SysfsPwm(Path(port), pin) for pin in wiring.table.pins or ()], servos)
    literals = bus_literals(envelope, wiring)
    return BUS_TYPES[wiring.kind](BusLine(port, wiring.table.baud), *literals)
