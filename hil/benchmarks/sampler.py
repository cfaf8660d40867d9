"""Milliseconds for one diffusion chunk: our sampler beside torch with diffusers.

Both run the same U-Net weights on one thread, from the same noise, taking turns. The clock is
that thread's CPU time: on a busy machine the wall clock favours whichever call is short enough to
fit in one time slice.
"""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.policies import Observation
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.timing import interleaved_ms
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile

HORIZON, JOINTS, HISTORY, STEPS = 16, 8, 2, 10
SEED = 0
AGREEMENT = 1e-4
NAMES = [f"joint{number}" for number in range(JOINTS)]
LIMITS = {"min": -1, "max": 1, "max_velocity": 1, "max_acceleration": 10, "max_jerk": 1000}
MANIFEST = {
    "kind": "diffusion",
    "model": "model.onnx",
    "horizon": HORIZON,
    "rate_hz": 30,
    "steps": STEPS,
    "joints": NAMES,
    "diffusion": {"clip": 1.0},
}
STATE = np.linspace(-0.5, 0.5, HISTORY * JOINTS).reshape(HISTORY, JOINTS)


@dataclass(frozen=True)
class Size:
    widths: tuple[int, ...]
    quick_rounds: int
    calls: int
    """Consecutive calls of each sampler, so that it is timed with its own weights in the cache."""


SMALL = Size((32, 64, 128), quick_rounds=12, calls=4)
LARGE = Size((224, 448, 896), quick_rounds=6, calls=1)


def measure(quick: bool) -> Result:
    """`ours` and `peer` are for 1.4 M parameters; `details` has that and the 50 M network."""
    small, large = (
        compare(size, size.quick_rounds * (1 if quick else 5)) for size in (SMALL, LARGE)
    )
    return Result(
        ours=small["ours_ms"],
        peer=small["peer_ms"],
        unit="ms",
        peer_name="torch with diffusers",
        details={"small": small, "large": large, "steps": STEPS, "threads": 1},
    )


def compare(size: Size, rounds: int) -> dict[str, Any]:
    """Each sampler's fastest chunk, and its median. Errors are in actions that span -1..1."""
    try:
        from tickguard.app_processor.training.tubes.optimize import seeded
        from tickguard.hil.benchmarks import sampler_unet
    except ImportError as error:
        raise InputError(f"sampler: {error}; pip install 'tickguard[bench]'") from None

    with seeded(SEED), tempfile.TemporaryDirectory() as folder:
        network = sampler_unet.UNet(size.widths, JOINTS, HISTORY).eval()
        sampler_unet.export(network, Path(folder) / "model.onnx", HORIZON, JOINTS, HISTORY)
        ours = _load(Path(folder), int8=size is LARGE)
        exact, plain = _load(Path(folder)), _load(Path(folder), rewrite=False)
    noise = np.random.default_rng(SEED).standard_normal((1, HORIZON, JOINTS))
    calls = {
        "ours": _chunk(ours),
        "peer": sampler_unet.diffusers_sampler(network, noise, STATE, STEPS),
        "float32": _chunk(exact),
        "plain_onnx": _chunk(plain),
    }
    with seeded(SEED):  # for its one thread
        times = interleaved_ms(calls, rounds, size.calls)
        chunks = {name: call() for name, call in calls.items()}
    errors = {name: float(np.abs(chunk - chunks["peer"]).max()) for name, chunk in chunks.items()}
    gate = Manifest.model_validate(MANIFEST).int8_tolerance * (LIMITS["max"] - LIMITS["min"])
    for name, allowed in (("float32", AGREEMENT), ("ours", gate if ours.int8 else AGREEMENT)):
        if not errors[name] <= allowed:
            raise TickguardError(f"sampler: our chunk is {errors[name]:.1e} from diffusers'")
    return {
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "speedup": min(times["peer"]) / min(times["ours"]),
        "median_speedup": statistics.median(times["peer"]) / statistics.median(times["ours"]),
        **{f"{name}_ms": min(taken) for name, taken in times.items()},
        "max_error": errors["ours"],
        "float32_max_error": errors["float32"],
        "int8": ours.int8,
        "int8_error": ours.int8_error,
        "chunks": rounds * size.calls,
    }


def _load(folder: Path, *, int8: bool = False, **keys: object) -> OnnxPolicy:
    joints = [{"name": name, "unit": "rad", **LIMITS} for name in NAMES]
    profile = Profile.model_validate({"name": "bench", "joint": joints})
    manifest = Manifest.model_validate(MANIFEST | keys)
    return OnnxPolicy(folder / "policy.toml", manifest, profile, int8=int8, threads=1)


def _chunk(policy: OnnxPolicy) -> Callable[[], Floats]:
    def call() -> Floats:
        policy.reset(SEED)
        return policy.predict(Observation(state=STATE))

    return call
