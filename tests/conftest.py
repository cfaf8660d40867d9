import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # some tests import ONNX Runtime themselves
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored


@pytest.fixture(scope="session", autouse=True)
def _state_home(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _no_fault_from_another_test(_state_home):
    shutil.rmtree(Path(os.environ["XDG_STATE_HOME"], "tickguard"), ignore_errors=True)


@pytest.fixture(scope="session")
def require():
    """Skip for want of something that a fresh clone lacks; in CI, fail instead."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared(require):
    folder = Path(__file__).resolve().parents[2] / "shared"
    require(folder.is_dir(), "the real recordings in ../shared are not here")
    return folder


@pytest.fixture(scope="session")
def micropython(require):
    program = shutil.which("micropython")
    require(program, "MicroPython's unix port is not on the PATH; conda-forge has it")
    return program


@pytest.fixture(scope="module")
def browser(require):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"], timeout=300_000
        )


@pytest.fixture
def watched_page(browser):
    """A page, and lists that gather the addresses that it asks for and its errors."""
    with browser.new_page() as page:
        requests, errors = [], []
        page.set_default_timeout(90_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page, requests, errors


@pytest.fixture(scope="session")
def emulator(require):
    from tickguard.firmware_sim.boards.emulator.process import is_installed

    require(is_installed(), "the emulated RP2040 is not built; run `tickguard firmware emulator`")
