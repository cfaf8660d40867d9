import signal
from contextlib import closing

import numpy as np
import pytest

from tests.app_processor.policies.folders import arm, save_graph, save_manifest, seen
from tickguard.app_processor.policies import process as policy_process
from tickguard.app_processor.policies.process import ProcessPolicy
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.profile import Timing

# It asks for as many floats as its state says.
GREEDY = """
    most = ReduceMax(state) flat = Reshape(most, one) count = Cast<to=7>(flat)
    heap = ConstantOfShape(count) grown = Add(heap, flat) sum = ReduceSum(grown)
    out = Add(state, sum)
"""


@pytest.fixture
def policy(tmp_path):
    save_graph(
        tmp_path / "model.onnx", "float[1,1,2] state", GREEDY, "float[1,1,2] out", one=np.array([1])
    )
    folder = save_manifest(tmp_path, kind="direct", horizon=1)
    profile = arm().model_copy(update={"timing": Timing(lease_ms=20)})
    with closing(ProcessPolicy(str(folder), profile, memory_mb=250)) as policy:
        assert policy.predict(seen([1, 0])).tolist() == [[2, 1]]
        yield policy


def test_a_policy_that_outgrows_its_memory_is_killed(policy):
    def grow():
        policy.predict(seen([70e6, 0]))
        policy.predict(seen([1, 0]))

    with pytest.raises(TickguardError, match="more than its 250 MB"):
        grow()
    assert policy.child.wait(60) == -signal.SIGKILL


def test_a_policy_that_hangs_is_killed(policy):
    policy.reset(0)
    policy.child.signal(signal.SIGSTOP)
    with pytest.raises(TickguardError, match=f"it hung for {0.02 + policy_process.SPARE_S:g} s"):
        policy.predict(seen([1, 0]))
    assert policy.child.wait(60) == -signal.SIGKILL
