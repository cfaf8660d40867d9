"""SmolVLA, pi0 and pi0.5 as LeRobot fine-tunes them, but with narrow layers and random weights."""

import numpy as np
import torch
import transformers
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.policies.factory import get_policy_class, make_policy_config, make_pre_post_processors
from lerobot.policies.pi0 import modeling_pi0
from lerobot.policies.pi05 import modeling_pi05
from lerobot.policies.utils import prepare_observation_for_inference
from lerobot.processor.rename_processor import rename_stats
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.app_processor.lerobot.real.makers import ORDER, statistics
from tickguard.app_processor.policies.base import Observation

TASK = "pick up the cube"
LAYER = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
WORDS = ["<unk>", "<pad>", "<image>", "<fake>", "<global>", *TASK.split(), *map(str, range(256))]


def _narrow_gemma(module):
    """LeRobot writes PaliGemma's sizes into its code, so they are cut down on their way in."""
    whole, expert = module.PaliGemmaForConditionalGenerationWithPiGemma, module.PiGemmaForCausalLM

    def narrow_whole(config):
        config.text_config.vocab_size = len(WORDS)
        config.vision_config.update(LAYER | {"num_hidden_layers": 1, "projection_dim": 32})
        return whole(config=config)

    def narrow_expert(config):
        config.vocab_size = len(WORDS)
        return expert(config=config)

    module.PaliGemmaForConditionalGenerationWithPiGemma = narrow_whole
    module.PiGemmaForCausalLM = narrow_expert
    module.get_gemma_config = lambda _: module.GemmaConfig(32, 2, 32, 8, 1, 8)


_narrow_gemma(modeling_pi0)
_narrow_gemma(modeling_pi05)


def _write_base(folder):
    """What would come from the Hub: a tokenizer, and SmolVLM's configuration."""
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"image_token": "<image>", "fake_image_token": "<fake>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        extra_special_tokens=special | {"global_image_token": "<global>"},
    )
    transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(), tokenizer, transformers.SmolVLMVideoProcessor()
    ).save_pretrained(folder)
    text = {"vocab_size": len(WORDS), "num_key_value_heads": 1, "head_dim": 16, "pad_token_id": 1}
    transformers.SmolVLMConfig(
        text_config=LAYER | text | {"num_hidden_layers": 2},
        vision_config=LAYER | {"num_hidden_layers": 1, "image_size": 64, "patch_size": 16},
        pad_token_id=1,
    ).save_pretrained(folder)
    return str(folder)


class Tuned:
    """As in `lerobot-train`, the inputs stay the base model's and the statistics are the data's."""

    def __init__(self, folder, kind, cameras, renames=None, *, state=32, padded=False, **options):
        torch.manual_seed(0)
        base = _write_base(folder / "base")
        if kind == "smolvla":
            options |= {"vlm_model_name": base, "resize_imgs_with_padding": (64, 64)}
            options |= {"num_vlm_layers": 2, "num_steps": 2}
        else:
            options |= {"text_tokenizer_name": base, "image_resolution": (28, 28)}
            options |= {"num_inference_steps": 2, "tokenizer_max_length": 48}
        image = PolicyFeature(FeatureType.VISUAL, (3, 256, 256))
        self.config = make_policy_config(
            kind,
            input_features={"observation.state": PolicyFeature(FeatureType.STATE, (state,))}
            | {f"observation.images.camera{number}": image for number in (1, 2, 3)},
            output_features={"action": PolicyFeature(FeatureType.ACTION, (32 if padded else 3,))},
            device="cpu",
            chunk_size=5,
            n_action_steps=5,
            **options,
        )
        renames = {
            f"observation.images.{old}": f"observation.images.{new}"
            for old, new in (renames or {}).items()
        }
        stats = rename_stats(statistics(cameras), renames)
        self._padding = 29 * padded
        for key in ("observation.state", "action"):
            stats[key] = {
                name: torch.nn.functional.pad(values, (0, self._padding))
                for name, values in stats[key].items()
            }
        self.folder, self.cameras = folder / "tuned", cameras
        self.policy = get_policy_class(kind)(self.config).eval()
        self.before, self.after = make_pre_post_processors(self.config, dataset_stats=stats)
        self.before.steps[0].rename_map = renames
        for part in (self.policy, self.before, self.after):
            part.save_pretrained(self.folder)

    def observation(self):
        rng = np.random.default_rng(7)
        images = {name: rng.integers(0, 256, (1, 48, 80, 3), np.uint8) for name in self.cameras}
        return Observation(state=rng.uniform(-0.3, 0.3, (1, 3)), images=images, task=TASK)

    def rollout(self, observation):
        """What LeRobot's own control loop would command, as the robot's positions."""
        state = np.pad(np.degrees(observation.state[0, ORDER]), (0, self._padding))
        frame = {f"observation.images.{name}": rows[0] for name, rows in observation.images.items()}
        frame["observation.state"] = state.astype(np.float32)
        batch = self.before(prepare_observation_for_inference(frame, torch.device("cpu"), TASK))
        self.policy.reset()
        torch.manual_seed(0)
        actions = [self.after(self.policy.select_action(dict(batch))) for _ in range(5)]
        return np.radians(torch.cat(actions).numpy())[:, np.argsort(ORDER)]
