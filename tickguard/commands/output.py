"""Helpers for what commands print and write."""

import json
import os
import shlex
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

from tickguard.protocol.errors import file_error
from tickguard.protocol.terminal import bare, console as console

STATE_COLOURS = {"HOLD": "blue", "TRACK": "green", "BRAKE": "yellow", "FAULT": "red"}

_json_stream: TextIO | None = None


def reserve_stdout(as_json: bool) -> bool:
    """Keep standard output for `print_json`, and send all else to standard error from now on.

    A user's tap, drive or camera runs in this process, and may print from any thread or from C.
    """
    global _json_stream  # noqa: PLW0603 (a process has one standard output)
    if as_json and sys.stdout and sys.stderr and bare(sys.stdout) is sys.__stdout__:
        _json_stream = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        sys.stdout = sys.stderr
    return as_json


def print_json(facts: object) -> None:
    print(json.dumps(facts), file=_json_stream, flush=True)


def show(as_json: bool, facts: Mapping[str, object], *lines: str) -> None:
    if as_json:
        print_json(facts)
    else:
        print("\n".join(lines))


def warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=2)


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        raise file_error(path, error) from None


def next_run(robot: str, policy: object, cameras: Iterable[str]) -> str:
    """The command that tries a new policy folder."""
    command = ["tickguard", "run", "--robot", robot, "--policy", str(policy), "--sim"]
    command += [word for name in cameras for word in ("--camera", f"{name}=SOURCE")]
    return f"Next: {shlex.join(command)} --seconds 10"
