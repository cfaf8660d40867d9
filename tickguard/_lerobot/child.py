"""The daemon behind a `Guard`."""

from dataclasses import replace

import numpy as np
from pydantic import ConfigDict, Field

from tickguard._assembly import Assembly, Setup
from tickguard._daemon import Daemon
from tickguard.app_processor.daemon.server import Command
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.record import JSON
from tickguard.app_processor.runtime.actions import ActionSource
from tickguard.app_processor.runtime.explain import describe
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.protocol import wire
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile

PAUSE_MS = 3_600_000  # a script sends nothing while it saves an episode or waits for a key


class Act(Table):
    model_config = ConfigDict(allow_inf_nan=True)  # so that they are counted

    positions: tuple[float, ...]
    age_ms: float = Field(ge=0)


def patient(profile: Profile) -> Profile:
    """A pause is no fault, unless the profile itself says when it is one."""
    if "resume_ms" in profile.timing.model_fields_set:
        return profile
    timing = profile.timing.model_copy(update={"resume_ms": PAUSE_MS})
    return profile.model_copy(update={"timing": timing})


class PluginDaemon:
    """The object of a `Child`."""

    def __init__(self, settings: Settings) -> None:
        settings.check("robot")
        profile = load_profile(settings.robot)
        profile = profile if settings.port else patient(profile)  # another's governor has its own
        assembly = Assembly(replace(Setup.of(settings), robot=profile))
        self._source = ActionSource(assembly.envelope)
        self._daemon = Daemon(settings, assembly, PolicySupervisor.of(self._source, name="actions"))
        self._daemon.start()
        self._daemon.commands.update(
            observe=Command(Table, self._observe), act=Command(Act, self._act, moves=True)
        )

    def serve(self) -> None:
        self._daemon.serve()

    def _observe(self, _: Table) -> JSON:
        if trouble := self._daemon.loop.trouble:
            raise TickguardError(trouble)
        return self._daemon.loop.pose.tolist()

    def _act(self, request: Act) -> str:
        loop = self._daemon.loop
        with loop.lock:
            if not loop.armed:
                why = loop.trouble or describe(loop.state, loop.envelope.profile)
                raise TickguardError(f"the arm has stopped: {why}")
            command = loop.envelope.to_units(loop.state.joints(wire.COMMAND))
        return self._source.add(np.array(request.positions), command, request.age_ms)
