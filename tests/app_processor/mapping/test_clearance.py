"""`ClearanceMap` against exact geometry."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from tests.depth_kit import FLOOR, Ball, Box, distance, lens, looking, render, spoil, unseen
from tickguard import ClearanceMap, InputError

LOWER, UPPER, VOXEL = (-0.4, -0.4, 0.0), (0.4, 0.4, 0.5), 0.02
SIZE = (320, 240)
ABOVE, ASIDE = looking((0, 0, 1.3)), looking((1.2, 0, 0.5))
BOX = Box((0, 0, 0.15), (0.3, 0.3, 0.3))
INSIDE, OVER = [[0, 0, 0.1]], [[0, 0, 0.4]]
SENSORS = {
    "ideal": {"sigma": 0},
    "noisy": {"sigma": 0.002, "holes": 0.03, "flying": 0.5},
    "sieve": {"sigma": 0.001, "holes": 0.25},
    "spray": {"sigma": 0.001, "spray": 0.002},
}


def look(seen, things, time=0.0, pose=ABOVE, size=SIZE):
    seen.integrate(render([FLOOR, *things], pose, size), lens(*size), pose, time)
    return seen


def mapped(depth, pose=ABOVE):
    seen = ClearanceMap(lower=LOWER, upper=UPPER, voxel=VOXEL)
    seen.integrate(depth, lens(*depth.shape[::-1]), pose, time=0.0)
    return seen


@pytest.mark.parametrize(
    ("elevation", "size"), [(90, (640, 480)), (55, SIZE), (35, (424, 240)), (15, SIZE)]
)
def test_clearance_is_never_overstated_and_is_within_three_voxels_in_open_view(elevation, size):
    random, angle = np.random.default_rng(elevation), np.radians(elevation)
    pose = looking(1.3 * np.array([0.6 * np.cos(angle), 0.8 * np.cos(angle), np.sin(angle)]))
    turns, places = Rotation.random(2, random).as_matrix(), random.uniform(-0.2, 0.2, (4, 2))
    things = [
        FLOOR,
        Ball((*places[0], 0.15), 0.07),
        Box((*places[1], 0.1), (0.1, 0.2, 0.15), turns[0]),
        Box((*places[2], 0.3), (0.3, 0.01, 0.01), turns[1]),
        Ball((*places[3], 0.35), 0.008),
    ]
    exact, points = render(things, pose, size), random.uniform(LOWER, UPPER, (40_000, 3))
    true, some = distance(things, points), np.s_[:3000]
    hidden = cKDTree(unseen(exact, pose, LOWER, UPPER, 0.01))
    to_hidden = hidden.query(points[some], distance_upper_bound=0.15)[0]
    is_open = (to_hidden >= true[some] - 1e-3) & (true[some] < 0.15)
    assert is_open.sum() > 300
    for name, sensor in SENSORS.items():
        found = mapped(spoil(exact, random, **sensor), pose).clearance(points, time=0.0)
        assert (found <= true).all(), name
        assert (found[some] <= to_hidden + 1e-3).all(), name
        assert (true - found)[some][is_open].max() <= 3 * VOXEL, name


@pytest.mark.parametrize("size", [(8, 6), (64, 48), (161, 97), (1280, 720)])
def test_frames_of_any_size_never_overstate(size):
    points = np.random.default_rng(0).uniform(LOWER, UPPER, (20_000, 3))
    found = look(ClearanceMap(LOWER, UPPER), [BOX], size=size).clearance(points, 0.0)
    assert (found <= distance([FLOOR, BOX], points)).all()
    assert found.max() > 0.05 or size == (8, 6)


def test_the_distance_to_blocked_cells_is_a_tight_lower_bound():
    seen = look(ClearanceMap(LOWER, UPPER, 0.05), [Ball((0.1, 0, 0.2), 0.06)])
    centres = seen.lower + 0.05 * (np.argwhere(seen.cells(0.0) > 0) + 0.5)
    points = np.random.default_rng(0).uniform(LOWER, UPPER, (1000, 3))
    gaps = np.maximum(np.abs(points[:, None] - centres) - 0.025, 0)
    short = np.linalg.norm(gaps, axis=2).min(axis=1) - seen.clearance(points, 0.0)
    assert -1e-9 < short.min() <= short.max() < 0.87 * 0.05
    assert short.mean() < 0.1 * 0.05


@pytest.mark.parametrize("sigma", [0, 0.003])
def test_a_thing_of_one_pixel_and_a_wire_thinner_than_one_are_seen(sigma):
    depth = spoil(render([FLOOR], ABOVE, SIZE), np.random.default_rng(0), sigma)
    rows, columns = np.r_[60, 100:180:4], np.r_[200, 100:200:5]
    depth[rows, columns] = 1.0
    pixels = np.column_stack([columns, rows, np.ones(len(rows))])
    points = pixels @ np.linalg.inv(lens(*SIZE)).T @ ABOVE[:3, :3].T + ABOVE[:3, 3]
    assert not mapped(depth).clearance(points, 0.0).any()


@pytest.mark.parametrize(
    "dark",
    [
        Box((0, 0, 0.3), (0.04, 0.04, 0.04)),
        Box((0, 0, 0.3), (0.4, 0.008, 0.008), Rotation.from_euler("z", 0.8).as_matrix()),
    ],
)
def test_a_thing_that_gives_no_return_is_not_free_space(dark):
    seen = look(ClearanceMap(LOWER, UPPER), [])
    depth = np.where(render([dark], ABOVE, SIZE) < 2, np.nan, render([FLOOR], ABOVE, SIZE))
    seen.integrate(spoil(depth, np.random.default_rng(0), 0.001, 0.02), lens(*SIZE), ABOVE, 0.03)
    assert seen.clearance([dark.centre], 0.03) == 0


def test_the_hole_beside_an_edge_belongs_to_the_nearer_side():
    depth = render([FLOOR, BOX], ABOVE, SIZE)
    depth[np.roll(depth, 4, axis=1) < depth - 0.1] = 0
    assert 0.04 < mapped(depth).clearance([[0.1, 0, 0.4]], 0.0) <= 0.1


def test_nothing_is_free_before_it_is_seen_out_of_view_or_outside_the_map():
    seen = ClearanceMap(LOWER, UPPER)
    assert seen.clearance(OVER, 0.0) == 0
    assert mapped(np.zeros((48, 64))).clearance(OVER, 0.0) == 0
    look(seen, [], pose=looking((0, 0, 0.7)))
    assert seen.clearance([[0, 0, 0.2]], 0.0) > 0.1
    assert not seen.clearance([[0.35, 0, 0.45], [0, 0, 0.51], [0, 0, -1], [1e30, 0, 0]], 0.0).any()
    assert seen.clearance(np.empty((0, 3)), 0.0).shape == (0,)


def test_free_space_lapses_and_occupied_space_does_not():
    seen = look(ClearanceMap(LOWER, UPPER), [BOX], 100.0)
    assert seen.clearance(OVER, 100.4) > 0.04
    assert seen.clearance(OVER, 100.6) == 0
    assert seen.age(OVER + INSIDE, 100.6).tolist() == pytest.approx([0.6, np.inf])
    assert seen.cells(200.0).max() == 2


def test_a_new_thing_counts_at_once_with_all_that_it_hides_and_is_cleared_when_it_leaves():
    seen, top = ClearanceMap(LOWER, UPPER), [[0, 0, 0.29]]
    for frame in range(20):
        look(seen, [], frame / 30, size=(80, 60))
    assert seen.occupancy(top) == pytest.approx(1 / (1 + np.exp(2)))
    assert not look(seen, [BOX], 20 / 30).clearance(INSIDE + top, 20 / 30).any()
    for frame in range(21, 40):
        look(seen, [BOX], frame / 30, size=(80, 60))
    assert seen.occupancy(top) == pytest.approx(1 / (1 + np.exp(-3.5)))
    assert look(seen, [], 40 / 30).clearance(top, 40 / 30) == 0
    assert look(look(seen, [], 41 / 30), [], 42 / 30).clearance(top, 42 / 30) > 0.1


def test_a_second_camera_sees_into_the_shadow_and_cannot_unsee_what_the_first_sees():
    roof, under = Box((0, 0, 0.35), (0.3, 0.3, 0.02)), [[0.1, 0, 0.15]]
    seen = look(ClearanceMap(LOWER, UPPER), [roof])
    assert seen.clearance(under, 0.0) == 0
    look(look(seen, [roof], 0.0, ASIDE), [roof], 0.03)
    assert seen.clearance(under, 0.03) > 0.05
    seen = look(look(ClearanceMap(LOWER, UPPER), [roof]), [], 0.01, ASIDE)
    assert seen.clearance([roof.centre], 0.01) == 0


def test_the_signed_distance_is_truncated_and_the_margin_is_taken_off():
    seen = look(ClearanceMap(LOWER, UPPER), [BOX])
    found = seen.signed_distance([[0, 0, z] for z in (0.45, 0.33, 0.27, 0.1)])
    assert found == pytest.approx([0.06, 0.03, -0.03, np.nan], abs=1e-4, nan_ok=True)
    wary = look(ClearanceMap(LOWER, UPPER, margin=0.01), [BOX])
    assert wary.clearance(OVER, 0.0) == pytest.approx(seen.clearance(OVER, 0.0) - 0.01)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depth": np.full(SIZE[::-1], 1300.0)}, "millimetres"),
        ({"depth": np.full(SIZE[::-1], 1300, np.uint16)}, "millimetres"),
        ({"depth": np.ones((480, 640))}, "size is 640x480"),
        ({"intrinsics": lens(*SIZE).T}, "intrinsics"),
        ({"camera_pose": 2 * ABOVE}, "camera_pose"),
        ({"time": float("nan")}, "time"),
        ({"time": 9.9}, "too old"),
        ({"time": 9.4, "camera_pose": ASIDE}, "too old"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(change, cause):
    seen = look(ClearanceMap(LOWER, UPPER), [BOX], 10.0)
    before = seen.cells(10.0)
    frame = {"depth": np.full(SIZE[::-1], 1.3), "intrinsics": lens(*SIZE), "camera_pose": ABOVE}
    with pytest.raises(InputError, match=cause):
        seen.integrate(**frame | {"time": 10.1} | change)
    assert (seen.cells(10.0) == before).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ClearanceMap(UPPER, LOWER), "below upper"),
        (lambda: ClearanceMap((0, 0), UPPER), "three finite"),
        (lambda: ClearanceMap(LOWER, (400, 400, 500), 20), "millimetres"),
        (lambda: ClearanceMap(LOWER, UPPER, 0), "voxel"),
        (lambda: ClearanceMap(LOWER, UPPER, 0.001), "larger voxel"),
        (lambda: ClearanceMap(LOWER, UPPER).clearance([[0, 0]], 0), "points"),
        (lambda: ClearanceMap(LOWER, UPPER).clearance([[0, 0, np.nan]], 0), "NaN"),
    ],
)
def test_bad_arguments_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
