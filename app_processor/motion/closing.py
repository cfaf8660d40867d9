"""Closing a gap step by step, along a straight line and within limits."""

import math

from tickguard.protocol.arrays import Floats


def closing_step(
    gap: Floats, pace: Floats | float, last: Floats, most: Floats, bend: Floats, haste: float = 1.0
) -> Floats:
    """Move by `pace` and close the `gap`, with a step up to `most` and within `bend` of `last`.

    It plans to slow down by half of `haste * bend` in each step.
    """
    wanted = pace + gap / math.sqrt(max(1.0, largest(gap / bend) / haste))
    if (excess := largest(wanted / most)) > 1:
        wanted /= excess
    change = wanted - last
    return last + change / max(1.0, largest(change / bend))


def largest(row: Floats) -> float:
    """The greatest magnitude in one row of joints. On so few, numpy's `max` takes far longer."""
    values: list[float] = row.tolist()
    return max(map(abs, values))
