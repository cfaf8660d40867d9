"""Helpers for what commands print and write."""

import json
import shlex
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from tickguard.protocol.errors import file_error

if TYPE_CHECKING:
    from rich.console import Console

STATE_COLOURS = {"HOLD": "blue", "TRACK": "green", "BRAKE": "yellow", "FAULT": "red"}


def show(as_json: bool, facts: Mapping[str, object], *lines: str) -> None:
    print(json.dumps(facts) if as_json else "\n".join(lines))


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


def console(stderr: bool = False) -> "Console":
    """A console that prints a user's text as it is, without markup or emoji codes."""
    from rich.console import Console

    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)
