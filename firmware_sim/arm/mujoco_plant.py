"""The plant with mass and contacts, stepped by MuJoCo."""

from pathlib import Path

import mujoco
import numpy as np

from tickguard.firmware_sim.arm.model import DAMPING_TICKS, build_model
from tickguard.firmware_sim.arm.plant import Plant
from tickguard.firmware_sim.arm.scenes import PILLAR
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.profile import Profile


class MujocoPlant(Plant):
    """A MuJoCo model with its gravity compensated. `model` and `data` are there to be rendered."""

    def __init__(
        self, profile: Profile, start: Floats, path: Path | None = None, scene: str | None = None
    ) -> None:
        super().__init__(profile)
        self._robot = robot = build_model(profile, path, scene)
        self.model = robot.model
        self.data = mujoco.MjData(robot.model)
        self.pillar_contacts = 0
        """Ticks on which something touched the pillar."""
        self._pillar = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_GEOM, PILLAR)
        self._qpos, self._ctrl = self.data.qpos, self.data.ctrl
        # Aiming this many steps past the goal cancels the lag of an added servo's damping.
        self._lead = (DAMPING_TICKS - 1.0) * robot.added
        self._goal = np.array(start, dtype=np.float64)
        self._qpos[robot.addresses] = self._ctrl[robot.servos] = (
            self._goal * robot.scale + robot.offset
        )
        mujoco.mj_forward(self.model, self.data)

    def positions(self) -> Floats:
        robot = self._robot
        positions: Floats = (self._qpos[robot.addresses] - robot.offset) / robot.scale
        return positions

    def step(self, command: Floats, powered: bool) -> None:
        if self.jammed:
            self.data.qvel[:] = 0
            self._goal = self.positions()
            return
        if powered:
            stride = self._reach(command - self._goal)
            self._goal += stride
            aim = self._goal + self._lead * stride
        else:
            aim = self._goal = self.positions()
        self._ctrl[self._robot.servos] = aim * self._robot.scale + self._robot.offset
        mujoco.mj_step(self.model, self.data)
        if self._pillar >= 0 and self.data.ncon and self._pillar in self.data.contact.geom:
            self.pillar_contacts += 1
