"""The process in which a user's `PythonDrive` runs. It answers each line of JSON with one."""

import importlib
import json
import math
import os
import runpy
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Joint
from tickguard.safety_mcu.drives.python_drive import PythonDrive

ALARMS = {
    "overheat": wire.CAUSE_OVERHEAT,
    "overload": wire.CAUSE_OVERLOAD,
    "drive": wire.CAUSE_DRIVE,
}


class Steward:
    """Carries out an order: `read`, or first `energise`, `move` to its goals, or `release`."""

    def __init__(self, drive: PythonDrive, names: list[str]) -> None:
        self._drive, self._names = drive, names
        self._shown = ""

    def answer(self, order: str, goals: list[float]) -> dict[str, Any]:
        try:
            if order == "release":
                self._drive.torque(False)
            elif order != "read":
                self._drive.write(goals)
            if order == "energise":
                self._drive.torque(True)
            return {"positions": self._read(), **self._alarm()}
        except Exception:
            if (text := traceback.format_exc()) != self._shown:
                self._shown = text
                print(text, end="", file=sys.stderr)
            return {"positions": None, "cause": wire.CAUSE_DRIVE, "raised": True}

    def _read(self) -> list[float] | None:
        read = self._drive.read()
        if read is None:
            return None
        positions = [float(position) for position in read]
        if len(positions) != len(self._names):
            raise ValueError(f"read() gave {len(positions)} positions, not {len(self._names)}")
        return positions if all(map(math.isfinite, positions)) else None

    def _alarm(self) -> dict[str, int]:
        alarm = self._drive.alarm()
        return {"cause": ALARMS[alarm[0]], "joint": self._names.index(alarm[1])} if alarm else {}


def find_class(spec: str) -> type[PythonDrive]:
    """`module:Class` or `file.py:Class`. A module may lie in the working folder."""
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError("write python:module:Class or python:file.py:Class")
    sys.path.append(str(Path(where).parent if where.endswith(".py") else Path.cwd()))
    names = runpy.run_path(where) if where.endswith(".py") else vars(importlib.import_module(where))
    drives = {
        key: value
        for key, value in names.items()
        if isinstance(value, type) and issubclass(value, PythonDrive) and value is not PythonDrive
    }
    if name not in drives:
        hint = f"; {suggest(name, drives)}" if drives else ""
        raise InputError(f"{where} has no subclass of tickguard.PythonDrive named '{name}'{hint}")
    return drives[name]


def main() -> None:
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    with socket.socket(fileno=descriptor).makefile("rw") as governor:

        def say(answer: dict[str, Any]) -> None:
            print(json.dumps(answer), file=governor, flush=True)

        joints = [Joint.model_validate(joint) for joint in json.loads(governor.readline())]
        try:
            drive = find_class(sys.argv[2])(joints)
        except Exception as error:
            say({"error": str(error) if isinstance(error, InputError) else repr(error)})
            return
        steward = Steward(drive, [joint.name for joint in joints])
        try:
            say({})
            for line in governor:
                say(steward.answer(*json.loads(line)))
        finally:
            drive.close()


if __name__ == "__main__":
    try:
        main()
    except ConnectionError:
        sys.exit(0)  # the governor has gone
