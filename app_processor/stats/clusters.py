"""Exceedances of a threshold, and the clusters that they come in."""

import numpy as np

from tickguard.protocol.arrays import Floats, Ints


def default_threshold(samples: Floats) -> float:
    """What the top n^(2/3) / 2 samples exceed: 5% of a thousand, and 0.5% of a million."""
    rank = max(len(samples) - 1 - round(len(samples) ** (2 / 3) / 2), 0)
    return float(np.partition(samples, rank)[rank])


def extremal_index(indices: Ints) -> float:
    """One over the mean size of a cluster, by the intervals estimator of Ferro and Segers."""
    gaps = np.diff(indices).astype(np.float64)
    if not len(gaps) or gaps.max() <= 2:
        return 1 / max(len(indices), 1)  # all one cluster
    return float(min(1, 2 * np.mean(gaps - 1) ** 2 / np.mean((gaps - 1) * (gaps - 2))))


def default_run(indices: Ints) -> int:
    """The run length that leaves as many clusters as the extremal index implies; 0 if it is near 1.

    The estimator scatters by about 2 / sqrt(count) on independent samples. Merging on that
    alone would only bias the peaks upward.
    """
    index, count = extremal_index(indices), len(indices)
    if count < 2 or index >= 1 - 4 / np.sqrt(count):
        return 0
    longest_first = np.sort(np.diff(indices))[::-1]
    return int(longest_first[int(index * count)])


def starts(indices: Ints, run: int) -> Ints:
    """Where in `indices` each cluster starts. Exceedances at most `run` samples apart share one."""
    return np.flatnonzero(np.diff(indices, prepend=-run - 1) > run)


def mean_residual_life(samples: Floats, points: int = 80) -> tuple[Floats, Floats, Floats]:
    """Thresholds over the top fifth, the mean excess over each, and its standard error."""
    top = np.sort(samples)[::-1][: max(len(samples) // 5, 12)]
    ranks = np.geomspace(10, len(top) - 1, points).astype(int)
    thresholds = np.unique(top[ranks][top[ranks] < top[1]])
    excesses = [top[top > threshold] - threshold for threshold in thresholds]
    errors = [excess.std(ddof=1) / np.sqrt(len(excess)) for excess in excesses]
    return thresholds, np.array([excess.mean() for excess in excesses]), np.array(errors)
