"""The control socket's commands: the fields that each takes, and what it does."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field, StrictBool, StrictStr

from tickguard.app_processor.daemon.helm import Helm
from tickguard.app_processor.daemon.server import Command
from tickguard.app_processor.daemon.status import StatusBoard
from tickguard.app_processor.daemon.supply import PolicySupply
from tickguard.protocol import wire
from tickguard.protocol.config.tables import Table


class Arm(Table):
    acknowledge: StrictBool = False


class Swap(Table):
    policy: StrictStr = Field(min_length=1, max_length=4096, pattern=r"^[^\x00]+$")


class Task(Table):
    text: StrictStr = Field(max_length=4096)


class Mark(Table):
    kind: Literal["start", "success", "failure", "end"]
    note: StrictStr = Field("", max_length=500)


class Commands(dict[str, Command]):
    """By name. `order` adds one that answers with the status."""

    def __init__(self, helm: Helm, board: StatusBoard) -> None:
        self._helm, self._board = helm, board
        self.on_mark: list[Callable[[int, str], object]] = []
        """Each is told an episode's number and the kind of its mark, on the asker's thread."""
        self.on_swap: list[Callable[[], object]] = []
        self._episode = {"number": 0, "running": False}
        board.sections["episode"] = lambda _: self._episode
        profile = helm.envelope.profile.model_dump(mode="json", by_alias=True)
        self["profile"] = Command(Table, lambda _: profile)
        self.order("status", Table, lambda _: None)
        self.order("arm", Arm, lambda arm: helm.arm(arm.acknowledge), moves=True)
        self.order("stop", Table, lambda _: helm.halt(wire.STOP))
        self.order("disarm", Table, lambda _: helm.halt(wire.DISARM))
        self.order("acknowledge", Table, lambda _: helm.acknowledge(), moves=True)
        self.order("mark", Mark, self._mark)
        if isinstance(supply := helm.supply, PolicySupply):
            self.order("swap", Swap, lambda swap: self._swap(supply, swap.policy), moves=True)
            self.order("task", Task, lambda task: supply.set_task(task.text))

    def order(
        self, name: str, fields: type[Table], act: Callable[[Any], None], moves: bool = False
    ) -> None:
        def obey(request: Table) -> object:
            act(request)
            return self._board.read()

        self[name] = Command(fields, obey, moves)

    def _swap(self, supply: PolicySupply, policy: str) -> None:
        supply.swap(policy, self._helm.pose)
        self._helm.await_change()
        for tell in self.on_swap:
            tell()

    def _mark(self, mark: Mark) -> None:
        starts = mark.kind == "start"
        with self._helm.lock:
            # An outcome with no episode open closes one that began at the last mark.
            number = self._episode["number"] + (starts or not self._episode["running"])
            self._episode = {"number": number, "running": starts}
        text = f"episode {number}: {mark.kind}" + (f": {mark.note}" if mark.note else "")
        self._helm.journal.note("episode", text, episode=number, kind=mark.kind)
        for tell in self.on_mark:
            tell(number, mark.kind)
