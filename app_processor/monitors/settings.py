"""The TOML file that sets up the monitors of a run or a daemon."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

from numpy.typing import ArrayLike
from pydantic import Field

from tickguard.app_processor.monitors.alarms import FALSE_ALARM
from tickguard.app_processor.monitors.arrays import LEAST_REFERENCE
from tickguard.app_processor.monitors.diagnosis import Cause
from tickguard.app_processor.motion.throttle import SLOWEST
from tickguard.app_processor.policies.base import Observation
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.tables import Table, read_toml
from tickguard.protocol.errors import InputError

Response: TypeAlias = Literal["warn", "slow", "stop"]
TapFunction: TypeAlias = Callable[[Observation], ArrayLike]


class Responses(Table):
    """The response to an alarm of each cause."""

    sensor: Response = "warn"
    lighting: Response = "warn"
    environment: Response = "warn"
    unknown: Response = "warn"
    slow_speed: float = Field(0.5, ge=SLOWEST, le=1)


class UserTap(Table):
    name: str = Field(min_length=1, max_length=100)
    function: str = Field(max_length=500)
    cause: Cause | None = None


class Settings(Table):
    version: Literal[1] = 1
    state: Path | None = None
    reference: int = Field(50, ge=LEAST_REFERENCE, le=2000)
    false_alarm: float = Field(FALSE_ALARM, ge=1e-12, lt=1)
    episode_s: float | None = Field(None, ge=0.5)
    alarm: Responses = Responses()
    tap: tuple[UserTap, ...] = Field((), max_length=32)

    @property
    def causes(self) -> dict[str, Cause]:
        return {tap.name: tap.cause for tap in self.tap if tap.cause}


def read_settings(path: Path) -> tuple[Settings, Path]:
    """The settings, and where the monitors' state is kept."""
    settings = read_toml(path, Settings)
    state = path.parent / expand_home(settings.state) if settings.state else None
    return settings, state or path.with_name(f"{path.stem}.state.npz")


def import_taps(settings: Settings, path: Path) -> dict[str, TapFunction]:
    functions: dict[str, TapFunction] = {}
    for tap in settings.tap:
        where = f"{path}: tap '{tap.name}'"
        built_in = tap.name.partition(".")[0] in ("state", "image") and "." in tap.name
        if built_in or tap.name in ("actions", "features", "corrections", *functions):
            raise InputError(f"{where}: name: another tap has it")
        try:
            functions[tap.name] = pkgutil.resolve_name(tap.function)
        except Exception as error:  # importing runs the user's code
            raise InputError(f"{where}: function: cannot be imported: {error}") from None
        if not callable(functions[tap.name]):
            raise InputError(f"{where}: function: '{tap.function}' is not a function")
    return functions
