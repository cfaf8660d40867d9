"""Small policy folders whose right answers are known in closed form."""

import numpy as np
import onnx
import tomli_w

from tickguard.app_processor.policies import Observation
from tickguard.protocol.robot.profile import Profile

SIX_LINES = {
    "kind": "flow",
    "model": "model.onnx",
    "horizon": 16,
    "rate_hz": 40,
    "steps": 10,
    "joints": ["shoulder", "elbow"],
}
STEPPED = "float[1,16,2] sample, float[1] time, float[1,1,2] state"
# The straight flow from any noise to `state + ramp`.
TO_RAMP = """
    goal = Add(state, ramp)
    gap = Sub(goal, sample)
    left = Sub(one, time)
    out = Div(gap, left)
"""
RAMP = np.arange(16)[:, None] * np.array([0.01, -0.02])


def arm(unit="rad", reach=2.0, names=("shoulder", "elbow")):
    limits = {"max_velocity": reach, "max_acceleration": 20 * reach, "max_jerk": 2000 * reach}
    joints = [{"name": name, "unit": unit, "min": -reach, "max": reach} | limits for name in names]
    return Profile.model_validate({"name": "arm", "joint": joints})


def seen(*rows, **more):
    return Observation(state=np.array(rows, dtype=float), **more)


def save_graph(path, inputs, body, outputs="float[1,16,2] out", **constants):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 18]> g ({inputs}) => ({outputs}) {{ {body} }}'
    )
    for name, value in constants.items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == float else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, path)


def save_manifest(folder, **keys):
    (folder / "policy.toml").write_text(tomli_w.dumps(SIX_LINES | keys))
    return folder


def ramp_flow(folder, **keys):
    """A flow policy whose chunk is `state + RAMP`, in the network's numbers."""
    save_graph(folder / "model.onnx", STEPPED, TO_RAMP, ramp=RAMP, one=1.0)
    return save_manifest(folder, **keys)


def fixed_direct(folder, actions, **keys):
    """A direct policy that always gives `actions`."""
    shape = f"float[1,{len(actions)},{len(actions[0])}] out"
    body = "sum = ReduceSum(state) nought = Mul(sum, zero) out = Add(actions, nought)"
    values = np.array([actions], dtype=float)
    save_graph(folder / "model.onnx", "float[1,1,J] state", body, shape, actions=values, zero=0.0)
    return save_manifest(folder, **{"kind": "direct", "horizon": len(actions)} | keys)


def echo_direct(folder, history=1, width=2, **keys):
    """A direct policy whose chunk is the state that it was fed."""
    shape = f"float[1,{history},{width}]"
    save_graph(folder / "model.onnx", f"{shape} state", "out = Identity(state)", f"{shape} out")
    return save_manifest(folder, **{"kind": "direct", "horizon": history} | keys)
