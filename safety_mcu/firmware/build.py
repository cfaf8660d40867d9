"""Put one robot's firmware together, and compile it."""

import hashlib
import importlib.util
import struct
import sys
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from tickguard.protocol import service, wire
from tickguard.protocol.child import run_tool
from tickguard.protocol.errors import InputError, TickguardError, suggest
from tickguard.protocol.robot.drive_kinds import KINDS
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import AS_IN_PROFILE, Wiring, read_wiring
from tickguard.safety_mcu.bundle import bundle
from tickguard.safety_mcu.drives.parameters import board_drive
from tickguard.safety_mcu.firmware.boards import BOARDS, PICO, BoardType
from tickguard.safety_mcu.firmware.cost import BOARD_WORK, Load, TickBound, report_bytes_a_tick
from tickguard.safety_mcu.firmware.machine_code import MachineCode
from tickguard.safety_mcu.firmware.room import check_room, heap_needed

LINKS = ("uart", "usb")
BENCH_DRIVES = {"model": service.SERVO_MODEL, "plant": service.HOST_PLANT}
MODULE = "governor"
COMPILE_S = 120.0
PORTS = "tickguard.safety_mcu.ports.board"

MAIN_MARK = "# tickguard."
MAIN = """\
{mark} To reach the REPL, press Ctrl-C while disarmed, or ground {board.repl!r} and reset.
from machine import Pin

Pin({board.enable!r}, Pin.OUT, value=0)
if Pin({board.repl!r}, Pin.IN, Pin.PULL_UP).value():
    import gc

    gc.threshold(2048)  # reuse the loader's scraps as it goes, or they fragment the heap
    import governor

    gc.threshold(-1)
    governor.main()
"""

ENTRY = """
ENVELOPE = {words}

def main():
    {clock}
    governor = Governor(ENVELOPE, {first_tick})
    m = governor.m
    board = Board(governor, {link}, {drive}, {diagnostics}(m, IDENTITY),
                  {pins}, {interrupt})
    print("tickguard: fingerprint %08x%08x," % ENVELOPE[:2], "memory at", addressof(m))
    board.run({watchdog_ms})
"""


@dataclass(frozen=True)
class Firmware:
    """`drive` is the robot's real drives, or else `model` or `plant` for a bench build."""

    envelope: Envelope
    board: BoardType = PICO
    drive: str | tuple[Wiring, ...] = "model"
    link: str = "uart"
    first_tick: int = 0
    checked: bool = True  # False builds what a board has no time or no room for
    virtual: bool = False  # for virtual time, where neither a tick nor a line takes any

    def __post_init__(self) -> None:
        if self.link not in LINKS:
            raise InputError(f"--link: no link '{self.link}'; {suggest(self.link, LINKS)}")
        if self.link == "usb" and self.board.port != "rp2":
            raise InputError(f"--link usb: the {self.board.name} has no USB port of its own")
        if self.link == "usb" and not isinstance(self.drive, str):
            raise InputError("--link usb: it is for a bench build; real drives need the UART")
        self._drive()
        if self.checked and not self.virtual:
            self.bound.check(self.board)

    @property
    def loads(self) -> list[Load]:
        if isinstance(self.drive, str):
            baud = service.PLANT_BAUD if self.drive == "plant" else 0
            return [(self.drive, len(self.envelope.joints), baud)]
        return [(wiring.kind, len(wiring.joints), wiring.table.baud) for wiring in self.drive]

    @cached_property
    def bound(self) -> TickBound:
        """With as much work on barriers as the board has time for, or else the least.

        Slots for obstacles that the profile did not ask for go if there is no time for them, and
        on a Nucleo, which is short of memory.
        """
        choices = [self.envelope]
        if self.envelope.slots and not self.envelope.profile.obstacles.wanted:
            choices = [*choices * (self.board.port == "rp2"), self.envelope.without_slots()]
        for whole in choices:
            with_work = cache(partial(self._bound_of, whole))
            if self.virtual or not whole.barriers:
                return with_work(BOARD_WORK[0])
            first = bisect_left(
                BOARD_WORK, True, key=lambda work: with_work(work).computes_in_time(self.board)
            )
            if first < len(BOARD_WORK):
                return with_work(BOARD_WORK[first])
        return with_work(BOARD_WORK[-1])

    def _bound_of(self, whole: Envelope, work: int) -> TickBound:
        envelope = whole.with_work(work)
        return TickBound(self._code_for(envelope), envelope, self.loads, self.link == "usb")

    @property
    def watchdog_ms(self) -> int:
        """Twice the lateness that latches a fault, so that a loop which is only late can brake."""
        return min(max(2 * self.envelope.profile.timing.late_ms, 20), 8000)

    def source(self) -> str:
        """The firmware as one MicroPython module, with nothing compiled."""
        bench = BENCH_DRIVES[self.drive] if isinstance(self.drive, str) else 0
        identity = *self.digest, list(BOARDS).index(self.board.name), bench
        return f"{self._code}\nIDENTITY = {identity}\n"

    @property
    def digest(self) -> tuple[int, int]:
        """Sixty bits of its source's SHA-256, which a board gives when asked."""
        high, low = struct.unpack_from(">2I", hashlib.sha256(self._code.encode()).digest())
        return high & wire.WRAP, low & wire.WRAP

    @cached_property
    def _code(self) -> str:
        return self._code_for(self.bound.envelope)

    def _code_for(self, envelope: Envelope) -> str:
        board, profile = self.board, self.envelope.profile
        modules, drive = self._drive()
        modules = [f"{PORTS}.loop", f"{PORTS}.{board.port}", *modules]
        if self.link == "usb":
            modules.append(f"{PORTS}.usb")
            link = "UsbLine()"
        elif self.virtual:
            link = self._line(0, profile.link.baud)
        else:
            link = self._line(0, profile.link.baud, report_bytes_a_tick(profile))
        entry = ENTRY.format(
            clock=f"raise_clock({board.mhz})" if board.chip == PICO.chip else "",
            words=envelope.words,
            first_tick=self.first_tick & wire.WRAP,
            link=link,
            drive=drive,
            diagnostics="BenchDiagnostics" if isinstance(self.drive, str) else "Diagnostics",
            pins=(board.estop, board.enable, board.led),
            interrupt=-1 if self.link == "usb" else 3,
            watchdog_ms=self.watchdog_ms,
        )
        imports = "from uctypes import addressof\n"
        if any(kind == "pwm" for kind, _, _ in self.loads):
            imports += "from machine import PWM\n"
        return imports + bundle(*modules) + entry

    def _drive(self) -> tuple[list[str], str]:
        """Its modules, and the source text that builds it."""
        if self.drive == "model":
            home = self.envelope.to_counts(self.envelope.profile.home)
            return [f"{PORTS}.bench"], f"ServoModel(m, {tuple(home.tolist())})"
        if self.drive == "plant":
            line = self._line(1, service.PLANT_BAUD)
            return [f"{PORTS}.bench", f"{PORTS}.plant"], f"HostPlant({line})"
        if isinstance(self.drive, str):
            raise InputError(f"--drive {self.drive}: {suggest(self.drive, BENCH_DRIVES)}")
        if pins := [pin for wiring in self.drive for pin in wiring.table.pins or ()]:
            self.board.check_pwm(pins)
        return board_drive(self.envelope, self.drive, lambda baud: self._line(1, baud))

    def _line(self, which: int, baud: int, per_tick: int = wire.MAX_FRAME_BYTES) -> str:
        uart = self.board.uarts[which]
        if self.board.port == "rp2":
            return f"DmaLine{(baud, *uart)}"
        return f"UartLine{(baud, *uart, per_tick)}"

    def main(self) -> str:
        return MAIN.format(mark=MAIN_MARK, board=self.board)

    def files(self) -> dict[str, bytes]:
        """What goes on the board, by name."""
        module = compile_module(MachineCode(self.source(), self.board.cpu).module())
        files = {f"{MODULE}.mpy": module, "main.py": self.main().encode()}
        if self.checked:
            check_room(self.bound, self.board, sum(map(len, files.values())))
        return files

    def heap_needed(self, size: int) -> int:
        """In bytes, if its files take `size`."""
        return heap_needed(self.envelope, self.board, self.loads, size)

    def write(self, folder: Path) -> dict[str, int]:
        """Write the files into a folder, over none but an earlier build's. Returns their sizes."""
        files, main = self.files(), folder / "main.py"
        try:
            if main.exists() and not main.read_bytes().startswith(MAIN_MARK.encode()):
                raise InputError(f"{main}: it is not tickguard's, and would be overwritten")
            folder.mkdir(parents=True, exist_ok=True)
            return {name: (folder / name).write_bytes(content) for name, content in files.items()}
        except OSError as error:
            raise InputError(f"{folder}: cannot hold the firmware: {error.strerror}") from None

    def facts(self) -> dict[str, object]:
        return {
            "robot": self.envelope.profile.name,
            "fingerprint": "{:08x}{:08x}".format(*self.envelope.fingerprint),
            "firmware": "{:08x}{:08x}".format(*self.digest),
            "board": self.board.name,
            "drive": ", ".join(kind for kind, _, _ in self.loads),
            "bench": isinstance(self.drive, str),
            "link": self.link,
            "obstacle_slots": self.bound.envelope.slots,
        }


def read_drive(
    profile: Profile, specs: Sequence[str], calibrations: Sequence[Path]
) -> str | tuple[Wiring, ...]:
    """The `drive` of a `Firmware`, from the flags. Without any, it is the bench's model."""
    kinds = [spec.partition(":")[0].strip().lower() for spec in specs or ["model"]]
    known = (*BENCH_DRIVES, *KINDS, AS_IN_PROFILE)
    for kind in kinds:
        if kind not in known:
            raise InputError(f"--drive: no drive '{kind}'; {suggest(kind, known)}")
    if BENCH_DRIVES.keys().isdisjoint(kinds):
        return read_wiring(profile, specs, calibrations)
    if len(kinds) > 1 or calibrations:
        raise InputError(
            "--drive: a bench build has one drive, model (the default) or plant, and takes "
            "neither real drives nor --calibration"
        )
    return kinds[0]


def require_tool(module: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f"{module} is not installed; in tickguard's folder: pip install '.[board]'"
        )


def compile_module(source: str) -> bytes:
    """What is left to viper becomes code for a Cortex-M0+, which the other boards run too."""
    require_tool("mpy_cross")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{MODULE}.py").write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "mpy_cross", "-march=armv6m", f"{MODULE}.py"]
        done = run_tool("mpy-cross", command, COMPILE_S, folder)
        if not Path(folder, f"{MODULE}.mpy").exists():
            raise TickguardError(f"mpy-cross failed: {done.stderr.strip()}")
        return Path(folder, f"{MODULE}.mpy").read_bytes()
