"""Admission on its own: at each limit, one past it, and across the wrap."""

import pytest

from tests.safety_mcu.parts import AROUND_THE_WRAP, HEARD, LINK, POSE, A, B, Core
from tickguard.protocol import service, wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.admit import renew_link

ONE = 1 << wire.PHASE_BITS


@pytest.fixture(params=AROUND_THE_WRAP, ids=["after", "before"])
def core(request):
    return Core(request.param)


def test_a_chunk_is_taken_up_to_each_limit_and_no_further(core):
    for fields, refusal in [
        ({"age": 500}, None),
        ({"age": 501}, "stale"),
        ({"age": wire.HALF - 1}, "stale"),
        ({"age": wire.HALF}, "future"),
        ({"age": 100, "wait": 400}, None),
        ({"age": 100, "wait": 401}, "interval"),
        ({"wait": -1}, "interval"),
        ({"rate": wire.MIN_RATE}, None),
        ({"rate": wire.MIN_RATE - 1}, "range"),
        ({"rate": wire.MAX_RATE}, None),
        ({"rate": wire.MAX_RATE + 1}, "range"),
        ({"phase": ONE - 1}, None),
        ({"phase": ONE}, "range"),
        ({"knots": 4}, None),
        ({"knots": 3}, "shape"),
        ({"joints": 3}, "shape"),
        ({"points": [POSE] * 11}, "shape"),
    ]:
        core.m[wire.PENDING] = 0
        assert core.offer(wire.CHUNK, *core.chunk(**fields)) == refusal, fields
        assert core.m[wire.PENDING] == (0 if refusal else core.m[wire.HEARD])
    assert core.offer(wire.CHUNK, *core.chunk(), wild=1) == "range"
    assert [core.offer(wire.CHUNK, *core.chunk()) for _ in "12"] == [None, "superseded"]


def test_a_chunk_is_taken_only_while_holding_or_tracking_and_not_stopped(core):
    for state in range(5):
        for stopped in (0, 1):
            core.set({wire.STATE: state, at.STOPPED: stopped, wire.PENDING: 0})
            taken = state in (wire.HOLD, wire.TRACK) and not stopped
            assert core.offer(wire.CHUNK, *core.chunk()) == (None if taken else "state")


def test_an_echo_is_taken_up_to_each_limit_and_no_further(core):
    core.m[at.ECHOED] = core.ago(300)
    for age, refusal, echoed in [
        (201, "stale", 300),
        (wire.HALF, "future", 300),
        (200, None, 200),
        (1, None, 1),
        (9, None, 1),
    ]:
        assert core.offer(wire.HEARTBEAT, core.ago(age)) == refusal
        assert core.m[at.ECHOED] == core.ago(echoed)
    core.m[at.ECHOED] = core.ago(wire.HALF)
    core.offer(wire.HEARTBEAT, core.now)
    assert core.m[at.ECHOED] == core.ago(wire.HALF)
    assert core.offer(wire.HEARTBEAT, core.now, 0) == core.offer(99, core.now) == "shape"

    core.set({wire.STATE: wire.FAULT, at.SINCE_STOP: 5, at.STANDING: 50, at.MICROS: 1000})
    assert core.offer(wire.ACKNOWLEDGE, core.ago(6)) == "stale"
    assert core.offer(wire.ARM, core.ago(5)) == "state"
    assert core.m[at.LINK] == LINK
    assert core.offer(wire.ACKNOWLEDGE, core.ago(5)) is core.offer(wire.ARM, core.ago(5)) is None
    assert core.m[at.LINK] == LINK + 1001


def test_sequence_and_link(core):
    beat = wire.HEARTBEAT, core.now
    assert core.offer(*beat, sequence=HEARD) == "sequence"
    assert core.offer(*beat, sequence=HEARD + wire.HALF + 1) == "sequence"
    assert core.offer(*beat, sequence=2**31 + 12, wild=1) == "range"
    assert core.changed == {wire.REFUSAL: wire.REFUSED_RANGE, wire.REFUSAL_OF: 12}
    assert core.offer(*beat, sequence=HEARD + wire.HALF) is None
    assert core.offer(*beat, sequence=0) == "range"
    assert core.offer(*beat, link=LINK + 1) == "link"
    assert core.set({at.LINK: 0}).offer(*beat) == "link"


def test_a_greeting_opens_a_link_once_and_only_when_idle(core):
    first, second = core.envelope.fingerprint
    assert core.offer(wire.HELLO, 0, first, second) is None  # the open link's own
    assert not core.changed
    assert core.offer(wire.HELLO, 5, first, second) == "state"
    assert core.offer(wire.HELLO, 5, first, second, 0) == "shape"
    assert core.offer(wire.HELLO, 5, first, second, wild=1) == "range"
    assert core.offer(wire.HELLO, 5, first ^ 1, second) == "profile"
    assert core.offer(wire.HELLO, 5, first, second ^ 1) == "profile"
    for state, link, nonce in ((wire.DISARMED, 0, 0), (wire.FAULT, LINK, 5)):
        core.set({wire.STATE: state, at.LINK: link})
        assert core.offer(wire.HELLO, nonce, first, second, sequence=3 + nonce) is None
        assert [core.m[wire.NONCE], core.m[wire.HEARD]] == [nonce, 3 + nonce]
        assert core.m[at.LINK] == link + nonce + 1


def test_a_new_link_id_is_never_zero_nor_the_old_one_and_has_all_of_its_salt():
    m, edges = Core().m, (0, 1, 2, 6, wire.WRAP - 2, wire.WRAP - 1, wire.WRAP)
    for old in edges:
        for salt in edges:
            m[at.LINK], m[at.MICROS] = old, 3
            renew_link(m, salt ^ 3)
            assert 0 != m[at.LINK] != old
            assert m[at.LINK] <= wire.WRAP
            assert (m[at.LINK] - old - 1) % wire.WRAP == salt % (wire.WRAP - 1)


def test_only_a_well_formed_question_reaches_the_port_and_it_changes_nothing_else(core):
    body = [0] * (service.ASK_WORDS - wire.BODY)
    assert core.offer(wire.ASK, *body, 0, link=0) == "link"
    assert core.offer(wire.ASK, *body, link=0, wild=1) == "link"
    assert core.offer(wire.HEARTBEAT, *body, link=0) == "link"
    core.offer(wire.ASK, *body, link=0)
    assert core.changed == {at.ASKED: 1}
    core.offer(wire.STOP, link=0)
    assert wire.REFUSAL not in core.changed


@pytest.mark.parametrize("full", [1, 1023, 1024, 268_437, 47_000_000])
def test_an_arming_may_lower_the_velocity_limits_and_never_raise_them(core, full):
    core.set({A + at.FULL_VELOCITY: full, B + at.FULL_CREEP: full})
    others = core.envelope.joints[1].velocity, core.envelope.joints[0].creep

    def arm(*speed):
        core.set({wire.STATE: wire.DISARMED, at.STANDING: 50})
        return core.offer(wire.ARM, core.now, *speed)

    for speed in ([1], [256], [1023], [1024], [300], []):
        assert arm(*speed) is None
        words = A + at.VELOCITY, B + at.CREEP, B + at.VELOCITY, A + at.CREEP
        share = speed[0] if speed else 1024
        wanted = [max(limit * share // 1024, 1) for limit in (full, full, *others)]
        assert [core.m[word] for word in words] == wanted
    assert (arm(0), arm(1025), arm(256, 0)) == ("range", "range", "shape")
    assert core.offer(wire.ACKNOWLEDGE, core.now, 256) == "shape"
    core.set({wire.STATE: wire.TRACK})
    assert core.offer(wire.ARM, core.now, 1) == "state"
    assert core.m[A + at.VELOCITY] == full
