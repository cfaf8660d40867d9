"""Hobby servos on the PWM outputs of Linux."""

import os
import time
from pathlib import Path

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.drives.pwm import PULSE_HZ, PwmServos

EXPORT_S = 1.0  # for udev to hand a new PWM channel to its group
# In the order of writing. Some chips start with their polarity inverted.
PULSING = {"period": str(10**9 // PULSE_HZ), "polarity": "normal", "enable": "1"}


class SysfsPwm:
    """One channel of a chip under /sys/class/pwm, with the `duty_ns` of `machine.PWM`."""

    def __init__(self, chip: Path, channel: int | str) -> None:
        self._folder = folder = chip / f"pwm{channel}"
        try:
            if not folder.exists():
                (chip / "export").write_text(str(channel))
                deadline = time.monotonic() + EXPORT_S
                while not os.access(folder / "enable", os.W_OK) and time.monotonic() < deadline:
                    time.sleep(0.01)
            found = {name: (folder / name).read_text().strip() for name in PULSING}
            if found != PULSING:
                if found["period"] != "0":  # with no period, the kernel refuses these writes
                    (folder / "duty_cycle").write_text("0")
                    (folder / "enable").write_text("0")
                for name, value in PULSING.items():
                    (folder / name).write_text(value)
            self._duty = int((folder / "duty_cycle").read_text())
        except OSError as error:
            raise InputError(f"{error.filename or folder}: {error.strerror}") from None

    def duty_ns(self, nanoseconds: int | None = None) -> int:
        if nanoseconds is not None:
            (self._folder / "duty_cycle").write_text(str(nanoseconds))
            self._duty = nanoseconds
        return self._duty


class LinuxPwm(PwmServos):
    """An output that refuses a pulse latches a fault."""

    failed = False

    def sense(self, m: ptr32) -> None:
        super().sense(m)
        m[at.DRIVE_FAULT], m[at.DRIVE_CULPRIT] = wire.CAUSE_DRIVE * self.failed, 0

    def set_pulse(self, index: int, microseconds: int) -> None:
        if self.failed and microseconds:
            return  # the servos no longer match the command, until the governor is restarted
        try:
            super().set_pulse(index, microseconds)
        except OSError:
            self.failed = True
