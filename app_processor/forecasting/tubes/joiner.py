"""Joins a forecaster's stored graphs into one, so that a forecast is one call of ONNX Runtime.

For a few contexts, separate calls and the numpy between them cost more than the networks do.
"""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from tickguard.app_processor.forecasting.tubes import manifest
from tickguard.app_processor.policies.sessions import Session

Names = dict[str, str]
"""For each port of a stored graph, its tensor in the joined one."""


class Joiner:
    """It begins with the modes of the input `context`. Each method appends nodes."""

    def __init__(self, folder: Path, passes: int) -> None:
        self._folder, self._levels = folder, manifest.noise_levels(passes).astype(np.float32)
        files = manifest.MODES, manifest.STEP, manifest.HEAD
        # Each is opened alone first, so that a damaged one is named.
        self.stored = {file: Session(folder / file, str(folder / file)) for file in files}
        self._models = {file: onnx.load(folder / file) for file in files}
        self._nodes: list[onnx.NodeProto] = []
        self._weights: dict[str, onnx.TensorProto] = {}
        ports = "probabilities", "conditions", "centres", "scales", "trend"
        self.modes = self.call(manifest.MODES, {"context": "context"}, ports)

    def add(self, op: str, *inputs: str | NDArray[Any], outputs: int = 1, **settings: Any) -> str:
        """Append a node, and return the name of its last output."""
        names = [f"{len(self._nodes)}/{number}" for number in range(outputs)]
        feeds = [each if isinstance(each, str) else self._weight(each) for each in inputs]
        self._nodes.append(helper.make_node(op, feeds, names, **settings))
        return names[-1]

    def call(self, file: str, feeds: Names, outputs: Sequence[str]) -> Names:
        """Append the part of a stored graph that gives `outputs`. Copies share their weights."""
        names = {port: feeds[port] for port in self.stored[file].inputs} | {"": ""}
        if missing := set(outputs) - set(self.stored[file].outputs):
            raise LookupError(f"{file} gives no {min(missing)}")
        part = Extractor(self._models[file]).extract_model(list(names)[:-1], list(outputs)).graph
        for weight in part.initializer:
            names[weight.name] = weight.name = f"{file}/{weight.name}"
            self._weights[weight.name] = weight
        for node in part.node:
            names |= {name: f"{len(self._nodes)}/{name}" for name in node.output if name}
            node.input[:] = [names[name] for name in node.input]
            node.output[:] = [names[name] for name in node.output]
            node.name = ""
            self._nodes.append(node)
        return {port: names[port] for port in outputs}

    def decode(self, picks: str, noise: str = "") -> Names:
        """DDIM for the modes in `picks`, [batch, draws]; with no `noise`, from each one's centre.

        Return the `path`, [batch * draws, steps, axes] less the trend, and the head's inputs.
        """
        add, rows = self.add, self.add("Unsqueeze", picks, np.array([2]))
        feeds = {
            port: add(
                "Flatten", add("GatherND", self.modes[f"{port}s"], rows, batch_dims=1), axis=2
            )
            for port in ("condition", "centre", "scale")
        }
        feeds["sample"] = feeds["centre"]
        if noise:
            variance = add("Add", add("Mul", feeds["scale"], feeds["scale"]), self._levels[:1] ** 2)
            feeds["sample"] = add("Add", feeds["centre"], add("Mul", add("Sqrt", variance), noise))
        for level, lower in itertools.pairwise(self._levels[:, None]):
            ports = ["noise"] if lower else ["noise", "path"]
            found = self.call(manifest.STEP, feeds | {"level": self._weight(level)}, ports)
            feeds["sample"] = add("Add", feeds["sample"], add("Mul", found["noise"], lower - level))
        return feeds | found

    def start(self, outputs: Mapping[str, str], matrices: Sequence[str] = ()) -> Session:
        """`matrices` names any float inputs besides `context`."""
        named = [helper.make_node("Identity", [tensor], [name]) for name, tensor in outputs.items()]
        modes = self._models[manifest.MODES]
        more = [
            helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [None] * 2) for x in matrices
        ]
        graph = helper.make_graph(
            self._nodes + named,
            "joined",
            [*modes.graph.input, *more],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            list(self._weights.values()),
        )
        model = helper.make_model(
            graph, opset_imports=modes.opset_import, ir_version=modes.ir_version
        )
        return Session(model.SerializeToString(), str(self._folder))

    def _weight(self, array: NDArray[Any]) -> str:
        name = f"constant/{len(self._weights)}"
        self._weights[name] = numpy_helper.from_array(array, name)
        return name
