"""Text to a formula, by precedence climbing. Nothing in the text is ever executed."""

import math

from tickguard.app_processor.stl import syntax
from tickguard.app_processor.stl.syntax import Formula, Term
from tickguard.app_processor.stl.tokens import Token, tokenize
from tickguard.protocol.errors import InputError, suggest

MAX_HEIGHT = 100
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
FUNCTIONS = ("abs", "min", "max")
# How tightly each operator binds. `not`, `always` and `eventually` take one comparison.
PREFIX, COMPARE, NEGATE = 5, 6, 9
BINDING = {"implies": 1, "or": 2, "and": 3, "until": 4, "+": 7, "-": 7, "*": 8, "/": 8}
BINDING |= dict.fromkeys(COMPARISONS, COMPARE)


def parse(text: str) -> Formula:
    """The formula, or an `InputError` that gives the column and the cause."""
    parser = _Parser(text)
    formula = parser.formula(0)
    parser.expect("end", "an operator such as `and`, or nothing more")
    if syntax.height(formula) > MAX_HEIGHT:
        raise InputError(f"nested deeper than the limit of {MAX_HEIGHT} levels")
    return formula


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = tokenize(text)
        self._place = 0
        self._depth = 0

    @property
    def _next(self) -> Token:
        return self._tokens[self._place]

    def _take(self, *kinds: str) -> Token | None:
        if (token := self._next).kind not in kinds:
            return None
        self._place += 1
        return token

    def expect(self, kind: str, wanted: str = "") -> Token:
        if token := self._take(kind):
            return token
        hint = "; equality is ==" if self._next.kind == "=" else ""
        raise self._next.error(f"expected {wanted or repr(kind)}{hint}")

    def formula(self, above: int) -> Formula:
        first = self._next
        return self._as_formula(self._expression(above), first)

    def _term(self, above: int) -> Term:
        first = self._next
        return self._as_term(self._expression(above), first)

    def _as_formula(self, node: Term | Formula, first: Token) -> Formula:
        if isinstance(node, syntax.Name):
            return syntax.Flag(node.name)
        if isinstance(node, Term):
            raise first.error("this is a number, not a condition; compare it, as in `x <= 1`")
        return node

    def _as_term(self, node: Term | Formula, first: Token) -> Term:
        if not isinstance(node, Term):
            raise first.error("this is a condition, where a number is needed")
        return node

    def _expression(self, above: int) -> Term | Formula:
        """Read on while the operators bind more tightly than `above`."""
        first = self._next
        self._depth += 1
        if self._depth > MAX_HEIGHT:
            raise first.error(f"nested deeper than the limit of {MAX_HEIGHT} levels")
        left = self._operand()
        while (binding := BINDING.get(kind := self._next.kind, 0)) > above:
            if binding == COMPARE:
                left = self._comparisons(self._as_term(left, first), first)
                continue
            self._place += 1
            if binding > COMPARE:
                left = syntax.Arithmetic(kind, (self._as_term(left, first), self._term(binding)))
            else:
                left = self._connect(kind, self._as_formula(left, first))
        self._depth -= 1
        return left

    def _connect(self, kind: str, left: Formula) -> Formula:
        if kind == "implies":
            return syntax.Junction(False, (syntax.Not((left,)), self.formula(0)))
        if kind == "until":
            return syntax.Until(self._window(), (left, self.formula(BINDING[kind])))
        parts = [left, self.formula(BINDING[kind])]
        while self._take(kind):
            parts.append(self.formula(BINDING[kind]))
        return syntax.Junction(kind == "and", tuple(parts))

    def _comparisons(self, left: Term, first: Token) -> Formula:
        """One comparison, or a chain such as `-1 <= x <= 1`, and the scale of its margins."""
        links = []
        while operator := self._take(*COMPARISONS):
            second = self._next
            right = self._term(COMPARE)
            text = self._text[first.start : self._tokens[self._place - 1].end]
            links.append((operator.kind, (left, right), " ".join(text.split())))
            left, first = right, second
        scale = None
        if word := self._take("scale"):
            scale = self._number("a scale above zero")
            if scale == 0:
                raise word.error("a scale must be above zero")
        predicates = tuple(syntax.Predicate(*link, scale) for link in links)
        return predicates[0] if len(predicates) == 1 else syntax.Junction(True, predicates)

    def _operand(self) -> Term | Formula:
        if self._next.kind == "number":
            return syntax.Number(self._number())
        if name := self._take("name"):
            if self._next.kind in ("(", "["):
                known = ("always", "eventually", "not", *FUNCTIONS)
                raise name.error(f"no such operator; {suggest(name.text, known)}")
            return syntax.Name(name.unquoted)
        if sign := self._take("-", "+"):
            return syntax.Arithmetic(sign.kind, (syntax.Number(0.0), self._term(NEGATE)))
        if self._take("not"):
            return syntax.Not((self.formula(PREFIX),))
        if word := self._take("always", "eventually"):
            return syntax.Temporal(word.kind == "always", self._window(), (self.formula(PREFIX),))
        if function := self._take(*FUNCTIONS):
            return self._call(function)
        self.expect("(", "a signal, a number or '('")
        inner = self._expression(0)
        self.expect(")")
        return inner

    def _call(self, function: Token) -> Term:
        self.expect("(")
        parts = [self._term(0)]
        while self._take(","):
            parts.append(self._term(0))
        self.expect(")")
        if (len(parts) == 1) != (function.kind == "abs"):
            raise function.error("abs takes one argument; min and max take two or more")
        return syntax.Arithmetic(function.kind, tuple(parts))

    def _window(self) -> syntax.Window:
        if not (opening := self._take("[")):
            return syntax.Window()
        start = self._number("seconds, zero or more")
        self.expect(",", "','; a window is two plain numbers of seconds")
        endless = self._next.text.lower() == "inf" and self._take("name")
        end = math.inf if endless else self._number("seconds, zero or more, or inf")
        self.expect("]", "']'; a window is two plain numbers of seconds")
        if end < start:
            raise opening.error(f"the window ends at {end:g} s, before it starts at {start:g} s")
        return syntax.Window(start, end)

    def _number(self, wanted: str = "") -> float:
        token = self.expect("number", wanted)
        if math.isinf(value := float(token.text)):
            raise token.error("too large a number")
        return value
