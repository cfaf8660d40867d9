"""The bundled core on CPython, failing wherever a 32-bit board would silently differ."""

import ast
from array import array
from functools import cache

from tickguard.firmware_sim.lockstep import PythonLockstep
from tickguard.safety_mcu.bundle import PRELUDE, bundle
from tickguard.safety_mcu.core import native
from tickguard.safety_mcu.ports.linux.compiled import CompiledGovernor


def fits(value):
    assert -(2**31) <= value < 2**31, f"{value} leaves 32 bits"
    return value


class Words(list):
    """Indices are not wrapped, and only small non-negative integers are stored."""

    def __getitem__(self, index):
        assert isinstance(index, slice) or index >= 0
        return super().__getitem__(index)

    def __setitem__(self, index, value):
        if not isinstance(index, slice):
            assert index >= 0
            assert type(value) is int
            assert 0 <= value < 2**30, f"{value} stored at {index}"
        super().__setitem__(index, value)


class Guard(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return ast.Call(ast.Name("fits", ast.Load()), [self.generic_visit(node)], [])

    def visit_AugAssign(self, node):
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit(ast.Assign([node.target], ast.BinOp(current, node.op, node.value)))


@cache
def strict_core():
    tree = Guard().visit(
        ast.parse(bundle("tickguard.safety_mcu.core.governor").removeprefix(PRELUDE))
    )
    names = vars(native) | {"fits": fits, "new_words": lambda count: Words([0] * count)}
    exec(compile(ast.fix_missing_locations(tree), "strict core", "exec"), names)
    return names


class StrictLockstep(PythonLockstep):
    """Before each tick the compiled core is given the same memory, and has to leave the same."""

    def __init__(self, envelope, first_tick=0):
        super().__init__(envelope, first_tick)
        self.governor = strict_core()["Governor"](envelope.words, first_tick)
        self.governor.tick = beside_compiled(self.governor, CompiledGovernor(envelope.words))


def beside_compiled(ours, theirs):
    interpreted = ours.tick

    def memory(governor):
        words = array("I", governor.m), array("I", governor.b)
        return *words, governor.frames, governor.inbox, governor.outbox

    def tick():
        theirs.m[:], theirs.b[:], theirs.frames[:], theirs.inbox[:], theirs.outbox[:] = memory(ours)
        sent = interpreted()
        assert (theirs.tick(), *memory(theirs)) == (sent, *memory(ours))
        return sent

    return tick
