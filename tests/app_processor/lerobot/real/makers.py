"""Small checkpoints with random weights, written by LeRobot itself."""

import json

import numpy as np
import torch
import torchvision
from lerobot.configs.types import FeatureType, NormalizationMode, PolicyFeature
from lerobot.policies.factory import get_policy_class, make_policy_config, make_pre_post_processors
from torchvision.models.resnet import BasicBlock, ResNet

from tickguard.app_processor.policies.base import Observation
from tickguard.protocol.robot.profile import Profile

LIMITS = {"min": -2, "max": 2, "max_velocity": 4, "max_acceleration": 60, "max_jerk": 6000}
ARM = Profile(name="arm", joint=[{"name": name, "unit": "rad", **LIMITS} for name in "abc"])
SIZE = (64, 96)
DECLARED = {"rate": 25, "joints": ["c.pos", "a.pos", "b.pos"], "units": ["deg"]}
ORDER = [2, 0, 1]
SMALL = {
    "act": {
        "chunk_size": 10,
        "n_action_steps": 10,
        "dim_model": 32,
        "dim_feedforward": 32,
        "n_heads": 2,
        "n_encoder_layers": 1,
        "n_vae_encoder_layers": 1,
    },
    "diffusion": {
        "horizon": 8,
        "n_action_steps": 7,
        "down_dims": (16, 32),
        "diffusion_step_embed_dim": 16,
        "spatial_softmax_num_keypoints": 8,
    },
    "vqbet": {
        "n_obs_steps": 3,
        "crop_shape": None,
        "gpt_n_layer": 1,
        "gpt_input_dim": 32,
        "gpt_output_dim": 32,
        "gpt_hidden_dim": 32,
        "vqvae_embedding_dim": 8,
    },
}


def _resnet10(weights, **rest):
    assert weights is None, "backbone weights would have been downloaded"
    return ResNet(BasicBlock, [1, 1, 1, 1], **rest)


# LeRobot looks its backbone up by name. One block a stage halves ResNet-18's cost.
torchvision.models.resnet10 = _resnet10


def statistics(cameras, spread=(40.0, 30.0, 20.0)):
    def of(centre, radius):
        centre, radius = torch.tensor(centre), torch.tensor(radius)
        ends = {"min": -1, "max": 1, "q01": -0.9, "q99": 0.8, "q10": -0.6, "q90": 0.7, "mean": 0.1}
        return {"std": radius / 2} | {key: centre + end * radius for key, end in ends.items()}

    image = of([[[0.4]], [[0.5]], [[0.6]]], [[[0.5]], [[0.4]], [[0.3]]])
    joints = {"observation.state": of([10.0, -20, 5], spread), "action": of([12.0, -15, 0], spread)}
    return joints | {f"observation.images.{name}": image for name in cameras}


class Trained:
    """A policy in memory, and the checkpoint that it saved."""

    def __init__(self, folder, kind, cameras=("top",), modes=None, stats=None, width=3, **options):
        torch.manual_seed(0)
        image = PolicyFeature(FeatureType.VISUAL, (3, *SIZE))
        self.config = make_policy_config(
            kind,
            input_features={"observation.state": PolicyFeature(FeatureType.STATE, (width,))}
            | {f"observation.images.{name}": image for name in cameras},
            output_features={"action": PolicyFeature(FeatureType.ACTION, (width,))},
            device="cpu",
            vision_backbone="resnet10",
            pretrained_backbone_weights=None,
            **SMALL[kind] | options,
        )
        for key, mode in (modes or {}).items():
            self.config.normalization_mapping[key] = NormalizationMode(mode)
        self.folder, self.cameras, self.stats = folder, cameras, stats or statistics(cameras)
        self.policy = get_policy_class(kind)(self.config).eval()
        self.before, self.after = make_pre_post_processors(self.config, dataset_stats=self.stats)
        self.save()

    def save(self):
        for part in (self.policy, self.before, self.after):
            part.save_pretrained(self.folder)
        # As a checkpoint comes from a training machine.
        edit(self.folder / "config.json", device="cuda", pretrained_backbone_weights="IMAGENET")
        pipeline = self.folder / "policy_preprocessor.json"
        pipeline.write_text(pipeline.read_text().replace('"cpu"', '"cuda"'))

    def observation(self):
        rng, history = np.random.default_rng(7), self.config.n_obs_steps
        shape = (history, *SIZE, 3)
        images = {name: rng.integers(0, 256, shape, dtype=np.uint8) for name in self.cameras}
        return Observation(state=rng.uniform(-0.3, 0.3, (history, 3)), images=images)

    def rollout(self, observation, rows, seed=0, **options):
        """What LeRobot's own control loop would command, as the robot's positions."""
        self.policy.reset()
        for row, state in enumerate(observation.state):
            batch = {"observation.state": torch.tensor(np.degrees(state[ORDER])).float()}
            for name, frames in observation.images.items():
                pixels = torch.tensor(frames[row]).permute(2, 0, 1) / 255
                batch[f"observation.images.{name}"] = pixels
            batch = self.before(batch)
            getattr(self.policy, "_queues", {}).get("action", []).clear()
            torch.manual_seed(seed)
            actions = [self.policy.select_action(dict(batch), **options)]
        actions += [self.policy.select_action(dict(batch)) for _ in range(rows - 1)]
        degrees = torch.cat([self.after(action) for action in actions]).numpy()
        return np.radians(degrees)[:, np.argsort(ORDER)]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
