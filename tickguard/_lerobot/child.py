"""The daemon behind a `Guard`. It reads a line of settings, and answers with a line of JSON."""

import json
import os
import signal
import sys

import numpy as np
from pydantic import ConfigDict, Field

from tickguard._arm import prepare_arm
from tickguard.app_processor.daemon.actions import ActionSource, ActionSupply
from tickguard.app_processor.daemon.lifeline import end_with_parent
from tickguard.app_processor.daemon.server import Command
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.daemon.words import describe
from tickguard.app_processor.record import JSON
from tickguard.hil.daemon.service import Daemon, serve
from tickguard.protocol import wire
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import InputError, TickguardError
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


def run(settings: Settings) -> None:
    settings.check("robot")
    profile = load_profile(settings.robot)
    profile = profile if settings.port else patient(profile)  # another's governor has its own
    envelope, wirings = prepare_arm(profile, settings.drive, settings.calibration, settings.port)
    source = ActionSource(envelope)
    daemon = Daemon(settings, envelope, wirings, ActionSupply(source))

    def observe(_: Table) -> JSON:
        if trouble := daemon.helm.trouble:
            raise TickguardError(trouble)
        return daemon.helm.pose.tolist()

    def act(request: Act) -> str:
        helm = daemon.helm
        with helm.lock:
            if not helm.armed:
                why = helm.trouble or describe(helm.states[-1], envelope.profile)
                raise TickguardError(f"the arm has stopped: {why}")
            command = envelope.to_units(helm.states[-1].joints(wire.COMMAND))
        return source.add(np.array(request.positions), command, request.age_ms)

    def started() -> None:
        daemon.commands.update(observe=Command(Table, observe), act=Command(Act, act, moves=True))
        print(json.dumps({}), flush=True)

    serve(daemon, started)


if __name__ == "__main__":
    given = Settings.model_validate_json(sys.stdin.readline())
    end_with_parent(lambda: os.kill(os.getpid(), signal.SIGTERM))
    try:
        run(given)
    except TickguardError as error:
        print(json.dumps({"error": str(error), "bad_input": isinstance(error, InputError)}))
