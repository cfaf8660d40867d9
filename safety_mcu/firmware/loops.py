"""How often the compiled code's loops can turn in a tick: what the bound on its time rests on.

A loop over a constant range, the joints or the servos needs no entry. Any other has to be listed,
or nothing builds. Tests count the turns under hostile input, and hold them to these tables.
"""

import ast
from collections.abc import Iterator, Sequence

from tickguard.protocol import service, wire
from tickguard.protocol.compiler.translate import ENTRY, loops_of, mark_name
from tickguard.protocol.frames import line_bytes
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import row_words
from tickguard.safety_mcu.compiler.cycles import Limit
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.report import ENCODE_BYTES
from tickguard.safety_mcu.core.spline import MAX_WALL_SAMPLES
from tickguard.safety_mcu.drives import bus_memory as on
from tickguard.safety_mcu.drives.bus import PACKET_BYTES
from tickguard.safety_mcu.drives.bus_memory import READ_BYTES
from tickguard.safety_mcu.firmware.machine_code import MachineCode

Turns = dict[str, tuple[int, ...]]
"""By function, for those of its loops that need an entry, in the order of the source."""


BY_STAGE = "guard", "size_up", "draw_line", "weigh", "cut_line", "place_links"
OF_OBSTACLES = "take_list", "swell_obstacles", "reach_behind", "find_distance", "coarsen"
UNCALLED = {
    "rest": ("load_segment", "evaluate", "guard"),
    "begin_setpoint": ("load_segment", "evaluate", "find_walls"),
    "": ("rest", "begin_setpoint"),
}
"""What is not called in a tick that arms, in one that takes a setpoint, and in any other."""


def tick_limits(
    code: MachineCode,
    envelope: Envelope,
    servos: int,
    kind: str,
    received: int = wire.RECEIVE_BYTES,
) -> Iterator[Limit]:
    """For any tick but the first, of a `kind` in `UNCALLED`.

    `servos` are those on the bus, and `received` is the most bytes that are read from the link.
    """
    joints = len(envelope.joints)
    plain = {
        f"range({at.JOINT}, m[{at.JOINTS_END}], {at.STRIDE})": joints,
        f"range(m[{at.JOINTS}])": joints,
        f"range({on.SERVO}, b[{on.END}], {on.SERVO_WORDS})": servos,
    }
    calls, in_a_tick = _calls(envelope, servos), _turns_in_a_tick(envelope, servos)
    calls |= dict.fromkeys(UNCALLED[kind], 0)
    listed = _turns_in_a_call(envelope, servos, received) | in_a_tick
    b = _head(envelope)
    dearer = (
        ("measure_arm", bar.ARM_WORK),
        ("set_allowances", bar.GROUP_WORK),
        ("search", bar.SEARCH_WORK),
        ("survey_rule", 1),
        ("rise_of_nearest", 1),
        ("take_list", bar.LIST_WORK),
    )
    also = tuple((mark_name(name), work) for name, work in dearer)
    yield Limit(mark_name("judge"), b[bar.MOST_WORK], also=also)
    # Each rule that is checked is judged, but for the last. A tick that surveys draws no line.
    yield Limit(mark_name("check_rule"), 1, also=((mark_name("judge"), -1),))
    fixed = len(_rules(b)) - _live_rules(b)
    yield Limit(mark_name("survey", 3), fixed, also=((mark_name("draw_line"), fixed),))
    # A group's travel is worked out twice, and thrice more with its allowances.
    terms = [_terms(b, g) for g in _groups(b)]
    longest = max(terms, default=0)
    thrice = ((mark_name("set_allowances"), -3 * longest),)
    yield Limit(mark_name("travel", 1), 2 * (sum(terms) + longest * len(_limits(b))), also=thrice)
    free = any(b[g + bar.FREE] for g in _groups(b))
    yield Limit(mark_name("lowest_at"), 1 + free, mark_name("gap"))
    for name in code.entries:
        yield Limit(mark_name(ENTRY, name), calls.get(name, 1))
    for name, function in code.functions.items():
        if name in calls:
            yield Limit(mark_name(name), calls[name])
        given, loops = list(listed.get(name, ())), loops_of(function)
        for loop in loops:
            mark = mark_name(name, loops.index(loop) + 1)
            if (turns := _plain_turns(loop, plain)) is not None:
                outer = [n for n, each in enumerate(loops, 1) if loop in loops_of(each)]
                yield Limit(mark, turns, mark_name(name, max(outer, default=0)))
            elif given:
                yield Limit(mark, given.pop(0), None if name in in_a_tick else mark_name(name))
            else:
                raise ValueError(f"{name}: give the turns of each of its loops, in {__name__}")


def _plain_turns(loop: ast.stmt, plain: dict[str, int]) -> int | None:
    match loop:
        case ast.For(iter=ast.Call(args=[ast.Constant(int(end))])):
            return end
        case ast.For(iter=over):
            return plain.get(ast.unparse(over))
    return None


def _calls(envelope: Envelope, servos: int) -> dict[str, int]:
    """In a tick, where the code's own paths would allow more. MicroPython calls the rest once."""
    b = _head(envelope)
    return {
        "fill_crc_table": 0,
        "narrow_ranges": 0,
        "is_framed": wire.RECEIVE_BYTES // wire.MIN_FRAME_BYTES + 1,
        "plan_stop": 3,
        "choose_way_back": 1,
        "find_walls": 1,
        "guard": int(b[bar.STAGES_END] > 0),
        "watch_droop": int(b[bar.STAGES_END] > 0),
        "place_links": b[bar.PIECES] + 3,
        "weigh": 2,
        "survey": int(b[bar.STAGES_END] > 0),
        **dict.fromkeys(OF_OBSTACLES * (b[bar.SLOTS] == 0), 0),
        "set_allowances": len(_groups(b)),
        "measure_arm": b[bar.MOST_WORK] // (1 + bar.ARM_WORK),
        "check_rule": min(len(_rules(b)), b[bar.MOST_WORK] // (1 + bar.ARM_WORK) + 1),
        "search": b[bar.MOST_WORK] * any(b[r + bar.OTHER] for r in _rules(b)),
        "take_from_ring": 2,
        "start_sending": 3,
        "copy_bytes": 2,
        "take_pose": 1 + READ_BYTES // 4 // (service.POSE_MEASURED + len(envelope.joints) + 2),
        "take_feetech_reply": READ_BYTES // 30 + 1,  # by the length of the shortest reply
        "take_dynamixel_reply": min(servos, READ_BYTES // 12 + 1),
        "take_dynamixel_settings": 1,
        "claim_reply": READ_BYTES // 7 + 1,
    }


def _turns_in_a_call(envelope: Envelope, servos: int, received: int) -> Turns:
    b, joints = _head(envelope), len(envelope.joints)
    stages, groups = _stages(b), _groups(b)
    terms = max((_terms(b, g) for g in groups), default=0)
    words = row_words(joints)
    return {
        "receive": (received, received),
        "scan_range": (wire.CHUNK_POINTS, received // 4 + 1),
        "rest": (joints * (envelope.window + 2 * joints),),
        "stoppable": (3,),
        "find_walls": (joints * (MAX_WALL_SAMPLES + 1),),
        **dict.fromkeys(BY_STAGE, (stages,)),
        "travel": (terms,),
        "bend": (terms,),
        "watch_droop": (stages, stages),
        "place_line": (b[bar.PIECES] + 1, stages),
        "longest_chord": (b[bar.PIECES],),
        "check_rule": (b[bar.PIECES], b[bar.PIECES] * bar.ROUNDS),
        "find_speeding": (len(_limits(b)),),
        "take_list": (b[bar.SLOTS], b[bar.SLOTS]),
        "swell_obstacles": (b[bar.SLOTS],),
        "renew_rules": (len(_live(b)), _live_rules(b)),
        "write_answer": (words, service.STATUS_WORDS),
        "check_word": (service.SAMPLE_COMMANDS + 2 * joints,),
        "scan_poses": (READ_BYTES,),
        "assume_positions": (joints,),
        "scan_feetech": (READ_BYTES,),
        "compose_feetech": (5 + 10 * servos,),
        "scan_dynamixel": (READ_BYTES,),
        "compose_dynamixel": (3 * servos,),
        "frame_dynamixel": (5 + 9 * servos, 8 + 12 * servos),
        "follow_blocks": (received,),
    }


def _turns_in_a_tick(envelope: Envelope, servos: int) -> Turns:
    b = _head(envelope)
    groups, rules = len(_groups(b)), len(_rules(b))
    sent = line_bytes(row_words(len(envelope.joints))) + PACKET_BYTES
    return {
        "spend_spares": (groups, rules),
        "find_broken": (groups, rules),
        "survey": (_stages(b), groups - len(_live(b)), rules - _live_rules(b)),
        "encode": (ENCODE_BYTES + wire.CRC_BYTES,),
        "take_from_ring": (wire.RECEIVE_BYTES + READ_BYTES,),
        "start_sending": (sent // 4 + 2,),
        "copy_bytes": (sent,),
        "put_number": (8 * servos + 2,),
    }


def _head(envelope: Envelope) -> Sequence[int]:
    """Its table of barriers, with all its first words even if it guards nothing."""
    return (*envelope.barrier_words, *[0] * bar.SINES)


def _stages(b: Sequence[int]) -> int:
    return len(range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS))


def _groups(b: Sequence[int]) -> range:
    return range(b[bar.STAGES_END], b[bar.GROUPS_END], bar.GROUP_WORDS)


def _live(b: Sequence[int]) -> range:
    return range(b[bar.STAGES_END], b[bar.FIXED], bar.GROUP_WORDS)


def _live_rules(b: Sequence[int]) -> int:
    return sum(b[g + bar.LIVE] for g in _live(b)) * b[bar.SLOTS] // bar.RULE_WORDS


def _rules(b: Sequence[int]) -> list[int]:
    spans = ((b[g + bar.RULES], b[g + bar.RULES_END]) for g in _groups(b))
    return [rule for span in spans for rule in range(*span, bar.RULE_WORDS)]


def _limits(b: Sequence[int]) -> range:
    return range(b[bar.GROUPS_END], b[bar.LIMITS_END], bar.LIMIT_WORDS)


def _terms(b: Sequence[int], g: int) -> int:
    return (b[g + bar.RULES] - b[g + bar.TERMS]) // bar.TERM_WORDS
