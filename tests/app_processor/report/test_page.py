import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.app_processor.record.synthetic import ARM, make_rows, record, robot, set_state, sway
from tickguard.app_processor.cameras.video import VideoWriter
from tickguard.app_processor.record import RunWriter
from tickguard.app_processor.report import signals, write_report
from tickguard.hil.benchmarks.counting import number_of, numbered
from tickguard.protocol import wire

HOSTILE = '</script><img src=x onerror="document.title=1"> $data'


def plotted(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def floats(packed):
    return np.frombuffer(base64.b64decode(packed), "<f4")


def test_one_late_tick_in_a_long_run_is_still_on_the_page(tmp_path):
    rows = make_rows(60_000)
    rows[:, wire.LATENESS] = np.arange(len(rows)) % 50
    rows[43_210, wire.LATENESS] = 9000
    record(tmp_path, rows, events=[(1000, "start", "")])
    line = plotted(write_report(tmp_path))["lateness"]
    times, values = floats(line["x"]), floats(line["y"])
    assert len(values) <= signals.LINE_POINTS
    assert (values.max(), times[values.argmax()]) == (9000, pytest.approx(42.21))


def test_a_run_that_never_finished_gets_its_summary_from_the_report(tmp_path):
    writer = RunWriter(tmp_path / "live", ARM, {"seed": 4}, background=False)
    writer.rows(make_rows(1000).tobytes())
    folder = shutil.copytree(tmp_path / "live", tmp_path / "killed")
    writer.finish({})
    for rows in (1000, 1200):  # the second time, the governor has written on
        assert "The record was cut short" in write_report(folder).read_text("utf-8")
        summary = json.loads((folder / "summary.json").read_text())
        assert (summary["rows"], summary["seed"], summary["finished"]) == (rows, 4, False)
        (folder / "ticks.bin").write_bytes(make_rows(200, 1000).tobytes())


def test_a_run_without_rows_has_a_page(tmp_path):
    record(tmp_path, make_rows(0))
    assert "Nothing was recorded" in write_report(tmp_path).read_text("utf-8")


def test_in_a_browser_the_page_is_offline_linked_and_keeps_text_as_text(tmp_path, watched_page):
    profile = robot("<b>a</b>", HOSTILE)
    rows = make_rows(3000, profile=profile)
    rows[:, wire.LATENESS] = 40
    set_state(rows, slice(2000, 2100), wire.BRAKE, wire.CAUSE_FOLLOWING_ERROR)
    rows[2000:2100, wire.CULPRIT] = 2
    proposals = [(0, 0, 50, sway(np.arange(60) * 50), 5.0)]
    events = [(0, "start", ""), (500, "fault", "<i>cut</i>"), (600, HOSTILE, HOSTILE)]
    record(tmp_path, rows, proposals, events, profile=profile, about={HOSTILE: [HOSTILE]})
    address = write_report(tmp_path).as_uri()
    ranges = "[...document.querySelectorAll('.js-plotly-plot')].map(p => p.layout.xaxis.range)"

    page, requests, errors = watched_page
    page.on("console", lambda message: errors.append(message.text))
    page.goto(address)
    assert HOSTILE in page.inner_text("header")
    assert f"{HOSTILE} -0.767 rad" in page.inner_text(".pose")
    assert f"{HOSTILE}, of its " in page.inner_text(".tiles")
    assert page.inner_text("dl").count(HOSTILE) == 2
    assert page.locator("img").count() == 0
    assert "<b>a</b>" in page.text_content("#motion")
    assert "<i>cut</i>" in page.text_content("#state")
    assert page.locator("#motion .point").count() == 2 * 60
    assert page.evaluate(ranges) == [[0, 3]] * 6

    box = page.locator("#motion .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 2 / 3, box["y"] + 20, steps=2)
    page.mouse.up()
    page.wait_for_selector("#reset:enabled")
    np.testing.assert_allclose(page.evaluate(ranges), [[1, 2]] * 6, atol=0.01)
    page.click("#reset")
    assert page.evaluate(ranges) == [[0, 3]] * 6
    page.click("text=2.000 s")
    assert page.evaluate(ranges) == [[1.5, 3]] * 6
    assert (requests, errors) == ([address], [])


def test_the_page_shows_who_had_control_and_the_pictures_at_each_stop(tmp_path, watched_page):
    rows = make_rows(3000)
    for tick in (1010, 2510):
        set_state(rows, slice(tick, tick + 100), wire.BRAKE, wire.CAUSE_LEASE)
    events = [(0, "start", ""), (100, "episode", "episode 1: start"), (500, "control", "operator")]
    record(tmp_path, rows, events=[*events, (2000, "episode", "episode 1: success")])
    writer = VideoWriter(tmp_path / "run.mcap")
    for number in range(60):
        writer.add(HOSTILE, 50 * number, numbered(number, 128, 96), 0)
    writer.close()
    page, requests, errors = watched_page
    path = write_report(tmp_path)
    page.goto(path.as_uri())
    pictures = page.locator(".stop img").all()
    sources = [base64.b64decode(each.get_attribute("src").partition(",")[2]) for each in pictures]
    assert [number_of(np.array(Image.open(io.BytesIO(each)))) for each in sources] == [20, 50]
    assert [each.evaluate("image => image.naturalWidth") for each in pictures] == [128, 128]
    assert page.locator("figcaption").all_inner_texts() == [HOSTILE] * 2
    assert page.locator("#control-keys span").all_inner_texts() == ["policy", "operator", "success"]
    assert plotted(path)["spans"] == {
        "control": [[0, 0.5, "policy"], [0.5, 3, "operator"]],
        "episodes": [[0.1, 2, "success"]],
    }
    assert "1 episode, 1 success, 0 failures, 1 takeover." in page.inner_text("header")
    assert ([each for each in requests if not each.startswith("data:")], errors) == (
        [path.as_uri()],
        [],
    )
