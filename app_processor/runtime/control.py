"""Who moves the arm: the policy, an operator who has taken over, or a reset between episodes."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from tickguard.app_processor.motion.approach import RETRY_S, WAIT_S, is_held_up
from tickguard.app_processor.motion.margins import held_back
from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.keyboard import MARK_KEYS, TAKE_OVER_KEY
from tickguard.app_processor.runtime.loop import PATIENCE_MS, HostLoop, RefusedError
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.app_processor.runtime.supervisor import WarmSource
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

Who = Literal["policy", "operator", "reset"]

HOLDS_IN_A_LEASE = 5
SETTLING_MS = 400  # after a reset, for servos that trail their goals
REPEAT_MS = 700  # a key that is held repeats within this


class HoldSource(Source):
    """Keeps the arm where it has come to rest, for as long as it is asked."""

    keeps_time = instant = True

    def __init__(self, envelope: Envelope) -> None:
        self.setpoint_ms = envelope.profile.timing.lease_ms / HOLDS_IN_A_LEASE
        self.pose = envelope.profile.home

    def approach(self, pose: Floats) -> int:
        self.pose = pose
        return 0

    def propose(self, request: MotionRequest) -> Proposal:
        return Proposal(self.pose[None], request.origin, 1.0, request.sensed)


class Control:
    """Hands a loop from one to another. The arm is braked at once, and then follows the newcomer.

    Any thread may call it. `leader` is what an operator moves the arm with.
    """

    def __init__(self, loop: HostLoop, leader: WarmSource | None = None) -> None:
        self._loop, self.leader = loop, leader
        self.who: Who = "policy"
        self.takeovers = 0
        self._resetting = threading.Lock()
        self._wished, self._key_at = False, -math.inf
        loop.watchers.append(self._end_reset_with_arming)

    @property
    def advice(self) -> str:
        """On the keys that go with a leader."""
        if self.leader is None:
            return ""
        own = self.leader.source.status().get("advice", "")
        return f"{TAKE_OVER_KEY.upper()} takes over, and hands back. {own}".rstrip()

    def take_over(self) -> None:
        """An arm that is not armed stays still, and follows the leader from the next arming."""
        if self.leader is None:
            raise InputError("there is nothing to take over with: give --leader")
        with self._loop.lock:
            if self.who != "operator":
                self.takeovers += 1
                self.leader.source.reset(self._loop.options.seed + self.takeovers)
                self._give("operator", self.leader)

    def hand_back(self, seed: int | None = None) -> None:
        """To the policy, which forgets its earlier calls. Without `seed` it gets the next one."""
        supervisor = self._loop.supervisor
        assert supervisor
        with self._loop.lock:
            if self.who == "policy":
                return
            if supervisor.ready is None:
                raise RefusedError(f"the policy is restarting: {supervisor.error}")
            if self._loop.armed:
                supervisor.begin(seed)
            self._give("policy", None)

    def wish(self, for_operator: bool) -> None:
        """What a user's function says at each observation. Only a change of its mind counts."""
        with self._loop.lock:
            if for_operator != self._wished and self.who != "reset":
                self.take_over() if for_operator else self.hand_back()
                self._wished = for_operator

    def on_keys(self, typed: str) -> None:
        """Act on what a person has typed. A refusal is logged."""
        try:
            for key in typed:
                if key.lower() == TAKE_OVER_KEY:
                    self._press()
                elif key in MARK_KEYS:
                    self._loop.marks.mark(MARK_KEYS[key])
        except (InputError, RefusedError) as error:
            self._loop.log.alert("control", str(error))
        self.jog(typed)

    def jog(self, typed: str) -> None:
        if self.leader and self.who == "operator":
            self.leader.source.press(typed)

    def hold(self, acknowledge: bool = False) -> Floats:
        """Come to rest, armed, and stay until control is given again. Return the pose."""
        with self._resetting:
            return self._begin_reset(acknowledge, lambda: None)[1]

    def reset(
        self, pose: Floats, acknowledge: bool = False, check: Callable[[], None] = lambda: None
    ) -> None:
        """Arm if need be, as `HostLoop.arm`. Go slowly to `pose` by a clear way, and `hold`."""
        loop, envelope = self._loop, self._loop.envelope
        if not self._resetting.acquire(blocking=False):
            raise RefusedError("a reset is under way")
        try:
            holding, start = self._begin_reset(acknowledge, check)
            goal = envelope.clamp(pose)
            if loop.marks.running:
                loop.marks.mark("end")
            deadline = math.inf
            while True:
                move, live = self._go_toward(goal, start, holding)
                holding, start = self._hold(after=move)
                if not (why := held_back(envelope, start, goal, live)):
                    return
                deadline = min(deadline, loop.transport.now() + 1000 * WAIT_S)
                if not live or loop.transport.now() > deadline:
                    raise RefusedError(f"the reset fell short, as {why}")
                loop.wait(lambda: not loop.armed, 1000 * RETRY_S)
        finally:
            self._resetting.release()

    def status(self) -> dict[str, object]:
        return {
            "who": self.who,
            "takeovers": self.takeovers,
            "moving": self._resetting.locked(),
            "leader": self.leader and self.leader.source.status(),
        }

    def _go_toward(self, goal: Floats, start: Floats, after: WarmSource) -> tuple[WarmSource, str]:
        """Until it is there or is held up. Return the move, and what live cause there may be."""
        loop, live = self._loop, self._loop.obstacles.hindrance()
        source = ReplaySource(goal[None], 1.0, loop.envelope, loop.options.speed)
        with ThreadPoolExecutor(1) as pool:  # the search may outlast a heartbeat
            search = pool.submit(source.check_start, start, loop.obstacles.zones())
            loop.wait(lambda: search.done() or loop.transport.virtual)
            search.result()
        self._follow(move := WarmSource(source), after)
        episode = Episode(loop)

        def is_over() -> bool:
            nonlocal live
            live, due = (
                loop.obstacles.hindrance() or live,
                source.due(loop.tick - episode.start_tick),
            )
            return not self._runs(move) or (
                bool(live) and is_held_up(loop.envelope, loop.command, due)
            )

        episode.run(until=is_over)
        loop.wait(is_over, SETTLING_MS)
        return move, live

    def _press(self) -> None:
        """A key that is held takes over, and never hands back."""
        now = self._loop.transport.now()
        repeats, self._key_at = now - self._key_at < REPEAT_MS, now
        if self.who != "operator":
            self.take_over()
        elif not repeats:
            self.hand_back()

    def _begin_reset(
        self, acknowledge: bool, check: Callable[[], None]
    ) -> tuple[WarmSource, Floats]:
        waiting = WarmSource(HoldSource(self._loop.envelope))
        with self._loop.lock:
            check()
            self._give("reset", waiting)
        self._loop.arm(acknowledge, check=check)
        return self._hold(after=waiting)

    def _hold(self, after: WarmSource) -> tuple[WarmSource, Floats]:
        source = HoldSource(self._loop.envelope)
        self._follow(holding := WarmSource(source), after)
        return holding, source.pose

    def _follow(self, part: WarmSource, after: WarmSource) -> None:
        """Go on with a reset, unless something has come between. Return once `part` streams."""
        loop = self._loop
        with loop.lock:
            self._check(after)
            self._give("reset", part)
        most_ms = PATIENCE_MS + loop.envelope.stopping_ticks
        loop.wait(lambda: loop.streaming is part or not self._runs(part), most_ms)
        self._check(part)
        if loop.streaming is not part:
            raise RefusedError("the reset did not begin: the arm has not come to rest")

    def _runs(self, part: WarmSource) -> bool:
        return self._loop.armed and self._loop.override is part and not self._loop.interrupted

    def _check(self, part: WarmSource) -> None:
        loop = self._loop
        if not self._runs(part):
            taken = loop.armed and f"the {self.who} has taken over"
            why = "an interruption" if loop.interrupted else taken or loop.explain(loop.state)
            raise RefusedError(f"the reset was broken off: {loop.trouble or why}")

    def _give(self, who: Who, source: WarmSource | None) -> None:
        self._loop.hand_to(source, anew="reset" in (who, self.who))
        self._wished &= who != "reset"
        if who != self.who:
            self.who = who
            self._loop.log.note("control", who)

    def _end_reset_with_arming(self, loop: HostLoop) -> None:
        """So that the next arming starts the policy, and not what is left of a move."""
        if self.who == "reset" and not (loop.armed or self._resetting.locked()):
            self._give("policy", None)
