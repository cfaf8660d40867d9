import numpy as np

from tests.app_processor.record.synthetic import make_rows, record
from tickguard.app_processor.report import write_report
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
