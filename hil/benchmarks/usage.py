"""CPU time and peak memory of a piece of work, in a process of its own."""

import os
import re
import resource
import runpy
import shlex
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from tickguard.app_processor.progress import no_progress
from tickguard.protocol.child import Child
from tickguard.protocol.errors import TickguardError

WITHIN_S = 1800.0


class Usage(NamedTuple):
    seconds: float  # with those of the processes that it started
    total_s: float  # the same since the process began
    peak_mib: float  # resident, of the one process, so far


class _Meter:
    def measure(self, work: Callable[[], object]) -> Usage:
        before = _cpu_seconds()
        with _silenced():
            work()
        return Usage((total := _cpu_seconds()) - before, total, _peak_mib())


@contextmanager
def metered(name: str) -> Iterator[Callable[[Callable[[], object]], Usage]]:
    """A function that measures its argument. All of its calls share one new process."""
    with closing(Child(name, _Meter).started()) as child:
        yield lambda work: child.call("measure", work, within_s=WITHIN_S)


def command(line: str, **values: object) -> None:
    """Run a command in this process. Each `{name}` in `line` stands for one of `values`."""
    own, sys.argv = sys.argv, ["tickguard", *(word.format(**values) for word in shlex.split(line))]
    try:
        with _silenced() as said:
            runpy.run_module("tickguard", run_name="__main__")
    except SystemExit as end:
        if end.code:
            last = said.getvalue().strip().rpartition("\n")[2]
            raise TickguardError(f"`tickguard {line}` exited with {end.code}: {last}") from None
    finally:
        sys.argv = own


@contextmanager
def _silenced() -> Iterator[StringIO]:
    with (
        no_progress(),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(StringIO()) as said,
        redirect_stderr(said),
    ):
        yield said


def _cpu_seconds() -> float:
    ended = os.times()
    return time.process_time() + ended.children_user + ended.children_system


def _peak_mib() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux `ru_maxrss` begins at the parent's.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**10
