"""The simulated worlds' forecasters. Run as a module, it trains all three into a folder."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tickguard.app_processor.training.tubes.standalone import Backbone, ForecasterKeys, held_out
from tickguard.hil.tubes import corridor, hand, maze, scores
from tickguard.hil.tubes.scores import Windows
from tickguard.protocol.arrays import Floats

FIRST_TRAINING_SEED = 1_000_000  # closed-loop crowds have lower ones
CROWDS, QUICK_CROWDS = 400, 80
# Walkers go straight or turn sharply, so a mode has a narrow peak. A high teacher noise smooths it.
CORRIDOR_KEYS = ForecasterKeys(steps=1600, batch=96, width=192, head_share=0.2, teacher_noise=0.7)
QUICK_KEYS = ForecasterKeys(steps=200, batch=48, head_share=0.3, teacher_noise=0.7)
MAZE_KEYS = ForecasterKeys(modes=2, keep=1, steps=5000, batch=256, head_share=0.08)
HAND_KEYS = ForecasterKeys(steps=1000, batch=64, width=48, depth=2, head_share=0.3)


def split(windows: Windows) -> tuple[Windows, Windows, Windows]:
    """70% of the tracks for training, 15% for calibration and 15% for the test."""
    # With one seed, the smaller held-out share is a subset of the larger.
    test, spare = held_out(windows.tracks, 0.15, 0), held_out(windows.tracks, 0.3, 0)
    return windows.take(~spare), windows.take(spare & ~test), windows.take(test)


def corridor_splits(crowds: int) -> tuple[Windows, Windows, Windows]:
    """Training, calibration and test, by whole crowds."""
    seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + crowds)
    training, calibration, test = split(corridor.windows(seeds))
    return training, calibration.at_most(4 * crowds), test.at_most(4 * crowds)


def train_corridor(folder: Path, quick: bool = False) -> tuple[Windows, Windows]:
    """Return the calibration and test splits."""
    training, calibration, test = corridor_splits(QUICK_CROWDS if quick else CROWDS)
    keys = QUICK_KEYS if quick else CORRIDOR_KEYS
    backbone = Backbone(training.contexts, training.futures, keys)
    backbone.write(folder, keys, scores.STEP_S, (calibration.contexts, calibration.futures))
    return calibration, test


def train_maze(folder: Path) -> None:
    rng = np.random.default_rng(0)
    tasks = maze.problems(rng.choice(maze.layouts()[0], 120_000), rng)
    _train(folder, MAZE_KEYS, 0.4, tasks.contexts, maze.demonstrations(tasks, rng))


def train_hand(folder: Path) -> None:
    histories, futures = hand.windows(10_000, np.random.default_rng(0))
    _train(folder, HAND_KEYS, hand.STEP_S, histories.reshape(len(histories), -1), futures)


def _train(out: Path, keys: ForecasterKeys, step_s: float, inputs: Floats, futures: Floats) -> None:
    """For independent examples: the first 500 calibrate the tubes, and the rest train them."""
    backbone = Backbone(inputs[500:], futures[500:], keys)
    backbone.write(out, keys, step_s, (inputs[:500], futures[:500]))


TRAINERS: dict[str, Callable[[Path], object]] = {
    "maze": train_maze,
    "corridor": train_corridor,
    "hand": train_hand,
}

if __name__ == "__main__":
    for name, train in TRAINERS.items():
        print(f"Training {name} ...", file=sys.stderr)
        train(Path(sys.argv[1]) / name)
