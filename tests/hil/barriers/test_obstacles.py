"""Live obstacles through the whole path: intruders, hostile lists, and an emulated Pico."""

from functools import partial

import numpy as np
import pytest

from tests.kit import Desk
from tests.safety_mcu.strict import StrictLockstep
from tests.safety_mcu.tables import list_words
from tickguard import Obstacle
from tickguard.app_processor.motion.covering import cover, in_step
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.firmware_sim.lockstep import CompiledLockstep
from tickguard.hil.barriers.cells import RammingSource
from tickguard.hil.barriers.intruder import AT_REST
from tickguard.hil.barriers.trials import intrude, least_margin
from tickguard.hil.benchmarks.board import on_feetech, time_motion, tolerant
from tickguard.hil.simulation import open_lockstep
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire
from tickguard.protocol.messages import pack
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.obstacles import Sighting, Zones
from tickguard.protocol.robot.workspace import Workspace
from tickguard.safety_mcu.firmware.boards import NUCLEO, PICO
from tickguard.safety_mcu.firmware.build import Firmware
from tickguard.safety_mcu.firmware.cost import BOARD_WORK, PERIOD_US

SO101 = Envelope(load_profile("so101"))
HOME = SO101.profile.home
TIP = SO101.tool_pose(HOME)[:3, 3]
PAN = np.eye(6)[0]


def feeding(shapes):
    def watch(loop):
        if loop.link.connected:
            loop.obstacles.update("test", shapes(loop.tick), loop.tick)

    return watch


def margins(shape, poses):
    space = Workspace(SO101.profile, slots=1)
    space.place(Zones((shape,), np.zeros(1)))
    return space.margins(poses)[:, space.slots > 0].min(axis=1)


def test_an_intruder_finds_each_link_at_rest_or_receding_unless_its_speed_is_understated():
    trials = [intrude(seed) for seed in range(8)]
    assert all(trial.command.harmless for trial in trials)
    assert sum(trial.command.first is not None and trial.fastest > 0.25 for trial in trials) >= 4
    assert not intrude(4, told=0).command.harmless


def test_a_ramming_policy_enters_neither_things_that_stand_nor_the_table():
    shapes = [
        Obstacle.block(np.add(TIP, (0.06, 0.12, 0)), (0.1, 0.04, 0.3), rpy=(0.2, 0, 0.4), speed=0),
        Obstacle.capsule(np.add(TIP, [(0.08, 0, 0), (0.12, 0, 0.4)]), 0.02, speed=0),
    ]
    for seed in range(3):
        source, watch = RammingSource(SO101, seed), feeding(lambda _: shapes)
        trace = simulate(
            SO101, source, seconds=1, host_filter=False, watch=watch, massless=True
        ).trace
        assert 0 < min(margins(shape, trace.command).min() for shape in shapes) < 0.05
        assert least_margin(SO101.profile, trace.command) > 0


@pytest.mark.parametrize("work", [200, 29])
@pytest.mark.parametrize("host_filter", [False, True])
def test_within_the_swelling_the_arm_retreats_and_does_not_advance(work, host_filter):
    aside = np.cross((0, 0, 1), TIP - (0.039, 0, 0))
    aside *= 0.07 / np.linalg.norm(aside)
    ball = Obstacle.sphere(TIP + aside, 0.02, speed=0.1)
    for way in 1, -1:
        rows = HOME + way * np.outer(np.linspace(0, 0.6, 40), PAN)
        trace = simulate(
            SO101,
            ReplaySource(rows, 30, SO101),
            seconds=1.6,
            host_filter=host_filter,
            governor=CompiledLockstep(SO101.with_work(work)),
            watch=feeding(lambda _: [ball]),
        ).trace
        gaps = margins(ball, trace.command)
        assert gaps.min() > gaps[0] - 0.001
        assert way < 0 or trace.command[-1, 0] == pytest.approx(rows[-1, 0], abs=0.01)


def test_a_direction_that_is_kept_from_another_place_is_no_way_out():
    desk = Desk(SO101.profile, runtime=CompiledLockstep).arm()
    aside = np.cross((0, 0, 1), TIP - (0.039, 0, 0))
    for side, moves in (1, True), (-1, False):
        pose = SO101.to_units(desk.command)
        ball = Obstacle.sphere(TIP + side * 0.6 * aside, 0.02, speed=0.2)
        assert (
            desk.ask(wire.OBSTACLES, pack(*list_words(SO101.barriers, [ball], desk.tick))) is None
        )
        assert desk.ask(wire.CHUNK, desk.chunk(pose + 0.03 * PAN, knots=8).body()) is None
        desk.run(400)
        assert (SO101.to_units(desk.command)[0] > pose[0] + 0.02) == moves


def test_a_replayed_list_cannot_bring_back_an_empty_table():
    desk = Desk(SO101.profile, first_tick=wire.WRAP - 100, runtime=StrictLockstep).arm()
    empty = desk.frame(wire.OBSTACLES, pack(desk.tick, 0))
    desk.write(empty)
    wall = Obstacle.block(TIP, (1, 1, 1), speed=0)
    assert desk.ask(wire.OBSTACLES, pack(*list_words(SO101.barriers, [wall], desk.tick))) is None
    start = desk.command
    desk.write(empty)
    assert desk.ask(wire.CHUNK, desk.chunk(HOME + 0.2 * PAN).body()) is None
    desk.run(80)
    assert (desk.cause, desk.command.tolist()) == ("barrier", pytest.approx(start, abs=5000))


def test_more_than_there_are_slots_are_covered_and_the_nearest_is_left_as_it_is():
    random = np.random.default_rng(0)
    near = Sighting(Obstacle.sphere((0.1, 0, 0), 0.02, speed=0), 9)
    for count in 4, 5, 60:
        seen = [near] + [
            Sighting(
                Obstacle.block(
                    random.uniform((-1, 0.4, -1), 1),
                    random.uniform(0, 0.1, 3),
                    rpy=random.uniform(-3, 3, 3),
                    radius=0.01,
                    speed=random.random(),
                ),
                int(random.integers(9)),
            )
            for _ in range(count - 1)
        ]
        kept = cover(seen, np.zeros(count), 4, np.zeros((1, 3)), np.array([0.05]))
        assert (len(kept), near in kept) == (4, True)
        assert min(each.distance(np.zeros(3)) for each, _ in kept) == pytest.approx(0.08)
        for shape, tick in seen:
            points = shape.center + random.uniform(-0.1, 0.1, (500, 3))
            assert any(
                (block.distance(points) <= np.maximum(shape.distance(points), 0) + 1e-9).all()
                and block.speed >= shape.speed
                and when <= tick
                for block, when in kept
            )
        assert in_step(kept[::-1], kept) == tuple(kept)
        assert in_step(kept, kept[3:])[0] is kept[3]


def test_a_pico_carries_four_beside_the_whole_so101_and_its_servos(emulator):
    envelope = tolerant(SO101.profile)
    drive, random = on_feetech(envelope.profile), np.random.default_rng(0)
    bound = Firmware(envelope, drive=drive).bound
    assert (bound.envelope.slots, bound.envelope.barrier_words[bar.MOST_WORK] >= 26) == (4, True)

    def blocks(_):
        places = TIP + random.normal(0, 0.003, (4, 3)) + 0.17 * np.array([*np.eye(3), (0, -1, 0)])
        return [Obstacle.block(at, (0.05, 0.04, 0.03), rpy=at, speed=0.05) for at in places]

    source = RammingSource(envelope, 0)
    cost = time_motion(envelope, source, 0.5, drive, host_filter=False, feed=feeding(blocks))
    assert cost.worst_us <= bound.worst_us(PICO) <= PERIOD_US


def test_the_emulated_pico_meets_an_intruder_as_linux_does(emulator):
    ours = intrude(0, lambda e: CompiledLockstep(e.with_work(BOARD_WORK[0])), seconds=0.8)
    theirs = intrude(0, partial(open_lockstep, "rp2040-emulator"), seconds=0.8)
    assert ours.trace.rows.tobytes() == theirs.trace.rows.tobytes()
    assert (theirs.command.first is not None, theirs.command.toward <= AT_REST) == (True, True)


def test_a_governor_without_slots_is_sent_no_motion_and_the_host_says_why():
    assert Firmware(SO101, NUCLEO, virtual=True).facts()["obstacle_slots"] == 0
    governor, said = CompiledLockstep(SO101.without_slots()), set()

    def watch(loop):
        feeding(lambda _: [])(loop)
        said.add(loop.obstacles.trouble)

    source = ReplaySource(HOME + np.outer([0, 0.1], PAN), 5, SO101)
    trace = simulate(
        SO101, source, seconds=0.3, governor=governor, watch=watch, massless=True
    ).trace
    assert wire.TRACK not in trace.word(wire.STATE)
    assert any("no room for obstacles" in text for text in said)
