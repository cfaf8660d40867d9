"""Tables of barriers whose words a test sets and reads, with the floats that they stand for."""

import numpy as np

from tests.kit import JOINT, profile_of, words_of
from tickguard.hil.barriers.cells import random_cell
from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.obstacle_words import obstacles_body
from tickguard.protocol.robot.obstacles import ObstacleList, Sighting
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.kinematics import place_links
from tickguard.safety_mcu.core.smooth import rest

ZERO, UNIT, WHOLE, FINE = bar.ZERO, 1 << bar.SINE_BITS, 1 << bar.SHARE_BITS, 1 << bar.FINE_BITS
FROM, TO = bar.LINE_POSE, bar.LINE_POSE + bar.FRAME_WORDS


class Table:
    """An armed governor at rest at a pose."""

    def __init__(self, envelope, pose):
        self.envelope, self.floats, self.pose = envelope, envelope.barriers, np.array(pose, float)
        self.governor = Governor(envelope.words)
        b, m = self.b, self.m = self.governor.b, self.governor.m
        self.joints = range(at.JOINT, m[at.JOINTS_END], at.STRIDE)
        for j, count in zip(self.joints, envelope.to_counts(self.pose).tolist(), strict=True):
            m[j + wire.MEASURED] = count
        rest(m, 0)
        m[wire.STATE], m[wire.ARMING], b[bar.SHARE] = wire.TRACK, 1, WHOLE
        self.stages = range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS)
        self.groups = range(b[bar.GROUPS], b[bar.GROUPS_END], bar.GROUP_WORDS)
        self.rules = [
            (g, r, rule)
            for g, group in zip(self.groups, self.floats.groups, strict=True)
            for r, rule in zip(self.rules_of(g), group.rules, strict=True)
        ]

    def rules_of(self, g):
        return range(self.b[g + bar.RULES], self.b[g + bar.RULES_END], bar.RULE_WORDS)

    def place(self, slot, pose):
        counts = self.envelope.to_counts(pose).tolist()
        for s in self.stages:
            self.b[s + bar.START] = counts[self.b[s + bar.JOINT]]
        place_links(self.b, slot, bar.START, 0)

    def set(self, words):
        for word, value in words.items():
            self.b[word] = value
        return self

    def get(self, word, count=3):
        return np.array(self.b[word : word + count]) - ZERO


def list_words(table, shapes, evidence):
    """The body of an OBSTACLES frame."""
    sightings = tuple(Sighting(shape, evidence) for shape in shapes)
    return [*words_of(obstacles_body(table, ObstacleList(evidence, sightings)))]


def cells(count, first=0):
    """Random robots among random barriers."""
    for seed in range(first, first + count):
        random = np.random.default_rng(seed)
        yield Table(*random_cell(random, None)), random


def two_links(**tables):
    """Links of 0.3 m in the x-z plane, with a point at the end, over a table and by a block."""
    links = [
        JOINT | {"name": "shoulder", "origin": [0, 0, 0.2], "axis": [0, -1, 0]},
        JOINT | {"name": "elbow", "origin": [0.3, 0, 0], "axis": [0, -1, 0]},
    ]
    own = {
        "joint": links,
        "point": [{"name": "tip", "joint": "elbow", "offset": [0.3, 0, 0], "radius": 0.02}],
        "barrier": [
            {"kind": "plane", "normal": [0, 0, 1], "offset": 0.0},
            {"kind": "block", "center": [0.3, 0, 0.7], "size": [0.1, 0.1, 0.1]},
        ],
        "stop_pieces": 3,
    }
    return Table(Envelope(profile_of(**own | tables)), [0, 0])
