"""Samples as a file holds them, before units and timing are settled."""

from dataclasses import dataclass

import numpy as np

from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError

MAX_SAMPLES = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Recording:
    """The columns that drive the robot's joints, in the robot's order and the file's units."""

    source: str
    """Opens every message: the file, and the episode if there is one."""
    columns: tuple[str, ...]
    values: Floats
    rows: Ints
    """The number by which the user finds each sample in the file."""
    time_column: str = "time"
    times: Floats | None = None
    stated_rate_hz: float | None = None
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.values) < 2:
            raise InputError(f"{self.source}: it needs at least 2 samples, not {len(self.values)}")
        self._check_finite(self.values, self.columns)
        if self.times is not None:
            self._check_finite(self.times[:, None], (self.time_column,))

    def _check_finite(self, values: Floats, columns: tuple[str, ...]) -> None:
        if not np.isfinite(values).all():
            sample, column = np.argwhere(~np.isfinite(values))[0]
            cause = f"{values[sample, column]} is not a finite number"
            raise cell_error(self.source, self.rows[sample], columns[column], cause)


def cell_error(source: str, row: int, column: str, cause: str) -> InputError:
    return InputError(f"{source}: row {row}, column '{column}': {cause}")


def check_size(source: str, samples: float) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{source}: more than the limit of {MAX_SAMPLES:,} samples")
