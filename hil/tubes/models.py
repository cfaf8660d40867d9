"""The simulated worlds' forecasters. Run as a module, it trains all three into a folder."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tickguard.app_processor.training.tubes.standalone import Backbone, ForecasterKeys, held_out
from tickguard.hil.tubes import corridor, hand, maze, scores

FIRST_TRAINING_SEED = 1_000_000  # closed-loop crowds have lower ones
CROWDS, QUICK_CROWDS = 400, 80
# Walkers go straight or turn at once, so the peak of a mode is far narrower than its whole.
CORRIDOR_KEYS = ForecasterKeys(steps=1600, batch=96, width=192, head_share=0.2, teacher_noise=0.7)
QUICK_KEYS = CORRIDOR_KEYS.model_copy(update={"steps": 200, "batch": 48, "head_share": 0.3})
MAZE_KEYS = ForecasterKeys(modes=2, keep=1, steps=5000, batch=256, head_share=0.08)
HAND_KEYS = ForecasterKeys(steps=1000, batch=64, width=48, depth=2, head_share=0.3)


def corridor_splits(crowds: int) -> tuple[scores.Windows, scores.Windows, scores.Windows]:
    """Training, calibration and test, by whole crowds."""
    every = corridor.windows(range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + crowds))
    test, spare = held_out(every.tracks, 0.15, 0), held_out(every.tracks, 0.3, 0)
    calibration, judged = (every.take(x).at_most(4 * crowds) for x in (spare & ~test, test))
    return every.take(~spare), calibration, judged


def train_corridor(folder: Path, quick: bool = False) -> tuple[scores.Windows, scores.Windows]:
    """Return the calibration and test splits."""
    training, calibration, test = corridor_splits(QUICK_CROWDS if quick else CROWDS)
    keys = QUICK_KEYS if quick else CORRIDOR_KEYS
    backbone = Backbone(training.contexts, training.futures, keys)
    backbone.write(folder, keys, scores.STEP_S, (calibration.contexts, calibration.futures))
    return calibration, test


def train_maze(folder: Path) -> None:
    rng = np.random.default_rng(0)
    asked = maze.problems(rng.choice(maze.layouts()[0], 120_000), rng)
    contexts, routes = asked.contexts, maze.demonstrations(asked, rng)
    backbone = Backbone(contexts[500:], routes[500:], MAZE_KEYS)
    backbone.write(folder, MAZE_KEYS, 0.4, (contexts[:500], routes[:500]))


def train_hand(folder: Path) -> None:
    histories, futures = hand.windows(10_000, np.random.default_rng(0))
    contexts = histories.reshape(len(histories), -1)
    backbone = Backbone(contexts[500:], futures[500:], HAND_KEYS)
    backbone.write(folder, HAND_KEYS, hand.STEP_S, (contexts[:500], futures[:500]))


TRAINERS: dict[str, Callable[[Path], object]] = {
    "maze": train_maze,
    "corridor": train_corridor,
    "hand": train_hand,
}

if __name__ == "__main__":
    for name, train in TRAINERS.items():
        print(f"Training {name} ...", file=sys.stderr)
        train(Path(sys.argv[1]) / name)
