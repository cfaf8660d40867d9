"""The keys of a recipe's `tubes` table."""

from typing import Self

from pydantic import Field, model_validator

from tickguard.app_processor.forecasting.tubes.manifest import MAX_MODES, Caution, Passes


class TubeKeys(Caution):
    """docs/tubes.md describes each."""

    modes: int = Field(default=6, ge=1, le=MAX_MODES)
    keep: int = Field(default=3, ge=1, le=MAX_MODES)
    passes: Passes = 5
    information: float = Field(default=0.12, ge=0, le=100)
    usage_start: float = Field(default=0.20, ge=0, le=100)
    usage_end: float = Field(default=0.02, ge=0, le=100)

    bandwidth: int = Field(default=2, ge=0, le=16)
    rank: int = Field(default=4, ge=0, le=64)
    teacher_noise: float = Field(default=0.3, ge=0.05, le=1)
    """In standard deviations of the data. A higher level sees more of a mode than its peak."""
    probes: int = Field(default=2, ge=1, le=64)
    head_share: float = Field(default=0.4, gt=0, le=100)
    """The head's training steps, for each of the backbone's."""
    calibrate: bool = True

    @model_validator(mode="after")
    def _check_keep(self) -> Self:
        if self.keep > self.modes:
            raise ValueError(f"keep: {self.keep} is more than modes ({self.modes})")
        return self
