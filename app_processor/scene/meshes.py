"""A profile's meshes, made light enough for a page."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tickguard.app_processor.importer.mesh_files import read_mesh
from tickguard.app_processor.scene.parts import Part, list_parts
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.barriers import MAX_LENGTH, Mesh
from tickguard.protocol.robot.kinematics import from_rpy
from tickguard.protocol.robot.profile import Profile

TRIANGLES = 40_000  # of all of them together
CELLS = 200  # of the finest grid, across the largest mesh


def load_meshes(profile: Profile) -> tuple[list[Part], str]:
    """Those of each link whose files can all be read, and why any others are left out."""
    links = {name: index for index, name in enumerate(profile.link_names)}
    parts, causes, bare = [], dict[str, None](), set()
    for mesh in profile.meshes:
        link = links.get(mesh.joint, -1)
        try:
            parts.append(_part(mesh, link))
        except InputError as error:
            causes[str(error)] = None
            bare.add(link)
    parts = _lighten([part for part in parts if part.link not in bare])
    if not causes:
        return parts, ""
    more = f", and {len(causes) - 1} more" if len(causes) > 1 else ""
    which = "Some meshes are" if parts else "The meshes are"
    return parts, f"{which} not drawn: {next(iter(causes))}{more}."


def link_surfaces(profile: Profile) -> list[Part]:
    """What a camera sees of each link: its meshes, or else its shapes, or else a rod."""
    meshes, _ = load_meshes(profile)
    meshed = {part.link for part in meshes}
    rest = [part for part in list_parts(profile, meshed) if part.kind in ("shape", "rod")]
    return meshes + [part for part in rest if part.link not in meshed]


def _part(mesh: Mesh, link: int) -> Part:
    corners = read_mesh(Path(mesh.file)).reshape(-1, 3)
    corners = corners * mesh.scale @ from_rpy(*mesh.rpy).T + mesh.offset
    if np.abs(corners).max() >= MAX_LENGTH:
        raise InputError(f"{mesh.file} has triangles that are far away")
    return Part("mesh", "", link, corners, np.arange(len(corners)).reshape(-1, 3))


def _lighten(parts: list[Part]) -> list[Part]:
    """Merge the vertices in each cell of a grid, which grows until they are light enough."""
    size = max((np.ptp(part.vertices, axis=0).max() for part in parts), default=0.0)
    cell = max(size / CELLS, 1e-6)
    while True:
        parts = [_merge(part, cell) for part in parts]
        if sum(len(part.triangles) for part in parts) <= TRIANGLES:
            return parts
        cell *= 1.25


def _merge(part: Part, cell: float) -> Part:
    cells = ((part.vertices - part.vertices.min(axis=0)) / cell).astype(np.int64)
    _, index, counts = np.unique(
        np.ravel_multi_index(cells.T, cells.max(axis=0) + 1),
        return_inverse=True,
        return_counts=True,
    )
    vertices = np.column_stack([np.bincount(index, axis) / counts for axis in part.vertices.T])
    triangles = index[part.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return replace(part, vertices=vertices, triangles=triangles)
