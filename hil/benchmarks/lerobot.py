"""Milliseconds from two cameras' frames to a chunk: an imported checkpoint beside LeRobot itself.

LeRobot needs another Python than tickguard's tests, so both are timed in a process of the Python
that `TICKGUARD_LEROBOT_PYTHON` names, or else of this one.
"""

import json
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.child import Process
from tickguard.protocol.errors import InputError

PATIENCE_S = 1800.0


def measure(quick: bool) -> Result:
    """`ours` and `peer` are for ACT. Unless `quick`, `details` has Diffusion too, and int8."""
    with tempfile.TemporaryDirectory() as folder:
        kinds = ["act"] if quick else ["act", "diffusion"]
        found = {kind: ask_peer(__name__, kind, folder, *["--quick"] * quick) for kind in kinds}
    return Result(
        ours=found["act"]["ours_ms"],
        peer=found["act"]["peer_ms"],
        unit="ms",
        peer_name="LeRobot",
        details=found | {"threads": 1},
    )


def ask_peer(module: str, *arguments: str | Path) -> dict[str, Any]:
    """What `MODULE_peer` prints in LeRobot's Python."""
    bench = module.rpartition(".")[2]
    python = os.environ.get("TICKGUARD_LEROBOT_PYTHON") or sys.executable
    with tempfile.TemporaryDirectory() as folder:
        # That Python gets this copy of tickguard, and none of the packages beside it.
        Path(folder, "tickguard").symlink_to(Path(__file__).absolute().parents[2])
        environment = {"PYTHONPATH": folder, "HF_HUB_OFFLINE": "1"}
        command = [python, "-Pm", f"{module}_peer", *arguments]
        try:
            child = Process(f"bench {bench}", command, speaks=True, environment=environment)
        except OSError as error:
            raise InputError(f"TICKGUARD_LEROBOT_PYTHON: {python}: {error.strerror}") from None
        with closing(child):
            found: dict[str, Any] = json.loads(child.read_line(PATIENCE_S))
    if missing := found.get("missing"):
        raise InputError(
            f"bench {bench}: {python} has no {missing}; set TICKGUARD_LEROBOT_PYTHON to a "
            "Python with lerobot[dataset,diffusion] and tickguard's dependencies"
        )
    return found
