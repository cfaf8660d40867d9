"""An arm with its points and barriers, as a rotatable 3-D plot on an offline page."""

import itertools
from html import escape
from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from tickguard.app_processor.report.pages import plotly_page
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.barriers import Barrier
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.workspace import Workspace

CAPTION = "at home, in metres"
ARM, POINT, BARRIER = "#e0a526", "#2f6fde", "#d6453d"
LEAST_REACH = 0.1  # m


def draw_profile(profile: Profile) -> str:
    """The page's HTML, with the arm at its home."""
    workspace = Workspace(profile)
    chain = workspace.chain
    placement = chain.place(profile.home[None])
    origins, centers = np.vstack([placement.origins[0], np.zeros(3)]), placement.centers[0]
    links = [origins[[parent, joint]] for joint, parent in enumerate(chain.parents)]
    links += [np.array(ends) for ends in zip(origins[chain.carriers], centers, strict=True)]
    reach = max(LEAST_REACH, *np.linalg.norm(np.concatenate(links), axis=1))

    figure = go.Figure(_lines(links, "arm", ARM, 12))
    names = [escape(name) for name in profile.names]
    marker = {"size": 4, "color": "#18212f"}
    figure.add_scatter3d(
        **_xyz(origins[:-1]), mode="markers", name="joints", text=names, marker=marker
    )
    for point, center in zip(profile.points, centers, strict=True):
        radius = max(point.radius + point.allowance, reach / 200)
        figure.add_trace(_ball(center, radius, point.name, POINT))
    margins = workspace.nearest(profile.home[None])[0][0] if profile.barriers else ()
    places = {point.name: center for point, center in zip(profile.points, centers, strict=True)}
    for barrier, name, margin in zip(profile.barriers, workspace.names, margins, strict=True):
        label = f"{name}: {1000 * margin:.0f} mm"
        if barrier.center is not None:
            figure.add_trace(_ball(np.array(barrier.center), barrier.radius or 0, label, BARRIER))
        else:
            figure.add_trace(_lines(_outline(barrier, places, 1.2 * reach), label, BARRIER, 2))
    figure.update_layout(
        template="plotly_white",
        margin=dict.fromkeys("lrtb", 0),
        scene={"aspectmode": "data", "camera": {"eye": {"x": -0.8, "y": -1.6, "z": 0.8}}},
    )
    return plotly_page(f"{profile.name} {CAPTION}", figure)


def is_drawing(path: Path) -> bool:
    """Whether the file is an earlier drawing, which a new one may replace."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f"{CAPTION} · tickguard</title>".encode() in file.read(4096)


def _outline(barrier: Barrier, places: dict[str, Floats], reach: float) -> list[Floats]:
    """A grid on a plane, the edges of a box, or the line between a pair."""
    if barrier.normal is not None:
        normal = np.array(barrier.normal)
        foot = normal * (barrier.offset or 0) / (normal @ normal)
        one, other = np.linalg.svd(normal[None])[2][1:] * reach
        return [
            foot + share * across + np.array([-along, along])
            for along, across in ((one, other), (other, one))
            for share in np.linspace(-1, 1, 13)
        ]
    if barrier.min is not None and barrier.max is not None:
        corners = np.array(list(itertools.product(*zip(barrier.min, barrier.max, strict=True))))
        return [corners[[a, a | bit]] for a in range(8) for bit in (1, 2, 4) if not a & bit]
    return [np.array([places[name] for name in barrier.points or ()])]


def _lines(lines: list[Floats], name: str, colour: str, width: int) -> go.Scatter3d:
    gap = np.full((1, 3), np.nan)
    path = np.concatenate([part for line in lines for part in (line, gap)])
    style = {"color": colour, "width": width}
    return go.Scatter3d(**_xyz(path), mode="lines", name=escape(name), line=style)


def _ball(center: Floats, radius: float, name: str, colour: str) -> go.Surface:
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 25), np.linspace(0, np.pi, 13))
    unit = np.stack(
        [np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)], -1
    )
    return go.Surface(
        **_xyz(center + radius * unit),
        name=escape(name),
        colorscale=[colour, colour],
        opacity=0.5,
        showscale=False,
        showlegend=True,
    )


def _xyz(points: Floats) -> dict[str, Floats]:
    return dict(zip("xyz", np.moveaxis(points, -1, 0), strict=True))
