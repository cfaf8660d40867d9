"""What an evaluation's policies are to do: from where, under what conditions, and who judges."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from tickguard._assembly import Assembly
from tickguard.app_processor.cameras import Moment
from tickguard.app_processor.evaluation.starts import SPREAD, Start, Starts
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.sources import observe
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.python_files import read_function, read_named
from tickguard.protocol.errors import TickguardError, describe_error

SECONDS = 30.0
SCENE_MS, FUNCTION_MS = 10, 50  # between two judgements
WAY_POSES = 20  # at which a simulated reset is checked against the scene


class Task:
    def __init__(
        self,
        assembly: Assembly,
        policies: Sequence[object],
        scene: str | None,
        success: object,
        start: Start | str,
        spread: ArrayLike | None,
        conditions: Mapping[str, object] | str | None,
    ) -> None:
        self._assembly, setup, bench = assembly, assembly.setup, assembly.bench
        setup.refuse_on_real_arm("--scene", scene)
        setup.refuse_on_real_arm("--condition", conditions and conditions != "none")
        self.ranges = bench.read_conditions(conditions or {}) if bench else {}
        self.seconds, usual_spread = SECONDS, SPREAD
        self._scene: Callable[[Floats], str | None] | None = None
        if bench and (found := bench.choose_scene(scene, policies)):
            self.seconds, usual_spread = found.seconds, found.spread
            self._scene = found.judge(assembly.envelope.profile)
        self._success = None if success is None else read_function("--success", success)
        self.needs_person = not (self._success or self._scene)
        given: Start = read_named(start) if isinstance(start, str) else start  # type: ignore[assignment]
        self.starts = Starts(
            assembly.envelope, setup.seed, given, spread, usual_spread, self._is_open
        )
        self._pool = ThreadPoolExecutor(1, "success")

    def watch(self, loop: HostLoop) -> Callable[[], str | None] | None:
        """For one episode: a function that never waits, and gives the verdict once there is one."""
        if self.needs_person:
            return None
        due, asked = -math.inf, Future[str | None]()
        asked.set_result(None)

        def verdict() -> str | None:
            nonlocal due, asked
            if not asked.done():
                return None
            if asked.result() or loop.state.tick < max(due, loop.start_tick or 0):
                return asked.result()
            due = loop.state.tick + (FUNCTION_MS if self._success else SCENE_MS)
            if not self._success:
                assert self._scene
                return self._scene(loop.pose)
            offset = loop.tick - loop.transport.now()
            moment = Moment(loop.state.tick, loop.pose[None], 1.0, loop.start_tick or 0, offset)
            asked = self._pool.submit(self._ask, moment)
            return asked.result() if loop.transport.virtual else None

        return verdict

    def _ask(self, moment: Moment) -> str | None:
        assembly = self._assembly
        assert self._success
        seen, *_ = observe(assembly.envelope, assembly.cameras, moment, assembly.setup.task)
        try:
            return "success" if self._success(seen) else None
        except (Exception, SystemExit) as error:  # not an `InputError`: the arm has moved
            raise TickguardError(f"--success: {describe_error(error)}") from error

    def _is_open(self, centre: Floats, start: Floats) -> bool:
        """The governor knows nothing of a scene, so a reset has to keep clear of it."""
        return not (self._scene and any(map(self._scene, way(centre, start))))


def way(centre: Floats, start: Floats) -> Floats:
    """A simulated arm is put at the centre of its starts, and reset from there."""
    return np.linspace(centre, start, WAY_POSES)
