"""A call of an iterative decoder against its period, for hardware that is not at hand."""

from dataclasses import dataclass
from typing import Self

from tickguard.protocol.errors import InputError

MOST = 1e9


@dataclass(frozen=True)
class Deadline:
    """Computing alone: the link and the scheduler come on top."""

    latency_ms: float
    period_ms: float
    spare_ms: float  # negative if the call overruns

    @classmethod
    def of(cls, encoder_ms: float, pass_ms: float, steps: int, rate_hz: float) -> Self:
        for name, value, least in (
            ("--encoder-ms", encoder_ms, 0),
            ("--pass-ms", pass_ms, 0),
            ("--rate", rate_hz, 1 / MOST),
        ):
            if not least <= value <= MOST:
                raise InputError(f"{name}: should be {least:g} to {MOST:g}, not {value:g}")
        latency, period = encoder_ms + steps * pass_ms, 1000 / rate_hz
        return cls(latency, period, period - latency)
