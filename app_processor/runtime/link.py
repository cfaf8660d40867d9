"""The host's side of the link: connection, heartbeats, requests and the governor's clock.

It does no input or output, and is told the time, so real and virtual runs share it.
"""

import math
import statistics
from collections import deque

from tickguard.protocol import codes, wire
from tickguard.protocol.frames import Deframer, Frame
from tickguard.protocol.messages import State, pack, state_row
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import unwrap

BEATS = 10  # heartbeats within the governor's patience: noise has to kill nearly all of them
REPEAT_MS = 20  # between copies of a request that is not yet confirmed
CLOCK_SAMPLES = 50


class Link:
    """Feed it bytes with `receive`, and send what `transmit` returns. Times are host ms."""

    def __init__(self, envelope: Envelope, nonce: int) -> None:
        self.envelope = envelope
        self.state: State | None = None
        self.heard_at = -math.inf
        self.connected = False
        self.request: int | None = None
        """The type of the message being repeated until a STATE answers it."""
        self.refusal = ""
        """The name of the reason for which the governor last refused that, or a HELLO."""
        self.foreign = False
        """Whether STATE messages of a robot with another number of joints have come."""
        self.answer = b""
        """The body of a board's latest ANSWER."""
        self.deframer = Deframer()
        self._nonce = nonce & wire.WRAP
        self._link_id = 0
        self._sequence = 0
        self._outgoing: list[bytes] = []
        self._requests: deque[int] = deque(maxlen=64)
        self._receipts: deque[tuple[int, int]] = deque(maxlen=256)
        """For each copy of the request: the sequence number that shows it has been read, and
        the governor's count of bad frames when it was sent."""
        self._arming, self._speed = 0, 1.0
        self._next_beat = self._next_repeat = -math.inf
        self._offsets: deque[float] = deque(maxlen=CLOCK_SAMPLES)
        self._offset = 0.0  # the greatest of those
        self._beats: deque[tuple[int, float]] = deque(maxlen=1024)
        self.transit: float = envelope.profile.link.state_ms
        """Ticks from `tick_at` when a short frame is sent until it has surely been heard."""
        self._transits = deque[float]([self.transit], maxlen=5)

    def tick_at(self, now: float) -> float:
        """The governor's tick at a host time. It errs early, by the line's least delay."""
        return now + self._offset

    def ask(self, kind: int, speed: float = 1.0) -> None:
        """Repeat ARM, ACKNOWLEDGE, STOP or DISARM until it is confirmed or replaced.

        An ARM lowers the velocity limits to the share `speed`.
        """
        self.request, self.refusal, self._speed = kind, "", speed
        self._next_repeat = -math.inf
        self._requests.clear()
        self._receipts.clear()
        self._arming = self.state[wire.ARMING] if self.state else 0

    def send(self, kind: int, body: bytes = b"") -> int:
        """Queue a frame. Return its sequence number, which is never 0."""
        self._sequence = self._sequence % wire.WRAP + 1
        self._outgoing.append(Frame(kind, self._link_id, self._sequence, body).encode())
        return self._sequence

    def has_heard(self, sequence: int, state: State | None = None) -> bool:
        """Whether the governor had taken this frame or a later one, by `state` or the newest."""
        state = state or self.state
        return state is not None and state[wire.HEARD] - sequence & wire.WRAP < wire.HALF

    def receive(self, data: bytes, now: float) -> list[State]:
        """The new STATE messages in `data`, in order of time."""
        states = []
        for frame in self.deframer.feed(data):
            if frame.kind == wire.ANSWER:
                self.answer = frame.body
            if frame.kind != wire.REPORT:
                continue
            if (row := state_row(frame.body, len(self.envelope.joints))) is None:
                self.foreign = True
            elif state := self._take(row, frame.link, now):
                states.append(state)
        return states

    def transmit(self, now: float) -> bytes:
        """Everything that is due to be sent."""
        if now >= self._next_repeat and not (self.connected and self.request is None):
            self._next_repeat = now + REPEAT_MS
            if not self.connected:  # at first, or because the governor has restarted
                self._requests.append(self.send(wire.HELLO, self._body(wire.HELLO)))
            if self.request is not None:
                self._send_request(self.request)
        if self.connected and now >= self._next_beat:
            self._next_beat = now + self.envelope.profile.timing.heartbeat_ms / BEATS
            sequence = self.send(wire.HEARTBEAT, self._body(wire.HEARTBEAT))
            self._beats.append((sequence, self.tick_at(now)))
        data = b"".join(self._outgoing)
        self._outgoing.clear()
        return data

    def _send_request(self, kind: int) -> None:
        sequence = self.send(kind, self._body(kind))
        self._requests.append(sequence)
        if self.state and self.connected:
            if kind in (wire.STOP, wire.DISARM):
                # HEARD does not count these, so a heartbeat right behind stands in for them.
                sequence, self._next_beat = sequence % wire.WRAP + 1, -math.inf
            self._receipts.append((sequence, self.state[wire.BAD_FRAMES]))

    def _body(self, kind: int) -> bytes:
        if kind == wire.HELLO:
            return pack(self._nonce, *self.envelope.fingerprint)
        if kind in (wire.STOP, wire.DISARM) or self.state is None:
            return b""
        if kind == wire.ARM and self._speed < 1:
            return pack(self.state.tick, int(self._speed * wire.FULL_SPEED))
        return pack(self.state.tick)

    def _take(self, row: bytes, link_id: int, now: float) -> State | None:
        last = self.state
        state = State.read(row, last.tick if last else 0)
        if last and unwrap(state.tick, last.tick) <= last.tick:
            if now - self.heard_at < self.envelope.profile.timing.heartbeat_ms:
                return None  # a repeat, or overtaken
            self._offsets.clear()  # nothing newer comes: the governor's clock has restarted
        if self.connected and state[wire.NONCE] != self._nonce:
            self._offsets.clear()  # it has restarted too, though its clock has passed the old one
        if link_id != self._link_id:
            self._beats.clear()
        self.state, self.heard_at, self._link_id = state, now, link_id
        self.connected = link_id != 0 and state[wire.NONCE] == self._nonce
        self._offsets.append(state.tick - now)
        self._offset = max(self._offsets)
        sent = None
        while self._beats and self.has_heard(self._beats[0][0]):
            sequence, sent = self._beats.popleft()
        if sent is not None and sequence == state[wire.HEARD]:
            self._transits.append(state.tick - sent)
            self.transit = statistics.median(self._transits)
        if self.request is not None and self._confirms(state):
            self.request = None
        elif state[wire.REFUSAL_OF] in self._requests:
            self.refusal = codes.REFUSALS.get(state[wire.REFUSAL], "")
        return state

    def _confirms(self, state: State) -> bool:
        """Only a STATE from after the request was read can, and only if it shows the effect."""
        read = [bad for sequence, bad in self._receipts if self.has_heard(sequence)]
        if not (read and self.connected):
            return False
        match self.request:
            case wire.ACKNOWLEDGE:
                return state[wire.STATE] != wire.FAULT
            case wire.ARM:
                return state[wire.ARMING] != self._arming
            case wire.STOP:
                held = state[wire.STATE] == wire.HOLD and state[wire.CAUSE] == wire.CAUSE_STOP
                return held or not state.armed
            case _:
                # A governor that found the arm holding has no POWER to drop, so there the only
                # sign that a copy arrived whole is that no frame has been spoiled since.
                return not state.armed and not state[wire.POWER] and state[wire.BAD_FRAMES] in read
