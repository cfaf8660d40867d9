"""Importing LeRobot, which only its checkpoints need."""

import importlib
from pathlib import Path

from tickguard.protocol.errors import InputError


def require_lerobot(checkpoint: Path) -> None:
    """Import LeRobot, or say what to install."""
    try:
        importlib.import_module("lerobot.policies.factory")
        importlib.import_module("lerobot.processor")
    except ImportError as error:
        raise InputError(
            f"{checkpoint}: a LeRobot checkpoint needs LeRobot 0.4 or later ({error}); install "
            "tickguard beside the LeRobot that trained it, or run: pip install 'lerobot[diffusion]'"
        ) from None
