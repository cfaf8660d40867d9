import json

import numpy as np
import pytest

from tests.app_processor.record.synthetic import ARM, make_rows
from tests.daemon_kit import wait
from tickguard.app_processor.daemon import archive as module, logfile
from tickguard.app_processor.daemon.archive import Archive, check_folder
from tickguard.app_processor.record import open_run, writer
from tickguard.app_processor.runtime.events import EventLog
from tickguard.protocol.errors import InputError


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(module, "TEND_S", 0.01)
    monkeypatch.setattr(module, "HANDOVER_S", 0)
    monkeypatch.setattr(writer, "FLUSH_S", 0.01)
    return EventLog()


def feed(archive, count, first):
    for row in make_rows(count, first):
        archive.rows(row.tobytes())


def parts(folder):
    return sorted((folder / "parts").iterdir())


def test_the_oldest_parts_go_and_the_rest_stay_within_the_budget_and_in_order(tmp_path, log):
    archive = Archive(tmp_path, ARM, {}, 200_000, log)
    for block in range(20):
        feed(archive, 100, 100 * block)
        archive.rotate()
    wait(lambda: parts(tmp_path)[0].name != "000001")
    archive.close({})
    files = [file for part in parts(tmp_path) for file in part.iterdir()]
    assert sum(file.stat().st_size for file in files) <= 200_000
    ticks = np.concatenate([open_run(part).trace().ticks for part in parts(tmp_path)])
    assert len(ticks) > 100
    assert ticks.tolist() == list(range(2000 - len(ticks), 2000))


def test_a_board_that_restarts_gets_a_new_part(tmp_path, log):
    archive = Archive(tmp_path, ARM, {}, 1e8, log)
    feed(archive, 50, 5000)
    feed(archive, 1, 0)
    wait(lambda: len(parts(tmp_path)) == 2 and not archive._restarted)
    feed(archive, 50, 10)
    archive.close({})
    ticks = [open_run(part).trace().ticks for part in parts(tmp_path)]
    assert [(part[0], part[-1]) for part in ticks] == [(5000, 5049), (10, 59)]


def test_an_earlier_daemons_folder_is_only_added_to_when_asked(tmp_path, log):
    Archive(tmp_path, ARM, {}, 1e8, log).close({"ended_by": "interrupt"})
    first = (tmp_path / "run.mcap").read_bytes()
    with pytest.raises(InputError, match="--append"):
        check_folder(tmp_path, append=False)
    Archive(tmp_path, ARM, {}, 1e8, log).close({})
    assert (tmp_path / "parts/000001/run.mcap").read_bytes() == first
    assert open_run(tmp_path).about["part"] == 2


def test_an_earlier_daemons_report_goes_once_it_no_longer_covers_the_folder(tmp_path, log):
    Archive(tmp_path, ARM, {}, 200_000, log).close({})
    (tmp_path / "report.html").write_bytes(bytes(300_000))
    Archive(tmp_path, ARM, {}, 200_000, log).close({})
    assert not list(tmp_path.rglob("report.html"))


def test_a_part_names_the_policy_that_runs_when_it_begins(tmp_path, log):
    archive = Archive(tmp_path, ARM, {"policy": "first"}, 1e8, log)
    archive.event(0, "policy", "changed to second")
    archive.rotate()
    archive.close({})
    summaries = [json.loads((part / "summary.json").read_text()) for part in parts(tmp_path)]
    assert [each["policies"] for each in summaries] == [["first", "second"], ["second"]]


def test_the_log_is_json_lines_in_two_files_at_most(tmp_path, log, monkeypatch):
    monkeypatch.setattr(logfile, "MAX_LOG_BYTES", 1000)
    file = logfile.LogFile()
    file.folder = tmp_path
    log.listeners.append(file.add)
    for number in range(50):
        log.note("task", f"two\nlines {number}")
    file.close()
    assert {path.name for path in tmp_path.iterdir()} <= {"log.jsonl", "log.jsonl.1"}
    text = "".join(path.read_text() for path in sorted(tmp_path.iterdir(), reverse=True))
    assert len(text) < 2600
    assert json.loads(text.splitlines()[-1])["text"] == "two\nlines 49"
