"""Judging forecasts of walkers: tubes, the ensemble and the Kalman filter on the same tracks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.hil.tubes import ensemble
from tickguard.hil.tubes.kalman import Kalman
from tickguard.protocol.arrays import Floats, Ints

STEP_S, OBSERVED, PREDICTED = 0.4, 8, 12
TIMES = STEP_S * np.arange(1.0, PREDICTED + 1)


@dataclass(frozen=True)
class Windows:
    """Fixed-length pieces of tracks, in m."""

    histories: Floats
    """[windows, OBSERVED, 2]."""
    futures: Floats
    """[windows, PREDICTED, 2]."""
    tracks: Ints
    """[windows]: the track that each was cut from."""

    @property
    def contexts(self) -> Floats:
        return self.histories.reshape(len(self.tracks), -1)

    def take(self, rows: Any) -> Self:
        return type(self)(self.histories[rows], self.futures[rows], self.tracks[rows])

    def at_most(self, count: int) -> Self:
        return self.take(np.random.default_rng(0).permutation(len(self.tracks))[:count])


def score_tubes(graphs: Graphs, test: Windows, *, calibrated: bool = True) -> dict[str, float]:
    found = graphs.propose(test.contexts)
    scales = graphs.scales if calibrated else np.ones(PREDICTED)
    return _scores(found.tubes(TIMES, scales), found.likelihood(test.futures).loss(scales), test)


def score_peers(
    graphs: Graphs, calibration: Windows, tests: dict[str, Windows]
) -> dict[str, dict[str, dict[str, float]]]:
    """By test, the Kalman filter and the ensemble, each tuned for likelihood on `calibration`."""
    rng, peer = np.random.default_rng(0), ensemble.Ensemble(graphs)
    kalman = Kalman.fit(calibration.histories, calibration.futures, STEP_S)
    density = ensemble.Density.fit(_samples(peer, calibration, rng), calibration.futures)
    found = {}
    for name, test in tests.items():
        paths = _samples(peer, test, rng)
        loss = density.losses(paths, test.futures, (density.spread,))[density.spread]
        plain = kalman.likelihood(test.histories, test.futures).loss(np.ones(PREDICTED))
        tuning = {"kernel_spread": density.spread, "kernel_own": density.own}
        found[name] = {
            "kalman": _scores(kalman.forecast(test.histories), plain, test),
            "ensemble": _scores(density.tubes(paths, TIMES), loss, test) | tuning,
        }
    return found


def _samples(peer: ensemble.Ensemble, windows: Windows, rng: np.random.Generator) -> Floats:
    parts = np.array_split(windows.contexts, len(windows.tracks) // 8 + 1)  # to fit in the cache
    return np.concatenate([peer.sample(part, rng) for part in parts])


def _scores(tubes: Tubes, loss: float, test: Windows) -> dict[str, float]:
    """ADE and FDE are of each forecast's mean: one guess, not the best of several."""
    mean = np.einsum("bk,bkta->bta", tubes.weights, tubes.means)
    errors, levels = np.linalg.norm(mean - test.futures, axis=2), tubes.levels(test.futures)
    return {
        "ade_m": float(errors.mean()),
        "fde_m": float(errors[:, -1].mean()),
        "nll": loss,
        "covered_50": float((levels < 0.5).mean()),
        "covered_90": float((levels < 0.9).mean()),
    }
