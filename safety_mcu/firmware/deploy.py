"""Put firmware on a board that runs stock MicroPython, and see it start."""

import ast
import contextlib
import hashlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tickguard.protocol import service, wire
from tickguard.protocol.child import run_tool
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.frames import Deframer, Frame
from tickguard.protocol.line import SerialLine
from tickguard.protocol.messages import pack
from tickguard.safety_mcu.firmware.boards import BOARDS, BoardType
from tickguard.safety_mcu.firmware.build import MAIN_MARK, MODULE, Firmware, require_tool

CONSOLE_BAUD = 115_200
LISTEN_S = 1.2  # longer than any `state_ms`
START_S = 30.0
SETTLE_S = 0.5  # for its first ticks
REMOTE_S = 120.0  # mpremote itself waits for ever on a board that keeps printing
MPY_VERSION = 6, 3  # what mpy-cross writes: MicroPython 1.23 and later
KEPT_MAIN = "main_before.py"
BY_THE_PIN = "ground its REPL pin and reset it"

PROBE = f"""\
import os, sys
files = os.listdir()
foreign = "main.py" in files and open("main.py").read({len(MAIN_MARK)}) != {MAIN_MARK!r}
print((os.uname().machine, getattr(sys.implementation, "_mpy", 0), foreign, files))
"""


def deploy(
    port: str, firmware_for: Callable[[BoardType], Firmware], say: Callable[[str], None]
) -> Firmware:
    """Deploy over the REPL at `port`. A deployment that breaks off leaves a plain REPL."""
    require_tool("mpremote")
    _leave_usb_link(port)
    chip, mpy, foreign, present = ast.literal_eval(_remote(port, "exec", PROBE).splitlines()[-1])
    board = next((board for board in BOARDS.values() if board.chip in chip), None)
    if board is None or "RISCV" in chip:
        raise InputError(f"{port}: '{chip}' is none of {', '.join(BOARDS)} with an ARM image")
    if (mpy & 0xFF, mpy >> 8 & 3) != MPY_VERSION:
        raise InputError(f"{port}: its MicroPython does not load .mpy 6.3; flash 1.23 or later")
    if foreign and KEPT_MAIN in present:
        raise InputError(f"{port}: it has a main.py of yours, and {KEPT_MAIN} too; remove one")
    firmware = firmware_for(board)
    files = firmware.files()

    if foreign:
        say(f"keeping the board's main.py as {KEPT_MAIN}")
        _remote(port, "exec", f"import os; os.rename('main.py', '{KEPT_MAIN}')")
    elif "main.py" in present:
        _remote(port, "rm", ":main.py")
    with tempfile.TemporaryDirectory() as folder:
        for name in (f"{MODULE}.mpy", "main.py"):
            say(f"copying {name} ({len(files[name])} bytes)")
            path = Path(folder, name)
            path.write_bytes(files[name])
            digest = _remote(port, "cp", str(path), f":{name}", "+", "sha256sum", f":{name}")
            if hashlib.sha256(files[name]).hexdigest() not in digest:
                raise TickguardError(f"{port}: {name} was damaged on its way to the board")
    _start(port, firmware)
    return firmware


def _remote(port: str, *command: str) -> str:
    """Run mpremote. `resume` avoids a soft reset, which would stop the watchdog being fed."""
    mpremote = [sys.executable, "-m", "mpremote", "connect", port, "resume", *command]
    done = run_tool(f"{port}: mpremote", mpremote, REMOTE_S, advice=BY_THE_PIN)
    if "could not enter raw repl" in done.stderr:
        raise InputError(
            f"{port}: no REPL answers; if torque is on, run `tickguard disarm --robot ROBOT "
            f"--port LINK`, or else {BY_THE_PIN}"
        )
    if done.returncode:
        last_line = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise TickguardError(f"{port}: mpremote failed: {last_line}")
    return done.stdout.strip()


def _leave_usb_link(port: str) -> None:
    """Firmware whose link is the console ignores Ctrl-C, so send it LEAVE, in its own version."""

    def version_in(heard: bytes) -> int | None:
        deframer = Deframer()
        return wire.VERSION if deframer.feed(heard) else deframer.other_version

    with contextlib.closing(SerialLine(port, CONSOLE_BAUD)) as line:
        if version := version_in(_listen(line, LISTEN_S, lambda heard: bool(version_in(heard)))):
            line.write(Frame(wire.ASK, 0, 1, pack(service.LEAVE, 0), version).encode())
            _listen(line, LISTEN_S, lambda heard: b">>> " in heard)


def _start(port: str, firmware: Firmware) -> None:
    """The firmware prints its fingerprint once it has all of its memory."""
    banner = f"fingerprint {firmware.facts()['fingerprint']},".encode()
    with contextlib.closing(SerialLine(port, CONSOLE_BAUD)) as line:
        line.write(b"\x02\x04")  # the ordinary REPL, and a soft reset
        heard = _listen(
            line, START_S, lambda heard: banner in heard or b">>> " in heard.partition(b"reboot")[2]
        )
        heard += _listen(line, SETTLE_S, lambda _: False)
    if banner not in heard or b"Traceback" in heard.partition(banner)[2]:
        printed = heard.partition(b"reboot")[2].partition(b"MicroPython v")[0].strip()
        cause = printed.decode(errors="replace") or f"is pin {firmware.board.repl} grounded?"
        raise TickguardError(f"{port}: the firmware did not start: {cause}")


def _listen(line: SerialLine, seconds: float, enough: Callable[[bytes], bool]) -> bytes:
    heard, deadline = b"", time.monotonic() + seconds
    while not enough(heard) and time.monotonic() < deadline:
        line.wait(0.05)
        heard += line.read()
    return heard
