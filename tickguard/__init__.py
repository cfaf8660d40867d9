"""Run learned policies on robot arms without trusting them.

Only the names in `__all__` are public. They load on first use, so that the command starts fast.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tickguard._api import replay, run
    from tickguard._drift import monitor
    from tickguard._results import Run, Ticks, open_run
    from tickguard._tubes import train_forecaster
    from tickguard.app_processor.cameras import Camera, Frame
    from tickguard.app_processor.daemon.client import Client
    from tickguard.app_processor.forecasting.mppi.planner import Planner
    from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster
    from tickguard.app_processor.forecasting.tubes.mixture import Tubes
    from tickguard.app_processor.policies import FunctionPolicy, Observation, Policy, load_policy
    from tickguard.protocol.errors import InputError, TickguardError
    from tickguard.protocol.robot.envelope import load_profile
    from tickguard.protocol.robot.profile import Profile
    from tickguard.protocol.robot.python_drive import PythonDrive

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "Client",
    "Forecaster",
    "Frame",
    "FunctionPolicy",
    "InputError",
    "Observation",
    "Planner",
    "Policy",
    "Profile",
    "PythonDrive",
    "Run",
    "TickguardError",
    "Ticks",
    "Tubes",
    "load_policy",
    "load_profile",
    "monitor",
    "open_run",
    "replay",
    "run",
    "train_forecaster",
]

_HOMES = {
    "tickguard.app_processor.daemon.client": ("Client",),
    "tickguard.app_processor.cameras": ("Camera", "Frame"),
    "tickguard.app_processor.forecasting.mppi.planner": ("Planner",),
    "tickguard.app_processor.policies": ("FunctionPolicy", "Observation", "Policy", "load_policy"),
    "tickguard.app_processor.forecasting.tubes.forecaster": ("Forecaster",),
    "tickguard.app_processor.forecasting.tubes.mixture": ("Tubes",),
    "tickguard.protocol.robot.envelope": ("load_profile",),
    "tickguard.protocol.errors": ("InputError", "TickguardError"),
    "tickguard.protocol.robot.profile": ("Profile",),
    "tickguard.protocol.robot.python_drive": ("PythonDrive",),
    "tickguard._api": ("replay", "run"),
    "tickguard._drift": ("monitor",),
    "tickguard._results": ("Run", "Ticks", "open_run"),
    "tickguard._tubes": ("train_forecaster",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'tickguard' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
