"""The camera's pose that lays the points that moved on the arm's surface.

Iterated closest points runs on a few points from many starts. The best results are refined
against the part of the surface that the camera can see from there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tickguard.app_processor.cameras.mount import MOST_RESIDUAL, Mount
from tickguard.app_processor.locating.moved import moved_points
from tickguard.app_processor.locating.posing import Shot
from tickguard.app_processor.scene.meshes import link_surfaces
from tickguard.protocol.arrays import Bools, Floats, Ints
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.profile import Profile

LEAST_SHOTS, LEAST_POINTS = 8, 25  # in which the arm shows, and by how many pixels
SAMPLES, FEW_SAMPLES = 20_000, 600  # of the surface
POINTS, FEW_POINTS = 500, 25  # of each shot
ROUGH_STEPS, FINE_STEPS, ROUNDS = 20, 5, 10
REFINED = 2  # of the rough poses
APART = 1e3  # m between the shots, along a fourth axis, so that one tree holds them all
NUDGE, PRIOR = 0.01, 0.01  # of a joint's range; and the share of the misfit that such a zero costs
LEAST_MATCHED = 0.9  # of the points
RIVAL = 1.3  # another answer whose distances are less than so many times the best's is as good
SIGMAS, MISFITS = 3.0, 3.0  # that go into the residual
# Lengths, as shares of the arm's reach:
CELL = 0.012  # of the buffer that hides what is behind
SETTLED = 0.002
ON_SURFACE = 0.03
ELSEWHERE = 0.15  # a pose that puts points this far from where another does is another answer
WORST = 0.1  # residual


class Located(NamedTuple):
    mount: Mount
    misfit: float  # m: the root mean square of the matched points' distances from the surface
    matched: float  # the share of the points that lie on it
    poses: int


class _Cloud(NamedTuple):
    points: Floats  # [n, 3]
    shots: Ints  # [n]

    def keyed(self, frame: Floats | None = None) -> Floats:
        points = self.points if frame is None else _carry(frame, self.points)
        return np.column_stack([points, APART * self.shots])


class _Surface:
    """Places that are spread evenly over the arm, in no order, at each of some poses."""

    def __init__(self, profile: Profile, poses: Floats, random: np.random.Generator) -> None:
        parts = link_surfaces(profile)
        corners = np.concatenate([_outward(part.vertices[part.triangles]) for part in parts])
        links = np.concatenate([np.full(len(part.triangles), part.link) for part in parts])
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1)
        chosen = random.choice(len(areas), SAMPLES, p=areas / areas.sum())
        self._local = np.einsum("nc,nca->na", random.dirichlet([1, 1, 1], SAMPLES), corners[chosen])
        self._links, self._chain, self._poses = links[chosen], Chain(profile), poses
        self._nudges = np.diag(NUDGE * (profile.upper - profile.lower))
        self.places = self._carry(self._local, poses)
        """[poses, SAMPLES, 3], as `normals` is."""
        self.normals = self._carry(self._local + normals[chosen] / areas[chosen, None], poses)
        self.normals -= self.places
        self.reach = float(np.linalg.norm(self.places, axis=-1).max())

    def shifts(self, which: tuple[Ints, Ints]) -> Floats:
        """[joints, n, 3]: how far those of `places` go when a joint is nudged."""
        moved = [self._carry(self._local, self._poses + nudge)[which] for nudge in self._nudges]
        return np.asarray(moved - self.places[which])

    def _carry(self, local: Floats, poses: Floats) -> Floats:
        frames = np.stack([*self._chain.frames(poses), np.tile(np.eye(4), (len(poses), 1, 1))])
        placed = np.empty((len(poses), *local.shape))
        for link in set(self._links.tolist()):
            turns, on = frames[link, :, :3, :3].swapaxes(1, 2), self._links == link
            placed[:, on] = local[on] @ turns + frames[link, :, None, :3, 3]
        return placed


class _Fit(NamedTuple):
    """A pose, and by point: where that puts it, and how it lies to the nearest visible place."""

    frame: Floats
    points: Floats
    nearest: tuple[Ints, Ints]
    distances: Floats
    normals: Floats
    gaps: Floats  # along those
    weights: Floats


def locate_camera(profile: Profile, shots: Sequence[Shot]) -> Located:
    """Raise `TickguardError` unless one pose fits well, and no other does."""
    random = np.random.default_rng(0)
    clouds = moved_points(shots) if len(shots) >= LEAST_SHOTS else []
    shown = [index for index, cloud in enumerate(clouds) if len(cloud) >= LEAST_POINTS]
    if len(shown) < LEAST_SHOTS:
        raise TickguardError(
            f"the camera saw the arm move in {len(shown)} poses, and needs {LEAST_SHOTS}; point "
            "it at the arm, bring it nearer, or give it a larger size"
        )
    clouds = [random.permutation(clouds[index]) for index in shown]
    surface = _Surface(profile, np.array([shots[index].pose for index in shown]), random)
    cloud, few = (_join([each[:most] for each in clouds]) for most in (POINTS, FEW_POINTS))
    reach = surface.reach

    def differ(one: Floats, other: Floats) -> bool:
        shifts = _carry(one, few.points) - _carry(other, few.points)
        return bool(np.linalg.norm(shifts, axis=1).max() > ELSEWHERE * reach)

    starts: list[Floats] = []
    for start in _search(few, surface.places[:, :FEW_SAMPLES]):
        starts += [start] * all(differ(start, other) for other in starts)
    fits = [_refine(cloud, start, surface) for start in starts[:REFINED]]
    best, *others = sorted(fits, key=lambda fit: float(np.median(fit.distances)))
    is_matched = best.distances < ON_SURFACE * reach
    if (matched := float(is_matched.mean())) < LEAST_MATCHED:
        raise TickguardError(
            f"only {matched:.0%} of what moved fits the arm; the camera must be fixed, nothing "
            "else may move in its view, and its unit and the arm's calibration must be right"
        )
    for other in (other for other in others if differ(other.frame, best.frame)):
        if np.median(other.distances) < RIVAL * np.median(best.distances):
            raise TickguardError(
                "two places of the camera fit alike; let it see more of the arm, from one side"
            )
    misfit = float(np.sqrt(np.mean(best.gaps[is_matched] ** 2)))
    residual = _error(best, surface) + MISFITS * misfit
    if not residual <= min(WORST * reach, MOST_RESIDUAL):
        raise TickguardError(
            f"the fit leaves a residual of {1000 * residual:.0f} mm; bring the camera nearer, let "
            "it see more of the arm, and check the arm's calibration"
        )
    return Located(Mount.of(best.frame, residual), misfit, matched, len(shown))


def _outward(corners: Floats) -> Floats:
    """Triangles whose normals point out, even if their mesh was mirrored."""
    return (
        corners
        if np.linalg.det(corners - corners.mean(axis=(0, 1))).sum() > 0
        else corners[:, ::-1]
    )


def _search(cloud: _Cloud, surface: Floats) -> list[Floats]:
    """Rough poses, the best first."""
    model = _join(list(surface))
    tree = KDTree(model.keyed())
    moves = np.linalg.norm(np.ptp(surface, axis=0), axis=1)
    centres = np.average(surface, axis=1, weights=moves)[cloud.shots]
    first, middle = _align(cloud.points, centres), cloud.points.mean(axis=0)
    answers = []
    for turn in Rotation.create_group("O").as_matrix():
        frame = first.copy()
        frame[:3, :3] = first[:3, :3] @ turn
        frame[:3, 3] = centres.mean(axis=0) - frame[:3, :3] @ middle
        for _ in range(ROUGH_STEPS):
            distances, nearest = map(np.asarray, tree.query(cloud.keyed(frame), eps=0.2))
            near = distances <= 3 * np.median(distances)
            frame = _align(cloud.points[near], model.points[nearest[near]])
        answers.append((float(np.minimum(distances, 3 * np.median(distances)).mean()), frame))
    return [frame for _, frame in sorted(answers, key=lambda answer: answer[0])]


def _refine(cloud: _Cloud, frame: Floats, surface: _Surface) -> _Fit:
    """Point to plane, with Cauchy's weights, until it settles."""
    for _ in range(ROUNDS):
        seen = [_visible(places, frame, CELL * surface.reach) for places in surface.places]
        faces = np.sum(surface.normals * (frame[:3, 3] - surface.places), axis=2) > 0
        shots, samples = np.nonzero(faces & seen)
        model, before = _Cloud(surface.places[shots, samples], shots), _carry(frame, cloud.points)
        tree = KDTree(model.keyed(), balanced_tree=False, compact_nodes=False)
        for _ in range(FINE_STEPS):
            keyed = cloud.keyed(frame)
            distances, found = map(np.asarray, tree.query(keyed))
            points, nearest = keyed[:, :3], (shots[found], samples[found])
            offsets, far = points - surface.places[nearest], distances > CELL * surface.reach
            normals = surface.normals[nearest]
            # A far point may lie in a face's plane, past its edge. It is drawn straight back.
            normals[far] = offsets[far] / distances[far, None]
            gaps = np.sum(offsets * normals, axis=1)
            weights = 1 / np.hypot(1, distances / (2 * np.median(distances)))
            fit = _Fit(frame, points, nearest, distances, normals, gaps, weights)
            rows = np.column_stack([np.cross(points, normals), normals]) * weights[:, None]
            change, step = np.linalg.lstsq(rows, -gaps * weights, rcond=None)[0], np.eye(4)
            step[:3, :3], step[:3, 3] = Rotation.from_rotvec(change[:3]).as_matrix(), change[3:]
            frame = step @ frame
        if np.abs(points - before).max() < SETTLED * surface.reach:
            break
    return fit


def _visible(places: Floats, frame: Floats, cell: float) -> Bools:
    """Those that are nearest to the camera along their rays, by a depth buffer."""
    seen = (places - frame[:3, 3]) @ frame[:3, :3]
    far = np.linalg.norm(seen, axis=1)
    cells = np.floor(seen[:, :2] * (far.mean() / cell / far)[:, None]) @ [1, 1e6]
    index = np.unique(cells, return_inverse=True)[1]
    nearest = np.full(index.max() + 1, np.inf)
    np.minimum.at(nearest, index, far)
    return np.asarray(far < nearest[index] + 1.5 * cell)


def _error(fit: _Fit, surface: _Surface) -> float:
    """How far off the fit may put a point at the edge of the arm's reach.

    One more step also frees the scale of the depth and the zero of each joint. It shows the bias
    that errors in those have caused. The jackknife gives its standard error: whole shots are left
    out, since the play and sag of one pose shift all its points alike.
    """
    points, normals, camera = fit.points, fit.normals, fit.frame[:3, 3]
    shifts = np.array([points - camera, *surface.shifts(fit.nearest)])
    rows = np.column_stack([np.cross(points, normals), normals, np.sum(shifts * normals, 2).T])
    rows, gaps = rows * fit.weights[:, None], fit.gaps * fit.weights
    # A first joint's zero cannot be told from the camera's pose, and misplaces nothing.
    prior = np.diag([0.0] * 7 + [PRIOR * float(gaps @ gaps)] * (len(shifts) - 1))
    kept = (fit.nearest[0] != shot for shot in range(len(surface.places)))
    changes = np.array(
        [np.linalg.pinv(rows[k].T @ rows[k] + prior) @ (rows[k].T @ gaps[k]) for k in kept]
    )[:, None]
    edge = surface.reach * Rotation.create_group("I").apply([0.0, 0.6, 0.8])
    errors = np.cross(changes[..., :3], edge) + changes[..., 3:6]
    errors += changes[..., 6:7] * (edge - camera)
    spread = np.sqrt((len(changes) - 1) * errors.var(axis=0).sum(axis=1))
    return float((np.linalg.norm(errors.mean(axis=0), axis=1) + SIGMAS * spread).max())


def _align(points: Floats, goals: Floats) -> Floats:
    """The rigid motion that takes them nearest to their goals, by Kabsch's method."""
    middle, goal = points.mean(axis=0), goals.mean(axis=0)
    left, _, right = np.linalg.svd((goals - goal).T @ (points - middle))
    frame = np.eye(4)
    frame[:3, :3] = left * [1, 1, np.linalg.det(left @ right)] @ right
    frame[:3, 3] = goal - frame[:3, :3] @ middle
    return frame


def _carry(frame: Floats, points: Floats) -> Floats:
    return np.asarray(points @ frame[:3, :3].T + frame[:3, 3])


def _join(clouds: Sequence[Floats]) -> _Cloud:
    shots = np.repeat(np.arange(len(clouds)), [len(cloud) for cloud in clouds])
    return _Cloud(np.concatenate(clouds), shots)
