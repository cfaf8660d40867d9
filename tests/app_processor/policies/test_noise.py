import numpy as np
import pytest

from tests.app_processor.policies.folders import arm, save_graph, save_manifest, seen
from tickguard.app_processor.policies import load_policy
from tickguard.protocol.errors import InputError


def echo_noise(folder, port="float[1,16,2]", name="dice"):
    save_graph(folder / "model.onnx", f"{port} dice", "out = Identity(dice)", f"{port} out")
    return save_manifest(folder, kind="direct", seams="none", inputs={"noise": name})


def test_noise_is_seeded_and_in_flight_lasts_for_one_chunk(tmp_path):
    policy = load_policy(echo_noise(tmp_path), arm())
    # Each call also draws a sample, which a direct graph does not take.
    first, _, second, _, _, third = np.random.default_rng(3).standard_normal((6, 16, 2))
    policy.reset(3)
    plan = np.zeros((4, 2))
    for time, planned, expected in (
        (1.0, None, first),
        (1.1, None, second),
        (1.49, plan, second),
        (1.51, plan, third),
    ):
        chunk = policy.predict(seen([0, 0], time=time, planned=planned))
        assert chunk == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"name": "die"}, "no input 'die'"), ({"port": "float[1,N,2]"}, "not floats of fixed shape")],
)
def test_a_noise_input_that_cannot_be_fed_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=f"inputs: noise: .*{message}"):
        load_policy(echo_noise(tmp_path, **keys), arm())
