"""The daemon's end of the line."""

import subprocess

import numpy as np

from tickguard.hil.faults.kinds import Schedule
from tickguard.hil.faults.noise import NoisyLine
from tickguard.hil.stations import PortStation, Station


class WatchedStation(Station):
    """A station that can tell when its port or its process has gone, on a line that takes noise."""

    def __init__(self, station: PortStation, schedule: Schedule) -> None:
        self.name, self.granted = station.name, station.granted
        self.records_ticks = station.records_ticks
        self.process: subprocess.Popen[bytes] | None = getattr(station, "process", None)
        self._station = station
        up, down = np.random.default_rng().spawn(2)
        self._up = NoisyLine(schedule, up, delays=True)
        self._down = NoisyLine(schedule, down, delays=False)

    @property
    def is_open(self) -> bool:
        return self._station.line.is_open

    @property
    def has_died(self) -> bool:
        return self.process is not None and self.process.poll() is not None

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process else None

    def exchange(self, data: bytes) -> bytes:
        arrived = self._station.exchange(self._up.carry(data, self.now()))
        return self._down.carry(arrived, self.now())

    def close(self) -> None:
        self._station.close()
