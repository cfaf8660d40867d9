"""Running an evaluation's episodes: reset, let a policy try, judge it, and write that down.

A real arm keeps one loop and one record for a whole sitting. In simulation each episode has its
own, so that it gets a world of its own and depends on no earlier one.
"""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tickguard._assembly import Assembly
from tickguard._evaluation.attempt import Attempt
from tickguard._evaluation.operator import Operator, check_running
from tickguard._evaluation.task import Task, way
from tickguard._runs import ending, may_clear_fault, recorded, refusal_as_bad_input
from tickguard.app_processor.evaluation.folder import Folder
from tickguard.app_processor.evaluation.plan import Outcome, Turn, generator, next_turn
from tickguard.app_processor.policies import Policy
from tickguard.app_processor.record import RunWriter
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.events import SWAPPED
from tickguard.app_processor.runtime.explain import describe
from tickguard.app_processor.runtime.loop import HostLoop, RefusedError
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.signals import on_signals

LEAST_FREE_BYTES = 20e6  # before an episode that cannot be run again to the same end
NEAR_SHARE = 0.05  # of a joint's range


class Runner:
    def __init__(self, assembly: Assembly, folder: Folder, task: Task, operator: Operator) -> None:
        self._assembly, self._folder, self._task, self._operator = assembly, folder, task, operator
        self._plan, self._setup = folder.plan, assembly.setup
        self._supervisors: list[PolicySupervisor] = []
        self._interrupted = self._moved = False
        self._acknowledge = False

    def run(self, policies: Sequence[str | Path | Policy]) -> None:
        if (turn := self._next()) is None:
            return
        with ExitStack() as stack:
            with ExitStack() as probe:  # so that a second host is refused before it loads anything
                self._assembly.claim_ports(probe)
            self._supervisors = self._assembly.open_policies(stack, policies)
            for supervisor in self._supervisors:
                supervisor.latest.source.check_start(self._task.starts.draw(turn.round)[1])
            stack.enter_context(on_signals(self._interrupt))
            stack.enter_context(self._operator.attending(self._interrupt))
            resume = f"the same command with --out {shlex.quote(str(self._folder.path))} resumes it"
            try:
                while turn:
                    self._simulate(turn) if self._setup.simulated else self._sit(turn)
                    turn = self._next()
            except KeyboardInterrupt:
                self._operator.tell(f"Interrupted; {resume}." * self._moved)
                raise
            except (TickguardError, OSError) as error:
                if not self._moved:
                    raise
                raise TickguardError(f"the evaluation broke off: {error}; {resume}") from error

    def _next(self) -> Turn | None:
        return next_turn(self._plan, self._folder.outcomes)

    def _interrupt(self) -> None:
        self._interrupted = True
        if self._assembly.loop:
            self._assembly.loop.interrupt()

    def _simulate(self, turn: Turn) -> None:
        """The episode counts only once its record is whole."""
        assembly, (centre, start) = self._assembly, self._task.starts.draw(turn.round)
        assert assembly.bench
        rng = generator(self._plan.seed, "conditions", turn.round)
        values = assembly.bench.draw_conditions(self._plan.conditions, way(centre, start), rng)
        assembly.reopen_cameras()
        with self._sitting(turn, centre) as (loop, control, part):
            outcome = self._episode(
                loop, control, turn, start, {"part": part, "conditions": values}
            )
        self._count(outcome)

    def _sit(self, first: Turn) -> None:
        with self._sitting(first, None) as (loop, control, part):
            turn: Turn | None = first
            while turn:
                start = self._task.starts.draw(turn.round)[1]
                self._count(self._episode(loop, control, turn, start, {"part": part}))
                turn = self._next()

    def _count(self, outcome: Outcome | None) -> None:
        if outcome is None:
            self._operator.tell("That episode does not count, and is run again.", shown=False)
            return
        self._folder.add(outcome)
        verdict = "success" if outcome.reached else f"failure ({outcome.cause})"
        aided = ", with a takeover" * bool(outcome.takeovers)
        said = f"{verdict} after {outcome.seconds:.1f} s{aided}"
        if outcome.detail and not self._operator.blind:
            said += f": {outcome.detail}"
        self._operator.tell(f"Episode {len(self._folder.outcomes)}: {said}", shown=False)

    @contextmanager
    def _sitting(
        self, turn: Turn, centre: Floats | None
    ) -> Iterator[tuple[HostLoop, Control, int]]:
        assembly, supervisor = self._assembly, self._supervisors[turn.policy]
        part, listeners = self._folder.new_part(self._setup.virtual_time), assembly.log.listeners[:]
        about = {"command": "eval", "part": int(part.name)}
        record = recorded(assembly, lambda _: supervisor, about, part, start=centre, report=False)
        with record as (loop, outcome, _):
            loop.interrupted |= self._interrupted
            loop.connect()
            assert assembly.control
            self._operator.join(loop, assembly.control, self._folder.outcomes)
            with refusal_as_bad_input(loop):
                self._acknowledge = may_clear_fault(loop, self._setup.acknowledge)
            ended_by = "error"
            try:
                yield loop, assembly.control, int(part.name)
                ended_by = "time"
            finally:
                self._moved |= loop.start_tick is not None
                if loop.marks.running:
                    loop.marks.mark("end")
                ended_by, end_tick = "interrupt" if loop.interrupted else ended_by, int(loop.tick)
                outcome.update(ending(loop, ended_by, end_tick, loop.finish()))
        assembly.log.listeners[:] = listeners
        assert isinstance(loop.recorder, RunWriter)
        if error := loop.recorder.finish({})["record_error"]:
            raise TickguardError(error)

    def _episode(
        self, loop: HostLoop, control: Control, turn: Turn, start: Floats, facts: dict[str, Any]
    ) -> Outcome | None:
        """None if a person has ended it without a verdict."""
        free = shutil.disk_usage(self._folder.path).free
        if free < LEAST_FREE_BYTES and not self._setup.virtual_time:
            raise TickguardError(f"{self._folder.path}: the disk is nearly full; make room")
        self._put_in(loop, self._supervisors[turn.policy], start)
        facts |= {"round": turn.round, "policy": turn.policy, "start": start.tolist()}
        facts |= {"mark": loop.marks.number + 1}
        try:
            self._go_to(loop, control, turn, start)
        except RefusedError as error:
            check_running(loop)
            if not self._setup.simulated or loop.start_tick is None:
                raise
            return Outcome(**facts, reached=False, seconds=0, cause="reset", detail=str(error))
        seed = int(generator(self._plan.seed, "policy", turn.round).integers(1 << 30))
        attempt = Attempt(loop, control, self._operator, self._task.watch(loop))
        found = attempt.run(self._plan.seconds, seed, f"round {turn.round}")
        return Outcome(**facts, **found) if found else None

    def _put_in(self, loop: HostLoop, supervisor: PolicySupervisor, start: Floats) -> None:
        """Give the loop this policy, loaded anew if it has crashed."""
        if supervisor.is_down:
            with ThreadPoolExecutor(1) as pool:
                loading = pool.submit(supervisor.swap, supervisor.name, start)
                loop.wait(lambda: loading.done() or loop.transport.virtual)
                loading.result()
        if loop.supervisor is not supervisor:
            with loop.lock:
                loop.supervisor = supervisor
            loop.recorder.event(loop.state.tick, "policy", SWAPPED + supervisor.name)

    def _go_to(self, loop: HostLoop, control: Control, turn: Turn, start: Floats) -> None:
        """While a person sets the scene the arm is stopped, and not merely holding."""
        operator, outcomes = self._operator, self._folder.outcomes
        while True:
            question = f"Press Enter to move to the start of episode {len(outcomes) + 1}."
            if loop.state[wire.STATE] == wire.FAULT and not self._acknowledge:
                self._acknowledge = True
                if codes.has_arm_fault(loop.state.words):
                    fault = f"a fault is latched: {describe(loop.state, loop.envelope.profile)}"
                    if not operator.asks:
                        raise RefusedError(f"{fault}; see to the arm, then add --acknowledge")
                    question = f"See to the arm, as {fault}. {question[:-1]}, clearing it."
            try:
                if operator.asks:
                    operator.await_enter(loop, f"{question} Space stops.")
                acknowledge, self._acknowledge = self._acknowledge, False
                _reset(loop, control, start, acknowledge)
                if operator.asks:
                    loop.finish()
                    again = outcomes and outcomes[-1].round == turn.round
                    scene = "Set the scene as it was last time" if again else "Set a new scene"
                    operator.await_enter(loop, f"{scene}, stand clear, and press Enter to start.")
                    control.hold()
                return
            except RefusedError as error:
                check_running(loop)
                if not operator.asks:
                    raise
                loop.finish()
                operator.tell(f"Not at the start: {error}.")


def _reset(loop: HostLoop, control: Control, start: Floats, acknowledge: bool) -> None:
    """A barrier's guard may keep the arm a little short of its start, for every policy alike."""
    try:
        control.reset(start, acknowledge)
    except RefusedError:
        profile = loop.envelope.profile
        near = abs(loop.command - start) <= NEAR_SHARE * (profile.upper - profile.lower)
        if not (loop.armed and control.who == "reset" and near.all()) or loop.interrupted:
            raise
