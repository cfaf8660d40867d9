"""int8 weights in place of float32: a large network's step is bound by memory bandwidth."""

import numpy as np
from onnx import NodeProto

from tickguard.app_processor.policies.speed.graph import Graph

# Smaller matrices stay in the cache anyway, and include the sensitive first and last layers.
MIN_WEIGHTS = 1 << 15


class Int8Products:
    """A rule for `Graph.rewrite`: a scale for each column of weights, and one for each input."""

    def __init__(self, graph: Graph, names: set[str]) -> None:
        self._graph, self._names = graph, names
        self.count = 0

    def __call__(self, node: NodeProto) -> bool:
        layer = self._graph.linear(node)
        if layer is None or layer[0].size < MIN_WEIGHTS or node.output[0] not in self._names:
            return False
        matrix, bias = layer
        scale = np.maximum(np.abs(matrix).max(axis=0), np.float32(1e-30)) / np.float32(127)
        self._graph.add(
            "DynamicQuantizeMatMul",
            node.input[0],
            np.rint(matrix / scale).astype(np.int8),
            scale,
            *(() if bias is None else ("", bias)),
            out=node.output[0],
            domain="com.microsoft",
        )
        self.count += 1
        return True
