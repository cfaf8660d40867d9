"""Opening a real drive on Linux or macOS."""

import contextlib
import importlib
from pathlib import Path

from tickguard.protocol.errors import InputError
from tickguard.protocol.line import SerialLine
from tickguard.protocol.robot.drive_kinds import KINDS, ProcessKind, PwmKind
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.drives.bus import ServoBus
from tickguard.safety_mcu.drives.linux_pwm import LinuxPwm, SysfsPwm
from tickguard.safety_mcu.drives.parameters import bus_parameters, pwm_parameters
from tickguard.safety_mcu.drives.python_link import PythonProcess


class BusLine(SerialLine):
    """A serial port with the calls of a board's line."""

    def receive(self, buffer: bytearray, most: int) -> int:
        data = self.read(most)
        buffer[: len(data)] = data
        return len(data)

    def send(self, buffer: bytearray, count: int) -> int:
        self.write(buffer[:count])
        return 0

    def _has_input(self, descriptor: int) -> bool:
        return self.wait(0)  # a reply that the kernel already has must not count as missing

    def _open(self) -> int:
        descriptor = super()._open()
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)  # an FTDI's latency timer: 1 ms, not 16
        return descriptor


def open_drive(envelope: Envelope, wiring: Wiring) -> Drive:
    kind, port = KINDS[wiring.kind], wiring.table.port
    if isinstance(kind, ProcessKind):
        return PythonProcess(envelope, wiring)
    if not port:
        example = "/sys/class/pwm/pwmchip0" if isinstance(kind, PwmKind) else "/dev/ttyACM0"
        raise InputError(f"--drive {wiring}: name its port, as in {wiring.kind}:{example}")
    if isinstance(kind, PwmKind):
        servos = pwm_parameters(envelope, wiring)
        return LinuxPwm([SysfsPwm(Path(port), pin) for pin in wiring.table.pins or ()], servos)
    parameters = bus_parameters(envelope, wiring)
    bus: type[ServoBus] = getattr(importlib.import_module(kind.module), kind.class_name)
    return bus(BusLine(port, wiring.table.baud), *parameters)
