"""Pulling apart conditioning that joins the time embedding to the observation.

FiLM layers compute `linear(activation(concat(time, observation)))`. As written, all of that
depends on both and runs at every step. But an activation acts on each part alone, and a linear
layer of the whole is a sum of linear layers of the parts. One part is then known at load, the
other once a chunk, and a step is left with an addition.
"""

from collections.abc import Mapping

import numpy as np
from onnx import NodeProto

from tickguard.app_processor.policies.speed.graph import ELEMENTWISE, Graph, attributes

REARRANGING = ("Reshape", "Unsqueeze", "Squeeze", "Flatten", "Transpose", "Slice", "Gather")


class SeparateConditioning:
    """A rule for `Graph.rewrite`; `labels` marks each input `time`, `observation` or `sample`."""

    def __init__(self, graph: Graph, labels: Mapping[str, str]) -> None:
        self._graph = graph
        self._sources = graph.sources(labels)
        self._joined: dict[str, tuple[list[int], list[str]]] = {}
        """Tensors known as a concatenation: the widths and names of their parts."""
        self._summed: dict[str, list[str]] = {}
        """Tensors known as a sum: its terms."""

    def __call__(self, node: NodeProto) -> bool:
        if self._sources.get(node.output[0]) != frozenset(["time", "observation"]):
            return False
        if node.op_type == "Concat":
            self._note_parts(node)
        elif node.op_type in ELEMENTWISE:
            self._activate_parts(node)
        elif node.input[0] in self._joined:
            return self._multiply_parts(node)
        elif node.input[0] in self._summed:
            return self._rearrange_terms(node)
        return False

    def _note_parts(self, node: NodeProto) -> None:
        shapes = [self._graph.shapes.get(name, ()) for name in node.input]
        pure = all(len(self._sources.get(name, ())) < 2 for name in node.input)
        if pure and {len(shape) for shape in shapes} == {2} and attributes(node)["axis"] in (1, -1):
            self._joined[node.output[0]] = ([shape[1] for shape in shapes], list(node.input))

    def _activate_parts(self, node: NodeProto) -> None:
        graph = self._graph
        varied = [n for n in node.input if n not in graph.weights or graph.weights[n].ndim]
        if not all(name in self._joined for name in varied):
            return
        widths = self._joined[varied[0]][0]
        if all(self._joined[name][0] == widths for name in varied):
            parts = [
                graph.add(
                    node.op_type,
                    *(self._joined[name][1][i] if name in varied else name for name in node.input),
                    **attributes(node),
                )
                for i in range(len(widths))
            ]
            self._joined[node.output[0]] = (widths, parts)

    def _multiply_parts(self, node: NodeProto) -> bool:
        if (layer := self._graph.linear(node)) is None:
            return False
        matrix, bias = layer
        widths, parts = self._joined[node.input[0]]
        blocks = np.split(matrix, np.cumsum(widths)[:-1])
        terms = [
            self._graph.product(part, block, None if i else bias)
            for i, (part, block) in enumerate(zip(parts, blocks, strict=True))
        ]
        return self._sum(terms, node.output[0])

    def _rearrange_terms(self, node: NodeProto) -> bool:
        if node.op_type not in REARRANGING or any(n in self._sources for n in node.input[1:]):
            return False
        terms = [
            self._graph.add(node.op_type, term, *node.input[1:], **attributes(node))
            for term in self._summed[node.input[0]]
        ]
        return self._sum(terms, node.output[0])

    def _sum(self, terms: list[str], name: str) -> bool:
        self._summed[name] = terms
        self._graph.add("Add" if len(terms) == 2 else "Sum", *terms, out=name)
        return True
