"""A policy that `tickguard train --algorithm tubes` wrote: it follows one of its own tubes."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.forecasting.tubes.mixture import Outlook, Tubes
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile


class TubePolicy(OnnxPolicy):
    """The folder's encoder gives the forecaster its context. Its `model` is only checked."""

    def __init__(self, path: Path, manifest: Manifest, profile: Profile, **options: Any) -> None:
        if options["int8"] or options["steps"] is not None:
            raise InputError(f"{path}: int8 and steps are not for tubes; set passes in tubes.toml")
        super().__init__(path, manifest, profile, **options)
        self._graphs = graphs = Graphs(path.parent)
        features = self.encoder and self.encoder.outputs.get("features")
        if not (features and features.fits((1, graphs.inputs))) or (
            (len(graphs.scales), graphs.axes) != (self.horizon, self._map.width)
        ):
            raise InputError(f"{path}: the tubes beside it are of another policy")
        # The map from the network's outputs to joint positions is affine. Find its matrix.
        rest = Observation(state=profile.home[None])
        corners = self._map.positions(np.eye(graphs.axes + 1, graphs.axes, -1), rest)
        gains = (corners[1:] - corners[0]).T
        self._moved = np.flatnonzero(gains.any(axis=1))
        self._gains, self._spans = gains[self._moved], (profile.upper - profile.lower)[self._moved]
        self._axes = tuple(f"{profile.names[i]} ({profile.joints[i].unit})" for i in self._moved)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self.outlook = None

    def sample(self, observation: Observation, count: int) -> Floats:
        """The likeliest mode each time: it is the tubes that tell of the others."""
        features = self.encode(observation)["features"]
        tubes = self._graphs.propose(features).tubes(np.zeros(self.horizon), self._graphs.scales)
        return np.stack([self._map.shares(tubes.means[0, 0])] * count)

    def predict(self, observation: Observation) -> Floats:
        started = time.perf_counter()
        graphs, feeds = self._graphs, self.encode(observation)
        assert self.encoder is not None
        outputs = [feeds[name].ravel() for name in self.encoder.outputs]
        self.features, encoded = np.concatenate(outputs, dtype=np.float64), time.perf_counter()
        times = np.arange(self.horizon) / self.rate_hz
        normalized = graphs.propose(feeds["features"]).tubes(times, graphs.scales)
        chunks = np.array([self._map.positions(mean, observation) for mean in normalized.means[0]])
        tubes = replace(
            normalized,
            means=chunks[None][..., self._moved],
            covariances=self._gains @ normalized.covariances @ self._gains.T,
        )

        width, holding = (tubes.widths / self._spans).max(), self.outlook and not self.outlook.speed
        speed = graphs.manifest.caution.speed(width, tubes.entropy[0], bool(holding))
        planned = observation.planned
        if planned is None or not len(planned):
            planned = observation.state[-1:]
        planned = planned[: self.horizon, self._moved]
        self.outlook = Outlook(tubes, self._axes, planned[:1], speed)
        self.timing = (encoded - started, time.perf_counter() - encoded)
        return np.asarray(chunks[_likeliest(tubes, planned)])


def _likeliest(tubes: Tubes, planned: Floats) -> int:
    """The mode that best explains the motion in flight, so that the arm keeps to one route."""
    misses = (tubes.means[0, :, : len(planned)] - planned) / tubes.widths[0, : len(planned)]
    return int((np.log(tubes.weights[0]) - np.square(misses).sum(axis=2).mean(axis=1) / 2).argmax())
