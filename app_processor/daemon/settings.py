"""The daemon's settings: its flags, or the same names in a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from tickguard.app_processor.cameras.spec import anchor_mount
from tickguard.app_processor.motion.barrier_filter import AtBarrier
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.protocol.config.python_files import anchored, is_python
from tickguard.protocol.config.tables import Table, check_table, read_toml
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import built_in_names

FILES = ("socket", "out", "model", "monitor")


class Settings(Table):
    version: Literal[1] = 1
    robot: str = ""
    policy: str = ""
    sim: bool = False
    port: str | None = None
    drive: tuple[str, ...] = ()
    calibration: tuple[Path, ...] = ()
    dry_run: bool = False
    speed: float = 1.0
    model: Path | None = None
    ideal: bool = False
    socket: Path | None = None
    out: Path | None = None
    append: bool = False
    disk_budget_mb: float = Field(2000.0, ge=8)
    policy_memory_mb: float | None = Field(None, gt=0)
    task: str = ""
    camera: tuple[str, ...] = ()
    video: bool = True
    device: str = "cpu"
    steps: int | None = None
    seams: str | None = None
    int8: bool = False
    threads: int = 1
    monitor: Path | None = None
    hold: tuple[Path, ...] = ()
    leader: tuple[str, ...] = ()
    leader_calibration: tuple[Path, ...] = ()
    leader_option: tuple[str, ...] = ()
    take_over: str | None = None
    seed: int = Field(0, ge=0)
    host_filter: bool = True
    at_barrier: AtBarrier = "slide"
    view: bool = False
    view_port: int = Field(0, ge=0, le=65_535)

    @model_validator(mode="before")
    @classmethod
    def _check_text(cls, data: Mapping[str, Any]) -> Mapping[str, Any]:
        for key, value in data.items():
            for text in map(str, value if isinstance(value, list) else [value]):
                if "\0" in text:
                    raise ValueError(f"{key}: it holds a NUL character")
                if key != "task" and os.path.expanduser(text).startswith("~"):  # noqa: PTH111
                    raise ValueError(f"{key}: no such home folder: {text}")
        return data

    def check(self, *needed: str) -> None:
        """Refuse settings that lack one of the keys `needed`, or that put the arm nowhere."""
        for key in needed:
            if not getattr(self, key):
                raise InputError(f"--{key}: missing; give it as a flag, or in the settings file")
        if self.sim + (self.port is not None) + bool(self.drive) != 1:
            raise InputError("say where the arm is, with one of --sim, --port URL and --drive")
        if self.model and not self.sim:
            raise InputError("--model: it is for a simulation, and needs --sim")


def read_settings(file: Path | None, flags: Mapping[str, Any]) -> Settings:
    """The file's settings, whose paths start from its folder, under the flags that were given."""
    given = {key: value for key, value in flags.items() if value is not None}
    stored = _anchored(read_toml(file, Settings), file.parent) if file else {}
    if given.keys() & {"sim", "port", "drive"}:
        stored |= {"sim": False, "port": None, "drive": ()}
    if given.get("sim"):
        stored |= {"calibration": (), "dry_run": False}
    return check_table(stored | given, Settings, "settings")


def _anchored(settings: Settings, folder: Path) -> dict[str, Any]:
    values = settings.model_dump()
    for key in FILES:
        values[key] = values[key] and folder / values[key].expanduser()
    for key, built_in in (("robot", built_in_names()), ("policy", DEMOS)):
        name = values[key]
        if key == "policy" and is_python(name):
            values[key] = anchored(name, folder)
        elif name and name.lower() not in built_in and "://" not in name:
            values[key] = str(folder / Path(name).expanduser())
    values["camera"] = [anchor_mount(flag, folder) for flag in settings.camera]
    for key in ("calibration", "leader_calibration", "hold"):
        values[key] = [folder / path.expanduser() for path in values[key]]
    leaders = [anchored(spec, folder) if is_python(spec) else spec for spec in settings.leader]
    take_over = settings.take_over and anchored(settings.take_over, folder)
    return values | {"leader": leaders, "take_over": take_over}
