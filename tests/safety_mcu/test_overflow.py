"""No intermediate leaves 32 bits, for any accepted profile and any chunk: docs/proofs.md."""

import ast
import copy
from functools import cache

import numpy as np
import pytest

from tests.kit import JOINT, Desk, profile_of
from tests.safety_mcu import claims, table_claims
from tests.safety_mcu.claims import Claims
from tests.safety_mcu.intervals import Analysis, core_functions, text
from tests.safety_mcu.tables import list_words
from tests.safety_mcu.test_law import attack
from tickguard import Obstacle
from tickguard.firmware_sim.lockstep import PythonLockstep
from tickguard.hil.barriers.trials import intrude, ram
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.messages import Setpoint, most_knots, pack
from tickguard.protocol.robot import envelope

BY_BAND = ("aim_at_target", "aim_to_stop", "plan_stop", "limit", "size_up")
FUNCTIONS = core_functions()


def analyses(functions):
    whole = Analysis(functions, Claims(), skipped=BY_BAND)
    whole.call("run_tick", *[None] * len(functions["run_tick"][0].args.args))
    whole.call("fill_crc_table", None)
    yield whole
    for band in claims.bands():
        part = Analysis(functions, Claims(band))
        for name in BY_BAND:
            given = functions[name][0].args.args
            part.call(name, *(None if each.arg in Claims.arrays else (0, 1) for each in given))
        yield part


def test_every_expression_on_every_path_fits_32_bits():
    reached = set()
    for analysis in analyses(FUNCTIONS):
        assert not analysis.problems
        reached |= analysis.seen.keys()
    for name, (tree, _) in FUNCTIONS.items():
        missed = [n for n in ast.walk(tree) if isinstance(n, ast.BinOp) and n not in reached]
        assert not missed, f"{name}: {text(missed[0])}"


@pytest.mark.parametrize(
    ("function", "old", "new"),
    [
        ("limit", "(step // acceleration + 1) * step", "(step + acceleration) * step"),
        ("evaluate", "high = phase >> 12", "high = phase >> 11"),
        ("load_segment", "(bend >> 1) + at.BIAS", "bend >> 1"),
        ("find_walls", "ticks > 4095", "False"),
        ("take_motion", "knots > words or ", ""),
        ("begin_setpoint", "* ticks", "* m[at.SPAN]"),
        ("arm", " & wire.WRAP", ""),
        ("swell_obstacles", " & wire.WRAP", " << 2"),
    ],
)
def test_that_proof_can_fail(function, old, new):
    tree, module = FUNCTIONS[function]
    assert old in text(tree)
    spoiled = FUNCTIONS | {function: (ast.parse(text(tree).replace(old, new)).body[0], module)}
    assert any(analysis.problems for analysis in analyses(spoiled))


def test_every_accepted_profile_is_within_what_the_proof_assumes():
    random, accelerations = np.random.default_rng(0), []
    for _ in range(1500):
        span = 10 ** random.uniform(-6, 9)
        rates = span * 10 ** random.uniform([-5, -2, -1], [9, 12, 15])
        each = dict(zip(("max_velocity", "max_acceleration", "max_jerk"), rates, strict=True))
        try:
            fitted = envelope.Envelope(profile_of(1, each | {"min": 0, "max": span}))
        except InputError:
            continue
        (joint,) = fitted.joints
        accelerations.append(joint.acceleration)
        assert 1 <= joint.creep <= joint.velocity <= claims.top_speed(joint.acceleration)
        assert 0 < joint.lower < joint.upper < wire.MAX_POSITION
        assert joint.join <= envelope.SPAN
        assert 1 <= fitted.window <= envelope.MAX_WINDOW
        assert all(0 <= word <= wire.WRAP for word in fitted.words)
    assert claims.LEAST_ACCELERATION <= min(accelerations) < 20
    assert max(accelerations) == claims.MOST_ACCELERATION


class Audit(ast.NodeTransformer):
    """Wraps each expression that the proof takes on trust in a check of its value."""

    def __init__(self, function, told, checks):
        self.function, self.told, self.checks = function, told, checks

    def visit(self, node):
        if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
            return self.generic_visit(node)
        name, claimed = text(node), self.told.lemma(self.function, text(node))
        if not claimed and isinstance(node, ast.Subscript):
            claimed = self.told.word(self.function, node)
        node = self.generic_visit(node)
        if not claimed:
            return node
        self.checks.append((self.function, name, *claimed))
        return ast.Call(
            ast.Name("claimed", ast.Load()), [node, ast.Constant(len(self.checks) - 1)], []
        )


@cache
def audited_core(band):
    checks, used, told = [], set(), Claims(band)

    def claimed(value, index):
        *where, low, high = checks[index]
        assert low <= value <= high or (low, high) == claims.INT32, (where, value)
        used.add(tuple(where))
        return value

    names = {"claimed": claimed}
    for _, module in FUNCTIONS.values():
        names |= vars(module)
    for name, (tree, _) in FUNCTIONS.items():
        spelt = ast.parse(ast.unparse(SpellOut().visit(copy.deepcopy(tree))))
        audited = ast.fix_missing_locations(Audit(name, told, checks).visit(spelt))
        exec(compile(audited, name, "exec"), names)
    return names["run_tick"], used


class SpellOut(ast.NodeTransformer):
    def visit_AugAssign(self, node):
        return ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value), lineno=0)


class AuditedLockstep(PythonLockstep):
    def __init__(self, fitted, first_tick=0):
        super().__init__(fitted, first_tick)
        accelerations = [joint.acceleration for joint in fitted.joints]
        run_tick, self.used = audited_core((min(accelerations), max(accelerations)))
        g = self.governor
        g.tick = lambda: run_tick(g.m, g.w, g.b, g.frames, g.inbox, g.outbox)


@pytest.mark.parametrize(
    ("joints", "acceleration", "jerk", "pose"),
    [(1, 0.25, 1e9, 0.0), (1, 1e9, 1e15, 3.999), (2, 300, 3000, -3.999), (16, 1e4, 1e7, 2.0)],
    ids=["finest", "coarsest", "smoothest", "widest"],
)
def test_what_the_proof_assumes_holds_on_the_running_core(joints, acceleration, jerk, pose):
    each = {"max_velocity": 1e9, "max_acceleration": acceleration, "max_jerk": jerk, "lag_ms": 3}
    desk = Desk(profile_of(joints, each), pose=[pose] * joints, runtime=AuditedLockstep).arm()
    random = np.random.default_rng(joints)
    points = random.choice([0, wire.MAX_POSITION], (min(most_knots(joints), 200), joints))
    points[:3] = desk.command
    desk.move(None, points=points, period=3, wait=40)
    desk.write(random.bytes(900) + b"\xff\2" * 2200 + desk.frame(wire.CHUNK, b"\xff" * 40))
    desk.until("HOLD")
    for ends in ([0, wire.MAX_POSITION], [wire.MAX_POSITION, 0]):
        desk.ask(wire.SETPOINT, Setpoint(desk.tick, 1, 0, 0, np.tile(ends, (joints, 1)).T).body())
    desk.until("HOLD")
    attack(desk, random, chunks=4, setpoints=0.7)
    desk.following, desk.measured = False, [wire.MAX_POSITION * (pose < 0)] * joints
    desk.until("FAULT")
    used = desk.lockstep.used
    for function, expression in Claims().lemmas.keys() - table_claims.lemmas((0, 0)).keys():
        assert any(expression == name and function in ("*", place) for place, name in used)


@pytest.mark.parametrize("seed", range(2))
def test_what_it_assumes_of_barriers_holds_under_a_hostile_policy(seed):
    assert ram(seed, AuditedLockstep).held


def test_what_it_assumes_of_obstacles_holds_under_an_intruder():
    assert intrude(5, AuditedLockstep, seconds=0.7).command.harmless


def test_what_it_assumes_of_barriers_holds_on_a_slide_at_full_reach():
    turn = JOINT | {"name": "turn", "origin": [0, 0, 0.3], "axis": [0, 1, 0]}
    slide = JOINT | {"name": "slide", "unit": "m", "min": 0, "max": 0.5, "axis": [1, 0, 0]}
    profile = profile_of(
        joint=[turn, slide],
        stop_pieces=4,
        shape=[{"name": "hand", "joint": "slide", "size": [0.1, 0.05, 0.02], "rpy": [1, 2, 3]}],
        point=[{"name": "tip", "joint": "slide", "offset": [0.2, 0, 0], "max_speed": 2.0}],
        barrier=[
            {"kind": "plane", "normal": [0, 0, 1], "offset": 0},
            {"kind": "sphere", "center": [0.3, 0, 0.9], "radius": 0.1},
            {"kind": "block", "center": [-0.6, 0, 0.5], "size": [0.2, 4, 0.3], "rpy": [0, 0.4, 0]},
        ],
    )
    desk = Desk(profile, pose=[0, 0.74], runtime=AuditedLockstep).arm()
    for goal in ([-0.9, 0.5], [2.0, 0.0]):
        ball = Obstacle.sphere((goal[0] - 1, 0, 3), 2, speed=1)
        far = Obstacle.block((9, 9, -9), (9, 9, 9), rpy=(1, 2, 3), radius=2, speed=0)
        near = Obstacle.block((0.7, 0, 0.1), (0.2, 0.1, 0), rpy=(goal[0], 0, 0), speed=0.1)
        words = list_words(
            desk.envelope.barriers, [far, near, ball][: 3 - (goal[0] < 0)], desk.tick
        )
        assert desk.ask(wire.OBSTACLES, pack(*words)) is None
        desk.move(goal, knots=12)
        desk.until("HOLD")
    reached = {function for function, _ in desk.lockstep.used}
    assert {function for function, _ in table_claims.lemmas((0, 0))} <= {"*", *reached}
