"""The guard's bookkeeping, against its formulas.

These pin each allowance and each decision. That the allowances are enough is for the tests of
whole robots to show.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tests.safety_mcu.parts import Core
from tests.safety_mcu.tables import FINE, FROM, TO, WHOLE, ZERO, two_links
from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import (
    barrier,
    clearance,
    governor,
    line,
    memory as at,
    separation,
    speeding,
    survey,
)
from tickguard.safety_mcu.core.clearance import UNCHECKED

POSE, MOST = 1 << 28, bar.MOST_ARCS


def above(numerator, denominator=1):
    """The least whole number that is greater."""
    return math.floor(Fraction(numerator) / denominator) + 1


def arcs(counts, size):
    return min(above(abs(counts), size), MOST) if counts else 0


def take(table, steps):
    m = table.m
    for j, step in zip(table.joints, steps, strict=True):
        m[j + at.EARLIER], m[j + at.PREVIOUS], m[j + at.POSITION] = POSE - step, POSE, POSE + step


def pick(random, *values):
    return values[random.integers(len(values))]


def stub(monkeypatch, module, **answers):
    """Replace a module's parts with answers, or functions that give them. Return their calls."""
    calls = []
    for name, answer in answers.items():

        def part(*arguments, name=name, answer=answer):
            numbers = [each for each in arguments if isinstance(each, int)]
            calls.append((name, *numbers))
            return answer(*numbers) if callable(answer) else answer

        monkeypatch.setattr(module, name, part)
    return calls


def test_a_step_is_sized_up_and_a_peak_lasts_two_windows_or_until_a_standstill():
    table = two_links()
    b, m, (first, s) = table.b, table.m, table.stages
    table.set({first + bar.COUNTS: wire.WRAP, s + bar.COUNTS: 7})
    acceleration, window = m[at.JOINT + at.ACCELERATION], m[at.WINDOW]
    steps = 0, 1, -1, acceleration, -acceleration - 1, 7 * MOST
    for other, step, peaks, wrapped, quiet in product(
        (0, -2 * acceleration), steps, ((900, 3), (3, 900)), (0, 1), (0, 1)
    ):
        take(table, (other, step))
        m[at.RING_AT], m[at.QUIET] = m[at.JOINTS_END] + 1 - wrapped, window - 1 + quiet
        b[first + bar.PEAK] = b[first + bar.LAST_PEAK] = 0
        b[s + bar.PEAK], b[s + bar.LAST_PEAK] = peaks
        line.size_up(b, m)
        peak, last = (0, 0) if quiet else (0, peaks[0]) if wrapped else peaks
        speed, fastest = arcs(step, 7), max(abs(step), abs(other))
        assert b[s + bar.SPEED : s + bar.LAST_PEAK + 1] == [speed, max(peak, speed), last]
        assert b[bar.SWING] == min(max(speed, peak, last) * window, MOST) + window * bool(other)
        assert b[bar.FASTEST] == fastest
        assert b[bar.HALVES] == max(1, math.ceil(fastest / acceleration)) + 1


def test_the_line_ends_where_the_stop_would_and_its_shift_covers_all_that_has_changed():
    random, table = np.random.default_rng(0), two_links()
    b, m = table.b, table.m
    for _ in range(400):
        steps = [int(random.choice([0, 2, -9, random.integers(-5000, 5000)])) for _ in "ab"]
        halves, b[bar.SWING] = random.integers([2, 0], [90, 3 << 19]).tolist()
        b[bar.HALVES], b[bar.FASTEST] = halves, max(*map(abs, steps), 1)
        take(table, steps)
        longest, probes, expected = min(bar.MOST_COUNTS // b[bar.FASTEST], bar.MOST_HALVES), 0, {}
        for s, j, step in zip(table.stages, table.joints, steps, strict=True):
            room = int(abs(step) * halves * random.choice([0.1, 0.25, 0.3, 0.499, 0.5, 2]))
            m[j + at.LOWER], m[j + at.UPPER] = POSE - room * (step < 0), POSE + room * (step > 0)
            size = b[s + bar.COUNTS] = pick(random, 1, 7)
            b[s + bar.STICKING] = 100
            b[s + bar.PEAK], b[s + bar.UNREST] = (
                pick(random, 0, 40, 90, MOST // 2),
                pick(random, 0, 9, 900),
            )
            for word in bar.START, bar.MEASURED, bar.DROOP:
                b[s + word] = POSE + pick(random, 0, 0, -700, 90_000)
            rate, sign = min(abs(step), 2 * room // halves), -1 if step < 0 else 1
            slack, wobble = (halves**2 // 8 + halves, halves) if step else (0, 0)
            if rate < abs(step):
                slack += room if 2 * rate < abs(step) else above((abs(step) - rate) * halves, 2)
                wobble += abs(step)
            probes += rate * longest // 2 // b[s + bar.PROBE]
            words = {
                bar.RATE: sign * rate + bar.MOST_COUNTS,
                bar.START: POSE,
                bar.END: POSE + sign * math.ceil(rate * halves / 2),
                bar.LAST_MEASURED: b[s + bar.MEASURED],
                bar.LAST_DROOP: b[s + bar.DROOP],
                bar.SLACK: arcs(slack, size),
                bar.WOBBLE: arcs(wobble, size),
                bar.TRAIL: min(b[s + bar.PEAK] * m[at.WINDOW], MOST),
                bar.DOUBT: min(3 * b[s + bar.UNREST], b[s + bar.UNREST] + 100) // 4,
            }
            moved = {word: abs(new - b[s + word]) for word, new in words.items()}
            grown = {word: max(new - b[s + word], 0) for word, new in words.items()}
            line_moved = max(moved[bar.START], moved[bar.END]) + moved[bar.LAST_DROOP]
            shift = arcs(max(line_moved, moved[bar.LAST_MEASURED]), size) + grown[bar.SLACK]
            shift += grown[bar.TRAIL] * (2 + b[bar.SWING] // (2 << bar.ARC_BITS))
            words[bar.SHIFT] = min(shift + grown[bar.DOUBT], MOST)
            words[bar.SWAY] = min(words[bar.TRAIL] + words[bar.SLACK], MOST)
            expected |= {s + word: value for word, value in words.items()}
        line.draw_line(b, m)
        assert {word: b[word] for word in expected} == expected
        assert b[bar.LONGEST] == longest // above(probes, 16)


def test_a_long_line_is_cut_into_pieces_and_a_short_one_is_drawn_on():
    table = two_links()
    b, s = table.b, table.stages[1]
    for halves, longest, most in product(
        (2, 3, 5, 7, 16, 17, 18, 41), (0, 1, 2, 17, 90), (1, 2, 3, 8)
    ):
        table.set({bar.HALVES: halves, bar.LONGEST: longest, bar.PIECES: most, bar.PLACED: 1})
        table.set({s + bar.RATE: bar.MOST_COUNTS - 1000, s + bar.COUNTS: 7})
        line.cut_line(b)
        pieces = min(above(halves, 8 * longest + 1), most, halves // 2)
        each = max(math.ceil(halves / pieces), longest)
        assert b[bar.SHARE] == (above(halves * WHOLE, longest) if longest > halves else WHOLE)
        assert [b[bar.HALVES], b[s + bar.LENGTH], b[bar.PLACED]] == [each, arcs(500 * each, 7), 0]
        assert b[bar.LINE_END] == FROM + pieces * bar.FRAME_WORDS


def test_the_line_is_placed_once_and_droops_as_at_the_end_of_its_first_piece(monkeypatch):
    table = two_links()
    b, (first, second), third = table.b, table.stages, TO + bar.FRAME_WORDS
    table.set({bar.HALVES: 9, bar.LINE_END: third, first + bar.START: 70, second + bar.START: 900})
    calls = stub(monkeypatch, line, place_links=0, weigh=0, droop_of=-100)
    for _ in range(2):
        line.place_line(b)
    assert calls == [
        *(("place_links", pose, bar.START, 9 * n) for n, pose in enumerate((FROM, TO, third))),
        *(("weigh", TO), ("droop_of", first), ("droop_of", second)),
        ("place_links", bar.DROOPED_POSE, bar.DROOPED, 9),
    ]
    assert [b[first + bar.DROOPED], b[second + bar.DROOPED]] == [0, 800]


def test_a_rule_is_due_once_its_spare_is_spent(monkeypatch):
    table = two_links()
    b, (g, r, _), (_, other, _) = table.b, *table.rules
    calls = stub(monkeypatch, clearance, travel=30)
    for spare, second in product((0, 30, 31, 500), (0, 900)):
        clearance.spend_spares(table.set({r + bar.SPARE: spare, other + bar.SPARE: second}).b)
        due = (spare <= 30) + (not second)
        assert [b[r + bar.SPARE], b[bar.DUE]] == [max(spare - 30, 0), due]
        assert b[g + bar.USED] == 31 * bool(due)
    assert calls[-1] == ("travel", g, bar.SHIFT)


def test_only_due_rules_of_moving_links_are_checked_while_there_is_work_left(monkeypatch):
    table = two_links()
    b, (g, first, _), (_, second, _) = table.b, *table.rules
    for used, moving, work, spare, culprit in product((0, 1), (0, 1), (1, 2), (0, 1), (0, 7)):
        table.set({g + bar.USED: used, bar.MOST_WORK: work, first + bar.SPARE: spare})
        calls = stub(
            monkeypatch,
            clearance,
            travel=moving,
            place_line=0,
            set_allowances=0,
            check_rule=culprit,
        )
        found = clearance.find_broken(b)
        expected = [("travel", g, bar.SPEED)] * used
        if used and moving and work == bar.GROUP_WORK:
            rules = [first, second][spare:][: 1 if culprit else 2]
            expected += [
                ("place_line",),
                ("set_allowances", g),
                *(("check_rule", g, r) for r in rules),
            ]
        assert calls == expected
        assert found == used * moving * (culprit if work == bar.GROUP_WORK else UNCHECKED)


def test_a_groups_allowances(monkeypatch):
    table = two_links()
    b, g = table.b, table.groups[0]
    travels = {bar.SLACK: 170, bar.TRAIL: 1700, bar.DOUBT: 17_000}
    bends = {(bar.LENGTH, bar.ARM): 1_000_000, (bar.TRAIL, bar.LEVER): 10_000}
    stub(
        monkeypatch, clearance, travel=lambda _, w: travels[w], bend=lambda _, *words: bends[words]
    )
    for share in 100, 1023, 1024, WHOLE:
        table.set({bar.SHARE: share, g + bar.NOISE: 9, bar.WORK: 10})
        clearance.set_allowances(b, g)
        bent, slack = above(1_000_000, FINE), above(170, FINE)
        assert b[bar.SAG] == above(bent * min(Fraction(share, 2 * WHOLE), Fraction(1, 8)))
        assert b[bar.CLIMB] == above(bent + 9, 2) + slack
        assert b[bar.MARGIN] == slack + above(10_000, 6 * FINE)
        assert [b[bar.CORNER], b[bar.UNSURE]] == [above(1700, FINE), 17_000 // FINE]
        assert b[bar.WORK] == 10 - bar.GROUP_WORK


def test_a_piece_keeps_above_the_soft_gap_with_the_arm_or_recedes_above_the_floor(monkeypatch):
    random, table, gaps = np.random.default_rng(0), two_links(), {}
    b = table.set(
        {bar.BAND: 30, bar.DIP: 10, bar.SAG: 3, bar.MARGIN: 2, bar.UNSURE: 4, bar.CLIMB: 6}
    ).b
    stub(monkeypatch, clearance, gap=lambda g, r, solid, pose: gaps[solid == bar.SPOT, pose])
    for _ in range(4000):
        g, r, rule = pick(random, *table.rules)
        pose, soft, share = (
            pick(random, FROM, TO),
            pick(random, 40, 10, 4, -9),
            pick(random, WHOLE, 700),
        )
        corner, least = pick(random, (1, 5), (40, 50), (40, 5), (bar.MOST_LENGTH, bar.MOST_LENGTH))
        rounded = corner**2 // (6 * least) if corner < bar.MOST_LENGTH else corner
        cut = 0 if rule.flat else min(rounded, corner * 5 // 8) + 1
        start, rise = int(random.integers(-20, 60)) + cut, pick(random, -20, 5, 6)
        drop, nearest, unloading = pick(random, -3, 1, 5), pick(random, 5, 6), pick(random, 0, 0, 1)
        measured, end = start + pick(random, -15, 40) - cut, pose + bar.FRAME_WORDS
        gaps |= {(0, bar.MEASURED_POSE): measured, (0, bar.DROOPED_POSE): start + rise - drop}
        gaps |= {(0, pose): start, (0, end): start + rise, (1, pose): 77, (1, end): 77 + nearest}
        table.set({r + bar.SOFT: soft + ZERO, r + bar.LEAST: least + ZERO, bar.CORNER: corner})
        table.set({bar.SHARE: share, bar.DROP: 1, bar.WORK: 5, bar.UNLOADING: unloading})
        found, first = clearance.judge(b, g, r, pose), pose == FROM

        soft = min(max(soft, start - 30), 30) if first else soft
        low, floor = start + min(rise * share // WHOLE, 0) - 2 - cut, min(soft - 10, 0)
        spare = low - 3 - soft - (0 if unloading else 4 + (not first))
        if looks := first and not unloading and spare > 0:
            spare = min(spare - max(drop, 0), measured - 4 - soft)
        turns = spare <= 0 and rise < 6 and not rule.flat and low - 3 >= floor
        receding = nearest >= 6 if turns else rise >= 6 and low >= floor
        assert found == (spare if spare > 0 else 0 if receding else spare - 1)
        assert [b[r + bar.SOFT] - ZERO, b[bar.WORK]] == [soft, 4 - looks - turns]


def test_the_nearest_place_rises_where_a_face_turns_away_about_its_far_edge():
    rod = {"name": "rod", "joint": "elbow", "offset": [0.15, 0, 0], "size": [0.3, 0, 0]}
    table = two_links(
        point=[], shape=[rod], barrier=[{"kind": "sphere", "center": [0.5, 0, 0.1], "radius": 0}]
    )
    b, ((g, r, _),) = table.b, table.rules
    table.place(FROM, np.array([0, 0]))
    table.place(TO, np.array([0, 0.02]))
    separation.search(table.set({bar.SHARE: 0, bar.WORK: 1}).b, g, r, FROM)
    start, end = (clearance.gap(b, g, r, b[r + bar.SOLID], pose) for pose in (FROM, TO))
    assert abs(end - start) < 5
    assert clearance.rise_of_nearest(b, g, r, FROM) * table.floats.unit == pytest.approx(
        0.004, rel=0.02
    )


def test_a_survey_lowers_the_soft_gap_no_more_than_is_shown(monkeypatch):
    table = two_links().set({bar.BAND: 30})
    b = table.b
    for (g, r, rule), gap, nearest in product(
        table.rules, (-200, 15, 16, 33, 34, 35, 90), (0, 90, 120, 200)
    ):
        table.set({g + bar.NOISE: 9, r + bar.LEAST: 100 + ZERO, r + bar.TRIES: 3, bar.WORK: 9})
        b[bar.NEAREST] = 500
        stub(monkeypatch, survey, gap=gap, search=lambda *_, n=nearest: table.set({bar.NEAREST: n}))
        survey.survey_rule(b, g, r)
        unsure = not rule.flat and nearest > 0 and gap - 4 < min(30, nearest - 108)
        soft = nearest - 108 if unsure else gap - 4
        assert [b[r + bar.SOFT], b[r + bar.TRIES]] == [soft + ZERO, 2 * unsure]
        assert b[r + bar.SPARE] == max(gap - 34, 0) * FINE
        assert b[bar.WORK] == 8 - bar.SEARCH_WORK * (not rule.flat)


def test_each_arming_is_surveyed_where_the_arm_stands_over_as_many_ticks_as_that_takes():
    table = two_links()
    b, m, (_, plane, _), (_, block, _) = table.b, table.m, *table.rules
    s = table.stages[1]
    for arming, pose in (1, [0, 0]), (2, [-0.31, 0]):
        for j, count in zip(table.joints, table.envelope.to_counts(np.array(pose)), strict=True):
            m[j + at.POSITION] = int(count)
        m[wire.ARMING], seen = arming, []
        table.set({s + word: 5 for word in range(bar.END, bar.SHIFT)})
        for work in 0, 1, bar.SEARCH_WORK, bar.SEARCH_WORK + 1, 50:
            survey.survey(table.set({bar.MOST_WORK: work}).b, m)
            seen.append((b[bar.SURVEYING], b[plane + bar.TRIES], b[block + bar.TRIES]))
        assert seen == [(1, 8, 8), (1, 0, 8), (1, 0, 8), (1, 0, 0), (0, 0, 0)]
        last = [b[s + word] for word in (bar.START, bar.END, bar.LAST_MEASURED, bar.LAST_DROOP)]
        assert last == [m[table.joints[1] + at.POSITION]] * 3 + [bar.MOST_COUNTS]
        assert b[s + bar.SLACK] == b[s + bar.TRAIL] == b[s + bar.DOUBT] == b[bar.SHARE] == 0
        softs = [(b[r + bar.SOFT] - ZERO) * table.floats.unit for r in (plane, block)]
        np.testing.assert_allclose(
            softs, table.floats.workspace.margins(np.array([pose]))[0], atol=2 * table.floats.error
        )


def test_a_search_that_makes_the_gap_less_is_undone(monkeypatch):
    table = two_links()
    b, (g, r, _) = table.b, table.rules[1]
    direction = slice(r + bar.NORMAL, r + bar.BEHIND + 1)
    for found in 4, 5, 6:
        b[direction], b[bar.WORK] = [1, 2, 3, 4], 10
        stub(
            monkeypatch, clearance, judge=found, search=lambda *_: b.__setitem__(direction, [9] * 4)
        )
        assert clearance.improve(b, g, r, TO, 5) == max(found, 5)
        assert b[direction] == ([1, 2, 3, 4] if found < 5 else [9] * 4)
        assert b[bar.WORK] == 10 - bar.SEARCH_WORK


def test_a_rule_is_searched_if_it_fails_or_is_soon_due_and_work_is_to_spare(monkeypatch):
    random, table = np.random.default_rng(0), two_links()
    b = table.b
    for _ in range(1500):
        g, r, rule = pick(random, *table.rules)
        due, work, pieces = (
            pick(random, 1, 3),
            pick(random, 2, 3, 9, 10, 14, 15, 26, 27),
            pick(random, 1, 2),
        )
        spares = {pose: pick(random, -3, -2, -1, 0, 20, 21, 90) for pose in (FROM, TO)}
        table.set({bar.DUE: due, bar.WORK: work, bar.LINE_END: FROM + pieces * bar.FRAME_WORDS})
        table.set({g + bar.USED: 5 * FINE, r + bar.SPARE: 0})
        gain = pick(random, 0, 1)
        calls = stub(
            monkeypatch,
            clearance,
            judge=lambda g, r, pose, spares=spares: spares[pose],
            improve=lambda g, r, pose, spare, gain=gain: spare + gain,
        )
        found, expected, culprit, kept = clearance.check_rule(b, g, r), [], 0, []
        for pose in (FROM, TO)[:pieces] if work > 2 else ():
            spare = spares[pose]
            expected.append(("judge", g, r, pose))
            eager = spare <= 20 and work > (due - 1) * 6 + 2 * bar.SEARCH_WORK
            searches = (
                0 if rule.flat else max(min(-spare if gain else -9 * spare, bar.ROUNDS), eager)
            )
            if searches and work < bar.SEARCH_WORK + 3:
                culprit = UNCHECKED
                break
            expected += [("improve", g, r, pose, spare + gain * n) for n in range(searches)]
            kept.append(spare + gain * searches)
            if kept[-1] < 0:
                culprit = b[r + bar.CULPRIT]
                break
        assert (found, calls) == (culprit if work > 2 else UNCHECKED, expected)
        assert [b[r + bar.SPARE], b[bar.DUE]] == [0 if found else min(kept) * FINE, due - 1]


def test_a_point_is_speeding_once_its_chord_could_hide_more_than_its_limit(monkeypatch):
    point = {"name": "tip", "joint": "elbow", "offset": [0.3, 0, 0], "max_speed": 1.0}
    table = two_links(point=[point])
    b, p = table.b, table.b[bar.GROUPS_END]
    b[b[p + bar.GROUP] + bar.NOISE] = 5
    for limit, speed, halves, bent, chord in product(
        (3, 4, 5, 90), (90, 91), (56, 57, 1 << 20), (100, bar.MOST_BEND), (0, 4623, 4624, 1 << 24)
    ):
        table.set({p + bar.MAX_SPEED: limit + 11, bar.HALVES: halves})
        travels, bends = {bar.SPEED: speed, bar.WOBBLE: 4}, {bar.SWAY: 52, bar.LENGTH: bent}
        calls = stub(
            monkeypatch,
            speeding,
            travel=lambda _, word, travels=travels: travels[word],
            bend=lambda _, word, lever, bends=bends: bends[word],
            place_line=0,
            longest_chord=chord,
        )
        allowed = (((limit - 4) * halves - bent) // 32 - 2 * 5) // 2
        too_fast = limit < speed and (math.sqrt(chord) >= allowed or bent == bar.MOST_BEND)
        assert speeding.find_speeding(b, 5) == b[p + bar.NUMBER] * too_fast
        assert calls[-1][0] != "longest_chord" or calls[-2] == ("place_line",)


def test_a_step_is_checked_in_order_unless_no_stage_moves(monkeypatch):
    table, parts = two_links(), ("size_up", "draw_line", "cut_line")
    for fastest, surveying, broken, fast in product((0, 1), (0, 1), (0, 7), (0, 2)):
        answers = dict.fromkeys((*parts, "spend_spares"), 0)
        calls = stub(monkeypatch, barrier, **answers, find_broken=broken, find_speeding=fast)
        table.set({bar.FASTEST: fastest, bar.SURVEYING: surveying})
        assert barrier.check_step(table.b, table.m) == fastest * (
            UNCHECKED * surveying or broken or fast
        )
        whole = [
            *zip(parts),
            ("spend_spares",),
            ("find_broken",),
            ("find_speeding", table.m[at.WINDOW]),
        ]
        assert calls == whole[: (5 if broken else 6) if fastest > surveying else 1]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_refused_step_is_taken_back_and_brakes_unless_it_dithers_or_can_wait(monkeypatch, quiet):
    for culprit, before, step, waited in product(
        (0, 7, UNCHECKED), (40, 41), (40, 41, 9000), (199, 200)
    ):
        table = two_links().set({bar.DITHER: 40, bar.FASTEST: before, bar.WAITED: waited})
        b, m, (first, second) = table.b, table.m, table.joints
        take(table, (step, -step))
        m[at.QUIET] = m[at.WINDOW] * quiet

        def check_step(b, m, step=step, culprit=culprit):
            b[bar.FASTEST] = step
            return culprit

        monkeypatch.setattr(barrier, "check_step", check_step)
        returned = stub(monkeypatch, barrier, give_back_strides=0)
        barrier.guard(b, m)
        assert len(returned) == (
            culprit == UNCHECKED and b[bar.WAITED] > 0 and m[first + wire.LIMITED] > 0
        )
        taken_back = culprit and (step > 40 or (before > 40 and not quiet))
        waits = culprit == UNCHECKED and waited < barrier.LONGEST_WAIT
        ticks = math.ceil(step / m[first + at.ACCELERATION])
        left = step - step // ticks if taken_back else step * (not culprit)
        assert [m[first + at.POSITION], m[second + at.POSITION]] == [POSE + left, POSE - left]
        assert m[first + at.PREVIOUS] == POSE
        assert m[first + wire.LIMITED] == wire.LIMITED_BRAKING * bool(taken_back)
        assert b[bar.WAITED] == 200 * waits
        braking = taken_back and not waits
        stopped = [wire.BRAKE, wire.CAUSE_BARRIER, culprit] if braking else [wire.TRACK, 0, 0]
        assert m[wire.STATE : wire.CULPRIT + 1] == stopped


def test_only_a_step_that_is_taken_while_braking_is_an_unloading():
    table = two_links()
    for state in wire.TRACK, wire.BRAKE:
        table.m[wire.STATE] = state
        barrier.check_step(table.b, table.m)
        assert table.b[bar.UNLOADING] == (state == wire.BRAKE)


def test_a_tick_guards_only_while_tracking_and_only_with_a_table(monkeypatch):
    for state, stages in product((wire.DISARMED, wire.HOLD, wire.TRACK, wire.BRAKE), (0, 1)):
        calls = stub(monkeypatch, governor, guard=0, watch_droop=0, survey=0, watch_obstacles=0)
        core = Core().set({wire.STATE: state, at.QUIET: 0, at.BRAKE_TICKS: 1})
        core.governor.b[:] = [stages] * bar.SINES
        core.governor.tick()
        armed, tracking = state != wire.DISARMED, state == wire.TRACK
        watches = [("watch_droop",), ("survey",), ("watch_obstacles",)]
        assert calls == watches * (armed and stages) + [("guard",)] * (tracking and stages)


def test_a_tick_bounds_the_push_before_the_limits_and_plans_a_way_back_only_at_rest(monkeypatch):
    parts = dict.fromkeys(("plan_way_back", "aim_at_target", "bound_push", "aim_back", "limit"), 0)
    calls = stub(monkeypatch, governor, interpolate=0, **parts)
    Core().set({wire.STATE: wire.TRACK}).governor.tick()
    assert calls[1:] == [("aim_at_target",), ("bound_push",), ("limit", 0)]
    for quiet in 0, 1:
        calls.clear()
        Core().set({wire.STATE: wire.BRAKE, at.TOP_GEAR: 5, at.QUIET: quiet}).governor.tick()
        assert calls == [("plan_way_back",)] * quiet + [
            ("interpolate",),
            ("aim_back",),
            ("limit", 1),
        ]
