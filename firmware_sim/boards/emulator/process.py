"""The emulated Pico as a Python object."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from tickguard.firmware_sim.boards.machine import CONSOLE, Machine
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.safety_mcu.firmware.build import Firmware

INSTALL_S = 3600  # it usually takes three minutes
FLASH = 0x10000000
SPARE_FLASH = 0x400000  # past a Pico's 2 MB: where files wait for MicroPython to copy them
UPTIME_US = (1 << 30) - 1_500_000  # so that `ticks_us` wraps early in every run


def image_folder() -> Path:
    """Where `install` leaves the emulator and its MicroPython image."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tickguard", "rp2040-1")


def is_installed() -> bool:
    return image_folder().is_dir() and shutil.which("node") is not None


def require_installed() -> None:
    if not image_folder().is_dir():
        raise InputError(
            "the emulated RP2040 has not been built here: run `tickguard firmware emulator` once. "
            "It needs Debian, installs the ARM toolchain with apt, and takes about three minutes"
        )
    if shutil.which("node") is None:
        raise InputError("the emulated RP2040 needs Node.js, and `node` is not on the PATH")


def install() -> None:
    """Build the image unless it is there. Its progress goes to standard error."""
    command = ["bash", str(Path(__file__).with_name("install.sh"))]
    environment = os.environ | {"PYTHON": sys.executable}
    try:
        status = subprocess.call(command, stdout=sys.stderr, env=environment, timeout=INSTALL_S)
    except subprocess.TimeoutExpired:
        raise TickguardError(f"the emulated RP2040 was not built within {INSTALL_S} s") from None
    if status:
        raise TickguardError("the emulated RP2040 could not be built; the cause is above")


class Pico(Machine):
    """It starts at the REPL. Without `translate`, rp2040js interprets every instruction."""

    def __init__(self, *, translate: bool = True) -> None:
        require_installed()
        options = json.dumps({"uptime_us": UPTIME_US, "translate": translate})
        script = Path(__file__).with_name("main.mjs")
        super().__init__("the emulated RP2040", ["node", script, image_folder(), options])
        self.expect(b">>> ")

    def execute(self, code: str) -> str:
        """Run Python at the REPL, and return what it prints."""
        self.send[CONSOLE].extend(b"\x01")
        self.expect(b"CTRL-B to exit\r\n>")
        self.send[CONSOLE].extend(code.encode() + b"\x04\x02")
        self.expect(b"OK")
        output, error = self.expect(b"\x04"), self.expect(b"\x04")
        self.expect(b">>> ")
        if error:
            raise TickguardError(f"on {self.name}: {error.decode()}")
        return output.decode()

    def copy(self, files: Mapping[str, bytes]) -> None:
        """Write files to the board's file system, without the wait for a console."""
        for name, content in files.items():
            self.run(0, flash=(SPARE_FLASH, content.hex()))
            source = f"uctypes.bytearray_at({FLASH + SPARE_FLASH}, {len(content)})"
            self.execute(f"import uctypes\nwith open({name!r}, 'wb') as f: f.write({source})")

    def start(self, files: Mapping[str, bytes]) -> None:
        """Copy firmware and reboot into its `main.py`."""
        self.copy(files)
        self.send[CONSOLE].extend(b"\x04")
        self.await_firmware()


def running_pico(firmware: Firmware) -> Pico:
    """A Pico with its e-stop loop closed, about to run the firmware's first tick."""
    files = firmware.files()
    pico = Pico()
    try:
        pico.grounded.add(firmware.board.estop)
        pico.start(files)
    except BaseException:
        pico.close()
        raise
    return pico
