"""Training a policy for a benchmark."""

import tempfile
import time
from pathlib import Path

from tickguard.app_processor.policies import Policy, load_policy
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.job import train_policy
from tickguard.app_processor.training.recipe import Recipe


def train_and_load(examples: Examples, recipe: Recipe) -> tuple[Policy, float]:
    """The policy, exported and loaded as a run loads it, and the CPU seconds of its training."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        train_policy(examples, recipe, Path(folder), device="cpu")
        cpu_s = time.process_time() - began
        return load_policy(Path(folder), examples.profile), cpu_s
