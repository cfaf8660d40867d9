"""Mish without a logarithm: ONNX Runtime computes Softplus one number at a time."""

import numpy as np
from onnx import NodeProto

from tickguard.app_processor.policies.speed.graph import Graph


class FastMish:
    """A rule for `Graph.rewrite`: tanh(softplus(x)) is (1 - s^2) / (1 + s^2), s = sigmoid(-x)."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._softplus = {n.output[0]: n.input[0] for n in graph.nodes if n.op_type == "Softplus"}

    def __call__(self, node: NodeProto) -> bool:
        if node.op_type != "Tanh" or node.input[0] not in self._softplus:
            return False
        add, one = self._graph.add, np.ones((), np.float32)
        s = add("Sigmoid", add("Neg", self._softplus[node.input[0]]))
        square = add("Mul", s, s)
        add("Div", add("Sub", one, square), add("Add", one, square), out=node.output[0])
        return True
