import os
import subprocess
import sys
import threading
import time

import numpy as np
import onnxruntime
import pytest

from tests.app_processor.policies.folders import RAMP, arm, ramp_flow, save_graph, seen
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.sessions import Session, choose_device


def test_other_threads_run_while_a_graph_does(tmp_path):
    save_graph(tmp_path / "m.onnx", "float[400,400] x", "y = MatMul(x, x)", "float[400,400] y")
    x = np.ones((400, 400), np.float32)
    call = Session(tmp_path / "m.onnx", "m").bind({"x": x}, {"y": x.copy()})
    beats, done = [], threading.Event()

    def beat():
        while not done.is_set():
            beats.append(None)
            time.sleep(0.0001)

    # Without forced switches, the other thread runs only if this one gives the GIL up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=beat)
    try:
        thread.start()
        before = len(beats)
        for _ in range(2000):
            call()
            if len(beats) > before:
                break
        after = len(beats)
    finally:
        done.set()
        sys.setswitchinterval(interval)
        thread.join()
    assert after > before


def test_workers_are_few_and_do_not_spin(tmp_path):
    options = load_policy(ramp_flow(tmp_path), arm()).network.model._session.get_session_options()
    assert options.intra_op_num_threads == 1
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"


def test_tensorrt_falls_back_to_cuda_before_the_cpu(monkeypatch):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    assert choose_device("cuda") == "cuda"
    with pytest.warns(UserWarning, match="falling back to CUDA"):
        assert choose_device("tensorrt") == "cuda"


def test_mps_stands_for_coreml_and_falls_back_like_it(monkeypatch):
    providers = ["CoreMLExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    with pytest.warns(UserWarning, match="trying coreml"):
        assert choose_device("mps") == "coreml"
    del providers[0]
    with pytest.warns(UserWarning, match="trying coreml|falling back to CPU") as told:
        assert choose_device("mps") == "cpu"
    assert len(told) == 2


@pytest.fixture
def stand_in_gpu(monkeypatch):
    """A build that lists CUDA. Its sessions run on the CPU, and report the providers in `used`."""
    used = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    listed = used.copy()

    class OnCpu(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers):
            super().__init__(model, options, providers[-1:])

        def get_providers(self):
            return used

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    monkeypatch.setattr(onnxruntime, "InferenceSession", OnCpu)
    return used


@pytest.mark.filterwarnings("error")
def test_an_accelerator_sees_each_new_observation(tmp_path, stand_in_gpu):
    policy = load_policy(ramp_flow(tmp_path), arm(), device="cuda")
    assert policy.network.model.device == "cuda"
    for pose in ([0, 0], [1, -1]):
        np.testing.assert_allclose(policy.predict(seen(pose)), pose + RAMP, atol=1e-5)


def test_an_accelerator_that_does_not_start_is_announced(tmp_path, stand_in_gpu):
    del stand_in_gpu[0]
    with pytest.warns(UserWarning, match="cuda did not start; falling back to CPU"):
        assert load_policy(ramp_flow(tmp_path), arm(), device="cuda").device == "cpu"


def test_cuda_from_pip_is_loaded_first_and_its_complaints_stay_off_standard_output(
    tmp_path, stand_in_gpu, monkeypatch, capsys
):
    class Complaining(onnxruntime.InferenceSession):
        def __init__(self, *arguments):
            print("EP Error")
            super().__init__(*arguments)

    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("no cuDNN"), raising=False)
    monkeypatch.setattr(onnxruntime, "InferenceSession", Complaining)
    save_graph(tmp_path / "m.onnx", "float[1] x", "y = Neg(x)", "float[1] y")
    Session(tmp_path / "m.onnx", "m", "cuda")
    assert capsys.readouterr() == ("", "no cuDNN\nEP Error\n")


BEFORE_ONNX_RUNTIME = """
import os, sys

def stop_there(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(stop_there)
import {}
"""


@pytest.mark.parametrize("module", ["policies.onnx_policy", "forecasting.tubes.forecaster"])
def test_telemetry_is_off_before_onnx_runtime_loads(module):
    script = BEFORE_ONNX_RUNTIME.format(f"tickguard.app_processor.{module}")
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1\n"
