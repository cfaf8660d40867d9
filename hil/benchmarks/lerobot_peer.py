"""The part of `bench lerobot` that runs in LeRobot's Python. It prints one line of JSON."""

import json
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

FRAME = (480, 640)
CAMERAS = ("front", "wrist")
STEPS = 10  # LeRobot's default of 100 would take it most of a minute for each chunk


def compare(kind: str, folder: Path, rounds: int, int8: bool, **options: Any) -> dict[str, Any]:
    """Each one's fastest chunk on one thread. `options` replace defaults of LeRobot's."""
    import numpy as np
    import torch

    from tickguard.app_processor.lerobot.importing import import_checkpoint
    from tickguard.app_processor.policies import Observation, load_policy
    from tickguard.hil.benchmarks.timing import interleaved_ms
    from tickguard.protocol.robot.envelope import load_profile

    torch.set_num_threads(1)
    torch.manual_seed(0)
    profile, rng = load_profile("so101"), np.random.default_rng(0)
    frames = {name: rng.integers(0, 256, (*FRAME, 3), np.uint8) for name in CAMERAS}
    seen = {f"observation.images.{name}": frame for name, frame in frames.items()}
    seen |= {"observation.state": profile.home.astype(np.float32)}
    peer, parameters = _lerobot_policy(kind, folder / "checkpoint", profile, options)
    imported = import_checkpoint(
        folder / "checkpoint",
        profile,
        folder / "ours",
        rate=30,
        joints=profile.names,
        units=["rad"],
    )
    policies: dict[str, Any] = {"ours": load_policy(folder / "ours", profile, seams="none")}
    if int8:
        policies["int8"] = load_policy(folder / "ours", profile, seams="none", int8=True)
    images = {name: frame[None] for name, frame in frames.items()}
    observation = Observation(state=profile.home[None], images=images)
    calls = {name: partial(policy.predict, observation) for name, policy in policies.items()}
    times = interleaved_ms(calls | {"peer": partial(peer, seen)}, rounds, 1)
    return {
        "parameters": parameters,
        "speedup": min(times["peer"]) / min(times["ours"]),
        "median_speedup": float(np.median(times["peer"]) / np.median(times["ours"])),
        **{f"{name}_ms": min(taken) for name, taken in times.items()},
        **({key: getattr(policies["int8"], key) for key in ("int8", "int8_error")} if int8 else {}),
        "parity_error": imported.error,
        "steps": policies["ours"].steps,
        "chunks": rounds,
    }


def _lerobot_policy(
    kind: str, folder: Path, profile: Any, options: dict[str, Any]
) -> tuple[Callable[[dict[str, Any]], object], int]:
    """Save a checkpoint of random weights. Give LeRobot's own call for a chunk, and the size."""
    import torch
    from lerobot.configs.types import FeatureType, PolicyFeature
    from lerobot.policies import factory
    from lerobot.policies.utils import prepare_observation_for_inference

    joints, keys = (len(profile.joints),), [f"observation.images.{name}" for name in CAMERAS]
    config = factory.make_policy_config(
        kind,
        input_features={"observation.state": PolicyFeature(FeatureType.STATE, joints)}
        | dict.fromkeys(keys, PolicyFeature(FeatureType.VISUAL, (3, *FRAME))),
        output_features={"action": PolicyFeature(FeatureType.ACTION, joints)},
        device="cpu",
        pretrained_backbone_weights=None,
        **({"num_inference_steps": STEPS} if kind == "diffusion" else {}) | options,
    )
    low, high = torch.tensor(profile.lower).float(), torch.tensor(profile.upper).float()
    pose = {"min": low, "max": high, "mean": (low + high) / 2, "std": (high - low) / 4}
    image = {"mean": torch.full((3, 1, 1), 0.45), "std": torch.full((3, 1, 1), 0.22)}
    statistics = {"observation.state": pose, "action": pose} | dict.fromkeys(keys, image)
    policy = factory.get_policy_class(kind)(config).eval()
    before, after = factory.make_pre_post_processors(config, dataset_stats=statistics)
    for part in (policy, before, after):
        part.save_pretrained(folder)

    def call(seen: dict[str, Any]) -> object:
        policy.reset()  # with no action queued, it computes a chunk
        with torch.inference_mode():
            batch = prepare_observation_for_inference(dict(seen), torch.device("cpu"))
            return after(policy.select_action(before(batch)))

    return call, sum(weight.numel() for weight in policy.parameters())


def main(kind: str, folder: str, *quick: str) -> dict[str, Any]:
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
            return compare(kind, Path(folder, kind), 5 if quick else 10, int8=not quick)
    except ModuleNotFoundError as error:
        return {"missing": error.name}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])), flush=True)
