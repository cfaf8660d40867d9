"""A table of barriers as the integers of `barrier_layout`. LEAST includes every rounding error."""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_groups import Group, sides
from tickguard.protocol.robot.barrier_stages import Stage
from tickguard.protocol.robot.barrier_table import BAND_M, DIP_M, BarrierTable
from tickguard.protocol.robot.rules import Rule
from tickguard.protocol.robot.workspace import culprit_word

if TYPE_CHECKING:
    from tickguard.protocol.robot.envelope import Envelope

MOST_DITHER = 64  # counts a tick: a step that a barrier may leave out without braking
PROBE_SHARE = 1 / 32  # of the longest lever: there bend and rounding hide a slope equally
LONGEST_PROBE = 0.5  # rad
MOST_WORK = 200  # in a tick: about 12 us of a PC

Block = dict[int, int | Sequence[int]]
"""Words by their offset. A list starts at its key and runs on."""


def barrier_words(envelope: "Envelope", live: bool = True) -> tuple[int, ...]:
    """Without `live`, it has no slots for obstacles."""
    table = envelope.barriers
    return _Writer(envelope, table, live).write() if table and table.stages else (0,)


class _Writer:
    def __init__(self, envelope: "Envelope", table: BarrierTable, live: bool) -> None:
        self._envelope, zero, size = envelope, envelope.zero, envelope.count_size
        self._live, self._slots = table.live * live, table.slots * live
        self._table, self._chain, self._unit = table, table.chain, table.unit
        self._counts = size
        gearing = np.abs(table.chain.gearing)
        self._zero, self._size = gearing @ zero, gearing @ size  # in each link's radians or metres
        levers = [arms for group in table.live + table.groups for _, arms, _ in group.branches]
        self._levers = np.max(levers, axis=0)
        self._stage_at = {k: bar.STAGES + n * bar.STAGE_WORDS for n, k in enumerate(table.stages)}
        self._live_at = bar.STAGES + len(table.stages) * bar.STAGE_WORDS
        self._groups_at = self._live_at + len(self._live) * bar.GROUP_WORDS
        self._limits_at = self._groups_at + len(table.groups) * bar.GROUP_WORDS
        self._rest_at = self._limits_at + len(table.paced) * bar.LIMIT_WORDS
        self._rest: list[int] = []  # the blocks that only other blocks lead to
        poses = bar.LINE_POSE // bar.FRAME_WORDS + table.pieces + 1
        frames = self._frame(np.eye(4)) * poses
        self._frames_at = {key: self._add(frames) for key in (-1, *table.stages)}
        used = {solid for rule in table.rules for solid in rule.solids} | {*table.paced}
        used |= {rule.body for group in self._live for rule in group.rules}
        self._solid_at = {index: self._add(self._solid(index)) for index in sorted(used)}
        self._obstacles_at = self._add([])
        for index in range(len(table.solids))[len(table.solids) - self._slots :]:
            self._solid_at[index] = self._add(_block(bar.OBSTACLE_WORDS, {0: self._solid(index)}))

    def write(self) -> tuple[int, ...]:
        table, joints = self._table, self._envelope.joints
        angles = 2 * math.pi / bar.SINE_STEPS * np.arange(bar.STAGES - bar.SINES)
        head: Block = {
            bar.STAGES_END: self._live_at,
            bar.FIXED: self._groups_at,
            bar.GROUPS: self._groups_at,
            bar.GROUPS_END: self._limits_at,
            bar.LIMITS_END: self._rest_at,
            bar.BASE: self._frames_at[-1],
            bar.PIECES: table.pieces,
            bar.BAND: math.ceil(BAND_M / self._unit),
            bar.DIP: math.ceil(DIP_M / self._unit),
            bar.DITHER: min(MOST_DITHER, *(joint.acceleration // 8 for joint in joints)),
            bar.MOST_WORK: self._work(),
            bar.SLOTS: self._slots,
            bar.OBSTACLES: [self._obstacles_at] * 2,
            bar.LAPSE: table.profile.obstacles.lapse_ms,
            bar.REQUIRED: int(table.profile.obstacles.required),
            bar.SETTLING: self._envelope.window + table.settling,
            bar.SINES: _signed(np.sin(angles) * (1 << bar.TABLE_BITS)),
        }
        blocks = (
            _block(bar.STAGES, head),
            *(self._stage(key, stage) for key, stage in table.stages.items()),
            *map(self._group, self._live, table.live_errors, repeat(True)),
            *map(self._group, table.groups, table.errors),
            *map(self._speed_limit, table.paced),
            self._rest,
        )
        return tuple(word for block in blocks for word in block)

    def _work(self) -> int:
        """Enough to check every rule, and to search for some, in every tick."""
        groups = self._table.live + self._table.groups
        rules = [rule for group in groups for rule in group.rules]
        searches = sum(not rule.flat for rule in rules)
        work = len(rules) * (self._table.pieces + bar.ARM_WORK) + bar.CHECK_WORK
        work += len(groups) * bar.GROUP_WORK
        return min(
            work + min(searches * bar.ROUNDS, 12) * (bar.SEARCH_WORK + bar.CHECK_WORK), MOST_WORK
        )

    def _add(self, words: list[int]) -> int:
        self._rest += words
        return self._rest_at + len(self._rest) - len(words)

    def _stage(self, key: int, stage: Stage) -> list[int]:
        link, joint = stage.link, self._chain.leaders[stage.link]
        zero, size = (self._zero[link], self._size[link]) if stage.moves else (0.0, 0.0)
        turn, longest = 1 << bar.PLACE_BITS, self._levers[~self._chain.slides].max(initial=0)
        longest = max(longest, self._unit * bar.MOST_LENGTH / 4)
        if slides := stage.moves and bool(self._chain.slides[link]):
            places = (1 << bar.SLIDE_BITS) / self._unit
            bias = round((stage.shift[2] + zero) * places) + (bar.ZERO << bar.SLIDE_BITS)
            radian, probe = self._unit * (bar.SLIDE_LEVER << bar.LEVER_BITS), longest * PROBE_SHARE
        else:
            places = turn / (2 * math.pi)
            bias = round((stage.angle + zero) * places) % turn
            probe = math.sqrt(longest / max(self._levers[link], 1e-9)) * PROBE_SHARE
            radian, probe = 1.0, min(probe, LONGEST_PROBE)
        gain = round(size * places * turn)
        counts, probe = (
            math.floor(min(length / size, wire.WRAP)) if size else wire.WRAP
            for length in (radian / (1 << bar.ARC_BITS), probe / 16)
        )
        if gain >= turn or counts < 4:
            name = self._table.profile.joints[joint].name
            raise InputError(f"joint '{name}': min..max is too wide for it to move a guarded point")
        words: Block = {
            bar.COS: _pair(stage.angle),
            bar.SHIFT_X: self._lengths(stage.shift),
            bar.TILT_COS: _pair(stage.tilt),
            bar.PARENT: self._frames_at[-1 if stage.next is None else stage.next],
            bar.FRAMES: self._frames_at[key],
            bar.JOINT: joint,
            bar.SLIDES: int(slides),
            bar.GAIN: gain,
            bar.BIAS: bias,
            bar.COUNTS: counts,
            bar.PROBE: probe,
            bar.ABOVE: 0 if stage.next is None else self._stage_at[stage.next],
            bar.MOMENT: [bar.ZERO] * 3,
            bar.CARRIED: [bar.ZERO] * 2,
            bar.LEARNT: bar.MOST_COUNTS,
        }
        if stage.moves:
            sticking = self._table.sticking[joint] / self._counts[joint] / counts
            words |= self._weight(link) | {bar.STICKING: round(min(sticking, bar.MOST_ARCS))}
        return _block(bar.STAGE_WORDS, words)

    def _weight(self, link: int) -> Block:
        droop = self._table.droop
        unit = max(float(np.linalg.norm(droop.moments, axis=1).sum()), 1e-9) / bar.MOST_MOMENT
        counts = (
            droop.compliance[link] * unit / self._counts[link] if link < len(self._counts) else 0
        )
        return {
            bar.MOMENT: _signed(droop.moments[link] @ self._table.link_frames[link] / unit),
            bar.COMPLIANCE: round(min(counts, bar.MOST_DROOP // bar.MOST_MOMENT)),
        }

    def _solid(self, index: int) -> list[int]:
        solid, into = self._table.solids[index], np.eye(4)
        into[:3, :3] = self._table.link_frames[solid.link].T
        halves = [round(half / self._unit) for half in solid.half.tolist()]
        return [*self._frame(into @ solid.frame), *halves, self._frames_at[solid.link]]

    def _group(self, group: Group, error: float, live: bool = False) -> list[int]:
        terms: list[int] = []
        for end, arms, near in group.branches:
            second = len(terms)
            for link in (each for each in self._chain.ancestors(end)[::-1] if arms[each]):
                levers = np.ceil(
                    np.array([near[link], arms[link]]) / self._unit / 2**bar.LEVER_BITS
                )
                levers[:] = bar.SLIDE_LEVER if self._chain.slides[link] else levers
                terms += self._stage_at[link], *map(int, levers)
        rules = [word for rule in group.rules for word in self._rule(rule, error)]
        first = self._add(terms + rules)
        words: Block = {
            bar.TERMS: [first, first + len(terms), first + len(terms) + len(rules)],
            bar.SECOND: first + second,
            bar.ANCHOR: self._frames_at[group.anchor],
            bar.FREE: int(group.other != group.anchor),
            bar.NOISE: math.ceil(error / self._unit),
            bar.LIVE: len(rules) // self._slots if live else 0,
        }
        return _block(bar.GROUP_WORDS, words)

    def _rule(self, rule: Rule, error: float) -> list[int]:
        ordered = sides(self._table.solids, rule)[0]
        normal = np.zeros(3) if rule.normal is None else rule.normal
        words: Block = {
            bar.SOLID: [self._solid_at[solid] for solid in ordered.solids],
            bar.NORMAL: _signed(normal * (1 << bar.SINE_BITS)),
            bar.BEHIND: bar.ZERO,
            bar.LEAST: math.ceil((rule.least + error) / self._unit) + bar.ZERO,
            bar.CULPRIT: culprit_word(self._table.profile, rule.barrier, rule.body, rule.other),
            bar.NEAR: [bar.ZERO] * 3,
        }
        return _block(bar.RULE_WORDS, words)

    def _speed_limit(self, index: int) -> list[int]:
        table, body = self._table, self._table.profile.bodies[index]
        group = next(n for n, group in enumerate(table.groups) if index in group.paced)
        fine = 1000 * self._unit / (1 << bar.FINE_BITS)  # m/s
        least = 12 * len(table.chain.ancestors(table.solids[index].link)) * fine
        if (limit := body.max_speed or 0) < least:
            key, contact = f"point '{body.name}': max_speed", table.profile.contact
            if contact.max_impact_force and limit == contact.max_speed:
                key, least = "contact: max_impact_force", contact.max_impact_force * least / limit
            raise InputError(f"{key}: raise it to {least * 1.01:.3g}")
        return [
            self._solid_at[index],
            self._groups_at + group * bar.GROUP_WORDS,
            math.floor(min(limit / fine, bar.MOST_SPEED)),
            culprit_word(table.profile, -1, index),
        ]

    def _frame(self, frame: Floats) -> list[int]:
        axes = frame[:3, :3].T.ravel() * (1 << bar.SINE_BITS)
        return _signed(axes) + self._lengths(frame[:3, 3])

    def _lengths(self, metres: Floats) -> list[int]:
        return _signed(metres / self._unit)


def _signed(values: Floats) -> list[int]:
    return [round(value) + bar.ZERO for value in values.tolist()]


def _pair(angle: float) -> list[int]:
    return _signed(np.array([math.cos(angle), math.sin(angle)]) * (1 << bar.SINE_BITS))


def _block(size: int, words: Block) -> list[int]:
    block = [0] * size
    for at, value in words.items():
        run = [value] if isinstance(value, int) else value
        block[at : at + len(run)] = run
    return block
