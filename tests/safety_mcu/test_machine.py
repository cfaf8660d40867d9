"""Every reachable state of the real governor under every event, against a model and invariants.

An event is one tick with one message, one hazard, and each timer either running or run out. The
timers are written into memory, so that every coincidence of them is tried.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from tests.kit import Desk, profile_of
from tickguard.protocol import codes, wire
from tickguard.protocol.frames import Frame
from tickguard.protocol.messages import Chunk, Setpoint, pack
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.states import STANDING_TICKS

CHUNKS = ("chunk", "later", "astray")  # starts now, starts later, or does not join
MESSAGES = (None, "hello", "arm", "acknowledge", "stop", "disarm", "setpoint", *CHUNKS)
INPUTS = ("estop", "feedback", "overheat")  # hazards that also forbid arming
HAZARDS = (None, *INPUTS, "late", "heartbeat", "bad_frames", "following_error")
LATCHING = HAZARDS[1:]
OF_THE_ARM = ("feedback", "overheat", "following_error")
IDLE = ("DISARMED", "FAULT")
FLAGS = wire.POWER, at.STOPPED, at.RELEASING, wire.PENDING, at.SLIPPED, at.SPAN
CAUSES = {name: code for code, name in codes.CAUSES.items()}
J, NOW, SEQUENCE = at.JOINT, 5000, 900


class Mode(NamedTuple):
    state: str = "DISARMED"
    cause: str = "none"
    power: bool = False
    stopped: bool = False
    releasing: bool = False
    waiting: bool = False
    slipped: bool = False  # so that the next arming starts from the measured pose
    setpoint: bool = False  # runs, in place of a chunk


class Timers(NamedTuple):
    quiet: bool  # the command has come to rest
    standing: bool  # and so has the arm
    evidence: str  # fresh, lapsed or expired
    ended: bool  # the running chunk
    due: bool  # the waiting one


def timers_of(mode):
    """Every setting of those that could matter."""
    settings = product(
        (False, True)[: 1 + (mode.state == "BRAKE")],
        (True, False)[: 1 + (mode.state == "DISARMED" or mode.stopped)],
        ("fresh", "lapsed", "expired")[: 1 if mode.state in IDLE or mode.cause in LATCHING else 3],
        (False, True)[: 1 + (mode.state == "TRACK")],
        (False, True)[: 1 + mode.waiting],
    )
    return [Timers(*setting) for setting in settings]


def braking(mode, cause):
    kept = mode.cause if mode.cause in LATCHING else cause
    slipped = mode.slipped or cause in OF_THE_ARM
    return mode._replace(state="BRAKE", cause=kept, waiting=False, slipped=slipped, setpoint=False)


def before_the_message(mode, hazard, timers, releases):
    if hazard == "estop" and releases:
        mode = mode._replace(releasing=True)
    if mode.state == "BRAKE" and timers.quiet:
        rest = "FAULT" if mode.cause in LATCHING else "DISARMED" if mode.releasing else "HOLD"
        mode = mode._replace(state=rest)
    unaided = mode.state == "HOLD" and mode.cause != "none" and not mode.stopped
    if unaided and timers.evidence == "expired":
        mode = mode._replace(state="FAULT", cause="lease", waiting=False)
    if mode.state == "HOLD" and mode.stopped and hazard == "heartbeat":
        mode = mode._replace(state="DISARMED")
    if mode.state in IDLE and mode.releasing:
        mode = mode._replace(power=False, releasing=False, slipped=True)
    return mode


def on_the_message(mode, message, hazard, timers):
    """The mode after it, and its refusal."""
    armed = mode.state not in IDLE
    match message:
        case "hello" if armed:
            return mode, "state"
        case "stop":
            mode = braking(mode, "stop") if armed and not mode.stopped else mode
            return mode._replace(stopped=True), None
        case "disarm":
            mode = braking(mode, "disarm") if armed else mode
            return mode._replace(stopped=True, releasing=True), None
        case "acknowledge":
            if mode.state != "FAULT" or hazard in INPUTS:
                return mode, "hazard" if mode.state == "FAULT" else "state"
            return mode._replace(state="DISARMED", cause="none"), None
        case "arm":
            if mode.state != "DISARMED" and not (mode.state == "HOLD" and mode.stopped):
                return mode, "state"
            if hazard in INPUTS or not timers.standing:
                return mode, "hazard" if hazard in INPUTS else "moving"
            return Mode("HOLD", power=True), None
        case "chunk" | "later" | "astray" | "setpoint":
            if mode.stopped or mode.state not in ("HOLD", "TRACK"):
                return mode, "state"
            if message == "setpoint":
                return mode._replace(
                    state="TRACK", cause="none", waiting=False, setpoint=True
                ), None
            return mode._replace(waiting=True), None
    return mode, None


def model(mode, message, hazard, timers, releases):
    mode = before_the_message(mode, hazard, timers, releases)
    mode, refusal = on_the_message(mode, message, hazard, timers)
    if mode.state in IDLE:
        return mode, refusal
    # Arming itself proves the host alive, clears the count of noise and takes the measured pose.
    cleared = message == "arm" and not refusal and hazard != "late"
    # A STATE holds only the latest refusal, and a stop refuses the chunk that waits.
    dropped = "superseded" if message in CHUNKS else None
    if hazard and not cleared:
        return braking(mode, hazard), dropped if mode.waiting else refusal
    if message == "astray" and not refusal:
        mode, refusal = mode._replace(waiting=False), "join"
    elif mode.waiting and (message == "chunk" or (timers.due and message != "later")):
        return mode._replace(state="TRACK", cause="none", waiting=False, setpoint=False), refusal
    if message == "setpoint" and not refusal:
        return mode, None  # on evidence of its own
    if mode.state == "TRACK" and (timers.evidence != "fresh" or timers.ended > mode.setpoint):
        refusal = dropped if mode.waiting else refusal
        return braking(mode, "chunk_end" if timers.evidence == "fresh" else "lease"), refusal
    return mode, refusal


def check_invariants(before, message, hazard, timers, after):
    """What a safety review asks of the machine, stated apart from the model."""
    if before.state == "FAULT" and message != "acknowledge":
        assert (after.state, after.cause) == ("FAULT", before.cause)
    if before.cause in LATCHING and message != "acknowledge":
        assert after.cause == before.cause
        assert after.state in ("BRAKE", "FAULT")
    if before.state in IDLE and after.state not in IDLE:
        assert (before.state, message, timers.standing) == ("DISARMED", "arm", True)
        assert hazard not in INPUTS
    if after.power and not before.power:
        assert message == "arm"
    if before.power and not after.power:
        assert before.releasing or hazard == "estop"
        assert before.state in IDLE or timers.quiet or before.state == "HOLD"
    if after.state not in IDLE:
        assert after.power
    if after.state == "TRACK":
        assert not any((hazard, before.stopped, after.stopped, after.releasing))
    if after.cause in OF_THE_ARM or (before.power and not after.power):
        assert after.slipped
    if (before.stopped and not after.stopped) or (before.slipped and not after.slipped):
        assert message == "arm"


class Machine:
    """A real governor with one joint, which stands at one pose and is put back before each tick."""

    def __init__(self, estop):
        self.desk = Desk(profile_of(1, estop=estop)).arm()
        self.governor, self.link = self.desk.lockstep.governor, self.desk.link
        self.pose = self.desk.measured[0]
        for wait in (20, 400):  # one chunk to run, and one to wait
            self.desk.move(None, knots=4, rate=wire.MIN_RATE, wait=wait)
        self.saved = self.governor.m[:], bytes(self.governor.frames)

    @property
    def mode(self):
        m = self.governor.m
        flags = (bool(m[word]) for word in FLAGS)
        return Mode(codes.STATES[m[wire.STATE]], codes.CAUSES[m[wire.CAUSE]], *flags)

    @cache  # noqa: B019
    def frame(self, message):
        if message in CHUNKS:
            start = NOW + self.desk.envelope.lookahead + 9 * (message == "later")
            points = np.full((4, 1), self.pose * (1 if message != "astray" else 0))
            kind, body = wire.CHUNK, Chunk(NOW, start, 0, wire.MIN_RATE, points).body()
        elif message == "setpoint":
            kind, body = wire.SETPOINT, Setpoint(NOW, 9, 0, 0, np.full((2, 1), self.pose)).body()
        else:
            kind = getattr(wire, message.upper())
            body = pack(99, *self.desk.envelope.fingerprint) if message == "hello" else pack(NOW)
        return Frame(kind, self.link, SEQUENCE, body).encode()[1:]

    def tick(self, mode, message, hazard, timers):
        """Return the message's refusal."""
        governor, m = self.governor, self.governor.m
        m[:], governor.frames[:] = self.saved
        m[wire.TICK], m[at.LINK], m[at.TX_WAIT], m[at.TX_SIZE] = NOW - 1, self.link, 9, 0
        m[at.BRAKE_TICKS], m[at.SINCE_STOP] = 1, 99
        m[wire.HEARD], m[wire.NONCE], m[wire.REFUSAL_OF] = SEQUENCE - 1, 0, 0
        m[wire.STATE], m[wire.CAUSE] = codes.STATES.index(mode.state), CAUSES[mode.cause]
        for word, flag in zip(FLAGS, mode[2:], strict=True):
            m[word] = int(flag)
        self._set_timers(timers)
        self._set_hazard(hazard)
        if message:
            data = self.frame(message)
            governor.inbox[: len(data)], m[at.UNREAD] = data, len(data)
        governor.tick()
        return codes.REFUSALS[m[wire.REFUSAL]] if m[wire.REFUSAL_OF] == SEQUENCE else None

    def _set_timers(self, timers):
        """Each is at the last value on its side of the limit."""
        m, w = self.governor.m, self.governor.w
        m[at.QUIET] = m[at.WINDOW] - (not timers.quiet)
        m[at.STANDING] = STANDING_TICKS - 2 + timers.standing
        ages = {"fresh": 0, "lapsed": m[at.RESUME], "expired": m[at.RESUME] + 1}
        m[wire.EVIDENCE] = NOW - m[at.LEASE] - ages[timers.evidence]
        m[at.PHASE] = (1 << wire.PHASE_BITS) - wire.MIN_RATE - (not timers.ended)
        w[m[at.WAITING] + wire.CHUNK_START] = NOW + (m[at.WINDOW] >> 1) + (not timers.due)

    def _set_hazard(self, hazard):
        """Likewise: every limit is just met, but the hazard's is just passed."""
        m = self.governor.m
        m[at.ESTOP] = int(hazard == "estop")
        m[at.DRIVE_FAULT] = wire.CAUSE_OVERHEAT * (hazard == "overheat")
        m[wire.SENSED] = NOW - m[at.FEEDBACK] - (hazard == "feedback")
        m[wire.LATENESS] = m[at.LATE] + (hazard == "late")
        m[at.ECHOED] = NOW - m[at.HEARTBEAT] - (hazard == "heartbeat")
        m[at.NOISE] = m[at.MAX_BAD_FRAMES] * 1000 + (hazard == "bad_frames")
        m[J + at.ASTRAY] = m[J + at.FOLLOWING_TICKS] - (hazard != "following_error")
        m[J + at.POSITION] = m[J + at.PREVIOUS] = m[J + wire.MEASURED] = self.pose
        m[J + wire.COMMAND] = self.pose + m[J + at.FOLLOWING_ERROR] + 1


@cache
def reachable(estop):
    """By the model. The real governor takes the same steps from each, so it reaches no others."""
    found = [Mode()]
    for mode in found:
        for event in product(MESSAGES, HAZARDS, timers_of(mode)):
            if (after := model(mode, *event, estop == "release")[0]) not in found:
                found.append(after)
    return found


machine_for = cache(Machine)


@pytest.mark.parametrize("message", MESSAGES)
@pytest.mark.parametrize("state", codes.STATES)
def test_every_state_under_every_event(state, message):
    for estop in ("hold", "release"):
        machine = machine_for(estop)
        for mode in (mode for mode in reachable(estop) if mode.state == state):
            for event in product([message], HAZARDS, timers_of(mode)):
                refusal = machine.tick(mode, *event)
                after = machine.mode
                assert (after, refusal) == model(mode, *event, estop == "release"), (mode, event)
                check_invariants(mode, *event, after)
                if after.state in IDLE:
                    shown = codes.CAUSES[machine.governor.m[wire.FORBIDDEN_BY]]
                    assert shown == (event[1] if event[1] in INPUTS else "none")


def test_it_boots_where_the_model_does_and_every_state_and_cause_is_reached():
    assert not any(
        Governor(Envelope(profile_of()).words).m[word] for word in (wire.STATE, wire.CAUSE, *FLAGS)
    )
    modes = reachable("hold")
    assert {mode.state for mode in modes} == set(codes.STATES)
    assert {mode.cause for mode in modes} == {
        "none",
        "chunk_end",
        "lease",
        "stop",
        "disarm",
        *LATCHING,
    }
