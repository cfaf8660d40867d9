"""The live view of a real daemon: in Chromium, and as other pages and programs would meet it."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.arm_kit import PATIENT
from tests.command import COMMAND, tickguard
from tests.daemon_kit import PATIENCE_S, running, wait
from tests.stalling_proxy import StallingProxy
from tickguard import TickguardError
from tickguard.app_processor.daemon.stamps import FRESH_S
from tickguard.protocol.robot.profile import BUILT_IN

HOSTILE = '<img src=x onerror="document.title=1">'
HEADLESS = os.environ | {"BROWSER": "true"}
WIDTHS = (320, 430, 600, 860, 1280)
PLACES = """() => [...document.querySelectorAll("header button, .faults button")].map((button) =>
    JSON.stringify(button.getBoundingClientRect()))"""
IN_SIGHT = """(element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const corners = [[x + 8, y + 8], [x + width - 8, y + height - 8]];
    return corners.every((at) => element.contains(document.elementFromPoint(...at)));
}"""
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

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v")
    (folder / "arm.toml").write_text((BUILT_IN / "so101.toml").read_text() + PATIENT)
    flags = ["--robot", folder / "arm.toml", "--policy", "demo-flow", "--view", "--task", HOSTILE]
    with running(folder, *flags, stdout=subprocess.DEVNULL) as daemon:
        daemon.view = urlsplit(daemon.client.status()["view"])
        daemon.live = f"ws://{daemon.view.netloc}/live?{daemon.view.fragment}"
        yield daemon


@pytest.fixture
def proxy(daemon, page):
    """The page is open through it, on an arm that holds and may be armed."""
    daemon.moving()
    daemon.client.stop()
    with closing(StallingProxy(("127.0.0.1", 0), ("127.0.0.1", daemon.view.port))) as proxy:
        page.goto(f"http://127.0.0.1:{proxy.address[1]}/#{daemon.view.fragment}")
        expect(page.locator("#arm")).to_be_enabled()
        yield proxy


def latch_a_fault(daemon):
    governor = daemon.moving()["governor"]["pid"]
    os.kill(governor, signal.SIGUSR2)  # the emergency stop opens
    daemon.until(lambda s: s["state"] == "FAULT")
    os.kill(governor, signal.SIGUSR2)
    return daemon.stays_still()


def middle(page, selector):
    expect(page.locator(selector)).to_be_enabled()
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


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
    expect(page.get_by_role("region", name="Load and heat")).to_contain_text("25 °C")
    expect(page.locator(".stage .nearest")).to_have_text(re.compile(r"Nearest: .+ to .+, \d+ mm"))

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


@pytest.mark.parametrize("width", WIDTHS)
def test_buttons_keep_their_places_so_a_double_tap_on_acknowledge_never_arms(daemon, page, width):
    arming = latch_a_fault(daemon)["arming"]
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(daemon.view.geturl())
    finger, places = middle(page, "#acknowledge"), page.evaluate(PLACES)
    page.touchscreen.tap(*finger)
    expect(page.locator("#arm")).to_be_enabled()
    page.touchscreen.tap(*finger)
    assert page.evaluate(PLACES) == places
    assert daemon.stays_still()["arming"] == arming
    page.evaluate("for (const id of ['cause', 'badges']) window[id].append('long '.repeat(99))")
    assert page.evaluate(PLACES) == places


def test_a_double_tap_does_not_reach_what_a_dialog_covered_and_escape_closes_it(daemon, page):
    daemon.moving()
    page.goto(daemon.view.geturl())
    dialog = page.get_by_role("dialog")
    page.click("#disarm")
    expect(dialog).to_be_visible()
    page.keyboard.press("Escape")
    assert not dialog.is_visible()

    page.click("#disarm")
    finger = middle(page, "dialog [autofocus]")
    under = "left: {}px; top: {}px; position: fixed; translate: -50% -50%".format(*finger)
    page.locator("#arm").evaluate("(arm, style) => (arm.style.cssText = style)", under)
    arming = daemon.client.stop()["arming"]
    expect(page.locator("#arm")).to_be_enabled()
    page.mouse.dblclick(*finger)
    assert not dialog.is_visible()
    assert daemon.stays_still()["arming"] == arming


@pytest.mark.parametrize(("width", "height"), [(320, 568), (568, 320), (860, 600), (1280, 800)])
def test_the_state_and_stop_stay_in_sight(daemon, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(daemon.view.geturl())
    page.click("#disarm")
    assert page.locator("#stop").evaluate(IN_SIGHT)
    page.keyboard.press("Escape")
    for depth in (0, 500, 9999):
        page.evaluate("(depth) => scrollTo(0, depth)", depth)
        assert all(page.locator(part).evaluate(IN_SIGHT) for part in ("#headline", "#stop"))
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_fault_buttons_are_beside_the_arm_on_a_laptop(daemon, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(daemon.view.geturl())
    assert page.locator(".stage").evaluate(IN_SIGHT)
    assert page.locator(".faults").evaluate(IN_SIGHT)


@pytest.mark.parametrize("why", ["a stop came after", "s old"])
def test_an_arm_click_that_was_held_up_is_refused(daemon, page, proxy, why):
    proxy.up.clear()  # the page still looks live
    page.click("#arm")
    wait(proxy.held.is_set)
    before = daemon.client.stop() if "stop" in why else daemon.client.status()
    daemon.until(lambda s: "stop" in why or s["uptime_s"] > before["uptime_s"] + FRESH_S)
    proxy.flow()
    wait(lambda: page.locator("#refusal").is_visible() or daemon.client.status()["armed"])
    assert daemon.stays_still()["arming"] == before["arming"]
    assert why in page.locator("#refusal").text_content()


def test_a_disarm_click_that_was_held_up_stops_the_arm_and_does_not_drop_it(daemon, page, proxy):
    page.click("#disarm")
    proxy.up.clear()
    page.click("#confirm")
    wait(proxy.held.is_set)
    daemon.client.stop()
    daemon.moving()
    proxy.flow()
    assert daemon.stays_still()["torque"]


@pytest.mark.parametrize("lost", [False, True])
def test_a_stop_that_is_not_delivered_says_so_until_it_is(daemon, page, proxy, lost):
    daemon.moving()
    expect(page.locator("#headline")).to_have_text("Moving")
    proxy.stall()
    page.click("#stop")
    warning = page.get_by_text("Stop was not delivered")
    expect(warning).to_be_in_viewport()
    assert daemon.client.status()["armed"]
    if lost:
        proxy.cut()
    proxy.flow()
    expect(warning).to_be_hidden()
    assert daemon.stays_still()["cause"] == "stop"


def test_an_open_emergency_stop_is_shown_and_refuses_arming_at_once_and_for_good(daemon, page):
    daemon.moving()
    before = daemon.client.disarm()
    page.goto(before["view"])
    expect(page.locator("#arm")).to_be_enabled()
    seen = daemon.client.status()["stamp"]
    os.kill(before["governor"]["pid"], signal.SIGUSR2)
    try:
        expect(page.locator("body")).to_contain_text("he emergency stop is open")
        expect(page.locator("#arm")).to_be_disabled()
        with pytest.raises(TickguardError, match="will not arm: the emergency stop is open"):
            daemon.client.arm()
    finally:
        os.kill(before["governor"]["pid"], signal.SIGUSR2)
    expect(page.locator("#arm")).to_be_enabled()
    with pytest.raises(TickguardError, match="a fault came after"):
        daemon.client.request("arm", answers=seen)
    assert daemon.stays_still()["arming"] == before["arming"]


def test_an_outcome_can_be_marked_only_while_an_episode_runs(daemon, page):
    page.goto(daemon.view.geturl())
    success = page.get_by_role("button", name="Success")
    assert success.is_disabled()
    page.get_by_role("button", name="Start", exact=True).dblclick()
    success.click()
    expect(page.get_by_role("region", name="Episode")).to_contain_text("1 has ended")


def test_pages_outlast_a_restart_and_draw_the_new_profile(browser, tmp_path):
    def daemon_of(name, profile):
        (tmp_path / "arm.toml").write_text(profile + PATIENT)
        flags = ["--robot", tmp_path / "arm.toml", "--policy", "demo", "--view", "--append"]
        return running(tmp_path, *flags, "--task", name, stdout=subprocess.DEVNULL)

    so101, errors = (BUILT_IN / "so101.toml").read_text(), []
    command = [*COMMAND, "view", "--socket", tmp_path / "s"]
    with ExitStack() as stack:
        pages = [stack.enter_context(browser.new_page()) for _ in range(2)]
        with daemon_of("before", so101) as daemon:
            view = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=HEADLESS)
            )
            stack.callback(view.terminate)
            first = daemon.client.status()
            addresses = first["view"], view.stderr.readline().split()[-1]
            for page, address in zip(pages, addresses, strict=True):
                page.on("pageerror", lambda error: errors.append(error.message))
                page.goto(address)
                expect(page.locator("#headline")).to_have_text("Disarmed")
        with daemon_of("after", so101.replace('name = "table"', 'name = "bench"')) as daemon:
            assert daemon.client.status()["view"] == first["view"]
            with pytest.raises(TickguardError, match="the daemon has restarted"):
                daemon.client.request("arm", answers=first["stamp"])
            for page in pages:
                expect(page.locator("#badges")).to_contain_text("after")
                assert errors == []
                expect(page.get_by_role("region", name="Barriers")).to_contain_text("to bench")
                expect(page.locator(".stage .floor")).to_contain_text("bench: ")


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
        assert "refused" in order(command="arm")  # it names no status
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
