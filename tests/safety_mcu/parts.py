"""An armed governor whose parts a test calls one at a time, with its memory in reach."""

from tests.kit import profile_of
from tickguard.protocol import codes, wire
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.admit import admit
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.smooth import rest
from tickguard.safety_mcu.core.watch import LONG_AGO

A, B = at.JOINT, at.JOINT + at.STRIDE
LINK, HEARD, POSE = 77, 10, 1 << 28
AROUND_THE_WRAP = (3, wire.WRAP - 3)


class Core:
    def __init__(self, now=3, **tables):
        self.envelope, self.now = Envelope(profile_of(2, **tables)), now
        self.governor = Governor(self.envelope.words)
        m = self.m = self.governor.m
        self.w = self.governor.w
        m[A + wire.MEASURED] = m[B + wire.MEASURED] = POSE
        rest(m, 0)
        m[wire.TICK] = m[wire.SENSED] = m[wire.EVIDENCE] = m[at.ECHOED] = now
        m[wire.STATE], m[wire.POWER], m[at.SINCE_STOP] = wire.HOLD, 1, LONG_AGO
        m[at.LINK], m[wire.HEARD] = LINK, HEARD

    def ago(self, ticks):
        return self.now - ticks & wire.WRAP

    def set(self, words):
        for word, value in words.items():
            self.m[word] = value
        return self

    def changes(self, part, *arguments):
        """The words that `part(m, *arguments)` changes, with their new values."""
        before = self.m[:]
        part(self.m, *arguments)
        return {word: new for word, new in enumerate(self.m) if new != before[word]}

    def offer(self, kind, *body, link=None, sequence=None, wild=0):
        """Admit a frame as if it had been received. Return its refusal, or None."""
        m = self.m
        sequence = m[wire.HEARD] + 1 if sequence is None else sequence
        head = wire.VERSION | kind << 8 | 4 * (len(body) + 4) << 16
        words = head, m[at.LINK] if link is None else link, sequence, *body
        for place, word in enumerate(words, m[at.INCOMING]):
            self.w[place] = word
        m[at.RX_WILD], m[wire.REFUSAL] = wild, 0
        self.changed = self.changes(admit, self.w, self.governor.b)
        return codes.REFUSALS[m[wire.REFUSAL]] if m[wire.REFUSAL] else None

    def chunk(self, age=0, wait=0, phase=0, rate=1 << 20, knots=5, joints=2, points=None):
        """The body of a chunk."""
        start = self.ago(-wait - self.envelope.lookahead)
        points = [POSE] * 2 * knots if points is None else points
        return self.ago(age), start, phase, rate, joints, knots, *points

    def setpoint(self, age=0, span=20, jumps=0, stops=0, joints=2, points=(0, 0, 0, 0)):
        """The body of a setpoint, whose points count from the pose."""
        counts = [POSE + point for point in points]
        return self.ago(age), span, jumps, stops, joints, len(points) // joints, *counts
