"""How commands speak: results on standard output, and word of progress on standard error."""

import json
import shlex
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tickguard.protocol.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status

LINE_EVERY_S = 5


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
        raise InputError(f"{path}: {error.strerror}") from None


def next_run(robot: str, policy: object, cameras: Iterable[str]) -> str:
    """The command that tries a new policy folder."""
    words = ["tickguard", "run", "--robot", robot, "--policy", str(policy), "--sim"]
    words += [word for name in cameras for word in ("--camera", f"{name}=SOURCE")]
    return f"Next: {shlex.join(words)} --seconds 10"


def console(stderr: bool = False) -> "Console":
    """One on which a user's text stays as it is, whatever brackets or colons it holds."""
    from rich.console import Console

    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def waiting(words: str) -> "Status":
    """A spinner, on a terminal only."""
    return console(stderr=True).status(words)


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, str], None]]:
    """A bar on a terminal, and elsewhere a line now and then. Tell it a count and some words."""
    from rich import progress as bars

    errors, said = console(stderr=True), time.monotonic()
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=errors,
        transient=True,
        refresh_per_second=2,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task("", total=total)

        def tell(done: int, words: str) -> None:
            nonlocal said
            bar.update(task, completed=done, description=words)
            if not errors.is_terminal and time.monotonic() > said + LINE_EVERY_S:
                said = time.monotonic()
                errors.out(f"{done}/{total} {words}")

        yield tell
