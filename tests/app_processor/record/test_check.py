import tracemalloc

import pytest

from tests.app_processor.record.synthetic import make_rows, record, set_state
from tickguard.app_processor.record import check as runs, reader
from tickguard.app_processor.stl import checker
from tickguard.app_processor.stl.specification import Specification
from tickguard.protocol import wire

RECOVERS = Specification("test", "always(cause == lease implies eventually[0,1](state == TRACK))")


def recorded(folder, length):
    """With a stop that straddles two blocks, and a disarmed end."""
    rows = make_rows(length)
    rows[:, wire.POWER] = 1
    set_state(rows, slice(3900, 5200), wire.HOLD, wire.CAUSE_LEASE)
    set_state(rows, slice(-5000, None), wire.DISARMED, wire.CAUSE_NONE)
    record(folder, rows, events=[(100, "start", "")])
    return folder


@pytest.mark.parametrize("specifications", [(), (RECOVERS,)])
def test_a_run_in_stretches_gives_the_same_in_memory_that_does_not_grow(
    tmp_path, monkeypatch, specifications
):
    monkeypatch.setattr(reader, "BLOCK_ROWS", 4096)
    folders = [recorded(tmp_path / str(length), length) for length in (20_000, 80_000)]
    whole = runs.check_run(folders[0], specifications)
    assert whole.worst.verdict == "violated"
    monkeypatch.setattr(checker, "SEGMENT_TICKS", 1)
    assert runs.check_run(folders[0], specifications) == whole
    peaks = []
    for folder in folders:
        tracemalloc.start()
        runs.check_run(folder, specifications)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("last", [6500, 7000, 8500, 9000])
def test_a_formula_covers_the_first_armed_tick_to_the_last(tmp_path, monkeypatch, last):
    monkeypatch.setattr(reader, "BLOCK_ROWS", 1)
    rows = make_rows(9000)
    for span in (slice(1500), slice(2500, 5000), slice(last, None)):
        set_state(rows, span, wire.DISARMED)
    record(tmp_path, rows, events=[(5500, "start", "")])
    checked = runs.check_run(tmp_path, [RECOVERS])
    assert (checked.start, checked.end) == (-4, (last - 5501) / 1000)
    assert not checked.warnings  # of missing ticks
