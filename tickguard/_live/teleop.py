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
from tickguard._live.arm import MAX_RATE_HZ, Arm
from tickguard._live.leaders import KeyboardLeader, Leader, open_leader
from tickguard._results import Run
from tickguard.app_processor.cameras import Cameras
from tickguard.app_processor.cameras.live import LiveFeed
from tickguard.app_processor.runtime.keyboard import ESCAPES, MARK_KEYS, key_by_key, standard_input
from tickguard.protocol.errors import InputError, TickguardError, describe_error
from tickguard.protocol.robot.poses import read_positions
from tickguard.protocol.signals import on_signals

STOP = " "
MARKING = "Enter starts an episode. + ends it as a success, and - as a failure, to be left out."


class _Follower(Arm):
    _command_name = "teleop"

    def __init__(self, robot: str, **keywords: Any) -> None:
        super().__init__(robot, approach=True, **keywords)
        # A device that freezes stops the arm. No other camera has to be looked through.
        feeds = self._cameras.feeds.items()
        self._cameras = Cameras({name: feed for name, feed in feeds if isinstance(feed, LiveFeed)})

    def mark_by_keys(self, typed: str) -> str:
        """Return the keys as they came, for the leader."""
        for kind in (MARK_KEYS[key] for key in ESCAPES.sub("", typed) if key in MARK_KEYS):
            self.mark_and_show(kind)
        return typed

    @property
    def in_episode(self) -> bool:
        return bool(self._call("count_marks")["running"])

    def mark_and_show(self, kind: str, note: str = "") -> None:
        text = "No episode is running. Enter starts one."
        if kind == "start" or self.in_episode:
            self.mark(kind, note)
            counts = self._call("count_marks")
            so_far = f"{kind}. So far {counts['successes']} succeeded, {counts['failures']} failed."
            text = f"Episode {counts['number']}: {'recording.' if kind == 'start' else so_far}"
        print(text, file=sys.stderr, flush=True)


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
    if isinstance(leader, KeyboardLeader) and standard_input() is None:
        raise InputError("--leader keyboard: there is no standard input to read")
    with (
        closing(leader),
        suppress(_Ended),
        _Follower(robot, **keywords) as arm,
        _keys(isinstance(leader, KeyboardLeader)) as typed,
    ):
        view = f"Live view: {arm.view}" if arm.view else ""
        said = f"{profile.name} follows its leader. Space or Ctrl-C stops."
        print(
            *filter(None, [view, leader.advice, MARKING, said]),
            sep="\n",
            file=sys.stderr,
            flush=True,
        )
        follow(arm, leader, rate_hz, seconds, lambda: arm.mark_by_keys(typed()))
        if (why := arm.stopped) and arm.in_episode:
            arm.mark_and_show("failure", why)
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
