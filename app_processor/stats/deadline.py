"""Whether an iterative decoder's call fits its period, from quoted timings."""

from dataclasses import dataclass
from typing import Self

from tickguard.protocol.errors import InputError

MAX_VALUE = 1e9


@dataclass(frozen=True)
class Deadline:
    """Compute time only. The link and the scheduler add to it."""

    latency_ms: float
    period_ms: float
    spare_ms: float  # negative if the call overruns

    @classmethod
    def of(cls, encoder_ms: float, pass_ms: float, steps: int, rate_hz: float) -> Self:
        for name, value, least in (
            ("--encoder-ms", encoder_ms, 0),
            ("--pass-ms", pass_ms, 0),
            ("--rate", rate_hz, 1 / MAX_VALUE),
        ):
            if not least <= value <= MAX_VALUE:
                raise InputError(f"{name}: should be {least:g} to {MAX_VALUE:g}, not {value:g}")
        latency, period = encoder_ms + steps * pass_ms, 1000 / rate_hz
        return cls(latency, period, period - latency)
