"""The map and the live obstacles in the 3-D view, in Chromium."""

import base64
import io
import subprocess
import zlib

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import tickguard
from tests.app_processor.record.synthetic import still_rows
from tests.arm_kit import PATIENT
from tests.daemon_kit import PATIENCE_S, running, wait
from tickguard.app_processor.record import open_parts
from tickguard.app_processor.record.writer import RunWriter
from tickguard.app_processor.report import surroundings, write_report
from tickguard.app_processor.scene.cells import pack_cells
from tickguard.firmware_sim.arm.scenes import PILLAR_CENTRE, PILLAR_HEIGHT
from tickguard.protocol.robot.profile import BUILT_IN

SO101 = tickguard.load_profile("so101").model_copy(update={"meshes": ()})

expect.set_options(timeout=PATIENCE_S * 1000)


def unpacked(packed):
    cells = np.frombuffer(zlib.decompress(base64.b64decode(packed["cells"])), np.uint8)
    return cells.reshape(packed["shape"])


def painted(page):
    """How many pixels are the map's violet, and how many the live obstacles' orange."""
    picture = Image.open(io.BytesIO(page.locator(".stage").screenshot())).convert("RGB")
    red, green, blue = np.asarray(picture, int)[:-40].transpose(2, 0, 1)
    violet = (blue > red + 25) & (red > green + 10)
    return violet.sum(), ((red > 200) & (red > green + 75) & (green > blue + 25)).sum()


def test_the_report_draws_what_was_seen_at_the_sliders_time(tmp_path, watched_page):
    writer, cells = RunWriter(tmp_path / "run", SO101, {}, background=False), np.zeros((9, 8, 7))
    cells[2:6, 2:6, :4], cells[6:, 2:6, :3] = 2, 1
    ball = tickguard.Obstacle.sphere((0.2, 0.1, 0.1), 0.05, speed=0.1).to_json() | {"age_ms": 50}
    writer.event(0, "start", "")
    writer.message("/map", 300, pack_cells(np.array([0.1, -0.1, 0]), 0.02, cells.astype(np.uint8)))
    writer.message("/map", 400, {"cells": "of another kind"})
    writer.message("/obstacles", 600, {"obstacles": [ball]})
    writer.rows(still_rows(1000, SO101).tobytes())
    writer.finish({})
    page, _, errors = watched_page
    page.goto(write_report(tmp_path / "run").as_uri())
    page.get_by_label("Labels").uncheck()
    page.get_by_label("Guard").uncheck()
    expect(page.get_by_label("Occupied")).to_be_hidden()
    violet, orange = painted(page)
    page.locator("#time").fill("0.5")
    wait(lambda: painted(page)[0] > violet + 1000)
    assert painted(page)[1] < orange + 50
    page.locator("#time").fill("0.7")
    wait(lambda: painted(page)[1] > orange + 100)
    page.get_by_label("Occupied").uncheck()
    wait(lambda: painted(page)[0] < violet + 50)
    assert errors == []


def test_the_live_view_draws_a_pillar_that_only_the_camera_knows(tmp_path, watched_page):
    (tmp_path / "arm.toml").write_text((BUILT_IN / "so101.toml").read_text() + PATIENT)
    camera = "desk=sim-depth:top,fps=5"
    flags = "--robot", tmp_path / "arm.toml", "--policy", "demo", "--view", "--camera", camera
    page, _, errors = watched_page
    with running(tmp_path, *flags, stdout=subprocess.DEVNULL) as daemon:
        page.goto(daemon.until(lambda status: status["map"])["view"])
        expect(page.get_by_label("Obstacles")).to_be_visible()
        wait(lambda: painted(page)[0] > 500)
    assert errors == []


def test_a_run_records_its_map_with_the_pillar_in_it(tmp_path):
    options = {"cameras": {"desk": "sim-depth:top"}, "virtual_time": True, "out": tmp_path / "run"}
    run = tickguard.run("so101", "demo", seconds=0.3, **options)
    *_, last = open_parts(run.folder)[0].messages("/map")
    occupied = np.argwhere(unpacked(last) == 2)
    places = last["lower"] + last["voxel"] * (occupied + 0.5)
    assert np.linalg.norm(places - [*PILLAR_CENTRE, PILLAR_HEIGHT], axis=1).min() < last["voxel"]
    assert last["cells"] in (run.folder / "report.html").read_text()


def test_a_large_map_is_drawn_coarser_and_loses_no_occupied_cell():
    cells = np.zeros((200, 10, 4), np.uint8)
    cells[199, 9, 3], cells[0, 0, 1] = 2, 1
    packed = pack_cells(np.zeros(3), 0.01, cells)
    drawn = unpacked(packed).ravel()
    assert (packed["shape"], packed["voxel"]) == ((67, 4, 2), 0.03)
    assert (drawn[0], drawn[-1], drawn.sum()) == (1, 2, 3)


def test_a_long_run_is_thinned_but_keeps_the_last_before_a_stop():
    kept = surroundings._thinned(((n / 50, n) for n in range(100_000)), [1234.567])
    assert surroundings.SPREAD / 3 < len(kept) <= surroundings.SPREAD + 1
    assert kept == sorted(kept)
    assert {61728, 99_999} <= {n for _, n in kept}
