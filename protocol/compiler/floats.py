"""Turn a module of floating-point Python into C. No index is checked.

Beside the integer subset it has floats, vectors of four with `@` for their dot product, flat arrays
of each, and named tuples of arrays and numbers. A variable keeps the type of its first value, and
ends with the block in which it got that. A written number indexes a vector, and any other index an
array.
"""

import ast
from collections.abc import Iterable, Sequence

from tickguard.protocol.compiler.translate import OPERATORS, Translator, block, parameters

SCALARS = {"int": "long", "float": "double", "Vector": "Vector", "None": "void"}
ARRAYS = {"Ints": "long", "Floats": "double", "Vectors": "Vector"}
INFIX = {kind: sign for kind, sign in OPERATORS.items() if sign not in ("//", "%")} | {ast.Div: "/"}
CALLS = {
    "abs": "__builtin_fabs({0})",
    "math.sqrt": "__builtin_sqrt({0})",
    "math.copysign": "__builtin_copysign({0}, {1})",
    "min": "({1} < {0} ? {1} : {0})",
    "max": "({1} > {0} ? {1} : {0})",
    "int": "(long) {0}",
    "len": "{0}.length",
    "cross": "({0}.yzxw * {1}.zxyw - {0}.zxyw * {1}.yzxw)",
}
VECTOR = "typedef double Vector __attribute__((ext_vector_type(4), aligned(8)));"


class FloatTranslator(Translator):
    """An entry takes an array as its address and length, and a tuple as the address of those."""

    def __init__(self, module: ast.Module) -> None:
        functions = (node for node in module.body if isinstance(node, ast.FunctionDef))
        super().__init__({function.name: function for function in functions})
        self._tuples = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}
        self._constants = [node for node in module.body if isinstance(node, ast.Assign)]
        self._declared: set[str] = set()

    def types(self) -> list[str]:
        lines = [VECTOR]
        for kind, element in ARRAYS.items():
            lines.append(f"typedef struct {{ {element} *at; long length; }} {kind};")
        for name, node in self._tuples.items():
            fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
            kinds = {self.value(each.target): ast.unparse(each.annotation) for each in fields}
            listed = (f"{SCALARS.get(kind, kind)} {field};" for field, kind in kinds.items())
            lines.append(f"typedef const struct {block(listed)} *{name};")
        for each in self._constants:
            sides = (getattr(side, "elts", [side]) for side in (each.targets[0], each.value))
            for target, value in zip(*sides, strict=True):
                lines.append(f"#define {self.value(target)} {self.value(value)}")
        return lines

    def entry(self, entries: Sequence[str]) -> str:
        exported = []
        for name in entries:
            given = parameters(self.functions[name])
            fields = block(f"{SCALARS.get(kind, kind)} {each}_;" for each, kind in given.items())
            call = self.call(name, [f"given->{each}_" for each in given])
            exported.append(f"struct {name} {fields}; void {name}(struct {name} *given)")
            exported.append(block([f"{call};"]))
        return "\n".join(exported)

    def mark(self, function: str, place: int | str = 0) -> str:
        return ""

    def head(self, function: ast.FunctionDef, *first: str) -> str:
        listed = (
            f"{SCALARS.get(kind, kind)} {'restrict' * (kind in self._tuples)} {name}_"
            for name, kind in parameters(function).items()
        )
        result = SCALARS[ast.unparse(function.returns or function)]
        inline = "static inline __attribute__((always_inline))"
        return f"{inline} {result} {function.name}_({', '.join(listed)})"

    def definition(self, function: ast.FunctionDef) -> str:
        self._function, self._declared = function.name, set(parameters(function))
        body = function.body[ast.get_docstring(function) is not None :]
        return f"{self.head(function)} {self.suite(body)}"

    def suite(self, body: Iterable[ast.stmt]) -> str:
        outer = set(self._declared)
        text = super().suite(body)
        self._declared = outer
        return text

    def statement(self, node: ast.stmt) -> str:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                setup, results = self.in_order(*values)
                pairs = zip(targets, results, strict=True)
                return setup + "".join(self.assign(*pair) for pair in pairs)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self.assign(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                return self.assign(target, self.value(ast.BinOp(target, operator, value)))
            case ast.Return(None):
                return "return;"
        return super().statement(node)

    def counted_loop(self, name: str, bounds: list[ast.expr], turn: str) -> str:
        return f"{{ long {name}_; {super().counted_loop(name, bounds, turn)} }}"

    def assign(self, target: ast.expr, result: str) -> str:
        if isinstance(target, ast.Name) and target.id not in self._declared:
            self._declared.add(target.id)
            return f"__auto_type {target.id}_ = {result};"
        return f"{self.value(target)} = {result};"

    def value(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(int(number)):
                return f"{number:d}L"
            case ast.Constant(float(fraction)):
                return fraction.hex()
            case ast.Attribute(ast.Name("math"), "inf"):
                return "__builtin_inf()"
            case ast.Attribute(ast.Name(name), field):
                return f"{name}_->{field}_"
            case ast.Subscript(vector, ast.Constant(int(part))):
                return f"{self.value(vector)}[{part}]"
            case ast.Subscript(array, index):
                return f"{self.value(array)}.at[{self.value(index)}]"
            case ast.BinOp(left, ast.MatMult(), right):
                product = f"Vector p = {self.value(left)} * {self.value(right)}"
                return f"({{ {product}; __auto_type s = p.lo + p.hi; s.x + s.y; }})"
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                if type(operator) not in INFIX:
                    raise self.outside(node)
                real = "1.0 * " * isinstance(operator, ast.Div)
                return f"({real}{self.value(left)} {INFIX[type(operator)]} {self.value(right)})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{self.value(operand)})"
            case ast.Call(function, given, []) if ast.unparse(function) in CALLS:
                setup, names = self.in_order(*given)
                return f"({{ {setup} {CALLS[ast.unparse(function)].format(*names)}; }})"
            case ast.Call(ast.Name(name), given, []) if name in self.functions:
                return self.call(name, [self.value(each) for each in given])
        return super().value(node)

    def in_order(self, *nodes: ast.expr) -> tuple[str, list[str]]:
        names = [self.temporary() for _ in nodes]
        pairs = zip(names, nodes, strict=True)
        return " ".join(f"__auto_type {name} = {self.value(node)};" for name, node in pairs), names
