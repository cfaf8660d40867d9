"""MicroPython's unix port as a board."""

import shutil
import tempfile
from pathlib import Path

from tickguard.firmware_sim.boards.machine import Machine
from tickguard.protocol.errors import InputError
from tickguard.safety_mcu.firmware.build import MODULE, Firmware


def find_micropython() -> str:
    if (program := shutil.which("micropython")) is None:
        raise InputError("micropython is not on the PATH; conda-forge has its unix port")
    return program


def running_unix(firmware: Firmware) -> Machine:
    """A Nucleo's firmware with its e-stop loop closed, about to run its first tick.

    This MicroPython is 64-bit and compiles the source, so its own heap says nothing of a board's.
    It runs only a build that fits the board, and offers it what the board would have to spare.
    """
    micropython, board = find_micropython(), firmware.board
    size = sum(map(len, firmware.files().values()))
    spare = board.heap_bytes - firmware.heap_needed(size)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{MODULE}.py").write_text(firmware.source(), encoding="utf-8")
        Path(folder, "main.py").write_text(firmware.main(), encoding="utf-8")
        script = Path(__file__).with_name("standin.py")
        for_the_compiler = "-X", "heapsize=4M"
        command = micropython, *for_the_compiler, script, folder, str(spare)
        machine = Machine("unix MicroPython", command)
        try:
            machine.grounded.add(board.estop)
            machine.await_firmware()
        except BaseException:
            machine.close()
            raise
    return machine
