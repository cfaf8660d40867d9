"""Forecasting real pedestrians: the ETH and UCY recordings, with one scene held out."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tickguard.app_processor.forecasting.tubes.forecaster import Graphs
from tickguard.app_processor.training.tubes.standalone import Backbone, ForecasterKeys
from tickguard.hil.tubes.models import split
from tickguard.hil.tubes.scores import (
    OBSERVED,
    PREDICTED,
    STEP_S,
    Windows,
    score_peers,
    score_tubes,
)

HELD_OUT = "crowds_zara01"
FRAMES_PER_STEP = 10
# Added noise. Most tracks are piecewise straight, and without it the likelihood is unbounded.
BLUR_M = 0.01
MAX_WINDOWS = 2000  # windows of each split
KEYS = ForecasterKeys(steps=1500, batch=96, head_share=0.15, teacher_noise=0.7)
HEADS = {"diagonal": (0, 0), "banded": (2, 0), "low_rank": (2, 4)}  # bandwidth and rank


def read_windows(paths: list[Path]) -> Windows:
    """Every window of 8 s, centred on its last observed position and rotated to head along x."""
    stretches, tracks, length = [], [], OBSERVED + PREDICTED
    for scene, path in enumerate(paths):
        table = np.loadtxt(path)
        rows = sliding_window_view(table[np.lexsort(table[:, :2].T)], length, axis=0)
        whole = rows[:, 0, -1] - rows[:, 0, 0] == FRAMES_PER_STEP * (length - 1)
        rows = rows[whole & (rows[:, 1, 0] == rows[:, 1, -1])]
        stretches.append(rows[:, 2] + 1j * rows[:, 3])
        tracks.append(rows[:, 1, 0].astype(np.int64) * len(paths) + scene)
    points = np.concatenate(stretches)
    blur = np.random.default_rng(0).normal(0, BLUR_M, (2, *points.shape))
    points += blur[0] + 1j * blur[1]
    points -= points[:, OBSERVED - 1, None]
    points *= np.exp(-1j * np.angle(-points[:, OBSERVED - 3, None]))
    plane = np.stack([points.real, points.imag], axis=-1).round(9)
    return Windows(plane[:, :OBSERVED], plane[:, OBSERVED:], np.concatenate(tracks))


def splits(data: Path) -> tuple[Windows, Windows, dict[str, Windows]]:
    """Training, calibration and the tests. No walker is in two of them."""
    rest = read_windows(sorted(path for path in data.glob("*.txt") if path.stem != HELD_OUT))
    training, calibration, test = split(rest)
    tests = {
        "held_out_tracks": test.at_most(MAX_WINDOWS),
        "held_out_scene": read_windows([data / f"{HELD_OUT}.txt"]).at_most(MAX_WINDOWS),
    }
    return training, calibration.at_most(MAX_WINDOWS), tests


def train(data: Path, folder: Path) -> None:
    """One backbone, and a folder for each of `HEADS`."""
    training, calibration, _ = splits(data)
    backbone = Backbone(training.contexts, training.futures, KEYS)
    for name, (bandwidth, rank) in HEADS.items():
        keys = KEYS.model_copy(update={"bandwidth": bandwidth, "rank": rank})
        backbone.write(folder / name, keys, STEP_S, (calibration.contexts, calibration.futures))


def compare(data: Path, folder: Path) -> dict[str, Any]:
    _, calibration, tests = splits(data)
    graphs = {name: Graphs(folder / name) for name in HEADS}
    found = score_peers(graphs["low_rank"], calibration, tests)
    for part, test in tests.items():
        found[part] |= {name: score_tubes(graphs[name], test, calibrated=False) for name in HEADS}
        found[part]["calibrated"] = score_tubes(graphs["low_rank"], test)
    return found
