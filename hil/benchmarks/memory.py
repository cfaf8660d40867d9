"""Resident memory of every process, late and early in a real-time run of the demo policy."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil

from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.child import Process
from tickguard.protocol.errors import TickguardError


def measure(quick: bool) -> Result:
    early, late = (12, 27) if quick else (60, 600)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tickguard", "run", "--robot=so101", "--policy=demo"]
        command += ["--sim", f"--out={Path(folder) / 'run'}"]
        with closing(Process("the run", command)) as host:
            before, after = _resident(host, early), _resident(host, late - early)
    return Result(
        ours=sum(after),
        peer=sum(before),
        unit=f"MB after {late} s",
        peer_name=f"the same run after {early} s",
        details={"host_mb": [before[0], after[0]], "governor_mb": [before[1], after[1]]},
    )


def _resident(host: Process, wait_s: float) -> list[float]:
    """Of the host with its policy's process, and of the governor."""
    if host.wait(wait_s) is not None:
        raise TickguardError("bench memory: the run ended early")
    parent = psutil.Process(host.pid)
    sizes = [0.0, 0.0]
    for process in (parent, *parent.children()):
        sizes["SimulatedGovernor" in process.cmdline()] += process.memory_info().rss / 1e6
    return sizes
