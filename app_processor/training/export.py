"""Writing a trained model as a policy folder that runs without torch."""

import logging
import math
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.utils import Extractor
from torch import Tensor, nn

from tickguard.app_processor.policies import load_policy, manifest
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.training.algorithms.base import Draw
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.model import Model
from tickguard.app_processor.training.networks.base import Observations
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import TickguardError

MODEL, ENCODER = "model.onnx", "encoder.onnx"
PARITY_TOLERANCE = 1e-4  # of a joint's range
PARITY_CHUNKS = 8
OPSET = 18


def export_policy(model: Model, examples: Examples, folder: Path, **keys: object) -> float:
    """Write `policy.toml` and its graphs, but only if the runtime gives the chunks that torch does.

    `model` is on the CPU, and is tried on some of `examples`. `keys` are further keys of the
    manifest. Return the largest difference, as a share of a joint's range.
    """
    model.eval()
    probes = examples.take(np.linspace(0, len(examples) - 1, PARITY_CHUNKS).astype(np.int64))
    graphs = _graphs(model, model.scaling.tensors(probes.take(np.arange(1)))[0])
    if any(port.name == "noise" for port in graphs[MODEL].graph.input):
        keys["inputs"] = {"noise": "noise"}
    table = describe(model, folder, **keys)

    def write(place: Path) -> None:
        for name, graph in graphs.items():
            (place / name).write_bytes(graph.SerializeToString())
        manifest.write_manifest(table, place)  # last: a folder that has it is complete

    with tempfile.TemporaryDirectory() as draft:
        write(Path(draft))
        gap = _parity(model, Path(draft), probes)
    if not gap <= PARITY_TOLERANCE:
        raise TickguardError(
            f"the exported policy differs from the trained one by {gap:.3g} of a joint's range"
        )
    folder.mkdir(parents=True, exist_ok=True)
    write(folder)
    return gap


def describe(model: Model, folder: Path, **keys: object) -> manifest.Manifest:
    """The model's manifest, or an `InputError` if the runtime could not take such a policy."""
    settings = model.algorithm.settings() | model.scaling.settings() | keys
    graphs = {"model": MODEL, "encoder": ENCODER}
    return check_table(graphs | settings, manifest.Manifest, str(folder))


class _ExportGraph(nn.Module):
    """The encoder and one pass as one graph, split after export. All noise is one input."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, noise: Tensor, sample: Tensor, time: Tensor, state: Tensor, images: list[Tensor]
    ) -> tuple[Tensor, ...]:
        keypoints = self.model.encoder.keypoints(images)
        features = self.model.encoder.join(state, keypoints)
        used = 0

        def draw(shape: tuple[int, ...]) -> Tensor:
            nonlocal used
            first, used = used, used + math.prod(shape)
            return noise[0, first:used].reshape(shape)

        output = self.model.algorithm.call(self.model.network, features, draw, sample, time)
        return (output, features) if keypoints is None else (output, features, keypoints)


def _graphs(model: Model, observed: Observations) -> dict[str, onnx.ModelProto]:
    shape, drawn = model.algorithm.shape, []
    sample, time = torch.zeros(1, shape.horizon, shape.joints), torch.zeros(1)

    def count(size: tuple[int, ...]) -> Tensor:
        drawn.append(math.prod(size))
        return torch.zeros(size)

    model.algorithm.call(model.network, model.encoder(observed), count, sample, time)
    seen = ["state", *(f"image{index}" for index in range(len(observed.images)))]
    encoded = ["features", "keypoints"] if observed.images else ["features"]
    # The exporter and its optimiser warn of their own internals. The parity check covers them.
    for name in ("torch.onnx", "onnxscript"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _ExportGraph(model).eval(),
            (torch.zeros(1, max(sum(drawn), 1)), sample, time, *observed),
            input_names=["noise", "sample", "time", *seen],
            output_names=["output", *encoded],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    whole: onnx.ModelProto = program.model_proto
    graph = whole.graph
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output):
        part.ClearField("metadata_props")
    fed = ["features", *["noise"] * bool(drawn), *["sample", "time"] * model.algorithm.iterative]
    return {
        ENCODER: Extractor(whole).extract_model(seen, encoded),
        MODEL: Extractor(whole).extract_model(fed, ["output"]),
    }


def _parity(model: Model, folder: Path, probes: Examples) -> float:
    """The largest difference of the runtime's chunks from torch's, as a share of the range."""
    policy, (observed, _) = load_policy(folder, probes.profile), model.scaling.tensors(probes)
    found, expected = [], []
    for row, state in enumerate(probes.states):
        policy.reset(row)
        images = {name: frames[row, None] for name, frames in probes.images.items()}
        found.append(policy.predict(Observation(state=state, images=images)))
        seen = observed.take(torch.tensor([row]), model.device)
        expected.append(model.predict(seen, _runtime_draws(row)))
    gaps = np.abs(np.array(found) - model.scaling.positions(torch.cat(expected), probes))
    return float((gaps / (probes.profile.upper - probes.profile.lower)).max())


def _runtime_draws(seed: int) -> Draw:
    rng = np.random.default_rng(seed)
    return lambda shape: torch.from_numpy(rng.standard_normal(shape)).float()
