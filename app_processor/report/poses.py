"""The arm as a stick figure, for the table of stops."""

import numpy as np

from tickguard.protocol.robot.kinematics import Chain
from tickguard.protocol.robot.profile import Profile


def sketch(profile: Profile, pose: dict[str, float]) -> str:
    """An SVG path of the links from the side, in a box of -1 to 1; empty without geometry."""
    if not profile.has_geometry:
        return ""
    chain = Chain(profile)
    placed = chain.place(np.array([[pose[name] for name in profile.names]]))
    nodes = np.vstack([placed.origins[0], placed.centers[0], np.zeros(3)])  # -1 is the base
    parents = [*chain.parents, *chain.carriers]
    lengths = np.linalg.norm(nodes[:-1] - nodes[parents], axis=1)
    reach = max(
        lengths[node] + lengths[chain.ancestors(parent)].sum()
        for node, parent in enumerate(parents)
    )
    farthest = nodes[np.hypot(*nodes[:, :2].T).argmax()]
    heading = np.arctan2(farthest[1], farthest[0])
    flat = nodes @ np.array([[np.cos(heading), 0], [np.sin(heading), 0], [0, -1]]) / (reach or 1)
    links = zip(flat[parents], flat[:-1], strict=True)
    return "".join("M{:.3f},{:.3f}L{:.3f},{:.3f}".format(*a, *b) for a, b in links)
