"""What tests of the governor share: small profiles, a scripted host, and the limit check."""

import struct

import numpy as np

from tickguard.app_processor.motion.trajectory import ONE_KNOT, Trajectory
from tickguard.firmware_sim.lockstep import PythonLockstep
from tickguard.protocol import codes, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import Deframer, Frame
from tickguard.protocol.messages import Chunk, pack
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import Trace

JOINT = {
    "unit": "rad",
    "min": -2.0,
    "max": 2.0,
    "max_velocity": 4.0,
    "max_acceleration": 60.0,
    "max_jerk": 6000.0,
}


def profile_of(joints=2, each=None, **tables):
    """Plain servos named a, b, c and so on; `each` overrides keys of every joint."""
    listed = [JOINT | {"name": chr(97 + index)} | (each or {}) for index in range(joints)]
    return Profile.model_validate({"name": "test", "joint": listed} | tables)


def limit_use(trace):
    """The largest share of each limit that the commands of one arming use, by differencing."""
    profile, signal = trace.envelope.profile, trace.command
    middle, half = (profile.upper + profile.lower) / 2, (profile.upper - profile.lower) / 2
    use = {"position": (np.abs(signal - middle) / half).max()}
    for rate in ("velocity", "acceleration", "jerk"):
        signal = np.diff(signal, axis=0) * 1000
        use[rate] = (np.abs(signal) / [getattr(j, f"max_{rate}") for j in profile.joints]).max()
    return use


def assert_limits(trace):
    use = limit_use(trace)
    assert use.pop("position") <= 1 + 1e-12
    assert max(use.values()) <= 1, use


def changes(trace):
    """(tick, state, cause) wherever either changes."""
    pairs = trace.rows[:, [wire.STATE, wire.CAUSE]]
    places = np.flatnonzero((pairs[1:] != pairs[:-1]).any(axis=1)) + 1
    return [
        (int(trace.ticks[i]), codes.STATES[pairs[i, 0]], codes.CAUSES[pairs[i, 1]]) for i in places
    ]


class Desk:
    """A host that a test drives frame by frame, and an arm that follows its command exactly."""

    def __init__(self, profile=None, *, pose=None, first_tick=0, runtime=PythonLockstep):
        self.envelope = Envelope(profile or profile_of())
        self.lockstep = runtime(self.envelope, first_tick)
        self.m = self.lockstep.governor.m
        pose = self.envelope.profile.home if pose is None else np.array(pose, float)
        self.measured = self.envelope.to_counts(pose).tolist()
        self.beating = self.following = self.sensing = True
        self.estop = False
        self.link = self.sequence = 0
        self.tick = first_tick - 1
        self.rows, self.frames = [], []
        self._deframer, self._line = Deframer(), b""
        self.run(1)

    def __getitem__(self, word):
        return self.rows[-1][word]

    @property
    def state(self):
        return codes.STATES[self[wire.STATE]]

    @property
    def cause(self):
        return codes.CAUSES[self[wire.CAUSE]]

    @property
    def command(self):
        return np.array(self[wire.STATUS_WORDS + wire.COMMAND :: wire.JOINT_WORDS])

    @property
    def trace(self):
        """Of the latest arming."""
        whole = Trace.from_rows(self.envelope, np.array(self.rows, np.uint32))
        latest = whole.word(wire.ARMING) == self[wire.ARMING]
        return Trace(self.envelope, whole.ticks[latest], whole.rows[latest])

    def frame(self, kind, body=b"", link=None, sequence=None):
        if sequence is None:
            sequence = self.sequence = self.sequence % wire.WRAP + 1
        return Frame(kind, self.link if link is None else link, sequence, body).encode()

    def write(self, data):
        self._line += data

    def run(self, ticks):
        for _ in range(ticks):
            if self.beating and self.link and self.tick % 10 == 0:
                self.write(self.frame(wire.HEARTBEAT, pack(self.tick)))
            data, self._line = self._line, b""
            measured = self.measured if self.sensing else None
            sent, row = self.lockstep.step(data, measured, self.estop)
            self.tick += 1
            self.rows.append(tuple(row))
            for frame in self._deframer.feed(sent):
                self.frames.append(frame)
                self.link = frame.link
            if self.following and row[wire.POWER]:
                self.measured = list(row[wire.STATUS_WORDS + wire.COMMAND :: wire.JOINT_WORDS])

    def until(self, state, most=5000):
        """Run until that state, and return its first tick."""
        for _ in range(most):
            if self.state == state:
                return self.tick
            self.run(1)
        raise AssertionError(f"still {self.state} ({self.cause}), not {state}")

    def ask(self, kind, body=None, **header):
        """Send a frame and let it arrive. Return the name of its refusal, or None."""
        data = self.frame(kind, pack(self.tick) if body is None else body, **header)
        sequence = header.get("sequence", self.sequence)
        beating, self.beating = self.beating, False
        self.write(data)
        self.run(len(data) // wire.RECEIVE_BYTES + 1)
        self.beating = beating
        return codes.REFUSALS[self[wire.REFUSAL]] if self[wire.REFUSAL_OF] == sequence else None

    def connect(self, nonce=7):
        refusal = self.ask(wire.HELLO, pack(nonce, *self.envelope.fingerprint))
        self.run(60)
        return refusal

    def arm(self):
        if not self.link:
            self.connect()
        assert self.ask(wire.ARM) is None
        self.run(20)
        return self

    def chunk(self, to=None, *, knots=24, period=32, wait=20, **fields):
        """A chunk from the held pose to `to` at an even pace, starting `wait` ticks from now."""
        pose = self.command
        goal = pose if to is None else self.envelope.to_counts(np.array(to, float))
        points = np.concatenate([[pose, pose], np.linspace(pose, goal, knots - 2)]).astype(int)
        start = self.tick + self.envelope.lookahead + wait
        values = {"evidence": self.tick, "start": start, "phase": 0, "rate": ONE_KNOT // period}
        return Chunk(**values | {"points": points} | fields)

    def move(self, to, **fields):
        """Send such a chunk and run until it has started."""
        chunk = self.chunk(to, **fields)
        assert self.ask(wire.CHUNK, chunk.body()) is None
        self.until("TRACK")
        return chunk

    def continuation(self, chunk, wait=20):
        """The rest of a running chunk as a new one, on fresh evidence."""
        period = ONE_KNOT // chunk.rate
        knot = (self.tick + self.envelope.lookahead + wait - chunk.start) // period + 1
        return Chunk(self.tick, chunk.start + knot * period, 0, chunk.rate, chunk.points[knot:])


def spline_at(chunk, tick):
    return Trajectory.of(chunk).positions(np.array([float(tick)]))[0]


def words_of(body):
    return struct.unpack(f"<{len(body) // 4}I", body)


def random_profile(random, joints=None):
    """Ranges and limits over several decades, without geometry."""
    count = joints or int(random.integers(1, wire.MAX_JOINTS + 1))
    while True:
        tables = [_random_joint(random, f"joint{index}") for index in range(count)]
        try:
            return load_profile(Profile.model_validate({"name": "random", "joint": tables}))
        except InputError:  # too fine for 32 bits
            continue


def _random_joint(random, name):
    span = 10 ** random.uniform(-2, 3)
    low = span * random.uniform(-2, 1)
    velocity = span * 10 ** random.uniform(-1, 2)
    acceleration = velocity * 10 ** random.uniform(0, 3.3)
    return {
        "name": name,
        "unit": "rad",
        "min": low,
        "max": low + span,
        "max_velocity": velocity,
        "max_acceleration": acceleration,
        "max_jerk": acceleration * 10 ** random.uniform(0.7, 3.7),
    }
