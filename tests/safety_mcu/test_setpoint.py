"""Setpoints in the core: their admission, their line, and the motion that comes of it."""

import numpy as np
import pytest

from tests.kit import Desk, assert_limits, changes, profile_of
from tests.safety_mcu.parts import AROUND_THE_WRAP, POSE, A, B, Core
from tickguard.protocol import wire
from tickguard.protocol.messages import Setpoint
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.interpolate import interpolate


@pytest.fixture(params=AROUND_THE_WRAP, ids=["after", "before"])
def core(request):
    return Core(request.param)


def targets(core, ticks):
    """Each joint's TARGET less the pose, tick by tick."""
    rows = []
    for _ in range(ticks):
        interpolate(core.m, core.w)
        rows.append([core.m[joint + at.TARGET] - POSE for joint in (A, B)])
    return np.array(rows).T.tolist()


def test_a_setpoint_is_taken_up_to_each_limit_and_no_further(core):
    for fields, refusal in [
        ({"age": 500}, None),
        ({"age": 501}, "stale"),
        ({"age": wire.HALF}, "future"),
        ({"span": 1}, None),
        ({"span": 0}, "range"),
        ({"span": wire.MAX_SPAN}, None),
        ({"span": wire.MAX_SPAN + 1}, "range"),
        ({"points": [0] * 2}, "shape"),
        ({"points": [0] * 8}, "shape"),
        ({"joints": 4}, "shape"),
    ]:
        core.set({wire.ACTIVE: 0, wire.STATE: wire.HOLD})
        assert core.offer(wire.SETPOINT, *core.setpoint(**fields)) == refusal, fields
        assert core.m[wire.ACTIVE] == (0 if refusal else core.m[wire.HEARD])
        assert core.m[wire.STATE] == (wire.HOLD if refusal else wire.TRACK)
    assert core.offer(wire.SETPOINT, *core.setpoint(), wild=1) == "range"
    assert core.offer(wire.CHUNK, *core.setpoint()) == "shape"
    counted = core.m[wire.REFUSALS : wire.REFUSALS + wire.CHUNK_REASONS]
    assert (counted, core.m[wire.ADMITTED]) == ([0, 0, 4, 1, 1, 0, 3, 0, 0, 0], 3)


def test_a_setpoint_runs_at_once_on_its_own_evidence_and_supersedes_a_waiting_chunk(core):
    core.set({wire.CAUSE: wire.CAUSE_LEASE}).offer(wire.CHUNK, *core.chunk(wait=9))
    assert core.offer(wire.SETPOINT, *core.setpoint(age=7)) == "superseded"
    m = core.m
    assert (m[wire.PENDING], m[wire.CAUSE], m[wire.EVIDENCE]) == (0, 0, core.ago(7))
    assert {m[at.INCOMING], m[at.WAITING], m[at.RUNNING]} == {0, at.SLOT_WORDS, 2 * at.SLOT_WORDS}


def test_the_target_goes_to_the_end_waits_as_long_and_returns_to_the_setpoint(core):
    for _ in "12":  # the second begins afresh
        core.set({A + at.TARGET: POSE, B + at.TARGET: POSE})
        core.offer(wire.SETPOINT, *core.setpoint(span=3, points=[20, -50, 30, -90]))
        assert targets(core, 8) == [
            [10, 20, 30, 30, 30, 30, 20, 20],
            [-30, -60, -90, -90, -90, -90, -50, -50],
        ]
        assert (core.m[B + at.LAST_TARGET], core.m[at.ELAPSED]) == (POSE - 50, 7)


@pytest.mark.parametrize(("jumps", "first"), [(0, [40, 40]), (1, [70, 40]), (2, [40, 70])])
def test_the_line_of_a_joint_that_jumps_starts_at_the_setpoint(core, jumps, first):
    core.offer(wire.SETPOINT, *core.setpoint(span=2, jumps=jumps, points=[60, 60, 80, 80]))
    last = [core.m[joint + at.LAST_TARGET] - POSE for joint in (A, B)]
    assert last == [60 * (jumps & 1), 30 * (jumps & 2)]
    assert targets(core, 2) == [[first[0], 80], [first[1], 80]]


@pytest.mark.parametrize(("span", "ticks"), [(1, 1), (19, 19), (20, 20), (21, 20), (255, 20)])
@pytest.mark.parametrize("beyond", [-1, 1, 10**6])
def test_no_host_extrapolates_by_more_than_a_period_or_20_ms_at_full_speed(span, ticks, beyond):
    core = Core()
    most = core.m[A + at.VELOCITY] * ticks
    points = [5, 5, 5 + most + beyond, 5 - most - beyond]
    core.offer(wire.SETPOINT, *core.setpoint(span=span, stops=3, points=points))
    up, down = targets(core, span)
    assert (core.m[A + at.CEILING], core.m[B + at.FLOOR]) == (POSE + up[-1], POSE + down[-1])
    assert (up[-1] - 5, 5 - down[-1]) == (most + min(beyond, 0),) * 2


@pytest.mark.parametrize(("end", "low", "high"), [(8, 8, 9), (9, 9, 9), (10, 9, 10)])
def test_a_joint_that_is_to_stop_is_kept_between_its_points(core, end, low, high):
    core.offer(wire.SETPOINT, *core.setpoint(stops=2, points=[7, 9, 8, end]))
    walls = [core.m[joint + word] for joint in (A, B) for word in (at.FLOOR, at.CEILING)]
    assert walls == [core.m[A + at.LOWER], core.m[A + at.UPPER], POSE + low, POSE + high]


@pytest.mark.parametrize(("offset", "running"), [(0, 0), (-POSE // 2, 20)])
def test_a_chunk_takes_over_from_a_setpoint_only_if_it_joins(core, offset, running):
    core.offer(wire.SETPOINT, *core.setpoint(points=[0, 0, 20, 20]))
    core.offer(wire.CHUNK, *core.chunk(points=[POSE + offset] * 10))
    assert targets(core, 2)[0] == ([1, 2] if running else [0, 0])
    assert core.m[at.SPAN] == running
    assert core.m[A + at.CUBIC] == POSE + offset  # a setpoint is never read as a spline


def test_braking_ends_a_setpoint(core):
    core.offer(wire.SETPOINT, *core.setpoint(points=[0, 0, 20, 20]))
    core.offer(wire.STOP)
    assert targets(core, 2) == [[0, 0], [0, 0]]


def test_a_setpoint_never_holds_up_a_state(core):
    core.offer(wire.SETPOINT, *core.setpoint(stops=0xFFFF))
    assert core.m[at.PHASE] == 1 << wire.PHASE_BITS
    assert [bool(core.governor.tick()) for _ in "12"] == [False, True]


def send(desk, position, end, span=20, jumps=0, stops=0):
    points = desk.envelope.to_counts(np.array([[position], [end]]))
    assert (
        desk.ask(wire.SETPOINT, Setpoint(desk.tick, span, jumps, jumps | stops, points).body())
        is None
    )
    desk.run(span - 1)


@pytest.mark.parametrize("size", [1e-4, 0.01, -0.3, 1.5])
@pytest.mark.parametrize("jumps", [0, 1])
def test_a_step_is_met_exactly_and_never_passed(size, jumps):
    desk = Desk(profile_of(1)).arm()
    send(desk, size, size, jumps=jumps, stops=1)
    desk.run(475)
    share = desk.trace.command[:, 0] / size
    assert abs(share[-1] - 1) < 1e-3
    assert share.max() == share[-1]
    assert_limits(desk.trace)


def test_when_setpoints_stop_the_arm_rests_at_the_last_and_then_its_lease_lapses():
    desk = Desk(profile_of(1)).arm()
    for number in range(1, 21):
        evidence = desk.tick
        send(desk, number / 50, (number + 1) / 50)
    desk.until("FAULT")
    command = desk.trace.command[:, 0]
    assert 0.42 < command.max() < 0.42 + 1 / 120  # a period on, and the way to stop from 1 rad/s
    assert abs(command[-1] - 0.4) < 1e-7
    assert changes(desk.trace)[1] == (evidence + 501, "BRAKE", "lease")
    assert_limits(desk.trace)
