"""How late the Linux governor's ticks start under load, beside cyclictest at the same priority."""

import contextlib
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.app_processor.runtime.transport import ProcessTransport
from tickguard.firmware_sim.arm.rig import World
from tickguard.firmware_sim.process import SimulatedGovernor
from tickguard.hil.benchmarks.motions import swing
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol import wire
from tickguard.protocol.child import START_S, Child, run_tool
from tickguard.protocol.trace import row_words
from tickguard.safety_mcu.ports.linux.realtime import PRIORITY, claim_real_time

RUNS = 5


def measure(quick: bool) -> Result:
    seconds = 2 if quick else 10
    ours, loads, peers = [], [], []
    for _ in range(RUNS):
        p99, load, granted = _governor(seconds)
        # cyclictest will not run without the right to a real-time priority.
        real = shutil.which("cyclictest") and f"SCHED_FIFO {PRIORITY}" in granted
        ours.append(p99)
        loads.append(load)
        peers.append(_cyclictest(seconds) if real else _bare_loop(seconds))
    return Result(
        ours=statistics.median(ours),
        peer=statistics.median(peers),
        unit="us p99 lateness",
        peer_name="cyclictest" if real else "an empty loop (cyclictest cannot run here)",
        details={
            "runs": ours,
            "peer_runs": peers,
            "seconds_each": seconds,
            "granted": list(granted),
            "cpu_percent": statistics.median(loads),
        },
    )


def _governor(seconds: int) -> tuple[float, float, tuple[str, ...]]:
    """The p99 of every armed tick, and the process's share of a core with its MuJoCo arm."""
    sample = swing("so101", seconds)
    source, profile = sample.source(), sample.envelope.profile
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ticks"
        world = World(start=tuple(sample.positions[0]))
        transport = ProcessTransport("jitter", sample.envelope, SimulatedGovernor, world, path)
        loop = HostLoop(sample.envelope, transport, PolicySupervisor.of(source))
        with contextlib.closing(loop):
            loop.connect()
            loop.arm()
            used, began = _cpu_seconds(transport.child.pid), time.monotonic()
            Episode(loop).run()
            load = (_cpu_seconds(transport.child.pid) - used) / (time.monotonic() - began)
            loop.finish()
        rows = np.fromfile(path, np.uint32).reshape(-1, row_words(len(profile.joints)))
    lateness = rows[rows[:, wire.ARMING] > 0, wire.LATENESS]
    return float(np.percentile(lateness, 99)), 100 * load, transport.granted


def _cpu_seconds(process: int) -> float:
    return float(sum(psutil.Process(process).cpu_times()[:2]))


def _cyclictest(seconds: int) -> float:
    # By default it also forbids the processor's idle states, which the governor leaves alone.
    command = ["cyclictest", "-v", "-m", "--laptop", f"-p{PRIORITY}", "-i1000", f"-l{seconds}000"]
    output = run_tool("cyclictest", command, seconds + START_S).stdout
    lateness = re.findall(r"^ *0: *\d+: *(\d+)$", output, re.MULTILINE)
    return float(np.percentile(np.array(lateness, int), 99))


def _bare_loop(seconds: int) -> float:
    with contextlib.closing(Child("an empty loop", _BareLoop)) as child:  # its priority ends too
        return float(child.started().call("measure", seconds, within_s=seconds + START_S))


class _BareLoop:
    def measure(self, seconds: int) -> float:
        claim_real_time()
        lateness, deadline = [], time.monotonic()
        for _ in range(1000 * seconds):
            deadline += 1e-3
            time.sleep(max(deadline - time.monotonic(), 0))
            lateness.append(time.monotonic() - deadline)
        return float(np.percentile(lateness, 99) * 1e6)
