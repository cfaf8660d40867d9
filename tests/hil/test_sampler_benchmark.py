import json
import sys

import pytest

from tickguard.hil.benchmarks import lerobot, sampler
from tickguard.protocol.errors import InputError


def test_a_whole_unet_chunk_matches_torch_with_diffusers(recwarn):
    figures = sampler.compare(sampler.SMALL, rounds=1)
    assert 1.3e6 < figures["parameters"] < 1.5e6
    assert figures["max_error"] < 1e-4
    assert figures["speedup"] == figures["peer_ms"] / figures["ours_ms"]
    assert json.loads(json.dumps(figures)) == figures
    assert not [warning for warning in recwarn if "running as exported" in str(warning.message)]


@pytest.mark.parametrize(
    ("python", "cause"), [(sys.executable, "has no lerobot"), ("./gone", "No such")]
)
def test_a_python_without_lerobot_is_named(monkeypatch, python, cause):
    monkeypatch.setenv("TICKGUARD_LEROBOT_PYTHON", python)
    with pytest.raises(InputError, match=cause):
        lerobot.measure(quick=True)
