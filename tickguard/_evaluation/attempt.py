"""One policy's attempt: from an arm that holds at its start, to a verdict and a stop."""

from collections.abc import Callable
from typing import Any

from tickguard._evaluation.operator import JUDGING, Operator, check_running
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.events import HOLDING, Entry
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.protocol import codes, wire

Judge = Callable[[], str | None]


class Attempt:
    """Without a `judge` the operator has to mark it. A mark of theirs always comes first."""

    def __init__(
        self, loop: HostLoop, control: Control, operator: Operator, judge: Judge | None
    ) -> None:
        assert loop.supervisor
        self._loop, self._control, self._operator, self._judge = loop, control, operator, judge
        self._supervisor = loop.supervisor
        self._mark, self._stops, self._holds = "", list[str](), 0

    def run(self, seconds: float, seed: int, note: str) -> dict[str, Any] | None:
        """The fields of its `Outcome`, or None if it was marked `end`."""
        loop, operator, takeovers = self._loop, self._operator, self._control.takeovers
        loop.log.listeners.append(self._hear)
        start_tick = self._begin(seed, note)
        loop.wait(lambda: self._is_over() or loop.tick >= start_tick + 1000 * seconds)
        with loop.lock:
            operator.in_episode = False
            lasted = min(max(loop.tick - start_tick, 0) / 1000, seconds)
            cause, detail = self._ending()
        if not self._mark:
            check_running(loop)
            if self._judge or cause not in ("time", "hold"):
                loop.marks.mark("failure", cause)
        loop.finish()
        if not self._mark:
            operator.await_verdict(loop)
        loop.log.listeners.remove(self._hear)
        found = {"seconds": round(lasted, 3), "stops": self._stops, "detail": detail}
        found |= {"reached": self._mark == "success", "cause": cause * (self._mark == "failure")}
        found |= {"takeovers": self._control.takeovers - takeovers, "holds": self._holds}
        return None if self._mark == "end" else found

    def _begin(self, seed: int, note: str) -> int:
        """Return the tick at which the policy's first row is due."""
        loop, control = self._loop, self._control
        with loop.lock:
            loop.marks.mark("start", note)
            if not self._supervisor.is_down:  # it may have died while the scene was set
                control.hand_back(seed)
            self._operator.in_episode = True
        if not loop.transport.virtual:
            keys = filter(None, [JUDGING * (self._judge is None), control.advice])
            self._operator.tell(" ".join(["The episode is running.", *keys]))
        loop.wait(lambda: loop.streaming is loop.source or not loop.armed or loop.interrupted)
        assert loop.start_tick is not None
        return loop.start_tick

    def _is_over(self) -> bool:
        loop = self._loop
        if self._mark or loop.interrupted or not loop.armed or self._supervisor.is_down:
            return True
        if self._judge and (verdict := self._judge()):
            loop.marks.mark(verdict)
        return bool(self._mark)

    def _ending(self) -> tuple[str, str]:
        """Its cause if it is a failure, and words on that."""
        loop = self._loop
        if self._mark:
            return "judged", ""
        if self._supervisor.is_down:
            return "crash", self._supervisor.error
        if not loop.armed:
            return codes.CAUSES[loop.state[wire.CAUSE] or wire.CAUSE_STOP], loop.explain(loop.state)
        hold = None if loop.override else self._supervisor.latest.source.status().get("hold")
        return ("hold", hold["text"]) if hold else ("time", "")

    def _hear(self, entry: Entry) -> None:
        if entry["event"] == "episode" and entry["kind"] != "start":
            self._mark = self._mark or entry["kind"]
        elif entry["event"] == "hold":
            self._holds += entry["text"].startswith(HOLDING)
        elif entry["event"] == "state" and self._operator.in_episode:
            latches = entry["state"] == "FAULT" and self._stops[-1:] != [entry["cause"]]
            if entry["state"] == "BRAKE" or latches:
                self._stops.append(entry["cause"])
