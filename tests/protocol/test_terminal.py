import json
import os
import subprocess
import sys
import tomllib

import pytest

from tests.command import tickguard
from tickguard.protocol.terminal import printable

HOSTILE = "a\x1b[8m\x1b]8;;x\x1b\\\x9b2J\u202e"
PROGRAM = f"""
import sys
from rich.table import Table
from tickguard._status import StatusDisplay
from tickguard.app_processor.runtime.events import EventLog
from tickguard.protocol import terminal
from tickguard.protocol.child import Child

text = {HOSTILE!r}
terminal.guard_streams()
"""
WAYS = {
    "print": "print(text)",
    "table": "grid = Table('name', width=80); grid.add_row(text); terminal.console().print(grid)",
    "child": "Child('a policy', print, text, environment={'PYTHONUNBUFFERED': '1'}).started()",
    "live display": """
with StatusDisplay(EventLog()):
    while "FileProxy" not in repr(vars(sys.stderr).get("_stream")):
        pass
    print(text, file=sys.stderr)
""",
}


@pytest.mark.parametrize("way", WAYS)
def test_no_way_of_printing_passes_a_control_character(way):
    said = subprocess.check_output(
        [sys.executable, "-c", PROGRAM + WAYS[way]],
        env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "200"},
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    assert r"a\u001b[8m\u001b]8;;x\u001b\\u009b2J\u202e" in said
    assert ("\x1b[" in said) == (way in ("table", "live display"))  # our own codes still pass


def test_an_error_stays_one_printable_line(tmp_path):
    said = tickguard("profile", "show", tmp_path / f"{HOSTILE}\n.toml", status=2).stderr
    assert said.removesuffix("\n").isprintable()


def test_a_string_of_json_or_toml_keeps_its_meaning():
    text = "ünï 手 \x7f\x9b\u202e"
    assert json.loads(printable(f'"{text}"')) == text
    assert tomllib.loads(printable(f'name = "{text}"')) == {"name": text}
