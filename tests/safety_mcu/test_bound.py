"""What the bound on a board's tick rests on: the count of cycles, and the limits of the loops."""

import ast
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from tests.safety_mcu.drives.benches import Bench
from tests.safety_mcu.test_law import attack, random_desk
from tickguard.firmware_sim.lockstep import PythonLockstep
from tickguard.hil.barriers.trials import intrude, ram
from tickguard.hil.board.floods import FLOODS
from tickguard.protocol import wire
from tickguard.protocol.compiler.toolchain import ThumbCode
from tickguard.protocol.compiler.translate import loops_of, mark_name, viper_functions
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.safety_mcu.bundle import PRELUDE, bundle
from tickguard.safety_mcu.compiler.cycles import Limit, most_cycles
from tickguard.safety_mcu.compiler.library import CORE
from tickguard.safety_mcu.core import native
from tickguard.safety_mcu.firmware.loops import UNCALLED, tick_limits

# The cycles of each line are from Arm's manual.
PROGRAM = ThumbCode(
    halfwords=[
        *(0xB510,),  # 0: push {r4, lr}   3
        *(0xBF00,),  # 2: nop   1, the entry's mark
        *(0xBF00,),  # 4: nop   1, the loop's mark
        *(0x2800, 0xD001),  # 6: cmp r0, #0; beq 14   2 or 3
        *(0xF000, 0xF803),  # 10: bl 20   3
        *(0x3901, 0xD1F8),  # 14: subs r1, #1; bne 4   2 or 3
        *(0xBD10,),  # 18: pop {r4, pc}   5
        *(0xBF00, 0x6800, 0x4770),  # 20: nop; ldr r0, [r0]; bx lr   5
    ],
    functions={20},
    marks={2: "enter", 4: "loop", 20: "load"},
)


def test_cycles_are_those_of_the_dearest_path_that_the_limits_allow():
    once, ten = Limit("enter", 1), Limit("loop", 10, "enter")
    assert most_cycles(PROGRAM, [once, ten]) == pytest.approx(9 + 10 * 14 - 1)
    assert most_cycles(PROGRAM, [once, ten, Limit("load", 4)]) == pytest.approx(9 + 56 + 42 - 1)
    with pytest.raises(ValueError, match="no bound"):
        most_cycles(PROGRAM, [once])


def test_a_loop_that_is_not_listed_stops_the_build():
    source = "@micropython.viper\ndef spin(m: ptr32):\n    while m[0]:\n        pass\n"
    code = SimpleNamespace(functions=viper_functions(ast.parse(source)), entries=[])
    with pytest.raises(ValueError, match="spin: give the turns"):
        list(tick_limits(code, Envelope(load_profile("arm8")), 0, ""))


class Tally:
    """A bundle on CPython that counts its calls and turns, and holds each tick to the limits."""

    def __init__(self, *modules):
        module = ast.parse(bundle(CORE, *modules).removeprefix(PRELUDE))
        self.code = SimpleNamespace(functions=viper_functions(module), entries=[])
        for name, function in self.code.functions.items():
            for place, node in enumerate([function, *loops_of(function)]):
                node.body[:0] = ast.parse(f"passes[{mark_name(name, place)!r}] += 1").body
        self.passes, self.seen = Counter(), set()
        self.names = vars(native) | {"passes": self.passes}
        exec(compile(module, "tally", "exec"), self.names)

    def watch(self, lockstep, envelope, servos=0):
        limits = {kind: list(tick_limits(self.code, envelope, servos, kind)) for kind in UNCALLED}
        step, passes, ticks = lockstep.step, self.passes, iter(range(1 << 30))

        def counted(*arguments):
            passes.clear()
            result = step(*arguments)
            kind = next(kind for kind in UNCALLED if not kind or passes[mark_name(kind)])
            for limit in limits[kind] if next(ticks) else ():
                most = limit.times * (passes[limit.per] if limit.per else 1)
                assert passes[limit.mark] + sum(passes[m] * n for m, n in limit.also) <= most, limit
            self.seen |= set(passes)
            return result

        lockstep.step = counted
        return lockstep

    def lockstep(self, envelope, first_tick=0):
        lockstep = PythonLockstep(envelope, first_tick)
        lockstep.governor = self.names["Governor"](envelope.words, first_tick)
        return self.watch(lockstep, envelope)


def test_the_cores_loops_keep_their_limits_under_attack():
    tally = Tally()
    for seed in range(320, 326):
        desk, random = random_desk(seed, runtime=tally.lockstep)
        attack(desk, random, chunks=6)
        for flood in FLOODS.values():
            desk.write(flood(random.bytes(600)))
            desk.run(40)
    for seed in range(12):
        ram(seed, tally.lockstep)
    intrude(0, lambda envelope: tally.lockstep(envelope.with_work(29)), seconds=0.4)
    assert {
        "renew_rules.2",
        "find_distance.0",
        "find_walls.2",
        "place_links.2",
        "search.1",
        "rest.2",
    } <= tally.seen


@pytest.mark.parametrize("kind", ["feetech", "dynamixel"])
def test_a_buss_loops_keep_their_limits_when_replies_come_in_bursts(kind):
    tally, random = Tally(f"tickguard.safety_mcu.drives.{kind}"), np.random.default_rng(0)
    bench = Bench(kind, names=tally.names)
    tally.watch(bench.lockstep, bench.envelope, servos=3)
    bench.arm()
    line, heard = bench.lockstep.drive.line, bytearray()
    receive = line.receive

    def in_bursts(buffer, most):
        count = receive(buffer, most)
        heard.extend(buffer[:count] * int(random.integers(1, 4)))
        count = min(most, len(heard)) * (random.random() < 0.5)
        buffer[:count], heard[:count] = heard[:count], b""
        return count

    bench.run(100)
    line.receive = in_bursts
    bench.run(600)
    bench.ask(wire.DISARM, b"")
    bench.run(100)
    assert {"claim_reply.1", "energise.0", f"take_{kind}_reply.0"} <= tally.seen
