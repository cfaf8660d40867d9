"""`tickguard teleop`: a loop on an `Arm` that follows a leader."""

import math
import os
import select
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from tickguard._assembly import Setup, fit_arm
from tickguard._live.arm import MAX_RATE_HZ, Arm, read_positions
from tickguard._live.leaders import BusLeader, KeyboardLeader, Leader
from tickguard._results import Run
from tickguard.app_processor.runtime.keyboard import key_by_key, standard_input
from tickguard.protocol.errors import InputError, TickguardError, describe_error, suggest
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.signals import on_signals

KINDS = (*BUSES, "lerobot", "keyboard")
STOP = " "


class _Follower(Arm):
    _command_name = "teleop"


def teleop(
    robot: str,
    leaders: Sequence[str],
    leader_calibrations: Sequence[Path],
    leader_options: Sequence[str],
    rate_hz: float,
    seconds: float | None,
    **keywords: Any,
) -> Run:
    """The leader is opened first, so one that is bad leaves the follower as it was."""
    setup = Setup.pick(keywords | {"robot": robot})
    profile = fit_arm(setup)[0].profile
    if not 2000 / profile.timing.lease_ms <= rate_hz <= MAX_RATE_HZ:
        raise InputError(f"--rate {rate_hz:g}: from two actions in a lease, up to {MAX_RATE_HZ}")
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds {seconds}: it must be a number above 0")
    leader = open_leader(robot, profile, leaders, leader_calibrations, leader_options, rate_hz)
    with (
        closing(leader),
        suppress(_Ended),
        _Follower(robot, approach=True, **keywords) as arm,
        _keys(isinstance(leader, KeyboardLeader)) as typed,
    ):
        view = f"Live view: {arm.view}" if arm.view else ""
        said = f"{profile.name} follows its leader. Space or Ctrl-C stops."
        print(*filter(None, [view, leader.advice, said]), sep="\n", file=sys.stderr, flush=True)
        follow(arm, leader, rate_hz, seconds, typed)
    return arm.run


class _Ended(KeyboardInterrupt):
    """The person has ended it."""


def follow(
    arm: Arm,
    leader: Leader,
    rate_hz: float,
    seconds: float | None = None,
    typed: Callable[[], str] = lambda: "",
) -> None:
    """Until the time is up, or the arm has stopped. A leader that fails lets the lease lapse."""
    failure = ""
    while (seen := arm.get_observation()).time < (seconds or math.inf):
        if STOP in (keys := typed()):
            raise _Ended
        try:
            goal = read_positions(arm.profile, "its action", leader.read(seen, arm.command, keys))
        except Exception as error:  # a driver may raise anything, and may recover
            if not failure:
                warnings.warn(f"the leader failed: {describe_error(error)}", stacklevel=1)
            failure = describe_error(error)
        else:
            failure = ""
            with suppress(TickguardError):  # `stopped` tells
                arm.send_action(goal)
        if why := arm.stopped:
            warnings.warn(f"the arm has stopped: {why}", stacklevel=1)
            return
        arm.pace(rate_hz)


def open_leader(
    robot: str | Profile,
    fitted: Profile,
    specs: Sequence[str],
    calibrations: Sequence[Path] = (),
    options: Sequence[str] = (),
    rate_hz: float = 100.0,
) -> Leader:
    kinds = [spec.partition(":")[0].strip().lower() for spec in specs]
    for spec, kind in zip(specs, kinds, strict=True):
        if kind not in KINDS:
            raise InputError(f"--leader {spec}: unknown kind; {suggest(kind, KINDS)}")
    if options and kinds != ["lerobot"]:
        raise InputError("--leader-option: it is for --leader lerobot:TYPE")
    if set(kinds) <= set(BUSES):
        return BusLeader(load_profile(robot), specs, calibrations)
    if len(specs) > 1 or calibrations:
        flag = "--leader-calibration" if calibrations else "--leader: more than one"
        raise InputError(f"{flag}: that is for leaders on a {' or '.join(BUSES)} bus")
    if kinds == ["keyboard"]:
        if standard_input() is None:
            raise InputError("--leader keyboard: there is no standard input to read")
        return KeyboardLeader(fitted)
    from tickguard._lerobot.leader import LerobotLeader

    return LerobotLeader(fitted, specs[0].partition(":")[2], options, rate_hz)


@contextmanager
def _keys(needed: bool) -> Iterator[Callable[[], str]]:
    """A call for the keys typed since the last. A signal, or the end of the input, is a Space.

    They are a terminal's. A pipe is read only if they are `needed`.
    """
    descriptor, ended = standard_input(), list[str]()
    terminal = descriptor is not None and os.isatty(descriptor)

    def typed() -> str:
        if ended or descriptor is None or not (terminal or needed):
            return "".join(ended)
        if not select.select([descriptor], [], [], 0)[0]:
            return ""
        with suppress(OSError):
            return os.read(descriptor, 1024).decode(errors="replace") or STOP
        return STOP

    raw = key_by_key(descriptor) if terminal and descriptor is not None else nullcontext()
    with on_signals(lambda: ended.append(STOP)), raw:
        yield typed
