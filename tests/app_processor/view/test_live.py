"""The live view of a real daemon: in Chromium, and as other pages and programs would meet it."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.arm_kit import PATIENT
from tests.command import tickguard
from tests.daemon_kit import PATIENCE_S, running
from tickguard.protocol.robot.profile import BUILT_IN

HOSTILE = '<img src=x onerror="document.title=1">'
TRY_TO_ARM = """url => new Promise((done) => {
    const line = new WebSocket(url);
    line.onopen = () => (line.send('{"command": "arm"}'), done("open"));
    line.onerror = () => done("refused");
})"""
DRAW_DRIFT = """async (drift) => {
    const section = Object.assign(document.createElement("section"), { id: "drift" });
    document.body.append(section);
    (await import("./drift.js")).buildDrift(section)({ drift });
    const canvas = section.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((blue, at) => at % 4 === 2 && blue > data[at - 2] + 100).length;
}"""


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v")
    (folder / "arm.toml").write_text((BUILT_IN / "so101.toml").read_text() + PATIENT)
    flags = ["--robot", folder / "arm.toml", "--policy", "demo-flow", "--view", "--task", HOSTILE]
    with running(folder, *flags, stdout=subprocess.DEVNULL) as daemon:
        daemon.view = urlsplit(daemon.client.status()["view"])
        daemon.live = f"ws://{daemon.view.netloc}/live?{daemon.view.fragment}"
        yield daemon


@pytest.fixture(scope="module")
def browser(require):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=PATIENCE_S * 1000)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1000, "height": 700}) as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page


def test_an_operator_arms_stops_breaks_and_acknowledges_from_the_page(daemon, page):
    errors, asked = [], []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(daemon.view.geturl())
    headline = page.locator("#headline")
    expect(headline).to_have_text("Disarmed")
    expect(page.locator("#badges")).to_contain_text(HOSTILE)
    for title in ("Arm", "Joints", "Evidence age", "Policy latency", "Link errors", "Barriers"):
        expect(page.get_by_role("region", name=title, exact=True)).to_be_visible()

    page.click("#arm")
    expect(headline).to_have_text("Moving")
    page.click("#stop")
    expect(headline).to_have_text("Stopped")
    assert daemon.client.status()["cause"] == "stop"

    page.click("#arm")
    expect(headline).to_have_text("Moving")
    page.keyboard.press("Space")  # while Arm has the focus
    expect(headline).to_have_text("Stopped")

    page.get_by_role("button", name="Emergency stop").click()
    expect(page.locator("#cause")).to_have_text("The emergency stop opened.")
    expect(page.locator("#arm")).to_be_disabled()
    page.click("#acknowledge")
    expect(headline).to_have_text("Disarmed")
    assert errors == []
    assert {urlsplit(url).netloc for url in asked} == {daemon.view.netloc}


def test_the_drift_panel_draws_its_martingales_and_keeps_a_taps_name_as_text(daemon, page):
    drift = {"text": "Drift.", "first": HOSTILE, "response": "slow", "episodes": 3}
    drift |= {
        "alarms": {HOSTILE: 2},
        "log10_threshold": 2,
        "log10_martingales": {HOSTILE: [0, 1, 3]},
    }
    page.goto(daemon.view.geturl())
    assert page.evaluate(DRAW_DRIFT, drift) > 100
    expect(page.locator("#drift")).to_contain_text(f"{HOSTILE}, alarm at 2")
    expect(page.locator("#drift")).to_contain_text("slows the policy")


def test_another_page_can_neither_command_it_nor_frame_it_even_with_the_key(daemon, page):
    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{daemon.view.geturl()}"></iframe>'.encode())

    arming = daemon.client.stop()["arming"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever).start()
        try:
            page.goto(f"http://127.0.0.1:{other.server_port}/")
            assert page.evaluate(TRY_TO_ARM, daemon.live) == "refused"
            assert page.frames[1].locator("#arm").count() == 0
        finally:
            other.shutdown()
    assert daemon.client.status()["arming"] == arming


def test_without_the_key_or_under_another_name_it_is_refused(daemon):
    with pytest.raises(InvalidStatus, match="403"):
        connect(daemon.live[:-1], origin=f"http://{daemon.view.netloc}", open_timeout=PATIENCE_S)
    for host, path, status in [
        ("rebound.test", "/", 403),
        ("localhost", "/../server.py", 404),
        ("localhost", "/", 200),
    ]:
        connection = http.client.HTTPConnection(daemon.view.netloc)
        connection.request("GET", path, headers={"Host": host})
        assert connection.getresponse().status == status
        connection.close()


def test_under_a_flood_stop_still_works_and_the_page_can_load_no_policy(daemon):
    def order(**fields):
        line.send(json.dumps(fields))
        return next(m for m in map(json.loads, line) if m.keys() & {"done", "refused"})

    origin = f"http://{daemon.view.netloc}"
    with connect(daemon.live, origin=origin, open_timeout=PATIENCE_S) as line, ExitStack() as flood:
        assert "refused" in order(command="swap", policy="demo")
        daemon.moving()
        for number in range(400):
            other = flood.enter_context(socket.create_connection(("127.0.0.1", daemon.view.port)))
            with suppress(OSError):  # half of them never finish asking
                other.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (number % 2))
        assert order(command="stop") == {"done": "stop"}
    assert daemon.stays_still()["cause"] == "stop"


def test_the_demo_opens_its_view_in_a_browser(tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    flags = ["--view", "--seconds", 1, "--json", "--out", tmp_path / "run"]
    done = tickguard("demo", *flags, env=os.environ | {"BROWSER": str(opener)})
    assert f"Live view: {(tmp_path / 'opened').read_text()}" in done.stderr
    assert json.loads(done.stdout)["start_tick"] is not None
