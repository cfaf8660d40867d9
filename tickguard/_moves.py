"""Slow moves of a real arm to a pose of its profile, and letting go of it."""

import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from tickguard._assembly import Assembly, Setup
from tickguard._results import Run
from tickguard._runs import record_run
from tickguard.app_processor.motion.margins import held_back
from tickguard.app_processor.runtime.keyboard import attended
from tickguard.app_processor.runtime.loop import HostLoop, RefusedError
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.fitting import fit_profile, unparked
from tickguard.protocol.signals import on_signals

TOP_SPEED = 0.2  # of the limits. A move is planned at half that, but catches up after a stall
SETTLING_ROWS, ROW_HZ = 10, 20.0  # half a second at the pose, for servos that trail their goals


def move(
    name: str, robot: str, ask: bool, out: Path | None, releases: bool = False, **setup: Any
) -> Run:
    """Go to the pose `name`, which is `home` or `park`. Torque goes off only if it got there."""
    assembly = _real_arm(Setup(robot=robot, **setup))
    profile = assembly.envelope.profile
    if (pose := profile.park if name == "park" else profile.home) is None:
        raise InputError(
            f"{robot}: park: missing; give each joint the pose in which it needs no torque"
        )

    def at_rest(loop: HostLoop) -> dict[str, Any]:
        ended = not loop.interrupted and loop.state[wire.STATE] == wire.HOLD
        why = held_back(loop.envelope, loop.command, loop.envelope.clamp(pose))
        if ended and why:
            warnings.warn(why, stacklevel=1)
        outcome = {"arrived": ended and not why}
        if not releases:
            return outcome
        stopped = "the move was stopped" if loop.interrupted else ""
        if reason := unparked(profile, loop.pose) or stopped:
            warnings.warn(f"{reason}: torque stays on", stacklevel=1)
        return outcome | {"released": not reason and loop.finish(wire.DISARM)}

    source = assembly.open_recording(np.tile(pose, (SETTLING_ROWS, 1)), ROW_HZ)
    if assembly.wirings:
        assembly.envelope = Envelope(fit_profile(profile, (), TOP_SPEED))
    else:
        assembly.speed *= TOP_SPEED
    about = {"command": name}
    return record_run(
        assembly, lambda _: source, about, out=out, ask=ask, progress=True, at_rest=at_rest
    )


def let_go(robot: str, ask: bool, **setup: Any) -> bool:
    """Turn torque off, after a warning unless the arm is parked. Return whether it was."""
    assembly = _real_arm(Setup(robot=robot, **setup))
    with on_signals(assembly.interrupt), ExitStack() as stack:
        assembly.claim_ports(stack)
        loop = assembly.open_loop(stack)
        loop.connect()
        said = "Torque is off."
        try:
            reason = unparked(loop.envelope.profile, loop.sense())
        except RefusedError:  # letting go needs no feedback, and matters most when a drive failed
            reason = "a drive does not answer, so its pose is not known"
            said = "Torque was ordered off. A drive that does not answer may still hold."
        if reason:
            warnings.warn(f"{reason}: without torque it may fall", stacklevel=1)
            if ask:
                stack.enter_context(attended(loop, ask, action="let go of"))
        if loop.interrupted:
            raise KeyboardInterrupt
        if not loop.finish(wire.DISARM):
            name = loop.transport.name
            raise TickguardError(f"{name}: the governor did not confirm that torque is off")
    print(said, file=sys.stderr)
    return not reason


def _real_arm(setup: Setup) -> Assembly:
    if setup.simulated:
        raise InputError("say where the arm is, with one of --port URL and --drive")
    return Assembly(setup)
