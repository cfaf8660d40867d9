"""From any number of obstacles to the few that a governor has slots for. None is left uncovered."""

from collections.abc import Sequence

import numpy as np

from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.robot.obstacles import MAX_METRES, Obstacle, Sighting

CROWDING_M = 0.05  # a block that is so much nearer to a body is e times worse


def cover(
    sightings: Sequence[Sighting], swells: Floats, slots: int, centers: Floats, radii: Floats
) -> list[Sighting]:
    """Those near the arm stay as they are, and the rest are gathered into blocks.

    The arm is spheres with these `centers` and `radii`. All start in one block, which is cut
    wherever that gives the arm most room.
    """
    if len(sightings) <= slots:
        return list(sightings)
    shapes = [each.obstacle for each in sightings]
    middles = np.array([each.center for each in shapes])
    extents = np.array([np.abs(each.rotation) @ each.size / 2 + each.radius for each in shapes])
    boxes = np.column_stack([extents - middles, extents + middles, swells])  # merged by maximum

    def crowding(boxes: Floats) -> Floats:
        """Its nearness to each body, times its size."""
        beyond = np.maximum(-boxes[..., None, :3] - centers, centers - boxes[..., None, 3:6])
        gaps = np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(None, 0)
        nearness = np.exp(((radii + boxes[..., 6:] - gaps) / CROWDING_M).clip(-99, 99))
        return np.asarray(nearness.sum(axis=-1) * (boxes.sum(axis=-1) + CROWDING_M))

    keys = np.vstack([middles.T, crowding(boxes), swells])

    def best_cut(group: Ints) -> tuple[float, list[Ints]]:
        orders = group[keys[:, group].argsort()]
        heads, tails = (
            crowding(np.maximum.accumulate(boxes[each], axis=1))
            for each in (orders, orders[:, ::-1])
        )
        gains = heads[0, -1] - heads[:, :-1] - tails[:, -2::-1]
        order, last = divmod(int(gains.argmax()), len(group) - 1)
        return float(gains.max()), np.split(orders[order], [last + 1])

    groups = [np.arange(len(shapes))]
    while len(groups) < slots:
        cuts = {index: best_cut(group) for index, group in enumerate(groups) if len(group) > 1}
        index = max(cuts, key=lambda index: cuts[index][0])
        groups[index : index + 1] = cuts[index][1]
    return [_merged([sightings[n] for n in g.tolist()], boxes[g].max(axis=0)) for g in groups]


def _merged(group: list[Sighting], box: Floats) -> Sighting:
    if len(group) == 1:
        return group[0]
    low, high = np.clip([-box[:3], box[3:6]], -MAX_METRES / 2, MAX_METRES / 2)
    speed, name = max(each.obstacle.speed for each in group), f"{len(group)} obstacles"
    block = Obstacle((low + high) / 2, high - low, np.eye(3), 0.0, speed, name)
    return Sighting(block, min(each.tick for each in group))


def in_step(new: Sequence[Sighting], old: Sequence[Sighting]) -> tuple[Sighting, ...]:
    """`new`, each in the slot of the most like one of `old`: a governor then checks less anew."""
    if not (new and old):
        return tuple(new)
    after, before = (
        np.array([[*each.obstacle.center, *each.obstacle.size] for each in listed])
        for listed in (new, old[: len(new)])
    )
    apart, chosen = np.abs(before[:, None] - after).sum(axis=2), [0] * len(before)
    for _ in chosen:
        slot, index = divmod(int(apart.argmin()), len(new))
        chosen[slot] = index
        apart[slot] = apart[:, index] = np.inf
    return tuple(new[index] for index in dict.fromkeys([*chosen, *range(len(new))]))
