"""The person at an evaluation: their keys and live view, and what they are told.

With several policies they are blind: nothing shown to them tells which one has the arm.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NoReturn

from tickguard._assembly import Assembly
from tickguard.app_processor.daemon.commands import Answer, Arm, Commands, Jog, Mark, Reset
from tickguard.app_processor.daemon.server import ControlServer, check_socket
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.daemon.view.address import show_address
from tickguard.app_processor.daemon.view.process import ViewProcess
from tickguard.app_processor.evaluation.plan import Outcome
from tickguard.app_processor.record import JSON
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.events import Entry
from tickguard.app_processor.runtime.explain import describe
from tickguard.app_processor.runtime.keyboard import (
    MARK_KEYS,
    NOBODY,
    Keys,
    reading_keys,
    standard_input,
)
from tickguard.app_processor.runtime.loop import HostLoop, RefusedError
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.terminal import one_line

HIDDEN = "hidden until the end"
# The kinds of event whose words never come from a policy.
NEUTRAL = {"acknowledge", "arm", "barrier", "control", "episode", "governor", "governor_died"}
NEUTRAL |= {"heat", "link", "mark", "obstacles", "record", "stall", "video", "view"}
HELD_S = 0.12  # an Enter that comes this soon after the last is a key held down, and no answer
JUDGING = "Press + for a success, or - for a failure."


class Operator:
    def __init__(
        self,
        assembly: Assembly,
        blind: bool,
        ask: bool,
        progress: bool,
        view: bool,
        socket: str | Path | None,
    ) -> None:
        self._assembly, self.blind, self._shows_view = assembly, blind, view
        self.asks = ask and not assembly.setup.simulated
        """Whether each move waits for Enter."""
        self._talks, self._socket = progress, Path(socket) if socket else None
        self._keys: Keys | None = None
        self._server: ControlServer | None = None
        self._view: ViewProcess | None = None
        self._stack, self._entered_at = ExitStack(), 0.0
        self._warnings: dict[str, bool] | None = None  # and whether each was held back
        self._advice, self._awaited = "", False
        self.in_episode = self._listens = False

    def check(self, judges: bool) -> None:
        """Refuse what would need a person where there can be none."""
        remote = self._shows_view or self._socket
        if self._assembly.setup.virtual_time and (remote or judges):
            cause = "it cannot go with --view or --socket" if remote else "add --scene or --success"
            raise InputError(f"--virtual-time: no person can keep up with it; {cause}")
        if self._socket:
            check_socket(self._socket)
        self._listens = judges or self.asks
        if self._listens and not remote and standard_input() is None:
            raise InputError(f"nobody can press a key here; add --view{', or --success' * judges}")
        self._talks |= self._listens

    @contextmanager
    def attending(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Within it, keys and orders are taken. A blind operator gets warnings at its end."""
        with self._stack as stack:
            if self._talks and not self._assembly.setup.virtual_time:
                self._keys = stack.enter_context(reading_keys(interrupt, self._listens))
            if self._keys:
                self._keys.on_keys = self._on_keys
            if self._shows_view and not self._socket:
                self._socket = Path(stack.enter_context(tempfile.TemporaryDirectory()), "control")
            if self._socket:
                self._server = stack.enter_context(closing(ControlServer(self._socket, {})))
            if self._socket and self._shows_view:
                view = ViewProcess(self._socket.absolute(), 0, self._assembly.log)
                self._view = stack.enter_context(closing(view))
                show_address(view.address)
            yield
        for text in (text for text, held in (self._warnings or {}).items() if held):
            warnings.warn(text, stacklevel=1)

    def join(self, loop: HostLoop, control: Control, outcomes: Sequence[Outcome]) -> None:
        """A loop that has connected. Until the first, warnings are of no episode, and are shown."""
        if self.blind and self._warnings is None:
            seen = self._warnings = {}
            self._stack.enter_context(warnings.catch_warnings(action="always"))
            warnings.showwarning = lambda text, *_, **__: seen.setdefault(str(text), True)  # type: ignore[assignment]
        if self.blind:
            loop.log.listeners.append(self._warn_if_neutral)
        if self._view:
            loop.watchers.append(self._view.tend)
        if self._server:
            self._server.commands = self._commands(loop, control, outcomes)

    def tell(self, text: str, shown: bool = True) -> None:
        """On the terminal, and if it is to be `shown` at the top of the live view too."""
        self._advice = text.replace("Enter", "Arm") * shown
        if self._talks and text:
            print(one_line(text), file=sys.stderr, flush=True)

    def await_enter(self, loop: HostLoop, question: str) -> None:
        """An Enter from before the question is no answer."""
        self._awaited = True
        self.tell(question)
        try:
            self._wait(loop, lambda: not self._awaited)
        finally:
            self._awaited, self._advice = False, ""

    def await_verdict(self, loop: HostLoop) -> None:
        self.tell(f"The time is up. {JUDGING}")
        self._wait(loop, lambda: not loop.marks.running)

    def _wait(self, loop: HostLoop, answered: Callable[[], bool]) -> None:
        def is_there() -> bool:
            return bool(self._server or (self._keys and self._keys.is_alive()))

        loop.wait(lambda: answered() or loop.interrupted or loop.trouble or not is_there())
        check_running(loop)
        if not answered():
            raise InputError(
                NOBODY if self._awaited else "nobody can judge; add --view or --success"
            )

    def _on_keys(self, typed: str) -> None:
        control, others = self._assembly.control, [k for k in typed if MARK_KEYS.get(k) != "start"]
        if len(others) < len(typed):
            before, self._entered_at = self._entered_at, time.monotonic()
            self._awaited &= self._entered_at - before < HELD_S
        if control and self._assembly.loop and self._assembly.loop.marks.running:
            control.on_keys("".join(k for k in others if self.in_episode or k in MARK_KEYS))

    def _commands(self, loop: HostLoop, control: Control, outcomes: Sequence[Outcome]) -> Commands:
        """A daemon's, but `arm` only answers a question, and nothing else begins a move."""
        board = _Board(loop, self._assembly.setup.simulated)
        board.revise = lambda status: self._revise(loop, status)
        commands = Commands(loop, control, board, has_policy=False)
        board.sections["control"] = lambda _: control.status()
        board.sections["episode"] = lambda _: {
            "number": len(outcomes) + loop.marks.running,
            "running": loop.marks.running,
            "successes": sum(each.success for each in outcomes),
            "failures": sum(not each.success for each in outcomes),
        }

        def refuse(_: object) -> NoReturn:
            raise RefusedError("the evaluation does that by itself; when it asks, press Arm")

        def go_on(order: Arm) -> None:
            if not self._awaited:
                refuse(order)
            self._awaited = False

        def mark(order: Mark) -> None:
            refuse(order) if order.kind == "start" else loop.marks.mark(order.kind, order.note)

        def during_episode(act: Callable[[], None]) -> None:
            with loop.lock:
                if not self.in_episode:
                    raise RefusedError("no episode is running")
                act()

        commands.order("arm", Arm, go_on, moves=True)
        commands.order("mark", Mark, mark)
        commands.order("reset", Reset, refuse)
        commands.order("take_over", Answer, lambda _: during_episode(control.take_over), moves=True)
        commands.order("hand_back", Answer, lambda _: during_episode(control.hand_back), moves=True)
        commands.order("jog", Jog, lambda jog: control.jog(jog.keys), moves=True)
        return commands

    def _revise(self, loop: HostLoop, status: dict[str, JSON]) -> dict[str, JSON]:
        held = "The policy is holding still. " * bool(status["policy"].get("hold"))
        if self.blind:
            policy = {"name": HIDDEN, "task": status["policy"]["task"], "state": "ready"}
            policy |= {"restarts": 0, "error": "", "warning": "", "loading": None}
            status["policy"] = policy | {"latency_ms": None, "pid": None}
            status["events"] = [each for each in status["events"] if each["event"] in NEUTRAL]
            status["text"] = loop.trouble or describe(loop.state, loop.envelope.profile)
            status["advice"] = ""
        return status | {"advice": held + self._advice if self._advice else status["advice"]}

    def _warn_if_neutral(self, entry: Entry) -> None:
        if entry["level"] == "warning" and entry["event"] in NEUTRAL:
            assert self._warnings is not None
            self._warnings[entry["text"]] = False
            print(one_line(f"warning: {entry['text']}"), file=sys.stderr, flush=True)


def check_running(loop: HostLoop) -> None:
    """Raise if the evaluation was interrupted, or has lost its governor. No policy is to blame."""
    if loop.interrupted:
        raise KeyboardInterrupt
    if loop.trouble:
        raise TickguardError(f"{loop.transport.name}: {loop.trouble}")


class _Board(StatusBoard):
    revise: Callable[[dict[str, Any]], dict[str, Any]]

    def read(self) -> dict[str, JSON]:
        return self.revise(super().read())
