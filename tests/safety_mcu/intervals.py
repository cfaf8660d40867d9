"""Interval arithmetic over the core's own source: the range of every expression on every path.

It knows only what `Claims` tells it. Whatever it reads from memory is taken to be in the word's
declared range, and it checks that whatever it stores is too, which makes the ranges inductive.
"""

import ast
import importlib
import inspect
import operator
import pkgutil
from functools import cache
from itertools import product

from tickguard.safety_mcu import core

INT32 = (-(2**31), 2**31 - 1)
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
OPPOSITE = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq}
OPPOSITE |= {after: before for before, after in OPPOSITE.items()}
text = cache(ast.unparse)


def core_modules():
    names = (each.name for each in pkgutil.iter_modules(core.__path__))
    return [importlib.import_module(f"tickguard.safety_mcu.core.{name}") for name in names]


def core_functions():
    """Each function's tree and module, by name."""
    return {
        node.name: (node, module)
        for module in core_modules()
        for node in ast.parse(inspect.getsource(module)).body
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }


def hull(*ranges):
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def join(*states):
    """What holds after any of several paths. None stands for a path that cannot be taken."""
    if not (states := [state for state in states if state is not None]):
        return None
    # A local that some path leaves unset is not read there, but a word of memory may be.
    names = {n for state in states for n in state if "[" not in n or all(n in s for s in states)}
    return {name: hull(*(state[name] for state in states if name in state)) for name in names}


def apply(kind, left, right):
    function = OPERATORS[kind]
    if kind not in (ast.Mod, ast.BitAnd, ast.BitOr, ast.BitXor):  # monotone in each argument
        corners = [function(a, b) for a, b in product(left, right)]
        return min(corners), max(corners)
    if (left[1] - left[0] + 1) * (right[1] - right[0] + 1) <= 16:
        pairs = product(range(left[0], left[1] + 1), range(right[0], right[1] + 1))
        return hull(*((function(a, b),) * 2 for a, b in pairs))
    if kind is ast.Mod:
        return 0, right[1] - 1
    if kind is ast.BitAnd and max(left[0], right[0]) >= 0:
        return 0, min(high for low, high in (left, right) if low >= 0)
    top = 1 << max(max(end, ~end).bit_length() for end in (*left, *right))
    return 0 if min(left[0], right[0]) >= 0 else -top, top - 1


class Analysis:
    def __init__(self, functions, claims, skipped=()):
        self.problems = {}  # by function and expression
        self.seen = {}  # the range of each expression that was reached
        self._functions, self._claims, self._skipped = functions, claims, skipped
        self._results = {}
        self._function = self._module = self._returns = self._breaks = self._continues = None

    def call(self, name, *arguments):
        """The range of what a function returns. An array among its arguments is None."""
        if name in self._skipped:
            return 0, 1
        if (name, arguments) not in self._results:
            outer = self._function, self._module, self._returns
            node, self._module = self._functions[name]
            self._function, self._returns = name, [(0, 0)] if text(node.returns) == "None" else []
            named = zip(node.args.args, arguments, strict=True)
            self._block(node.body, {each.arg: value for each, value in named if value})
            self._results[name, arguments] = hull(*self._returns)
            self._function, self._module, self._returns = outer
        return self._results[name, arguments]

    def _require(self, node, value, allowed):
        if not allowed[0] <= value[0] <= value[1] <= allowed[1]:
            self.problems[self._function, text(node)] = f"{value} is not within {allowed}"

    def _value(self, node, state):
        value = self._compute(node, state)
        if lemma := self._claims.lemma(self._function, text(node)):
            value = max(value[0], lemma[0]), min(value[1], lemma[1])
        self._require(node, value, INT32)
        self.seen[node] = hull(value, self.seen.get(node, value))
        return max(value[0], INT32[0]), min(value[1], INT32[1])

    def _compute(self, node, state):
        match node:
            case ast.Constant(int(number)):
                return number, number
            case ast.Name(name):
                return state.get(name) or (getattr(self._module, name),) * 2
            case ast.Attribute(ast.Name(module), name):
                return (getattr(getattr(self._module, module), name),) * 2
            case ast.Subscript():
                self._require(node.slice, self._value(node.slice, state), self._claims.index)
                return state.get(text(node)) or self._claims.word(self._function, node)
            case ast.UnaryOp(ast.USub(), operand):
                return apply(ast.Sub, (0, 0), self._value(operand, state))
            case ast.BinOp(left, kind, right):
                first, second = self._value(left, state), self._value(right, state)
                if isinstance(kind, ast.FloorDiv | ast.Mod):
                    self._require(right, second, (1, INT32[1]))
                    second = max(second[0], 1), max(second[1], 1)
                if isinstance(kind, ast.LShift | ast.RShift):
                    self._require(right, second, (0, 30))
                return apply(type(kind), first, second)
            case ast.IfExp(test, body, orelse):
                ways = zip((body, orelse), self._split(test, state), strict=True)
                return hull(*(self._value(part, way) for part, way in ways if way is not None))
            case ast.Call(ast.Name("int"), [inner]):
                return self._value(inner, state)
            case ast.Call(ast.Name(name), arguments):
                arrays = self._claims.arrays
                values = [None if text(a) in arrays else self._value(a, state) for a in arguments]
                self._forget(state, "")
                return self.call(name, *values)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                self._split(node, state)
                return 0, 1
        raise NotImplementedError(text(node))

    def _split(self, test, state):
        """The states in which a condition is true, and false."""
        if state is None:
            return None, None
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self._split(operand, state)[::-1]
            case ast.BoolOp(kind, parts):
                order, early = 1 if isinstance(kind, ast.And) else -1, None
                for part in parts:
                    state, decided = self._split(part, state)[::order]
                    early = join(early, decided)
                return (state, early)[::order]
            case ast.Compare(left, [kind], [right]):
                return self._compare(left, type(kind), right, dict(state))
            case ast.BinOp(left, ast.RShift(), bits) if self._value(left, state)[0] >= 0:
                least = ast.BinOp(ast.Constant(1), ast.LShift(), bits)
                self._value(test, state)
                return self._compare(left, ast.GtE, least, dict(state))
        return self._compare(test, ast.NotEq, ast.Constant(0), dict(state))

    def _compare(self, left, kind, right, state):
        sides = [(node, self._value(node, state)) for node in (left, right)]
        return tuple(self._narrow(state, each, *sides) for each in (kind, OPPOSITE[kind]))

    def _narrow(self, state, kind, left, right):
        if kind in (ast.Gt, ast.GtE):
            kind, left, right = ast.Lt if kind is ast.Gt else ast.LtE, right, left
        state = dict(state)
        for side, (node, own), (_, other) in ((0, left, right), (1, right, left)):
            low, high = own
            if kind is ast.NotEq:
                low, high = low + (other == (low, low)), high - (other == (high, high))
            else:
                if kind is ast.Eq or side == 0:
                    high = min(high, other[1] - (kind is ast.Lt))
                if kind is ast.Eq or side == 1:
                    low = max(low, other[0] + (kind is ast.Lt))
            if low > high:
                return None
            if isinstance(node, ast.Subscript) or text(node) in state:
                state[text(node)] = low, high
        return state

    def _forget(self, state, part):
        for name in [name for name in state if "[" in name and part in name]:
            del state[name]

    def _assign(self, target, value, state):
        if isinstance(target, ast.Subscript):
            self._value(target, state)
            self._require(target, value, self._claims.word(self._function, target))
            self._forget(state, "")
        else:
            self._forget(state, target.id)
            state[target.id] = value

    def _block(self, statements, state):
        for statement in statements:
            if state is not None:
                state = self._statement(statement, dict(state))
        return state

    def _statement(self, node, state):
        match node:
            case ast.Assign(targets, source):
                value = self._value(source, state)
                for target in targets:
                    self._assign(target, value, state)
            case ast.AugAssign(target):
                self._assign(target, self._value(_spelt_out(node), state), state)
            case ast.Expr(source):
                if isinstance(source, ast.Call):
                    self._value(source, state)
            case ast.If(test, body, orelse):
                true, false = self._split(test, state)
                return join(self._block(body, true), self._block(orelse, false))
            case ast.For():
                return self._for(node, state)
            case ast.While():
                return self._while(node, state)
            case ast.Return(source):
                return self._returns.append(self._value(source, state) if source else (0, 0))
            case ast.Break():
                return self._breaks.append(state)
            case ast.Continue():
                return self._continues.append(state)
            case _:
                raise NotImplementedError(text(node))
        return state

    def _pass(self, body, state):
        """Once through a loop: the state at its head again, and those that break out."""
        outer, self._breaks, self._continues = (self._breaks, self._continues), [], []
        again, out = join(self._block(body, state), *self._continues), self._breaks
        self._breaks, self._continues = outer
        return again, out

    def _for(self, node, state):
        """Every trip that it could make, or until another would change nothing."""
        bounds = [self._value(bound, state) for bound in node.iter.args]
        start, stop = bounds[:2] if len(bounds) > 1 else ((0, 0), *bounds)
        trips = range(start[0], stop[1], bounds[2][0] if len(bounds) > 2 else 1)
        ends = [state]
        for _ in trips:
            before = dict(state)
            self._assign(node.target, (start[0], stop[1] - 1), before)
            after, out = self._pass(node.body, before)
            ends += [after, *out]
            if after in (state, None):
                break
            state = after
        return join(*ends)

    def _while(self, node, state):
        """To a fixed point. A bound that still moves after three passes is given up."""
        for passes in range(100):
            inside, done = self._split(node.test, state)
            after, out = self._pass(node.body, inside)
            if (wider := join(state, after)) == state:
                return join(done, *out)
            if passes >= 3:
                for name in wider.keys() & state.keys():
                    ends = zip(wider[name], state[name], INT32, strict=True)
                    wider[name] = tuple(new if new == old else far for new, old, far in ends)
            state = wider
        raise AssertionError(f"{self._function}: no fixed point")


@cache
def _spelt_out(node):
    """`x += y` as `x + y`."""
    return ast.BinOp(node.target, node.op, node.value)
