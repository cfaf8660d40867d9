"""The temporal operators on arrays, each in time linear in the array whatever the window."""

import numpy as np

from tickguard.protocol.arrays import Floats


def sliding(values: Floats, width: int, extreme: np.ufunc) -> Floats:
    """`np.minimum` or `np.maximum` of every `width` values in a row, by van Herk's method.

    Cut into blocks of `width`, any window is the end of one block and the start of the next.
    """
    count = len(values) - width + 1
    if width <= 2:
        return np.asarray(extreme(values[:count], values[width - 1 :]))
    blocks = np.concatenate([values, np.zeros(-len(values) % width)]).reshape(-1, width)
    starts = extreme.accumulate(blocks, axis=1).ravel()
    extreme.accumulate(blocks[:, ::-1], axis=1, out=blocks[:, ::-1])
    ends = blocks.ravel()[:count]
    return np.asarray(extreme(ends, starts[width - 1 : len(values)], out=ends))


def onward(values: Floats, extreme: np.ufunc) -> Floats:
    """The extreme of each value and all that follow it."""
    return np.asarray(extreme.accumulate(values[::-1])[::-1])


def until(held: Floats, goal: Floats) -> Floats:
    """y[t] = max(goal[t], min(held[t], y[t + 1])), with nothing after the last.

    Two steps of that recurrence make one step of the same form, so it is solved at half the
    length for the even places, which give the odd ones.
    """
    if len(goal) < 2:
        return goal
    pairs = len(goal) // 2
    held_even, goal_even = held[::2].copy(), goal[::2].copy()
    first_held, first_goal = held_even[:pairs], goal_even[:pairs]
    np.maximum(first_goal, np.minimum(first_held, goal[1::2]), out=first_goal)
    np.minimum(first_held, held[1::2], out=first_held)
    solved = goal.copy()
    solved[::2] = until(held_even, goal_even)
    odd = solved[1:-1:2]
    np.maximum(odd, np.minimum(held[1:-1:2], solved[2::2]), out=odd)
    return solved
