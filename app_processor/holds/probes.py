"""Knowing a policy again by its answers, since a function or a server has no file to hash."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from tickguard.app_processor.holds.scores import spread
from tickguard.app_processor.policies.base import InspectedPolicy, Observation
from tickguard.protocol.arrays import Floats

DRAWS = 16  # at each probe, from a policy whose answers a seed does not fix
TOLERANCE = 1e-3  # of a joint's range: for another processor's rounding
# Successive independent draws differ by twice their variance. Below this share of that, they drift.
DRIFTING = 0.5


def answers(policy: InspectedPolicy, probes: Sequence[Observation], count: int) -> Floats:
    """From seed 0: [probes, count, rows, columns]."""
    policy.reset(0)
    drawn = [policy.sample(probe, count) for probe in probes]
    rows = min(each.shape[1] for each in drawn)
    return np.array([each[:, :rows] for each in drawn])


def has_memory(drawn: Floats) -> bool:
    """Whether its answers to one observation follow from each other, as those of a queue do."""
    steps = np.square(np.diff(drawn, axis=1)).mean(axis=1).sum()
    return bool(np.ptp(drawn, axis=1).any() and steps < DRIFTING * 2 * drawn.var(axis=1).sum())


def is_same(stored: Floats, fresh: Floats) -> bool:
    """Whether, at every probe, some fresh answer is as near a stored one as those are together."""
    rows = min(stored.shape[2], fresh.shape[2])
    return stored.shape[3] == fresh.shape[3] and all(
        any(spread(np.array(pair)) <= most for pair in product(old[:, :rows], new[:, :rows]))
        for old, new in zip(stored, fresh, strict=True)
        for most in [spread(old) + TOLERANCE]
    )
