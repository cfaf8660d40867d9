"""What the bench knows of one trial, and its own ruling on every frame that it delivered.

The rulings follow docs/protocol.md and share no code with the governor, whose rows are claims
to be checked against them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tickguard.hil.barriers.intruder import Intruder
from tickguard.hil.campaign.stalls import Stall, find_stalls
from tickguard.hil.faults.fault import Fault
from tickguard.hil.faults.injector import Injection
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.frames import Deframer, Frame
from tickguard.protocol.messages import Chunk, Setpoint, read_motion
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import Trace, lists_in_force, unwrap

Mask = NDArray[np.bool_]
DECODE_MS = wire.MAX_FRAME_BYTES // wire.RECEIVE_BYTES + 2  # a frame may wait behind the longest
UNHEARD = ("crc", "link", "sequence", "state")  # rulings that leave the newest sequence as it is


@dataclass(frozen=True)
class Arrival:
    """A frame on the governor's side of the line. Its ticks never wrap."""

    tick: int  # the earliest at which it can have been whole
    ruling: str  # "ok", "crc", or the name of the refusal that it has to get
    kind: int = 0
    sequence: int = 0
    echo: int | None = None  # of a heartbeat
    motion: Chunk | Setpoint | None = None
    seen: int | None = None  # the evidence of a list of obstacles


@dataclass(frozen=True, kw_only=True)
class Capture:
    """One arming."""

    envelope: Envelope
    trace: Trace  # from just before the arming until the end, or a restart
    rebooted: Trace | None  # the rows after a restart
    arrivals: tuple[Arrival, ...]
    start_tick: int
    end_tick: int  # the last before the faults were lifted and the host asked for a stop
    slack: int  # ticks by which arrivals and rows may be later than the bench knows
    confirmed: tuple[int, ...]  # ticks by which the host took a STOP or DISARM for confirmed
    doubt: str  # why the arrivals cannot be relied on, if so
    realistic: bool = False  # the arm
    touched: bool = False  # whether it ran into anything, in this arming or before
    intruder: Intruder | None = None  # which knows where the live obstacles really were
    strained: bool = False  # whether it is heavier or looser than its profile says
    injections: tuple[Injection, ...] = ()
    earlier: tuple[Injection, ...] = ()  # those of the arming before, which have been lifted
    before: Trace | None = None  # the arming before this one, on the same boot
    second: "Capture | None" = None  # the next arming, if the operator armed again
    calls_ms: tuple[float, ...] = ()  # of a user's policy, in real time

    @cached_property
    def state(self) -> Ints:
        return self.trace.word(wire.STATE)

    @cached_property
    def cause(self) -> Ints:
        return self.trace.word(wire.CAUSE)

    @cached_property
    def armed(self) -> Mask:
        return codes.is_armed(self.state)

    @cached_property
    def tracking(self) -> Mask:
        return np.asarray(self.state == wire.TRACK)

    @cached_property
    def motions(self) -> dict[int, Chunk | Setpoint]:
        """Those that may run, by sequence number."""
        return {a.sequence: a.motion for a in self.arrivals if a.motion and a.ruling == "ok"}

    @cached_property
    def latched(self) -> int | None:
        """The tick from which a fault is latched."""
        return self.first(codes.latches(self.cause) | (self.state == wire.FAULT))

    @cached_property
    def over(self) -> int | None:
        """The tick from which a latch, a disarming or a restart leaves nothing more to detect."""
        disarmed = self.first((self.state == wire.DISARMED) & self.changes(wire.STATE))
        rebooted = None if self.rebooted is None else int(self.trace.ticks[-1]) + 1
        return next((t for t in (self.latched, disarmed, rebooted) if t is not None), None)

    @cached_property
    def stalls(self) -> list[Stall]:
        """Those before any latch. Lost feedback would look like one."""
        live = self.trace[self.armed & ~codes.latches(self.cause)]
        blind = self.faults("feedback") or not len(live)
        return [] if blind else list(find_stalls(self.envelope, live))

    def first(self, mask: Mask, since: int = -wire.WRAP) -> int | None:
        """The first tick, from `since` on, whose row is in `mask`."""
        ticks = self.trace.ticks[mask & (self.trace.ticks >= since)]
        return int(ticks[0]) if len(ticks) else None

    def changes(self, word: int) -> Mask:
        values = self.trace.word(word)
        return np.asarray(np.diff(values, prepend=values[0]) != 0)

    @cached_property
    def list_ages(self) -> Floats:
        """Of the obstacles in force at each row, as they were delivered; infinite without any."""
        lists = [a for a in self.arrivals if a.seen is not None and a.ruling == "ok"]
        in_force = lists_in_force(self.trace, [(a.tick, a.sequence) for a in lists])
        return np.asarray(
            self.trace.ticks - np.array([*(a.seen for a in lists), -np.inf])[in_force]
        )

    def halt(self, since: int = -wire.WRAP) -> int | None:
        """When the first STOP or DISARM came, from `since` on."""
        halts = (a.tick for a in self.arrivals if a.kind in (wire.STOP, wire.DISARM))
        return next((tick for tick in halts if tick >= since), None)

    def faults(self, kind: str) -> list[Fault]:
        """Those of a kind that have begun."""
        return [i.fault for i in self.injections if i.fault.kind == kind and i.onset is not None]


def rule(
    pieces: Iterable[tuple[int, bytes]], envelope: Envelope, link: int, slack: int
) -> tuple[Arrival, ...]:
    """Rule on the bytes that came at each tick, for a governor that is armed under `link`."""
    deframer, arrivals = Deframer(), list[Arrival]()
    newest: int | None = None
    for tick, data in pieces:
        bad = deframer.bad_frames
        frames = deframer.feed(data)
        arrivals += [Arrival(tick, "crc")] * (deframer.bad_frames - bad)
        for frame in frames:
            if frame.kind in (wire.STOP, wire.DISARM, wire.ASK):
                arrivals.append(Arrival(tick, "ok", frame.kind))
            elif frame.kind == wire.HELLO:
                arrivals.append(Arrival(tick, "state", frame.kind, frame.sequence))
            elif frame.link != link:
                arrivals.append(Arrival(tick, "link", frame.kind, frame.sequence))
            elif newest is not None and unwrap(frame.sequence, newest) <= newest:
                arrivals.append(Arrival(tick, "sequence", frame.kind, frame.sequence))
            else:
                newest = frame.sequence
                arrivals.append(_rule_body(frame, tick, envelope, slack))
    return tuple(arrivals)


def _rule_body(frame: Frame, tick: int, envelope: Envelope, slack: int) -> Arrival:
    """An age is ruled on only where no wait to be decoded could change the ruling."""
    timing = envelope.profile.timing
    motion = read_motion(frame.kind, frame.body, tick)
    echo = None
    if frame.kind == wire.OBSTACLES:
        seen = unwrap(int.from_bytes(frame.body[:4], "little"), tick)
        ruling = "future" if seen - tick > DECODE_MS + slack else "ok"
        return Arrival(tick, ruling, frame.kind, frame.sequence, seen=seen)
    if motion and motion.points.shape[1] == len(envelope.joints):
        age, oldest = tick - motion.evidence, timing.lease_ms
    elif frame.kind not in (wire.CHUNK, wire.SETPOINT) and len(frame.body) == 4:
        echoed = unwrap(int.from_bytes(frame.body, "little"), tick)
        age, oldest = tick - echoed, timing.heartbeat_ms
        echo = echoed if frame.kind == wire.HEARTBEAT else None
    else:
        return Arrival(tick, "shape", frame.kind, frame.sequence)
    ruling = "stale" if age > oldest else "future" if -age > DECODE_MS + slack else "ok"
    return Arrival(tick, ruling, frame.kind, frame.sequence, echo, motion)
