"""Resident memory of both processes, late and early in a real-time run of the demo policy."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.errors import TickguardError


def measure(quick: bool) -> Result:
    early, late = (12, 27) if quick else (60, 600)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tickguard", "run", "--robot=so101", "--policy=demo"]
        command += ["--sim", f"--out={Path(folder) / 'run'}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as host:
            try:
                before, after = _resident(host, early), _resident(host, late - early)
            finally:
                host.terminate()
    return Result(
        ours=sum(after),
        peer=sum(before),
        unit=f"MB after {late} s",
        peer_name=f"the same run after {early} s",
        details={"host_mb": [before[0], after[0]], "governor_mb": [before[1], after[1]]},
    )


def _resident(host: "subprocess.Popen[bytes]", wait: float) -> list[float]:
    time.sleep(wait)
    family = [] if host.poll() is not None else psutil.Process(host.pid).children()
    if not family:
        raise TickguardError("bench memory: the run ended early")
    return [process.memory_info().rss / 1e6 for process in (psutil.Process(host.pid), *family)]
