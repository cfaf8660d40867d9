"""`tubes.toml`: the shape of a forecaster, its calibration, and its throttle thresholds."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import tomli_w
from pydantic import Field, PositiveFloat, model_validator

from tickguard.app_processor.forecasting.tubes.calibration import LEVELS
from tickguard.app_processor.motion.throttle import SLOWEST
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import Table

FILE_NAME = "tubes.toml"
MODES, STEP, HEAD = "modes.onnx", "step.onnx", "head.onnx"
MAX_MODES = 32
MAX_SIZE = 1024  # numbers in one trajectory
RELEASE = 0.9  # a hold ends below this share of its threshold, so that it does not chatter
FIRST_NOISE, LAST_NOISE = 3.0, 0.2  # of the sampler, in standard deviations of the data

Passes = Annotated[int, Field(ge=1, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]


class Caution(Table):
    """Thresholds for slowing and holding. Widths are shares of a range; entropies are in nats."""

    slow_width: PositiveFloat | None = None
    hold_width: PositiveFloat | None = None
    slow_entropy: PositiveFloat | None = None
    hold_entropy: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for name in ("width", "entropy"):
            slow, hold = getattr(self, f"slow_{name}"), getattr(self, f"hold_{name}")
            if slow and hold and slow >= hold:
                raise ValueError(f"slow_{name}: {slow:g} should be below hold_{name} ({hold:g})")
        return self

    def speed(self, width: float, entropy: float, holding: bool) -> float:
        """The share of its own speed at which a policy should play; 0 is a hold."""
        speed = 1.0
        for value, slow, hold in (
            (width, self.slow_width, self.hold_width),
            (entropy, self.slow_entropy, self.hold_entropy),
        ):
            if hold and not value < hold * (RELEASE if holding else 1):
                return 0.0
            if slow and not value <= slow:
                speed = min(speed, max(SLOWEST, slow / value))
        return speed


class TubeManifest(Table):
    version: Literal[1] = 1
    step_s: float = Field(ge=1e-3, le=3600)
    keep: int = Field(ge=1, le=MAX_MODES)
    passes: Passes
    scales: tuple[Annotated[float, Field(ge=1e-3, le=1e3)], ...] = Field(min_length=1)
    """The calibration factor on the standard deviations of each step."""
    coverage: tuple[Share, ...] = Field((), max_length=len(LEVELS))
    """The share of the calibration split in each region of `LEVELS`. Empty if uncalibrated."""
    caution: Caution = Caution()

    def write(self, folder: Path) -> None:
        text = tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))
        (folder / FILE_NAME).write_text(text, encoding="utf-8")


def noise_levels(passes: int) -> Floats:
    """The noise before each DDIM step, and 0 after the last."""
    return np.append(np.geomspace(FIRST_NOISE, LAST_NOISE, passes), 0.0)
