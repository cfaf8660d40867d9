"""The core's live obstacles: admission, bookkeeping and geometry, each against its formula."""

import math
from itertools import product

import numpy as np
import pytest

from tests.safety_mcu.parts import AROUND_THE_WRAP, Core
from tests.safety_mcu.tables import FINE, FROM, TO, UNIT, WHOLE, ZERO, list_words, two_links
from tests.safety_mcu.test_guard import stub
from tickguard import Obstacle
from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.obstacles import Zones
from tickguard.protocol.robot.workspace import Workspace
from tickguard.safety_mcu.core import (
    barrier,
    clearance,
    memory as at,
    obstacles,
    separation,
    states,
    survey,
)
from tickguard.safety_mcu.core.watch import LONG_AGO

COARSE = 1 << bar.COARSE_BITS
TIP = {"name": "tip", "joint": "elbow", "offset": [0.3, 0, 0], "radius": 0.02}
ROD = {"name": "rod", "joint": "elbow", "offset": [0.15, 0, 0], "size": [0.3, 0.04, 0.02]}
BALL = Obstacle.sphere((0.4, 0, 0.5), 0.05, speed=0.5)


class Listening(Core):
    """Two links with a point and a rod, so two rules for each of three slots."""

    def __init__(self, now=3, **settings):
        super().__init__(now)
        self.table = table = two_links(point=[TIP], shape=[ROD], obstacles={"slots": 3} | settings)
        words, self.envelope = self.m[:], table.envelope
        self.governor, self.m, self.w, self.b = table.governor, table.m, table.governor.w, table.b
        for word in wire.TICK, wire.STATE, wire.HEARD, at.LINK:
            self.m[word] = words[word]
        self.g = self.b[bar.STAGES_END]
        self.slots = range(self.b[bar.OBSTACLES], 1 << 20, bar.OBSTACLE_WORDS)[:3]
        self.rules = table.rules_of(self.g)

    def words(self, *shapes, age=0):
        return list_words(self.table.floats, shapes, self.now - age)

    def refuses(self, words):
        """The reason, having checked that nothing of the list was taken."""
        before, taken = self.b[:], self.m[at.LISTED]
        reason = self.offer(wire.OBSTACLES, *words)
        before[bar.SPENT] = self.b[bar.SPENT]
        assert not reason or (self.b == before and self.m[at.LISTED] == taken)
        return reason


def test_a_list_has_to_be_as_long_as_it_says_and_fit_the_slots():
    core = Listening()
    assert [core.refuses(core.words(*[BALL] * n)) for n in (0, 3, 4)] == [None, None, "shape"]
    one = core.words(BALL)
    assert [core.refuses(words) for words in (one[:-1], [*one, 0], one[:1])] == ["shape"] * 3
    none = Listening(slots=1)
    none.b[bar.SLOTS] = 0
    assert none.refuses([3, 0]) == Core().offer(wire.OBSTACLES, 3, 0) == "shape"


@pytest.mark.parametrize("now", AROUND_THE_WRAP)
def test_evidence_may_be_of_any_age_but_not_in_the_future(now):
    core = Listening(now)
    for age, newer, reason in (
        (0, 0, None),
        (-1, 0, "future"),
        (wire.HALF, 0, "future"),
        (wire.HALF - 1, 0, None),
        (9, 9, None),
        (9, 10, "future"),
        (-2 - wire.WRAP, 0, "future"),
    ):
        words = core.words(BALL, BALL, age=age)
        words[-1] = newer
        assert core.refuses(words) == reason
        if not reason:
            assert [core.b[o + bar.SEEN] for o in core.slots[:2]] == [
                *map(core.ago, (age, age - newer))
            ]
            assert core.b[bar.EVIDENCE] == core.ago(age)
    assert [core.m[at.WATCHING], core.b[bar.SPENT]] == [1, bar.LIST_WORK]
    assert core.offer(wire.OBSTACLES, *core.words(), sequence=2 * wire.LIST_NUMBERS + 76) is None
    core.set({wire.STATE: wire.DISARMED, wire.LAYOUT: wire.WRAP}).governor.tick()
    assert divmod(core.m[wire.LAYOUT], 1 << 16) == (77, 0xFFFF)


def test_every_word_of_every_obstacle_has_to_be_in_range():
    core, second = Listening(), 2 + wire.OBSTACLE_WORDS
    edges = [(word, ZERO, bar.MOST_CENTER, sign) for word in (9, 10, 11) for sign in (1, -1)]
    edges += [(word, ZERO, UNIT, sign) for word in (0, 4, 8) for sign in (1, -1)]
    edges += [(word, 0, bar.MOST_HALF, 1) for word in range(12, 16)]
    for (word, zero, most, sign), beyond in product(edges, (0, 1)):
        words = core.words(BALL, BALL)
        words[second + word], words[second + wire.OBSTACLE_SPEED] = (
            zero + sign * (most + beyond),
            1 << 28,
        )
        assert core.refuses(words) == ("range" if beyond else None)


def test_its_axes_have_to_be_square_and_of_unit_length():
    core, random = Listening(), np.random.default_rng(0)
    for _ in range(300):
        turned = Obstacle.block((0, 0, 0), (0, 0, 0), rpy=random.uniform(-3, 3, 3), speed=0)
        words = core.words(turned)
        words[2 + random.integers(9)] += int(random.integers(-60, 60))
        axes = (np.reshape(words[2:11], (3, 3)) - ZERO) // 2
        askew = np.abs(axes @ axes.T - np.eye(3, dtype=int) * (UNIT // 2) ** 2).max()
        wild = askew > obstacles.ASKEW or max(words[2:11]) > ZERO + UNIT
        assert core.refuses(words) == ("range" if wild else None)
    for sign, beyond in product((1, -1), (0, 2)):
        words = core.words(BALL)
        words[3] += sign * (32 + beyond)
        assert core.refuses(words) == ("range" if beyond else None)
    for beyond in 0, 2:  # turned about z, and a little too long
        words[3], words[5] = ZERO + 1024 + beyond, ZERO - 1024 - beyond
        assert core.refuses(words) == ("range" if beyond else None)


def test_a_new_list_takes_from_each_spare_all_that_its_obstacle_has_moved():
    core, random = Listening(), np.random.default_rng(0)
    b, old, count = core.b, None, 0
    for _ in range(120):
        shapes = [
            Obstacle.block(
                random.choice([0.1, 0.101], 3),
                random.choice([0, 0.2], 3),
                rpy=random.choice([0, 0.01], 3),
                radius=random.choice([0, 0.001]),
                speed=random.random(),
            )
            for _ in range(random.integers(4))
        ]
        words = core.words(*shapes) if old is None or random.random() < 0.7 else old
        new = np.reshape(words[2:], (-1, wire.OBSTACLE_WORDS))
        spares = random.choice([0, 1, 1 << 20, FINE * bar.MOST_SWELL + 1], len(core.rules)).tolist()
        for r, spare in zip(core.rules, spares, strict=True):
            b[r + bar.SPARE], b[r + bar.SOFT], b[r + bar.DISTANCE] = spare, 5, 6
        if random.random() < 0.1:
            core.m[at.LISTED] = count = 0
        assert core.offer(wire.OBSTACLES, *words) is None
        assert b[bar.OBSTACLES_END] == core.slots[0] + len(new) * bar.OBSTACLE_WORDS
        assert b[core.g + bar.RULES_END] == core.rules[0] + 2 * len(new) * bar.RULE_WORDS
        for slot, given in enumerate(new):
            o, loss = core.slots[slot], bar.MOST_SWELL
            assert [*b[o : o + bar.LINK], b[o + bar.RADIUS], b[o + bar.PACE]] == [*given[:17]]
            if slot < count:
                change = np.abs(given - np.reshape(old[2:], (-1, len(given)))[slot])
                turns = change[:9].reshape(3, 3).sum(axis=1) * given[12:15]
                loss = COARSE * (change[9:16].sum() + np.ceil(turns / UNIT).sum())
            assert b[o + bar.LOSS] == FINE * loss
            for index in 2 * slot, 2 * slot + 1:
                r = core.rules[index]
                kept = [max(spares[index] - FINE * loss, 0), 0 if loss else 5, bar.UNKNOWN]
                assert [b[r + bar.SPARE], b[r + bar.SOFT], b[r + bar.DISTANCE]] == kept
        old, count = words, len(new)


@pytest.mark.parametrize("now", AROUND_THE_WRAP)
def test_an_obstacle_swells_until_the_arm_is_at_rest_and_its_rules_pay_for_that(now, monkeypatch):
    core, most = Listening(now), bar.MOST_SWELL * FINE
    b, o = core.table.set({bar.SETTLING: 30}).b, core.slots[1]
    stub(monkeypatch, clearance, travel=3)
    for age, pace, before in product((0, 9, LONG_AGO), (0, 1, 7, most // 47, 1 << 28), (0, 10)):
        core.offer(wire.OBSTACLES, *core.words(BALL, BALL, age=age))
        core.table.set({bar.HALVES: 8, o + bar.PACE: pace, o + bar.SWELL: before})
        obstacles.swell_obstacles(b, core.m)
        swell = min(math.ceil(pace * (age + 38) / FINE), bar.MOST_SWELL)
        assert [b[o + bar.SWELL], b[o + bar.LOSS]] == [swell, max(swell - before, 0) * FINE]
        b[core.rules[2] + bar.SPARE], b[bar.GROUPS] = 500, core.g
        clearance.spend_spares(b)
        assert b[core.rules[2] + bar.SPARE] == max(497 - b[o + bar.LOSS], 0)


def test_a_step_swells_them_before_it_spends_and_only_while_a_list_is_in_force(monkeypatch):
    core = Listening()
    parts = "size_up", "swell_obstacles", "draw_line", "cut_line", "spend_spares"
    for taken in 0, 5:
        calls = stub(monkeypatch, barrier, **dict.fromkeys(parts, 0), find_broken=1)
        barrier.check_step(core.table.set({bar.FASTEST: 1}).b, core.set({at.LISTED: taken}).m)
        assert [name for (name,) in calls[:-1]] == [p for p in parts if taken or p != parts[1]]


@pytest.mark.parametrize("now", AROUND_THE_WRAP)
def test_tracking_needs_a_fresh_list_once_one_has_come_or_if_the_profile_says(now):
    cores = [Listening(now, lapse_ms=40, required=required) for required in (False, True)]
    for required, watching, taken, age, state, quiet in product(
        (0, 1), (0, 1), (0, 5), (40, 41), (wire.HOLD, wire.TRACK), (0, 1)
    ):
        core = cores[required]
        m, b = core.m, core.table.set({bar.EVIDENCE: core.ago(age)}).b
        core.set({at.WATCHING: watching, at.LISTED: taken, wire.STATE: state})
        m[at.QUIET], m[wire.CAUSE] = m[at.WINDOW] - 1 + quiet, 0
        obstacles.watch_obstacles(b, m)
        stops = state == wire.TRACK and (required or watching) and (age > 40 or not taken)
        stopped = [wire.HOLD if quiet else wire.BRAKE, wire.CAUSE_OBSTACLES, 0]
        assert m[wire.STATE : wire.CULPRIT + 1] == (stopped if stops else [state, 0, 0])
        assert b[bar.GROUPS] == (core.g if taken else core.g + bar.GROUP_WORDS)


def test_a_list_is_dropped_before_its_age_can_wrap_and_by_an_arming_and_a_new_host_needs_none():
    core = Listening()
    for age in LONG_AGO, LONG_AGO + 1:
        core.offer(wire.OBSTACLES, *core.words(age=age))
        obstacles.watch_obstacles(core.b, core.m)
        assert bool(core.m[at.LISTED]) == (age == LONG_AGO)
    core.offer(wire.OBSTACLES, *core.words())
    assert states.arm(core.set({wire.STATE: wire.DISARMED, at.STANDING: 50}).m) == 0
    assert [core.m[at.LISTED], core.m[at.WATCHING]] == [0, 1]
    core.set({wire.STATE: wire.DISARMED}).offer(wire.HELLO, 9, *core.envelope.fingerprint)
    assert core.m[at.WATCHING] == 0


def test_taking_a_list_is_paid_for_from_that_ticks_work_alone(monkeypatch):
    core = Listening()
    b = core.table.set({bar.MOST_WORK: 20}).b
    core.offer(wire.OBSTACLES, *core.words())
    clearance.find_broken(b)
    assert b[bar.WORK] == 20 - bar.LIST_WORK
    stub(monkeypatch, survey, survey_rule=0)
    survey.survey(b, core.m)
    assert b[bar.WORK] == 20 - bar.LIST_WORK
    core.governor.tick()
    assert b[bar.SPENT] == 0


def test_a_gap_to_any_obstacle_is_never_overstated_and_a_search_finds_it():
    core, random = Listening(), np.random.default_rng(0)
    b, floats, g = core.b, core.table.floats, core.g
    space, near = Workspace(core.envelope.profile, floats.live[0].rules[:2], 3), 0
    for _ in range(150):
        scale, pose = random.choice([0.3, 0.3, 4]), random.uniform(-2, 2, 2)
        size = random.uniform(0, scale, 3) * random.integers(2, size=3)
        rpy, radius = random.uniform(-3, 3, 3), random.uniform(0, scale / 4)
        shape = Obstacle.block(random.normal(0, scale, 3), size, rpy=rpy, radius=radius, speed=0)
        assert core.offer(wire.OBSTACLES, *core.words(shape)) is None
        space.place(Zones((shape,), np.zeros(1)))
        core.table.place(FROM, pose)
        core.table.place(TO, pose + 0.3)
        for r, true in zip(core.rules, space.margins(pose[None])[0], strict=False):
            clearance.reach_behind(b, r)
            assert clearance.gap(b, g, r, b[r + bar.SOLID], FROM) * floats.unit <= true
            for _ in range(4):
                clearance.find_distance(b, g, r, FROM)
            gap = clearance.gap(b, g, r, b[r + bar.SOLID], FROM) * floats.unit
            assert (gap <= true, b[bar.SHARE]) == (True, WHOLE)
            if scale < 1 and true > 0.02:
                found = (b[r + bar.DISTANCE] - ZERO) * floats.unit
                assert [gap, found] == pytest.approx([true - 0.0015] * 2, abs=0.002)
                near += 1
    assert near > 100


def test_a_live_search_is_that_of_a_fixed_block_in_coarser_units():
    block = {"kind": "block", "center": [0.4, 0.1, 0.5], "size": [0.1, 0.2, 0.1], "rpy": [1, 2, 0]}
    table = two_links(point=[], shape=[ROD], barrier=[block])
    core, ((g, r, _),) = Listening(), table.rules
    core.offer(
        wire.OBSTACLES, *core.words(Obstacle.block(*[*block.values()][1:3], rpy=[1, 2, 0], speed=0))
    )
    found = []
    for each, group, rule in (table, g, r), (core.table, core.g, core.rules[1]):
        each.place(FROM, np.array([0.1, 0]))
        each.place(TO, np.array([0.2, 0.1]))
        for _ in range(2):
            separation.search(each.b, group, rule, FROM)
        lengths = each.get(rule + bar.NEAR) * each.floats.unit
        found.append([*each.get(rule + bar.NORMAL) / UNIT / 10, *lengths])
    assert core.b[bar.SLOTS] == 3
    assert found[0] == pytest.approx(found[1], abs=0.002)


def test_a_piece_clears_the_swelling_or_recedes_along_a_direction_that_is_proven(monkeypatch):
    core, gaps = Listening(), {}
    g, r, o = core.g, core.rules[0], core.slots[0]
    words = {bar.BAND: 30, bar.DIP: 10, bar.SAG: 0, bar.MARGIN: 0, bar.CLIMB: 6, o + bar.SWELL: 200}
    b = core.table.set(words).b
    stub(monkeypatch, clearance, gap=lambda g, r, solid, pose: gaps[pose])
    for start, rise, distance, arm in product((100, 231, 232), (0, 6), (130, 131), (230, 900)):
        gaps |= {FROM: start, TO: start + rise, bar.DROOPED_POSE: 900, bar.MEASURED_POSE: arm}
        core.table.set({r + bar.DISTANCE: distance + ZERO, bar.WORK: 9, bar.UNPROVEN: 1})
        spare = start - 231 if start <= 231 else min(start - 231, arm - 230)
        unproven = spare <= 0 and rise == 6 and start + 30 < distance
        recedes = rise == 6 and not unproven
        assert clearance.judge(b, g, r, FROM) == (
            spare if spare > 0 else 0 if recedes else spare - 1
        )
        assert b[bar.UNPROVEN] == unproven


def test_a_direction_is_proven_at_the_start_of_a_piece_and_anew_after_any_spare(monkeypatch):
    core = Listening()
    b, g, r, (fixed, plane, _) = core.b, core.g, core.rules[0], core.table.rules[0]
    for unproven in 0, 1:
        core.table.set({bar.UNPROVEN: unproven, bar.WORK: 20, bar.NEAREST: 90, bar.SHARE: 7})
        core.table.set({core.slots[0] + bar.RADIUS: 40, r + bar.DISTANCE: 1})
        shares = []
        stub(monkeypatch, clearance, search=lambda *_, s=shares: s.append(b[bar.SHARE]), judge=0)
        clearance.improve(b, g, r, FROM, -1)
        found = 50 * COARSE - (b[r + bar.LEAST] - ZERO) + ZERO
        assert (shares, b[r + bar.DISTANCE]) == (([0], found) if unproven else ([7], 1))
    for (group, rule), spare in product(((g, r), (fixed, plane)), (0, 9)):
        calls = stub(monkeypatch, clearance, judge=spare, reach_behind=0)
        core.table.set({rule + bar.DISTANCE: 0, bar.DUE: 9, bar.WORK: 3, bar.LINE_END: TO})
        clearance.check_rule(b, group, rule)
        assert calls[:-1] == [("reach_behind", r)] * (rule == r)
        assert b[rule + bar.DISTANCE] == bar.UNKNOWN * (rule == r and spare > 0)
