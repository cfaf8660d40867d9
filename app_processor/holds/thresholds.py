"""Conformal thresholds on the scores, for a stated share of good episodes with a false hold."""

import math
from collections.abc import Sequence

import numpy as np

from tickguard.app_processor.holds.scores import Rows, Scores
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

USUAL_RATE, HIGHEST_RATE = 0.05, 0.25
MAX_KNOWN = 4096  # rows of a tap; more are thinned evenly
BLOCK = 1024  # rows that are scored at once


def stated_rate(episodes: int, taps: int, false_holds: float | None) -> float:
    """`false_holds`, if so many episodes can show it. Without it, the usual or the best they can.

    A new episode is the worst of all in a tap with a chance of 1 in `episodes + 1`.
    """
    if false_holds is not None and not 0 < false_holds <= HIGHEST_RATE:
        raise InputError(f"--false-holds {false_holds:g}: it is above 0, and up to {HIGHEST_RATE}")
    best, wanted = math.ceil(1000 * taps / (episodes + 1)) / 1000, false_holds or HIGHEST_RATE
    if (least := math.ceil(taps / wanted - 1e-9) - 1) > episodes:
        allow = f", or give --false-holds {best:g}" * (best <= HIGHEST_RATE)
        raise InputError(
            f"too few good episodes: {episodes}, where false holds in {100 * wanted:g}% of them "
            f"take {least}; record more{allow}"
        )
    return false_holds or max(USUAL_RATE, best)


def fit(
    good: Sequence[Rows], false_holds: float, training: Sequence[Rows] = ()
) -> tuple[Scores, dict[str, float]]:
    """The scores, and each tap's threshold. `training` is known too, but sets no threshold.

    Each good episode is scored against all the others, as a new one will be, and counts by its
    worst moment. The taps share the rate evenly, so an odd episode dulls no other tap.
    """
    stated_rate(len(good), len(good[0]), false_holds)
    rank = math.floor(false_holds * (len(good) + 1) / len(good[0]) + 1e-9)
    known, thresholds = {}, {}
    for tap in good[0]:
        parts = [episode[tap] for episode in (*good, *training) if tap in episode]
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        kept = np.linspace(0, len(owners) - 1, min(len(owners), MAX_KNOWN)).round().astype(int)
        known[tap] = rows = np.concatenate(parts)[kept]
        worst = [
            _worst(Scores({tap: rows[owners[kept] != index]}), tap, episode[tap])
            for index, episode in enumerate(good)
        ]
        thresholds[tap] = sorted(worst)[-rank]
    return Scores(known), thresholds


def _worst(scores: Scores, tap: str, rows: Floats) -> float:
    blocks = (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))
    return max(float(scores.of(tap, block).max()) for block in blocks)
