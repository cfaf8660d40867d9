"""Trials as a scenario file writes them down. Version 1."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import tomli_w
from pydantic import Field, field_validator, model_validator

from tickguard.app_processor.runtime.workers import LATENCY_MS
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.faults.fault import Fault, parse_fault
from tickguard.hil.faults.kinds import KINDS, kinds_for
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import Table, read_toml
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile

MAX_SECONDS = 600.0
MAX_FAULTS = 32


class Trial(Table):
    """Everything that decides one trial. Times count from when the first motion is due."""

    name: str = Field("", max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
    seconds: float = Field(gt=0, le=MAX_SECONDS)
    faults: tuple[str, ...] = Field((), max_length=MAX_FAULTS)
    detector: str | None = None  # for the first fault, in place of its kind's
    within_ms: int | None = Field(None, ge=0, le=3_600_000)  # in place of that detector's bound
    seed: int = Field(0, ge=0, lt=wire.WRAP)
    start: dict[str, float] = Field({})  # joints that start elsewhere than at home
    effort: float = Field(0.7, gt=0, le=10)  # the built-in motion's share of the limits
    latency_ms: float = Field(LATENCY_MS, ge=0, le=60_000)
    setpoint_hz: float | None = Field(None, ge=1, le=500)  # it comes as setpoints, not as chunks
    first_tick: int = Field(0, ge=0, le=wire.WRAP)  # of a simulated governor

    @field_validator("detector")
    @classmethod
    def _check_detector(cls, name: str | None) -> str | None:
        if name is not None and (name := name.strip().lower()) not in DETECTORS:
            raise ValueError(f"no such detector; {suggest(name, DETECTORS)}")
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        for text, fault in zip(self.faults, self.played, strict=True):
            if fault.start >= self.seconds:
                raise ValueError(f"faults: {text} starts after the trial's {self.seconds:g} s")
        if not self.faults and (self.detector or self.within_ms is not None):
            raise ValueError("detector and within_ms are for the first fault, and there is none")
        return self

    @cached_property
    def played(self) -> tuple[Fault, ...]:
        return tuple(parse_fault(text, KINDS, "faults:") for text in self.faults)

    def changed(self, **fields: object) -> "Trial":
        return Trial.model_validate(self.model_dump() | fields)

    def pose(self, profile: Profile) -> Floats:
        home = zip(profile.names, profile.home, strict=True)
        return np.array([self.start.get(name, position) for name, position in home])


class Scenario(Table):
    version: Literal[1] = 1
    trials: tuple[Trial, ...] = Field(alias="trial", min_length=1)


def read_scenario(path: Path, profile: Profile, barred: Collection[str] = ()) -> tuple[Trial, ...]:
    """`barred` are the kinds of fault that the bench cannot play."""
    trials = read_toml(path, Scenario).trials
    joints = {joint.name: joint for joint in profile.joints}
    for number, trial in enumerate(trials, 1):
        place = f"{path}: trial {repr(trial.name) if trial.name else number}"
        for fault in trial.played:
            if fault.kind not in kinds_for(profile):
                raise InputError(f"{place}: faults: {fault.kind} needs a profile with a barrier")
            if fault.kind in barred:
                raise InputError(f"{place}: faults: a board's bench build cannot play {fault.kind}")
        for name, position in trial.start.items():
            if name not in joints:
                raise InputError(f"{place}: start: no joint '{name}'; {suggest(name, joints)}")
            if not (joint := joints[name]).min <= position <= joint.max:
                span = f"{joint.min:g}..{joint.max:g} {joint.unit}"
                raise InputError(f"{place}: start: {name} ({position:g}) is outside {span}")
    return trials


def scenario_text(trial: Trial) -> str:
    """A file of this trial alone, without what it leaves at the default."""
    fields = trial.model_dump(exclude_defaults=True)
    start = {"trial": {"start": fields.pop("start")}} if "start" in fields else {}
    tables = ("version = 1\n", "[[trial]]\n" + tomli_w.dumps(fields), tomli_w.dumps(start))
    return "\n".join(table for table in tables if table)
