"""The station that a trial's host talks to: it plays each fault when it is due."""

import numpy as np

from tickguard.hil.campaign.benches import Bench
from tickguard.hil.campaign.kinds import KINDS
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.campaign.tamper import TAMPERS, Hands
from tickguard.hil.campaign.tape import Played
from tickguard.hil.faults.kinds import Schedule
from tickguard.hil.faults.noise import NoisyLine
from tickguard.hil.stations import Station
from tickguard.protocol.frames import Deframer, Frame


class Saboteur(Station):
    """Faults go by the bench's clock, since the host's is among the things that they upset."""

    def __init__(self, bench: Bench, trial: Trial) -> None:
        self.bench, self.name, self.virtual = bench, bench.name, bench.virtual
        self.records_ticks = True
        self.played = tuple(Played(fault) for fault in trial.played)
        self.policy = Schedule(f for f in trial.played if KINDS[f.kind].where == "policy")
        self.zero: int | None = None
        """The bench's time from which the faults count; None while none is to be played."""
        self._line = Schedule(f for f in trial.played if KINDS[f.kind].where == "line")
        up, down, self._random = np.random.default_rng(trial.seed).spawn(3)
        self._up = NoisyLine(self._line, up, delays=True)
        self._down = NoisyLine(self._line, down, delays=False)
        self._active: list[Played] = []
        self._error = 0.0  # of the host's clock, in ms
        self._then = bench.now()

    @property
    def killed(self) -> bool:
        return any(p.fault.kind == "kill" and p.onset is not None for p in self.played)

    def now(self) -> float:
        return self.bench.now() + self._error

    def exchange(self, data: bytes) -> bytes:
        now = self.bench.now()
        if self.zero is not None:
            self._advance(now, self.zero)
        self._then = now
        if data and any(played.fault.kind in TAMPERS for played in self._active):
            data = self._tamper(data)
        carried = self._up.carry(data, now)
        if carried != data:
            for played in self._active:
                played.took |= KINDS[played.fault.kind].where == "line"
        return self._down.carry(self.bench.exchange(carried), now)

    def lift(self) -> None:
        """End every fault. A clock stays as wrong as it is."""
        self.zero, self._active = None, []
        self.policy.active = self._line.active = {}
        self.bench.lift()

    def close(self) -> None:
        """The bench is the caller's."""

    def _advance(self, now: float, zero: int) -> None:
        self.policy.advance(now, zero)
        self._line.advance(now, zero)
        if self.killed:
            self._line.active["kill"] = 1.0
        self._active = []
        for played in self.played:
            begin, end = played.fault.ticks(zero)
            if played.onset is None and now >= begin:
                self._begin(played, end - begin)
            if begin <= now < end:
                self._active.append(played)
                if played.fault.kind == "drift":
                    self._error += (now - self._then) * played.fault.value

    def _begin(self, played: Played, ticks: int) -> None:
        fault, where = played.fault, KINDS[played.fault.kind].where
        played.onset = self.bench.tick + 1
        if where == "robot":
            self.bench.play(played, ticks)
        elif where == "policy":
            played.took = True
        elif where == "clock":
            played.took = fault.value != 0
            self._error += 1000 * fault.value if fault.kind == "jump" else 0

    def _tamper(self, data: bytes) -> bytes:
        parts: list[Frame | bytes] = [*Deframer().feed(data)]
        for played in self._active:
            if tamper := TAMPERS.get(played.fault.kind):
                hands = Hands(self.bench.envelope, self._random, played.fault.value)
                before, parts = parts, []
                for part in before:
                    parts += tamper(part, hands) if isinstance(part, Frame) else [part]
                played.took |= parts != before
        return b"".join(part.encode() if isinstance(part, Frame) else part for part in parts)
