"""What static/stage.js is given: the parts once, and for each moment where they are."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.scene.meshes import load_meshes
from tickguard.app_processor.scene.parts import list_parts, place_links
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.rules import Rule
from tickguard.protocol.robot.workspace import Workspace

STATIC = Path(__file__).with_name("static")
STEPS = 32_767  # of a packed number, from zero to the largest
POSES_AT_ONCE = 32
FARTHEST_M = 1000.0  # stands for the margin of a barrier that has no rule


class Scene:
    """`note` says why meshes are missing, if any are."""

    def __init__(self, profile: Profile) -> None:
        self._workspace = workspace = Workspace(profile)
        meshes, self.note = load_meshes(profile)
        self._parts = list_parts(profile, {mesh.link for mesh in meshes}) + meshes
        self._bodies, self._barriers = len(profile.bodies), len(profile.barriers)
        self._pairs = np.array([(rule.body, self._other(rule)) for rule in workspace.rules])
        self._radii = np.array([workspace.solids[rule.body].radius for rule in workspace.rules])

    def parts(self) -> dict[str, Any]:
        """A barrier's part has its index among the `margins` of `moments`."""
        barriers = {self._bodies + index: index for index in range(self._barriers)}
        parts = [
            {
                "kind": part.kind,
                "name": part.name,
                "link": part.link,
                "anchor": part.anchor.round(5).tolist(),
                "vertices": pack(part.vertices),
                "triangles": part.triangles.ravel().tolist(),
                "lines": part.lines.ravel().tolist(),
                "barrier": barriers.get(index),
            }
            for index, part in enumerate(self._parts)
        ]
        return {"parts": parts, "links": len(self._workspace.chain.parents), "note": self.note}

    def moments(self, measured: Floats, command: Floats) -> dict[str, Any]:
        """For [moments, joints] twice. The margins and the nearest pair are the measured arm's."""
        workspace = self._workspace
        moments: dict[str, Any] = {
            name: pack(place_links(workspace.chain, poses).reshape(len(poses), -1))
            for name, poses in (("measured", measured), ("command", command))
        }
        if workspace.rules:
            batches = np.split(measured, range(POSES_AT_ONCE, len(measured), POSES_AT_ONCE))
            found = zip(*map(self._nearest, batches), strict=True)
            margins, pairs, gaps = map(np.concatenate, found)
            moments |= {"margins": pack(margins), "pairs": pairs.tolist(), "gaps": pack(gaps)}
        return moments

    def _other(self, rule: Rule) -> int:
        """The index of a rule's second part: its barrier's, or another shape's."""
        return self._bodies + rule.barrier if rule.barrier < self._barriers else rule.solids[-1]

    def _nearest(self, poses: Floats) -> tuple[Floats, Floats, Floats]:
        """Each barrier's margin; the nearest two parts; and their margin, with its two ends."""
        least = np.minimum(self._workspace.nearest(poses)[0], FARTHEST_M)
        margins, normals, places = self._workspace.measure(poses, least.min(axis=1).max() + 0.001)
        rules = margins.argmin(axis=1)
        at = np.arange(len(poses)), rules
        margin = margins[at][:, None]
        start = places[at] - normals[at] * self._radii[rules, None]
        return least, self._pairs[rules], np.hstack([margin, start, start - normals[at] * margin])


def stage_files() -> dict[str, str]:
    """By name. The script is one module."""
    names = "three.js", "labels.js", "surroundings.js", "stage.js"
    scripts = ((STATIC / name).read_text("utf-8") for name in names)
    return {"stage.js": "\n".join(scripts), "stage.css": (STATIC / "stage.css").read_text("utf-8")}


def pack(values: Floats) -> dict[str, Any]:
    """[rows, columns] in 16 bits, with a scale for each column."""
    scale = np.maximum(np.abs(values).max(axis=0), 1e-9) / STEPS
    data = np.rint(values / scale).astype("<i2").tobytes()
    return {"scale": scale.tolist(), "data": base64.b64encode(data).decode()}
