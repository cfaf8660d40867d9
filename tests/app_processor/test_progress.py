import os
import pty
import subprocess
import sys
import threading
import time
from contextlib import nullcontext, suppress

import pytest

from tickguard.app_processor import progress as module
from tickguard.app_processor.progress import no_progress, show_progress

TEXT = "[bold]a[/x] :smile: {0}"
ON_A_TERMINAL = f"""
import sys
from tickguard.app_processor.progress import show_progress
with show_progress({TEXT!r}, 2000, "ticks") as progress:
    progress.advance(1500)
    sys.stdin.read()
    print("result")
"""


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(module, "LINE_EVERY_S", 0.01)


def work(**options):
    with show_progress("inner", **options):
        time.sleep(0.1)


def test_short_work_shows_nothing(capsys):
    with show_progress("short", 3) as progress:
        progress.advance()
    assert capsys.readouterr() == ("", "")


@pytest.mark.usefixtures("quick")
def test_without_a_terminal_it_prints_plain_lines_even_if_the_work_reports_nothing(capsys):
    def wait_for(line):
        deadline = time.monotonic() + 20
        while line not in (printed := capsys.readouterr()).err:
            assert not printed.out
            assert time.monotonic() < deadline
            time.sleep(0.02)

    with show_progress(TEXT, unit="ticks") as progress:
        wait_for(f"{TEXT} (")
        progress.advance(1500)
        wait_for(f"{TEXT}: 1,500 ticks (")
        progress.total = 2000
        progress.update(1600, "next")
        wait_for("next: 1,600 of 2,000 ticks (")


@pytest.mark.usefixtures("quick")
def test_it_is_silent_when_switched_off_and_in_a_background_thread(capsys):
    work(enabled=False)
    with no_progress():
        work()
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert capsys.readouterr() == ("", "")


@pytest.mark.usefixtures("quick")
def test_only_the_outermost_display_shows(capsys):
    with show_progress("outer"):
        work()
    assert "inner" not in capsys.readouterr().err


@pytest.mark.parametrize("fails", [False, True])
def test_it_leaves_no_thread_behind(fails):
    before = set(threading.enumerate())
    with pytest.raises(KeyError) if fails else nullcontext(), show_progress("work"):
        if fails:
            raise KeyError
    assert set(threading.enumerate()) <= before


def test_on_a_terminal_it_draws_a_bar_and_leaves_standard_output_alone():
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", ON_A_TERMINAL],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120", "PYTHONUTF8": "1"},
    ) as child:
        os.close(theirs)
        drawn = b""
        while "━".encode() not in drawn:
            drawn += os.read(ours, 4096)
        child.stdin.close()
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while more := os.read(ours, 4096):
                drawn += more
        assert child.stdout.read() == b"result\n"
    os.close(ours)
    assert f"{TEXT}: 1,500 of 2,000 ticks".encode() in drawn
    assert b"\x1b[?25h" in drawn  # the cursor is shown again
