"""Whether a board can keep time for a robot, judged before any firmware is built.

The costs are microseconds of an emulated RP2040, and a test holds them to the emulator. Other
boards are taken to need as many cycles. `firmware selftest` measures a real one.
"""

import warnings
from collections.abc import Sequence

from tickguard.protocol import service
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.robot.drive_kinds import BOARD_KINDS, BusKind
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import row_words
from tickguard.safety_mcu.core.report import MOST_WAITS, WAITING_PERIOD
from tickguard.safety_mcu.firmware.boards import BOARDS, PICO, BoardType

BUDGET_US = 900  # the rest of the period is for what the emulator leaves out: flash and USB
PERIOD_US = 1000  # a drive's rare peak may take that rest: the next tick catches up
WAITING_US = 700  # of each tick, at most, for UARTs whose `write` waits
LOOP_US = 340
JOINT_US = 38
SPREAD_LOAD_US = 90  # saved by a board with barriers, which takes fewer bytes in its busy ticks
DRIVE_US = {"model": 0, "plant": 170} | {name: kind.tick_us for name, kind in BOARD_KINDS.items()}

Load = tuple[str, int, int]  # a drive's kind, its number of joints, and its line's baud rate


def worst_tick_us(envelope: Envelope, board: BoardType, drives: Sequence[Load]) -> float:
    """The longest tick while the arm follows chunks."""
    cost = LOOP_US + JOINT_US * len(envelope.joints)
    cost += sum(DRIVE_US[kind] for kind, _, _ in drives)
    return (cost + _barriers_us(envelope)) * PICO.mhz / board.mhz


def _barriers_us(envelope: Envelope) -> float:
    """The barriers' worst cost: every piece of a stop is checked, and the step is then undone."""
    table, profile = envelope.barriers, envelope.profile
    if table is None or not table.points:
        return 0
    joints, passes = table.stage_counts
    planes = sum(rule.flat for rule in table.rules)
    speeds = sum(point.max_speed is not None for point in profile.points)
    kinematics = 10 + 4 * joints + 3 * passes
    piece = kinematics + 3.5 * planes + 13 * (len(table.rules) - planes) + 10 * speeds
    return 12 * joints + kinematics + table.pieces * piece - SPREAD_LOAD_US


def check_cost(envelope: Envelope, board: BoardType, drives: Sequence[Load]) -> None:
    """Raise `InputError` unless the board's processor and lines can carry the robot."""
    profile = envelope.profile
    if shortfall := _shortfall(envelope, board, drives):
        choices = [name for name, other in BOARDS.items() if keeps_time(envelope, other, drives)]
        choices.append("`tickguard governor`")
        if _barriers_us(envelope):
            choices.append("fewer points, barriers or stop_pieces")
        raise InputError(f"{profile.name}: {shortfall}; use {' or '.join(choices)}")
    for kind, _, baud in (("link", 0, profile.link.baud), *drives):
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
    if (waiting := _waiting_us(profile, board, drives)) > WAITING_US:
        raise InputError(
            f"{profile.name}: the {board.name} would wait {waiting:.0f} us of a tick for its "
            f"UARTs, and has {WAITING_US} to spare; raise link.baud or link.state_ms"
        )
    if (longest := worst_tick_us(envelope, board, drives) + waiting) > PERIOD_US:
        warnings.warn(
            f"{profile.name}: with its waits for the UARTs, the busiest ticks of the {board.name} "
            f"may take {longest:.0f} us, and the next ones start late; to shorten the waits, "
            "raise link.baud or link.state_ms",
            stacklevel=2,
        )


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


def _shortfall(envelope: Envelope, board: BoardType, drives: Sequence[Load]) -> str:
    for loads, most in (((), BUDGET_US), (drives, PERIOD_US)):
        if (cost := worst_tick_us(envelope, board, loads)) > most:
            return f"a tick would take up to {cost:.0f} us on the {board.name}, of {most} at most"
    return ""


def keeps_time(envelope: Envelope, board: BoardType, drives: Sequence[Load]) -> bool:
    longest = worst_tick_us(envelope, board, drives) + _waiting_us(envelope.profile, board, drives)
    return longest <= PERIOD_US and not _shortfall(envelope, board, drives)


def _waiting_us(profile: Profile, board: BoardType, drives: Sequence[Load]) -> float:
    """The wait for UARTs in a tick that writes to every line. A Pico's DMA needs none."""
    if board.port != "stm32":
        return 0
    waiting = report_bytes_a_tick(profile) / profile.link.baud
    for kind, joints, baud in drives:
        if kind == "plant":
            waiting += sample_bytes(joints) / baud
        elif isinstance(bus := BOARD_KINDS.get(kind), BusKind):
            waiting += (bus.goal_bytes[0] + bus.goal_bytes[1] * joints) / baud
    return waiting * 1e7  # ten bits a byte
