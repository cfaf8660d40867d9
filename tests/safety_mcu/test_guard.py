"""The guard's bookkeeping on made-up tables, against its formulas in exact fractions.

These pin each allowance and each decision. That the allowances are enough is for the tests of
whole robots against MuJoCo to show.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tests.safety_mcu.parts import POSE, A, B, Core
from tests.safety_mcu.test_geometry import END, S2, R, S, table
from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import barrier, memory as at

FINE = 1 << bar.FINE_BITS


def above(numerator, denominator=1):
    """The least whole number that is greater."""
    return math.floor(Fraction(numerator) / denominator) + 1


def moving(steps, words=()):
    """Stage S is joint B's, and S2 is joint A's."""
    core = Core().set({at.QUIET: 0, at.RING_AT: 0, wire.STATE: wire.TRACK})
    b = table(
        {S + bar.JOINT: 1, S + bar.COUNTS: 7, S2 + bar.COUNTS: 90, bar.LEVER: 5000} | dict(words)
    )
    take(core.m, steps)
    return b, core.m


def take(m, steps):
    for j, step in zip((A, B), steps, strict=True):
        m[j + at.EARLIER], m[j + at.PREVIOUS], m[j + at.POSITION] = POSE - step, POSE, POSE + step


def test_a_step_is_sized_up_and_goes_unchecked_only_while_there_is_room_to_spare():
    b, m = moving((0, 0))
    acceleration, window, fresh = m[A + at.ACCELERATION], m[at.WINDOW], b[:]
    steps = (0, 1, -1, acceleration, -acceleration - 1, 7 * bar.MOST_SPEED - 14, 7 * bar.MOST_SPEED)
    for pair, peaks in product(product(steps[:5], steps), ((0, 0), (900, 3), (3, 900))):
        take(m, pair)
        speed = sum(
            above(abs(step), counts) for step, counts in zip(pair, (90, 7), strict=True) if step
        )
        speed, ticks = (
            min(speed, bar.MOST_SPEED),
            max(1, math.ceil(max(map(abs, pair)) / acceleration)),
        )
        peak = max(speed, *peaks)
        trail = above(peak * window, FINE)
        needs = {
            bar.LEVER: trail,
            bar.SLOWEST: speed + peak,
            bar.SPARE: speed * ticks + trail * FINE,
        }
        for short in (None, *needs):
            b[:] = fresh
            b[bar.PEAK], b[bar.LAST_PEAK] = peaks
            for word, need in needs.items():
                b[word] = need - (word == short)
            spare, skips = b[bar.SPARE], not speed or (not short and speed < bar.MOST_SPEED)
            assert barrier.size_up(b, m) == skips
            assert [b[bar.SPARE], b[bar.FASTEST]] == [spare - speed * skips, max(map(abs, pair))]
            if speed:
                assert b[bar.SPEED : bar.TRAIL + 1] == [speed, ticks + 1, trail]
                assert b[bar.PEAK] == max(speed, peaks[0])


def test_peaks_last_two_windows_and_a_standstill_forgets_them_and_the_spare():
    b, m = moving((0, 0), {bar.SPARE: 5, bar.PEAK: 6, bar.LAST_PEAK: 7})
    m[at.RING_AT] = m[at.JOINTS_END]
    barrier.size_up(b, m)
    assert b[bar.SPARE : bar.LAST_PEAK + 1] == [5, 0, 6]
    b[bar.PEAK], m[at.QUIET], m[at.RING_AT] = 6, m[at.WINDOW], 0
    barrier.size_up(b, m)
    assert b[bar.SPARE : bar.LAST_PEAK + 1] == [0, 0, 0]


def test_the_line_ends_where_the_stop_would_and_what_the_range_cuts_off_is_slack():
    random = np.random.default_rng(0)
    b, m = moving((0, 0))
    for _ in range(300):
        steps = [int(random.choice([0, 2, -9, random.integers(-5000, 5000)])) for _ in "ab"]
        halves, b[bar.PROBE] = random.integers([2, 1], [90, 1400]).tolist()
        b[bar.HALVES], b[bar.FASTEST] = halves, max(*map(abs, steps), 1)
        take(m, steps)
        longest = min(bar.MOST_COUNTS // b[bar.FASTEST], bar.MOST_HALVES)
        rates, length, far, slack, wobble = [], 0, 0, 0, 0
        for j, step, counts in zip((A, B), steps, (90, 7), strict=True):
            room = int(abs(step) * halves * random.choice([0.1, 0.25, 0.3, 0.499, 0.5, 2]))
            m[j + at.LOWER], m[j + at.UPPER] = POSE - room * (step < 0), POSE + room * (step > 0)
            rate = min(abs(step), 2 * room // halves)
            rates.append(int(math.copysign(rate, step)) + bar.MOST_COUNTS)
            if rate < abs(step):
                lost = room if 2 * rate < abs(step) else Fraction((abs(step) - rate) * halves, 2)
                slack, wobble = slack + above(lost, counts), wobble + above(abs(step), counts)
            if step:
                slack += above(Fraction(halves**2, 8) + halves, counts)
                wobble += above(halves, counts)
                length += above(rate * halves, 2 * counts)
                far += above(rate * longest, 2 * counts)
        barrier.draw_line(b, m)
        assert [b[S2 + bar.RATE], b[S + bar.RATE]] == rates
        assert b[bar.LENGTH : bar.WOBBLE + 1] == [above(length, FINE), above(slack, FINE), wobble]
        assert b[bar.LONGEST] == longest // above(far, FINE * b[bar.PROBE])


@pytest.fixture
def calls(monkeypatch):
    """What `check_line` asks of its parts, which do nothing but answer from `calls.answers`."""

    class Calls(list):
        answers = None

    made = Calls()

    def spy(name):
        def part(*arguments):
            made.append((name, *(each for each in arguments if isinstance(each, int))))
            return made.answers.get(name, 0)

        return part

    names = "draw_line pose_stages locate_points measure_planes measure_spheres take_stock"
    for name in (*names.split(), "find_broken", "find_speeding"):
        monkeypatch.setattr(barrier, name, spy(name))
    return made


def plan_of(b):
    """The pieces, each one's half ticks and length, and the share that counts; or None."""
    length, halves, whole = b[bar.LENGTH], b[bar.HALVES], 1 << bar.SHARE_BITS
    pieces = min(above(4 * length, b[bar.LEVER]), b[bar.PIECES], halves // 2)
    if (
        b[bar.SPEED] == bar.MOST_SPEED
        or max(b[bar.TRAIL], b[bar.SLACK], length / pieces) > bar.MOST_LENGTH
    ):
        return None
    if b[bar.LONGEST] > halves:
        return 1, b[bar.LONGEST], b[bar.PROBE], above(halves * whole, b[bar.LONGEST])
    each = math.ceil(halves / pieces)
    length = above(length * each, halves) if pieces > 1 else length
    return (pieces, each, length, whole) if length <= bar.MOST_LENGTH else None


def test_the_line_is_checked_piece_by_piece_with_each_allowance(calls):
    random, most = np.random.default_rng(0), bar.MOST_LENGTH
    b, m = moving((0, 0), {bar.PROBE: 300})
    m[wire.ARMING], window = 5, m[at.WINDOW]
    choices = {
        bar.SPEED: (*[50] * 9, bar.MOST_SPEED),
        bar.TRAIL: (*[700, 3000] * 4, most, most + 1),
        bar.SLACK: (*[1, 900] * 4, most, most + 1),
        bar.LENGTH: (90, 1200, 1300, 2600, 9000, most, most + 1, 2 * most - 1, 2 * most),
        bar.HALVES: (2, 3, 4, 5, 8, 41),
        bar.PIECES: (1, 2, 3, 8),
        bar.PLANES_END: (R, END),
    }
    for _ in range(500):
        for word, values in choices.items():
            b[word] = values[random.integers(len(values))]
        b[bar.LONGEST] = b[bar.HALVES] + (-1, 0, 0, 1, 90)[random.integers(5)]
        lever, trail, slack = b[bar.LEVER], b[bar.TRAIL], b[bar.SLACK]
        surplus = above(above(trail, window) * (trail + slack), lever // FINE)
        broken, speeding, may_speed = (random.random(3) < (0.2, 0.2, 0.5)).tolist()
        b[bar.SLOWEST] = b[bar.SPEED] + surplus - may_speed
        calls.answers, calls[:] = {"find_broken": 7 * broken, "find_speeding": 2 * speeding}, []
        culprit = barrier.check_line(b, m)
        if (plan := plan_of(b)) is None:
            assert culprit == barrier.TOO_FAST
            continue
        pieces, halves, length, share = plan
        assert (culprit, b[bar.SHARE]) == (7 * broken or 2 * speeding * may_speed, share)
        bend, margin = above(length**2, lever), slack + above(trail**2, 6 * lever)
        expected = [("draw_line",), ("pose_stages", 0), ("locate_points",)]
        for piece in range(1 if culprit else pieces):
            expected += [
                ("pose_stages", (piece + 1) * halves),
                ("locate_points",),
                ("measure_planes",),
            ]
            expected += [("measure_spheres",)] * (b[bar.PLANES_END] == R)
            expected += [("take_stock", 5)] * (piece == 0) + [("find_broken", bend, margin)]
            expected += [("find_speeding", bend, halves, surplus)] * (may_speed and not broken)
        assert calls == expected


@pytest.mark.parametrize("quiet", [False, True])
def test_a_refused_step_is_taken_back_and_only_a_dither_goes_without_braking(monkeypatch, quiet):
    for culprit, before, step in product((0, 7), (0, 1), (0, 40, 41, 9000)):
        monkeypatch.setattr(barrier, "check_line", lambda *_, culprit=culprit: culprit)
        b, m = moving((step, -step), {bar.DITHER: 40, bar.FASTEST: 40 + before, bar.SPARE: 3})
        m[at.QUIET] = m[at.WINDOW] * quiet
        barrier.guard(b, m)
        braking = culprit and step and (step > 40 or (before and not quiet))
        ticks = math.ceil(step / m[A + at.ACCELERATION])
        left = step - step // ticks if braking else step * (not culprit)
        assert [m[A + at.POSITION], m[B + at.POSITION]] == [POSE + left, POSE - left]
        assert m[A + at.PREVIOUS] == m[B + at.PREVIOUS] == POSE
        stopped = [wire.BRAKE, wire.CAUSE_BARRIER, 7] if braking else [wire.TRACK, 0, 0]
        assert m[wire.STATE : wire.CULPRIT + 1] == stopped
        assert b[bar.SPARE] == (0 if quiet or (culprit and step) else 3)


def test_a_tick_guards_only_while_tracking_and_only_with_a_table(monkeypatch):
    for state, stages in product((wire.HOLD, wire.TRACK, wire.BRAKE), (0, 1)):
        guarded = []
        monkeypatch.setattr(
            "tickguard.safety_mcu.core.governor.guard", lambda *_, told=guarded: told.append(1)
        )
        core = Core().set({wire.STATE: state, at.QUIET: 0, at.BRAKE_TICKS: 1})
        core.governor.b[bar.STAGES_END] = stages
        core.governor.tick()
        assert len(guarded) == (state == wire.TRACK and stages)
