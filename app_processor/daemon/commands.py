"""The control socket's commands: the fields that each takes, and what it does."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr

from tickguard.app_processor.daemon.server import Command
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.motion.margins import margins_at
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.marks import Kind
from tickguard.protocol import wire
from tickguard.protocol.config.tables import Table
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.obstacles import Obstacle, read_age
from tickguard.protocol.robot.poses import read_pose


class Answer(Table):
    """An order that can lead to motion. `answers` is the stamp of the status that it rests on."""

    answers: StrictStr | None = Field(None, max_length=100)


class Arm(Answer):
    acknowledge: StrictBool = False


class Swap(Answer):
    policy: StrictStr = Field(min_length=1, max_length=4096, pattern=r"^[^\x00]+$")


class Task(Table):
    text: StrictStr = Field(max_length=4096)


class Mark(Table):
    kind: Kind
    note: StrictStr = Field("", max_length=500)


class Reset(Arm):
    pose: tuple[StrictFloat | StrictInt, ...] | None = None


class Shape(Table):
    """The fields of an `Obstacle`, which checks them."""

    center: Any
    size: Any = (0, 0, 0)
    rotation: Any = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    radius: Any = 0
    speed: Any
    name: Any = ""


class Obstacles(Answer):
    obstacles: tuple[Shape, ...] | None
    age: Any = 0
    name: StrictStr = Field("a client", max_length=100)


class Jog(Answer):
    keys: StrictStr = Field(max_length=64)


class RestartMonitors(Answer):
    new_reference: StrictBool = False


class Commands(dict[str, Command]):
    """By name. `order` adds one that answers with the status."""

    def __init__(
        self, loop: HostLoop, control: Control, board: StatusBoard, has_policy: bool = True
    ) -> None:
        self._loop, self._control, self.board = loop, control, board
        self._monitor: OnlineMonitor | None = None
        board.sections["episode"] = lambda _: loop.marks.status()
        profile = loop.envelope.profile.model_dump(mode="json", by_alias=True)
        self["profile"] = Command(Table, lambda _: profile)
        self.order("status", Table, lambda _: None)
        self.order("arm", Arm, self._arm, moves=True)
        self.order("stop", Table, lambda _: loop.halt(wire.STOP))
        self.order("disarm", Answer, self._disarm)
        self.order("acknowledge", Answer, self._acknowledge, moves=True)
        self.order("obstacles", Obstacles, self._see)
        self.order("mark", Mark, lambda mark: loop.marks.mark(mark.kind, mark.note))
        if has_policy and (supervisor := loop.supervisor):
            self.order("swap", Swap, self._swap, moves=True)
            self.order("task", Task, lambda task: supervisor.set_task(task.text))
            board.sections["control"] = lambda _: control.status()
            self.order("take_over", Answer, lambda _: control.take_over(), moves=True)
            self.order("hand_back", Answer, lambda _: control.hand_back(), moves=True)
            self.order("jog", Jog, lambda jog: control.jog(jog.keys), moves=True)
            self.order("reset", Reset, self._reset, moves=True)

    def order(
        self, name: str, fields: type[Table], act: Callable[[Any], None], moves: bool = False
    ) -> None:
        def obey(request: Table) -> object:
            if moves and isinstance(request, Answer):
                self.board.stamps.check(name, request.answers)
            act(request)
            return self.board.read()

        self[name] = Command(fields, obey, moves)

    def connect_monitor(self, monitor: OnlineMonitor) -> None:
        """Let its alarms stop the arm, and start it."""

        def stop() -> None:
            with suppress(TickguardError):  # the loop repeats it until it is confirmed
                self._loop.halt(wire.STOP, by="a drift alarm")

        def restart(request: RestartMonitors) -> None:
            monitor.restart(request.new_reference)
            kept = "gather a new" if request.new_reference else "keep their"
            self._loop.log.note("drift", f"the drift monitors have restarted, and {kept} reference")

        self._monitor, monitor.stop, monitor.is_armed = monitor, stop, lambda: self._loop.armed
        self.board.sections["drift"] = lambda _: monitor.status
        self.order("restart_monitors", RestartMonitors, restart, moves=True)
        if monitor.response:
            monitor.warn(monitor.verdict)
        monitor.start()

    def _arm(self, arm: Arm) -> None:
        if self._control.who == "reset" and self._loop.armed:
            self._control.hand_back()
        self._loop.arm(arm.acknowledge, check=partial(self.board.stamps.check, "arm", arm.answers))

    def _acknowledge(self, order: Answer) -> None:
        self._loop.acknowledge(partial(self.board.stamps.check, "acknowledge", order.answers))

    def _disarm(self, order: Answer) -> None:
        """One that comes late only stops: by now nobody may be there to catch the arm."""
        try:
            self.board.stamps.check("disarm", order.answers)
        except TickguardError as error:
            if not isinstance(error, InputError):
                self._loop.halt(wire.STOP)
            raise
        self._loop.halt(wire.DISARM)

    def _see(self, order: Obstacles) -> None:
        """A list that was held up on its way counts as that much older."""
        if order.obstacles is None:
            self._loop.obstacles.remove(order.name)
            return
        shapes = [Obstacle(**dict(each)) for each in order.obstacles]
        age = read_age(order.age) + self.board.stamps.age("take obstacles", order.answers)
        self._loop.obstacles.update(order.name, shapes, self._loop.tick - 1000 * age)

    def _swap(self, swap: Swap) -> None:
        self._loop.swap(swap.policy)
        if self._monitor and self._monitor.policy_swapped():
            self._loop.log.note("drift", "the drift monitors have restarted for the new policy")

    def _reset(self, order: Reset) -> None:
        envelope = self._loop.envelope
        pose = envelope.profile.home
        if order.pose is not None:
            pose = read_pose(envelope.profile, "pose", order.pose)
            for name, nearest in margins_at(envelope, pose).items():
                if nearest["margin_mm"] < 0:
                    inside = f"'{nearest['point']}' would be inside '{nearest.get('other', name)}'"
                    raise InputError(f"pose: {inside}; choose one that is clear")
        check = partial(self.board.stamps.check, "reset", order.answers)
        self._control.reset(pose, order.acknowledge, check)
