import numpy as np

from tickguard.protocol import codes


def test_only_the_causes_of_an_ordinary_stop_do_not_latch():
    ordinary = {name for cause, name in codes.CAUSES.items() if not codes.latches(cause)}
    assert ordinary == {"none", "chunk_end", "lease", "stop", "disarm", "barrier", "obstacles"}
    assert codes.latches(np.array(list(codes.CAUSES))).sum() == len(codes.CAUSES) - 7


def test_three_states_are_armed():
    armed = codes.is_armed(np.arange(len(codes.STATES)))
    assert np.array(codes.STATES)[armed].tolist() == ["HOLD", "TRACK", "BRAKE"]
    assert (codes.is_armed(0), codes.is_armed(1)) == (False, True)
