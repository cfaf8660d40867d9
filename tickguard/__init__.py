"""Run learned policies on robot arms without trusting them.

Only the names in `__all__` are public. They load on first use, so that the command starts fast.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tickguard._api import replay as replay, run as run
    from tickguard._drift import monitor as monitor
    from tickguard._evaluation.api import (
        Evaluation as Evaluation,
        evaluate as evaluate,
        open_evaluation as open_evaluation,
    )
    from tickguard._holds import calibrate_hold as calibrate_hold
    from tickguard._live.arm import Arm as Arm
    from tickguard._live.environment import ArmEnv as ArmEnv
    from tickguard._locate import locate as locate
    from tickguard._results import Run as Run, Ticks as Ticks, open_run as open_run
    from tickguard._tubes import train_forecaster as train_forecaster
    from tickguard.app_processor.cameras import Camera as Camera, Frame as Frame
    from tickguard.app_processor.daemon.client import Client as Client
    from tickguard.app_processor.forecasting.mppi.planner import Planner as Planner
    from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster as Forecaster
    from tickguard.app_processor.forecasting.tubes.mixture import Tubes as Tubes
    from tickguard.app_processor.mapping.clearance import ClearanceMap as ClearanceMap
    from tickguard.app_processor.policies import (
        FunctionPolicy as FunctionPolicy,
        Observation as Observation,
        Policy as Policy,
        load_policy as load_policy,
    )
    from tickguard.app_processor.record.episodes import Episode as Episode
    from tickguard.protocol.errors import InputError as InputError, TickguardError as TickguardError
    from tickguard.protocol.robot.envelope import load_profile as load_profile
    from tickguard.protocol.robot.obstacles import Obstacle as Obstacle
    from tickguard.protocol.robot.profile import Profile as Profile
    from tickguard.protocol.robot.python_drive import PythonDrive as PythonDrive

__version__ = "0.1.0"
_HOMES = {
    ".app_processor.daemon.client": ("Client",),
    ".app_processor.cameras": ("Camera", "Frame"),
    ".app_processor.forecasting.mppi.planner": ("Planner",),
    ".app_processor.mapping.clearance": ("ClearanceMap",),
    ".app_processor.policies": ("FunctionPolicy", "Observation", "Policy", "load_policy"),
    ".app_processor.forecasting.tubes.forecaster": ("Forecaster",),
    ".app_processor.forecasting.tubes.mixture": ("Tubes",),
    ".app_processor.record.episodes": ("Episode",),
    ".protocol.robot.envelope": ("load_profile",),
    ".protocol.errors": ("InputError", "TickguardError"),
    ".protocol.robot.obstacles": ("Obstacle",),
    ".protocol.robot.profile": ("Profile",),
    ".protocol.robot.python_drive": ("PythonDrive",),
    "._api": ("replay", "run"),
    "._drift": ("monitor",),
    "._evaluation.api": ("Evaluation", "evaluate", "open_evaluation"),
    "._holds": ("calibrate_hold",),
    "._live.arm": ("Arm",),
    "._live.environment": ("ArmEnv",),
    "._locate": ("locate",),
    "._results": ("Run", "Ticks", "open_run"),
    "._tubes": ("train_forecaster",),
}
__all__ = [name for names in _HOMES.values() for name in names]

# Git on Windows checks the links to the five folders out as text files. Look beside them then.
if Path(__file__).with_name("protocol").is_file():
    __path__.append(str(Path(__file__).parents[1]))


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            if module != ".protocol.errors":
                importlib.import_module(".protocol.system", __name__).require_posix()
            return getattr(importlib.import_module(module, __name__), name)
    raise AttributeError(f"module 'tickguard' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
