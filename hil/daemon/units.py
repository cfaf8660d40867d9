"""The systemd units, with this installation's Python filled in."""

import shlex
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "app_processor/daemon/units"
UNITS = {"daemon": "tickguard@.service", "governor": "tickguard-governor@.service"}


def unit_text(name: str) -> str:
    python = shlex.quote(sys.executable).replace("%", "%%")
    text = (FOLDER / UNITS[name]).read_text("utf-8")
    return text.replace("ExecStart=/usr/bin/env tickguard", f"ExecStart={python} -Pm tickguard")
