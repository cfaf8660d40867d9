"""Samples as a file holds them, before unit conversion and resampling."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tickguard.protocol.arrays import Floats, Image, Ints
from tickguard.protocol.errors import InputError

MAX_SAMPLES = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Recording:
    """The columns that drive the robot's joints, in the robot's order and the file's units.

    In an episode to train on, the actions' columns are followed by the states'.
    """

    source: str
    """The prefix of every message: the file, and the episode if there is one."""
    columns: tuple[str, ...]
    values: Floats
    rows: Ints
    """Each sample's row number in the file, for messages."""
    time_column: str = "time"
    times: Floats | None = None
    stated_rate_hz: float | None = None
    warnings: tuple[str, ...] = ()
    cameras: Mapping[str, Callable[[], Iterator[Image]]] = field(default_factory=dict)
    """By camera name, a function that decodes one frame for each row."""
    units: str | None = None
    """As for `--units`, if the file declares its own."""
    control: NDArray[np.str_] | None = None
    """Who gave each row, `policy` or `operator`, if the file tells."""
    corrected: bool = False
    """Whether a policy had control in it, other than a script's demonstration."""
    outcome: str | None = None
    evaluated: bool = False
    """Whether it is of an evaluation, where a policy is on trial and is no teacher."""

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
