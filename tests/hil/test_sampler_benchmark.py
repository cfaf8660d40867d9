import json

from tickguard.hil.benchmarks import sampler


def test_a_whole_unet_chunk_matches_torch_with_diffusers(recwarn):
    figures = sampler.compare(sampler.SMALL, rounds=1)
    assert 1.3e6 < figures["parameters"] < 1.5e6
    assert figures["max_error"] < 1e-4 < figures["int8_max_error"]
    assert figures["speedup"] == figures["peer_ms"] / figures["ours_ms"]
    assert json.loads(json.dumps(figures)) == figures
    assert not [warning for warning in recwarn if "running as exported" in str(warning.message)]
