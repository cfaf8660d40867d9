"""The baseline: Vovk's conformal martingale, on the distance to the nearest other episode."""

import numpy as np

from tickguard.protocol.arrays import Floats

MAX_EPISODES = 5000  # its work grows with their square
MAX_WORK = 2e10  # episodes squared, times values
JUMP = 0.01  # the share of its capital that the Simple Jumper redistributes at each step
SLOPES = np.array([-1.0, 0.0, 1.0])
HELD_OUT = 4  # one in this many reference episodes is used only to standardise the values


def p_values(reference: Floats, stream: Floats, rng: np.random.Generator) -> Floats:
    """One for each stream episode. They are independent and uniform if nothing has changed."""
    held, kept = np.split(rng.permutation(reference), [len(reference) // HELD_OUT])
    scale = held.std(axis=0)
    points = (np.concatenate([kept, stream]) - held.mean(axis=0)) / np.where(scale, scale, 1)
    nearest = np.full(len(points), np.inf)
    values = []
    for n in range(1, len(points)):
        gaps = points[:n] - points[n]
        distances = np.einsum("ij,ij->i", gaps, gaps)
        nearest[n] = distances.min()
        np.minimum(nearest[:n], distances, out=nearest[:n])
        if n >= len(kept):
            above, level = (nearest[:n] > nearest[n]).sum(), (nearest[:n] == nearest[n]).sum()
            values.append((above + (1 - rng.random()) * (level + 1)) / (n + 1))
    return np.array(values)


def simple_jumper(values: Floats) -> Floats:
    """The logarithm of the martingale after each p-value."""
    shares, gains = np.full(len(SLOPES), 1 / len(SLOPES)), np.empty(len(values))
    for n, value in enumerate(values):
        shares = ((1 - JUMP) * shares + JUMP / len(SLOPES)) * (1 + SLOPES * (value - 0.5))
        gains[n] = shares.sum()
        shares /= gains[n]
    return np.cumsum(np.log(gains))
