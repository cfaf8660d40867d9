"""Whether a board can keep time for a robot, judged from its machine code.

The compiled code's share is a bound over every path and every input. MicroPython's share is a
fixed series of calls, whose time on the emulated RP2040 is allowed for; a test holds the sum to
the emulator. Other boards need their `cycle_share`. `firmware selftest` times a real one.
"""

import warnings
from collections.abc import Sequence
from functools import cached_property

from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.robot.drive_kinds import BOARD_KINDS, BusKind
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words
from tickguard.safety_mcu.compiler.cycles import most_cycles
from tickguard.safety_mcu.core.report import MOST_WAITS, WAITING_PERIOD
from tickguard.safety_mcu.firmware.boards import BOARDS, PICO, BoardType
from tickguard.safety_mcu.firmware.loops import UNCALLED, tick_limits
from tickguard.safety_mcu.firmware.machine_code import MachineCode

BUDGET_US = 900  # the rest of the period is for what the emulator leaves out: flash and USB
PERIOD_US = 1000  # a drive's rare peak may take that rest: the next tick catches up
BOARD_WORK = 38, 32, 29, 26, 20, 16  # on barriers in a tick; the last is enough for one search
WAITING_US = 700  # of each tick, at most, for UARTs whose `write` waits

# Estimates for an STM32, which was not timed.
BYTE_CYCLES = 200  # to take the interrupt for a byte that it receives, and to read that byte
UART_CYCLES = 7500  # of the calls of its `UART` for each line, beyond those that a Pico makes

# MicroPython's own time in a tick of an RP2040, at most.
LOOP_US = 113
DRIVE_US = {"model": 0, "plant": 75} | {name: kind.tick_us for name, kind in BOARD_KINDS.items()}
GROUP_US = 44  # for each drive, if there are several
USB_US = 132  # for a link over USB, without the USB stack itself

Load = tuple[str, int, int]  # a drive's kind, its number of joints, and its line's baud rate


class TickBound:
    """Of the firmware with this `source`."""

    def __init__(self, source: str, envelope: Envelope, drives: Sequence[Load], usb: bool) -> None:
        self._source, self.envelope, self.drives, self._usb = source, envelope, drives, usb

    @cached_property
    def cycles(self) -> float:
        code, drives = MachineCode(self._source, PICO.cpu), self.drives
        servos = sum(joints for kind, joints, _ in drives if _bus(kind))
        received = service.USB_READ_BYTES if self._usb else wire.RECEIVE_BYTES
        compiled = max(
            most_cycles(code.code, tick_limits(code, self.envelope, servos, kind, received))
            for kind in UNCALLED
        )
        calls = LOOP_US + USB_US * self._usb + sum(DRIVE_US[kind] for kind, _, _ in drives)
        calls += GROUP_US * len(drives) * (len(drives) > 1)
        return compiled + calls * PICO.mhz

    def worst_us(self, board: BoardType) -> float:
        """No tick but the first takes longer."""
        return (
            self.cycles * board.cycle_share / board.mhz
            + self._waiting_us(board)
            + self._uarts_us(board)
        )

    def keeps_time(self, board: BoardType) -> bool:
        return self.worst_us(board) <= PERIOD_US and self.computes_in_time(board)

    def check(self, board: BoardType) -> None:
        """Raise `InputError` unless the board's processor and lines can carry the robot."""
        profile = self.envelope.profile
        for kind, _, baud in (("link", 0, profile.link.baud), *self.drives):
            if baud > board.most_baud:
                raise InputError(
                    f"{profile.name}: the {kind}'s baud is {baud}, and the {board.name} keeps up "
                    f"with {board.most_baud} at most"
                )
        if (needed := report_bytes_a_tick(profile) * 10_000) > profile.link.baud:
            raise InputError(
                f"{profile.name}: link.baud is {profile.link.baud}, and STATE frames alone need "
                f"{needed}; raise link.baud or link.state_ms"
            )
        if (waiting := self._waiting_us(board)) > WAITING_US:
            raise InputError(
                f"{profile.name}: the {board.name} would wait {waiting:.0f} us of a tick for its "
                f"UARTs, and has {WAITING_US} to spare; raise link.baud or link.state_ms"
            )
        if self.keeps_time(board):
            return
        late = f"a tick could take {self.worst_us(board):.0f} us on the {board.name}"
        moves_nothing = all(kind not in BOARD_KINDS for kind, _, _ in self.drives)
        if not moves_nothing or not self.computes_in_time(board):
            most = PERIOD_US if self.worst_us(board) > PERIOD_US else BUDGET_US
            choices = " or ".join(self._choices(board))
            raise InputError(f"{profile.name}: {late}, of {most} at most; use {choices}")
        warnings.warn(
            f"{profile.name}: with its waits for the UARTs, {late}, and the next ones would start "
            "late; to shorten the waits, raise link.baud or link.state_ms",
            stacklevel=2,
        )

    def computes_in_time(self, board: BoardType) -> bool:
        driveless = not self._usb and all(kind == "model" for kind, _, _ in self.drives)
        return self.cycles * board.cycle_share / board.mhz <= (
            BUDGET_US if driveless else PERIOD_US
        )

    def _choices(self, board: BoardType) -> list[str]:
        choices = [name for name, other in BOARDS.items() if self.keeps_time(other)]
        choices.append("`tickguard governor`")
        if self.worst_us(board) - self._link_waiting_us(board) < PERIOD_US < self.worst_us(board):
            choices.append("a longer link.state_ms")
        if self.envelope.barriers and self.envelope.barriers.groups:
            choices.append("fewer points, barriers, obstacles.slots or stop_pieces")
        return choices

    def _link_waiting_us(self, board: BoardType) -> float:
        profile = self.envelope.profile
        return _byte_us(board, profile.link.baud) * report_bytes_a_tick(profile)

    def _waiting_us(self, board: BoardType) -> float:
        """In a tick that writes to every line."""
        waiting = self._link_waiting_us(board)
        for kind, joints, baud in self.drives:
            if kind == "plant":
                waiting += _byte_us(board, baud) * sample_bytes(joints)
            elif bus := _bus(kind):
                waiting += _byte_us(board, baud) * (bus.goal_bytes[0] + bus.goal_bytes[1] * joints)
        return waiting

    def _uarts_us(self, board: BoardType) -> float:
        """With every line full."""
        bauds = self.envelope.profile.link.baud, *(baud for _, _, baud in self.drives if baud)
        cycles = sum(UART_CYCLES + baud / 10_000 * BYTE_CYCLES for baud in bauds)
        return cycles / board.mhz if board.port == "stm32" else 0


def report_bytes_a_tick(profile: Profile) -> int:
    """Bytes a tick that send a STATE frame within its period, less one tick kept for answers.

    A frame whose encoding had to wait has that much less time until the next.
    """
    period = profile.link.state_ms
    ticks = period - 1 - (MOST_WAITS if period >= WAITING_PERIOD else 0)
    return -(-line_bytes(row_words(len(profile.joints))) // ticks)


def sample_bytes(joints: int) -> int:
    """The length of the board's packet on the plant's line."""
    return service.SYNC_BYTES + 4 * (service.SAMPLE_COMMANDS + joints + (joints + 1) // 2 + 1)


def _byte_us(board: BoardType, baud: int) -> float:
    """The wait for each byte that is sent, of ten bits. A Pico's DMA needs none."""
    return 1e7 / baud if board.port == "stm32" else 0


def _bus(kind: str) -> BusKind | None:
    return found if isinstance(found := BOARD_KINDS.get(kind), BusKind) else None
