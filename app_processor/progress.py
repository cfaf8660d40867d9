"""The progress display for work that may take long. It writes only to standard error."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from tickguard.protocol.terminal import console, guard_streams

REDRAW_S = 0.25  # on a terminal; shorter work shows nothing
LINE_EVERY_S = 5.0  # elsewhere; shorter work shows nothing

_silent = ContextVar("silent", default=False)


@dataclass
class Progress:
    """What the display shows. Changing it does no I/O, so a tight loop may do so."""

    text: str
    total: int | None = None
    unit: str = ""
    done: int = 0

    def update(self, done: int | None = None, text: str | None = None) -> None:
        self.done = self.done if done is None else done
        self.text = text or self.text

    def advance(self, count: int = 1) -> None:
        self.done += count

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,}" if self.total else f"{self.done:,}"
        return f"{self.text}: {count} {self.unit}".strip() if self.total or self.done else self.text


@contextmanager
def show_progress(
    text: str, total: int | None = None, unit: str = "", *, enabled: bool = True
) -> Iterator[Progress]:
    """Show a bar on a terminal, or a spinner without `total`. Elsewhere, print a line now and then.

    Nothing is shown outside the main thread, inside `no_progress`, or inside another display.
    """
    progress, finished = Progress(text, total, unit), threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not enabled or _silent.get() or not in_main_thread or sys.stderr is None:
        yield progress
        return
    display = _draw_bar if sys.stderr.isatty() and os.getenv("TERM") != "dumb" else _print_lines
    thread = threading.Thread(target=display, args=(progress, finished), daemon=True)
    try:
        thread.start()
        with no_progress():
            yield progress
    finally:
        finished.set()
        thread.join()


@contextmanager
def no_progress() -> Iterator[None]:
    """Switch the display off, for a caller that uses standard error for something else."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def _print_lines(progress: Progress, finished: threading.Event) -> None:
    start = time.monotonic()
    with suppress(OSError, ValueError):  # standard error was closed; the work goes on
        while not finished.wait(LINE_EVERY_S):
            sys.stderr.write(f"{progress} ({time.monotonic() - start:.0f} s)\n")
            sys.stderr.flush()


def _draw_bar(progress: Progress, finished: threading.Event) -> None:
    if finished.wait(REDRAW_S):
        return
    from rich import progress as bars
    from rich.file_proxy import FileProxy

    spinner, label = bars.SpinnerColumn(), bars.TextColumn("{task.description}", markup=False)
    bar = bars.Progress(
        console=console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", visible=False)
    with suppress(OSError), bar:
        guard_streams(FileProxy)
        while not finished.is_set():
            total, done = progress.total, progress.done
            meter = (bars.BarColumn(), bars.TimeRemainingColumn()) if total else ()
            bar.columns = (spinner, label, *meter)
            bar.update(task, description=str(progress), completed=done, total=total, visible=True)
            bar.refresh()
            finished.wait(REDRAW_S)
