"""Success rates in the maze and the corridor. Every method is tuned on a grid of the same size."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster, Graphs
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.hil.tubes import maze, models, scores
from tickguard.hil.tubes.episodes import STEP_S, Crowds, Mazes, run
from tickguard.hil.tubes.kalman import Kalman

Grid = dict[str, tuple[Any, ...]]
Cell = tuple[str, int, dict[str, Any]]
"""A cell of the results table: the method, its number of rollouts or pedestrians, the figures."""

TUNING_ROOMS = 100  # of those that training never saw; the others are for the test
ROLLOUTS, PEDESTRIANS, CROWDS = (4, 64, 1024), (3, 6, 9, 12), 100
MAZE = Tuning(step_s=STEP_S, beeline=False, clearance_m=0.1, exploration=0.3, lookahead_s=1.2)
_ROUTED: Grid = {"temperature": (0.1, 0.5), "horizon": (4, 6, 10)}
MAZE_GRIDS: dict[str, Grid] = {
    "plain": {"exploration": (0.3, 0.6, 1.2), "temperature": (0.1, 0.5), "horizon": (6, 12, 24)},
    "fixed": {"tube_gain": (0,), "exploration": (0.3, 0.45, 0.7), **_ROUTED},
    "tubes": {"tube_gain": (0.5, 1, 2), **_ROUTED},
}
CORRIDOR = Tuning(rollouts=48, horizon=12, step_s=STEP_S, exploration=0.6, clearance_m=0.1)
CORRIDOR_GRID: Grid = {"risk": (0.005, 0.02, 0.08), "risk_fade_s": (0.12, 0.25, 0.5)}

# The success rates that SCOPE's authors report, in worlds of their own.
PUBLISHED: dict[str, dict[str, tuple[float, ...]]] = {
    "maze": {"tubes": (0.585, 0.9535, 0.9925), "fixed": (0.411, 0.883, 0.9635)},
    "corridor": {"tubes": (1.0, 0.96, 0.93, 0.92), "kalman": (0.96, 0.91, 0.9, 0.85)},
}


def tune(
    scene: Mazes | Crowds, base: Tuning, grid: Grid, routes: Tubes | None = None
) -> dict[str, Any]:
    choices = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    return max(choices, key=lambda keys: run(scene, base.model_copy(update=keys), routes).score)


def maze_cells(folder: Path) -> Iterator[Cell]:
    """Results in rooms that training never saw. 1,024 rollouts reuse the tuning found for 64."""
    rooms, forecaster = maze.layouts()[1], Forecaster(folder)
    trial = Mazes(np.tile(rooms[:TUNING_ROOMS], (2, 1, 1)), 1, forecaster)
    test = Mazes(rooms[TUNING_ROOMS:], 2, forecaster)
    best: dict[str, dict[str, Any]] = {}
    for rollouts, (name, grid) in itertools.product(ROLLOUTS, MAZE_GRIDS.items()):
        base, routed = MAZE.model_copy(update={"rollouts": rollouts}), name != "plain"
        if rollouts < ROLLOUTS[-1]:
            best[name] = tune(trial, base, grid, trial.routes if routed else None)
        outcomes = run(test, base.model_copy(update=best[name]), test.routes if routed else None)
        published = _published("maze", name, ROLLOUTS.index(rollouts))
        yield name, rollouts, outcomes.to_json() | best[name] | published


def corridor_cells(folder: Path) -> Iterator[Cell]:
    """Each method is tuned once, in the densest crowds, on other seeds."""
    forecaster, scales = Forecaster(folder), Graphs(folder).scales
    calibration = models.corridor_splits(models.CROWDS)[1]
    kalman = Kalman.fit(calibration.histories, calibration.futures, scores.STEP_S)

    def methods(pedestrians: int, first_seed: int) -> Iterator[tuple[str, Crowds]]:
        crowds = Crowds(pedestrians, range(first_seed, first_seed + CROWDS))
        yield "kalman", crowds.with_forecast(kalman.forecast)
        tubes = crowds.with_forecast(forecaster.forecast)
        yield "uncalibrated", tubes.scaled(1 / scales)
        yield "tubes", tubes

    best = {name: tune(x, CORRIDOR, CORRIDOR_GRID) for name, x in methods(PEDESTRIANS[-1], 1000)}
    for column, pedestrians in enumerate(PEDESTRIANS):
        for name, scene in methods(pedestrians, 0):
            outcomes = run(scene, CORRIDOR.model_copy(update=best[name]))
            published = _published("corridor", name, column)
            yield name, pedestrians, outcomes.to_json() | best[name] | published


def _published(world: str, name: str, column: int) -> dict[str, float]:
    return {"published": rates[column]} if (rates := PUBLISHED[world].get(name)) else {}
