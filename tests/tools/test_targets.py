"""The fuzzer's targets on its seeds, and on every input that ever failed one."""

from pathlib import Path

import pytest

from tests.tools.targets import TARGETS, seeds

FINDINGS = Path(__file__).parents[1] / "fixtures" / "fuzz"
COUNTS = {"frames": 5, "messages": 30, "obstacles": 10, "servos": 60, "formulas": 3}


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_findings(name):
    found = [path.read_bytes() for path in sorted(FINDINGS.glob(f"{name}-*"))]
    for data in found + seeds(name, COUNTS[name]):
        TARGETS[name](data)
