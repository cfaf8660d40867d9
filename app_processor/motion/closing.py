"""Closing a gap step by step, along a straight line and within limits."""

import numpy as np

from tickguard.protocol.arrays import Floats


def closing_step(
    gap: Floats, pace: Floats | float, last: Floats, most: Floats, bend: Floats, haste: float = 1.0
) -> Floats:
    """Move by `pace` and close the `gap`, with a step up to `most` and within `bend` of `last`.

    It plans to slow down by half of `haste * bend` in each step.
    """
    wanted = pace + gap / max(1.0, np.sqrt(np.abs(gap / bend).max() / haste))
    wanted /= max(1.0, np.abs(wanted / most).max())
    change = wanted - last
    return np.asarray(last + change / max(1.0, np.abs(change / bend).max()))
