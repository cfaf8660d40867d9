"""Which of many conditions go with failure, with control of false findings."""

import numpy as np

from tickguard.protocol.arrays import Bools, Floats

SHUFFLES = 3999


def associations(conditions: Floats, failed: Bools) -> tuple[Floats, Floats]:
    """For each column of [trials, conditions]: the sign of its tie to failure, and a p-value.

    The statistic is the failures' rank sum. Each is compared with the largest of all columns when
    the failures are shuffled, so the p-values allow for having looked at them all.
    """
    ordered = np.sort(conditions, axis=0)
    ranks = np.zeros(conditions.shape)
    for rank, column, values in zip(ranks.T, ordered.T, conditions.T, strict=True):
        rank[:] = column.searchsorted(values, "left") + column.searchsorted(values, "right")
    ranks -= len(failed)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1)
    shuffled = np.random.default_rng(0).permuted(np.tile(failed, (SHUFFLES, 1)), axis=1)
    sums, largest = failed @ ranks, np.abs(shuffled @ ranks).max(axis=1, keepdims=True)
    return np.sign(sums), (1 + (largest >= np.abs(sums) - 1e-9).sum(axis=0)) / (SHUFFLES + 1)
