"""Writing a backbone and its head as a forecaster's folder, and calibrating what was written."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.utils import Extractor
from torch import Tensor, nn

from tickguard.app_processor.forecasting.tubes import manifest
from tickguard.app_processor.forecasting.tubes.calibration import coverage
from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.training.algorithms.modes import Given, ModeDiffusion
from tickguard.app_processor.training.export import OPSET
from tickguard.app_processor.training.networks.base import Network
from tickguard.app_processor.training.tubes.head import Head
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError

PORTS = {
    manifest.MODES: (["context"], ["probabilities", "conditions", "centres", "scales", "trend"]),
    manifest.STEP: (["condition", "centre", "scale", "sample", "level"], ["noise", "path"]),
    manifest.HEAD: (["condition", "scale", "sample"], ["regression", "roots", "low_rank"]),
}
BATCH_AXES = {
    "contexts": ["context", *PORTS[manifest.MODES][1]],
    "draws": ["condition", "centre", "scale", "sample", "noise", "path", *PORTS[manifest.HEAD][1]],
}
MAX_CALIBRATION, MAX_NUMBERS = 2048, 1 << 24  # trajectories, and entries of their precisions
MIN_CALIBRATION = 20

Encode = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From contexts to features, and to a trend that is added to every path."""


class ExportGraph(nn.Module):
    """The whole forecaster as one module. Its ONNX export is cut into the graphs of `PORTS`."""

    def __init__(
        self, encode: Encode, backbone: ModeDiffusion, network: Network, head: Head
    ) -> None:
        super().__init__()
        self.encode, self.backbone, self.network, self.head = encode, backbone, network, head

    def forward(
        self,
        context: Tensor,
        condition: Tensor,
        centre: Tensor,
        scale: Tensor,
        sample: Tensor,
        level: Tensor,
    ) -> tuple[Tensor, ...]:
        backbone, (features, trend) = self.backbone, self.encode(context)
        modes = (backbone.prior(features).softmax(1), *backbone.given(features), trend)
        noise = backbone.noise_in(self.network, Given(condition, centre, scale), sample, level)
        path = backbone.chunks(sample - level * noise)
        return (*modes, noise, path, *self.head(condition, scale, sample))


def write_graphs(graph: ExportGraph, inputs: int, folder: Path) -> None:
    backbone = graph.backbone
    sizes = (backbone.shape.width, *[backbone.size] * 3)
    example = (torch.ones(2, inputs), *(torch.ones(3, size) for size in sizes))
    rows = {name: {0: axis} for axis, ports in BATCH_AXES.items() for name in ports}
    file = io.BytesIO()
    # By tracing: with open batch sizes, torch.export takes longer than a small model's training.
    with warnings.catch_warnings(action="ignore"):  # torch warns of its own internals
        torch.onnx.export(
            graph.eval(),
            (*example, torch.ones(1)),
            file,  # type: ignore[arg-type]
            input_names=["context", *PORTS[manifest.STEP][0]],
            output_names=[name for _, outputs in PORTS.values() for name in outputs],
            dynamic_axes=rows,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for name, ports in PORTS.items():
        (folder / name).write_bytes(Extractor(model).extract_model(*ports).SerializeToString())


def write_manifest(
    graph: ExportGraph, step_s: float, contexts: Floats, futures: Floats, folder: Path
) -> None:
    """Calibrate the graphs in `folder` on held-out `contexts` and `futures`."""
    keys, size = graph.head.keys, graph.backbone.size
    table = manifest.TubeManifest(
        step_s=step_s,
        keep=keys.keep,
        passes=keys.passes,
        scales=(1.0,) * graph.backbone.shape.horizon,
        caution=manifest.Caution(**keys.model_dump(include=set(manifest.Caution.model_fields))),
    )
    table.write(folder)
    graphs = Graphs(folder)
    if not keys.calibrate:
        return
    if len(contexts) < MIN_CALIBRATION:
        text = f"the tubes are not calibrated: that takes {MIN_CALIBRATION} held-out examples"
        warnings.warn(text, stacklevel=2)
        return
    most = max(min(MAX_CALIBRATION, MAX_NUMBERS // (keys.keep * size * size)), MIN_CALIBRATION)
    rows = np.linspace(0, len(contexts) - 1, min(most, len(contexts))).astype(int)
    found = graphs.propose(contexts[rows])
    scales = found.likelihood(futures[rows]).best_scales().round(4)
    tubes = found.tubes(np.arange(len(scales), dtype=float) * step_s, scales)
    if not tubes.is_sound():
        raise TickguardError("the tubes' head diverged; try a lower bandwidth or fewer steps ahead")
    covered = coverage(tubes.levels(futures[rows]))
    table.model_copy(update={"scales": tuple(scales.tolist()), "coverage": covered}).write(folder)
