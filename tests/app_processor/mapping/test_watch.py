"""From a simulated camera's frames to live obstacles."""

import itertools
import tomllib
from functools import cache

import numpy as np
import pytest

from tickguard import InputError, load_profile
from tickguard.app_processor.cameras import Moment
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.app_processor.mapping.cover import cover
from tickguard.app_processor.mapping.grid import OCCUPIED
from tickguard.app_processor.mapping.space import Space
from tickguard.app_processor.mapping.watch import Watch, check_watch, with_slots
from tickguard.hil.depth import SimulatedDepth
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.profile import Profile, profile_path

SO101 = load_profile("so101")
ASIDE, OVER = np.array([[pan, 0.1, -0.4, 0.4, 1.6, 0.0] for pan in (1.0, 0.0)])
BOX = Barrier(kind="block", center=(0.25, 0, 0.04), size=(0.06, 0.06, 0.08))


@cache
def camera(name):
    return SimulatedDepth(parse_source(f"sim-depth:{name}"), SO101)


def envelope_with(text=""):
    tables = tomllib.loads(profile_path("so101").read_text() + text)
    return Envelope(with_slots(check_table(tables, Profile, "robot")))


class Scene:
    def __init__(self, text="", names=("top",), **mount):
        self.feeds, self.tick = {name: camera(name) for name in names}, 0
        mounts = {name: feed.mount.model_copy(update=mount) for name, feed in self.feeds.items()}
        check_watch(envelope := envelope_with(text), mounts)
        self.watch = Watch(envelope, mounts)
        for feed in self.feeds.values():
            feed.restart(0)

    def look(self, pose, *things, frames=2):
        for _ in range(frames):
            self.tick += 100
            for name, feed in self.feeds.items():
                feed.props = lambda _: things
                self.watch.see(name, feed.scan(Moment(self.tick, pose[None], 1)), pose, pose[None])
            seen = self.watch.snapshot(pose)
        return seen


def gap(seen, points):
    """From the obstacles."""
    return np.min([each.distance(points) for each in seen.obstacles], axis=0, initial=np.inf)


def top_of(box):
    return box.center + np.multiply(
        box.size, list(itertools.product((-0.5, 0.5), (-0.5, 0.5), [0.5]))
    )


def tip(pose):
    return Tool(SO101).poses(pose[None])[0, :3, 3]


@pytest.mark.parametrize("name", ["top", "front"])
def test_the_arm_and_the_table_are_no_obstacles_and_the_edge_of_the_view_is(name):
    scene = Scene(names=[name])
    scene.look(ASIDE)
    for pose in np.linspace(ASIDE, SO101.home - (1.5, 0, 0, 0, 0, 0), 6):
        seen = scene.look(pose, frames=1)
        assert not (seen.cells == OCCUPIED).any()
        assert {each.name for each in seen.obstacles} == {"unseen"}
        assert gap(seen, tip(pose)) > 0.08


@pytest.mark.parametrize("names", [["front"], ["top", "wrist"]])
def test_pixels_that_fly_off_the_arm_are_no_moving_thing(names):
    scene = Scene(names=names)
    for time in np.arange(66) / 30:
        sines = np.sin(time * np.array([1.1, 0.35, 0.45, 1, 0.5, 0.5])) ** (1, 2, 2, 1, 1, 2)
        pose = SO101.home + sines * (0.9, -0.6, -0.6, 0.3, 1, 0.6) - (0.4, 0, 0, 0, 0, 0)
        assert not (scene.look(pose, frames=1).cells == OCCUPIED).any()


def test_a_box_is_covered_closely_with_the_residual_on_top():
    seen = Scene().look(ASIDE, BOX)
    assert gap(seen, top_of(BOX)).max() <= 0
    assert gap(seen, np.add(BOX.center, (0, -0.1, 0))) > 0
    wary = Scene(residual=0.015).look(ASIDE, BOX)
    assert {each.radius for each in wary.obstacles} == {0.015}


def test_what_moves_gets_the_speed_of_a_hand_until_it_has_stood_a_while():
    scene = Scene()
    scene.look(ASIDE)
    assert max(each.speed for each in scene.look(ASIDE, BOX).obstacles) == 1.6
    assert {each.speed for each in scene.look(ASIDE, BOX, frames=4).obstacles} == {0.1}
    assert gap(scene.look(ASIDE, frames=3), BOX.center) > 0.1


def test_a_thing_is_seen_coming_before_it_has_crossed_a_wall():
    scene = Scene('[[barrier]]\nkind = "plane"\nnormal = [0, -1, 0]\noffset = -0.06\n')
    beyond = BOX.model_copy(update={"center": (0.25, 0.14, 0.04)})
    scene.look(ASIDE, frames=6)
    seen = scene.look(ASIDE, beyond)
    assert "moving" in [each.name for each in seen.obstacles]
    assert gap(seen, top_of(beyond)).max() < 0.03


def test_what_is_pushed_against_the_arm_counts_as_moving_until_it_is_taken_away():
    scene, low = Scene(), SO101.home
    scene.look(low)
    seen = scene.look(low, BOX.model_copy(update={"center": (0.24, -0.09, 0.04)}), frames=8)
    assert max(each.speed for each in seen.obstacles) == 1.6
    assert "right beside it" in seen.trouble
    assert {each.name for each in scene.look(low, frames=4).obstacles} == {"unseen"}


def test_things_that_cannot_move_still_keep_the_arm_from_masking_them():
    assert {each.radius for each in Scene("[map]\nspeed = 0").look(ASIDE).obstacles} == {0.04}


def test_a_thing_that_the_arm_comes_to_hide_is_remembered():
    small = BOX.model_copy(update={"center": (0.2, 0, 0.02), "size": (0.03, 0.03, 0.04)})
    assert gap(Scene().look(OVER, small), small.center) > 0  # it is wholly hidden there
    scene = Scene()
    scene.look(ASIDE, small)
    assert gap(scene.look(OVER, small, frames=6), top_of(small)).max() <= 0


def test_a_sheet_over_the_arm_stops_all_of_it_and_leaves_no_trace():
    scene = Scene()
    before = scene.look(OVER)
    seen = scene.look(OVER, Barrier(kind="block", center=(0.2, 0, 0.55), size=(1, 1, 0.01)))
    assert gap(seen, Space(SO101).spheres(OVER)).max() <= 0
    assert "hidden or out of view" in seen.trouble
    after = scene.look(OVER, frames=4)
    assert not (after.cells == OCCUPIED).any()
    assert gap(after, tip(OVER)) > gap(before, tip(OVER)) - 0.03


@pytest.mark.parametrize(
    "text",
    [
        "[[map.touch]]\ncenter = [0.25, 0, 0.04]\nsize = [0.06, 0.06, 0.08]",
        '[[barrier]]\nkind = "block"\ncenter = [0.25, 0, 0.04]\nsize = [0.06, 0.06, 0.08]',
    ],
)
def test_a_place_to_touch_and_a_fixed_barrier_are_left_out_but_not_what_is_beside_them(text):
    other = BOX.model_copy(update={"center": (0.25, 0.17, 0.04)})
    seen = Scene(text).look(ASIDE, BOX, other)
    assert gap(seen, top_of(BOX)).min() > 0
    assert gap(seen, top_of(other)).max() <= 0


def test_a_place_to_touch_may_ride_on_the_gripper():
    held = Barrier(kind="sphere", center=tuple(tip(OVER)), radius=0.05)
    assert (Scene().look(OVER, held).cells == OCCUPIED).any()
    text = '[[map.touch]]\njoint = "wrist_roll"\ncenter = [0, 0, -0.1]\nradius = 0.05'
    assert not (Scene(text).look(OVER, held).cells == OCCUPIED).any()


def test_a_camera_on_the_wrist_remembers_what_it_has_looked_at():
    with pytest.raises(InputError, match="add a fixed camera"):
        Scene(names=["wrist"])
    down, away = np.array([[pan, -0.3, -0.4, 1.6, 1.6, 0] for pan in (0.0, 1.5)])
    scene = Scene('[map]\nunseen = "open"', ["wrist"])
    assert scene.look(down, frames=3).obstacles == ()
    scene.look(down, BOX)
    seen = scene.look(away, BOX, frames=8)
    places = seen.lower + seen.voxel * (np.argwhere(seen.cells == OCCUPIED) + 0.5)
    assert (np.abs(places - BOX.center).max(axis=1) > 0.1).sum() <= 1  # a pixel may just have flown
    assert gap(seen, np.add(BOX.center, (0, 0, 0.04))) <= 0


def test_the_older_of_two_cameras_dates_the_obstacles():
    scene = Scene(names=["top", "wrist"])
    assert gap(scene.look(ASIDE, BOX, frames=3), tip(ASIDE)) > 0.05
    del scene.feeds["top"]
    assert scene.look(ASIDE, BOX, frames=1).tick == 300


@pytest.mark.parametrize("count", [1, 4, 8])
def test_every_cell_is_in_one_of_the_boxes_however_few_they_are(count):
    random = np.random.default_rng(count)
    directions = random.standard_normal((2000, 3))
    cells = 12 * directions / np.abs(directions).max(axis=1, keepdims=True)
    boxes, fits = cover(cells, random.uniform(-3, 3, (10, 3)), np.ones(10), [], count)
    assert sorted(np.concatenate([box.members for box in boxes])) == list(range(2000))
    assert len(boxes) <= count
    assert fits == (count == 8) or count == 4


@pytest.mark.parametrize("robot", ["so101", "so101_pair", "panda"])
def test_the_map_holds_all_that_the_arm_can_reach_over_its_table(robot):
    space = Space(profile := load_profile(robot))
    poses = np.random.default_rng(0).uniform(
        profile.lower, profile.upper, (300, len(profile.joints))
    )
    places = np.concatenate([space.spheres(pose) for pose in poses])
    shape = tuple(np.ceil((space.upper - space.lower) / space.voxel).astype(int))
    cells = ((places[places[:, 2] > 0] - space.lower) / space.voxel).astype(int)
    assert cells.min() >= 0
    assert space.watched(shape)[1][(*cells.T,)].all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[map]\nvoxel = 20", "voxel"),
        ("[[map.touch]]\ncenter = [250, 0, 40]\nradius = 50", "millimetres"),
        ("[[map.touch]]\ncenter = [0.2, 0, 0]", "empty"),
        ('[[map.touch]]\ncenter = [0, 0, 0]\nradius = 0.1\njoint = "griper"', "gripper"),
        ("[obstacles]\nslots = 0", "no slots"),
    ],
)
def test_bad_settings_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Scene(text)
