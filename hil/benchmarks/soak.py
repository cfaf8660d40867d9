"""The daemon for half an hour of kills, hangs, unplugging and a full disk."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil  # noqa: F401  (so that a missing extra is named here, and not in the child)

from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.child import run_tool
from tickguard.protocol.errors import InputError, TickguardError

SECONDS = 1800


def private_mounts() -> list[str] | None:
    """The command prefix under which a process may mount a small disk that only it can see."""
    # As root it keeps the right to real-time priority, which a user namespace would take.
    for prefix in (["unshare", "--mount"], ["unshare", "--mount", "--map-root-user"]):
        if shutil.which("unshare") and not run_tool("unshare", [*prefix, "true"], 60).returncode:
            return prefix
    return None


def measure(quick: bool) -> Result:
    """A quick one has each disturbance once, and is too short to judge growth."""
    if (prefix := private_mounts()) is None:
        raise InputError("bench soak: it needs Linux, and the right to run `unshare --mount`")
    folder = Path(tempfile.mkdtemp(prefix="tickguard-soak-"))
    command = [*prefix, sys.executable, "-Pm", "tickguard.hil.soak", str(folder)]
    command.append(str(0 if quick else SECONDS))
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False, timeout=3 * SECONDS)
    (folder / "result.json").write_bytes(done.stdout)
    if done.returncode:
        raise TickguardError(f"bench soak: it did not finish; see {folder}")
    details = json.loads(done.stdout)
    if details["failures"]:
        raise TickguardError(f"bench soak: {'; '.join(details['failures'])}; see {folder}")
    shutil.rmtree(folder)
    early, late = details["early_and_late"]["memory_mb"]
    return Result(
        ours=late,
        peer=early,
        unit="MB resident at the end",
        peer_name="the same daemon early on",
        details=details | {"cores": os.cpu_count()},
    )
