"""The one rewrite between the governor's source and a board's: a pointer to the current block.

Viper works out `m[j + 5]` afresh each time. With a pointer that follows `j`, it becomes
`m_at_j[5]`, a single instruction, which CPython cannot express. No arithmetic is touched.
"""

import ast
from collections import Counter

LEAST_USES = 2  # with an offset, for each time that the pointer has to be set


def point_at_blocks(source: str) -> str:
    """Rewrite the viper functions of a bundle, whose constants have been folded."""
    module = ast.parse(source)
    for function in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
        if not any(ast.unparse(mark) == "micropython.viper" for mark in function.decorator_list):
            continue
        # The first names of a function, arguments included, get registers: the busiest goes first.
        for array, index in reversed(_worthwhile(function)):
            _Rebase(array, index).visit(function)
            function.body[:0] = ast.parse(f"{array}_at_{index} = {array}").body
    return ast.unparse(module) + "\n"


def _worthwhile(function: ast.FunctionDef) -> list[tuple[str, str]]:
    """Pairs of an argument of words and a local index, the most used first."""
    arguments = {each.arg: each.annotation for each in function.args.args}
    arrays = [name for name, kind in arguments.items() if kind and ast.unparse(kind) == "ptr32"]
    nodes = list(ast.walk(function))
    stores = Counter(n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
    followed = Counter(_set_by(node) for node in nodes)
    uses: Counter[tuple[str, str]] = Counter()
    for node in nodes:
        match node:
            case ast.Subscript(
                ast.Name(array), ast.BinOp(ast.Name(index), ast.Add(), ast.Constant())
            ) if array in arrays and not stores[array] and index not in arguments:
                uses[array, index] += 1
    return [
        (array, index)
        for (array, index), count in uses.most_common()
        if 0 < stores[index] == followed[index] <= count / LEAST_USES
    ]


def _set_by(node: ast.AST) -> str | None:
    """The one name that a loop or a plain assignment sets."""
    match node:
        case ast.For(ast.Name(name)) | ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            return name
    return None


class _Rebase(ast.NodeTransformer):
    def __init__(self, array: str, index: str) -> None:
        self._array, self._index, self._pointer = array, index, f"{array}_at_{index}"

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        node = self.generic_visit(node)
        if _set_by(node) == self._index:
            text = f"{self._pointer} = ptr32(int({self._array}) + ({self._index} << 2))"
            if not isinstance(node, ast.For):
                return [node, *ast.parse(text).body]
            node.body[:0] = ast.parse(text).body
        if isinstance(node, ast.Subscript) and ast.unparse(node.value) == self._array:
            match node.slice:
                case ast.Name(self._index):
                    return ast.Subscript(ast.Name(self._pointer), ast.Constant(0), node.ctx)
                case ast.BinOp(ast.Name(self._index), ast.Add(), ast.Constant() as offset):
                    return ast.Subscript(ast.Name(self._pointer), offset, node.ctx)
        return node
