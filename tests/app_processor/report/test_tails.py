import numpy as np

from tests.app_processor.record.synthetic import make_rows, record
from tickguard.app_processor.report import write_report
from tickguard.app_processor.report.figures import fit_tail
from tickguard.app_processor.stats.tails import ThresholdFit
from tickguard.protocol import wire


def test_a_report_fits_the_tail_of_the_lateness_only_where_there_is_one(tmp_path):
    rows = make_rows(5000)
    record(tmp_path / "virtual", rows)
    assert "Tail of the" not in write_report(tmp_path / "virtual").read_text()

    rows[:, wire.LATENESS] = np.random.default_rng(0).exponential(300, len(rows))
    record(tmp_path / "real", rows)
    section = write_report(tmp_path / "real").read_text().partition("Tail of the tick lateness")[2]
    level = ThresholdFit(rows[:, wire.LATENESS]).level(1e-4).level
    assert f"<td>1 in 10,000</td><td><b>{level:,.0f}</b> µs" in section


def test_a_few_long_stalls_give_no_level_far_beyond_the_samples():
    rng = np.random.default_rng(0)
    lateness = 50 + rng.exponential(5, 10_000)
    lateness[rng.choice(10_000, 110, replace=False)] = 10 ** rng.uniform(2, 4.3, 110)
    assert ThresholdFit(lateness).level(1e-5).high > 1e8
    tail = fit_tail(lateness, "µs")
    assert list(tail.levels) == [1e-2, 1e-3]
    assert max(level.high for level in tail.levels.values()) <= lateness.max()
    assert max(max(trace["y"]) for trace in tail.figures[0]["traces"]) <= lateness.max()
