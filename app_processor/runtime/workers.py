"""Workers run a source away from the loop that keeps the heartbeat."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source

LATENCY_MS = 20.0  # of a call for a chunk in virtual time, where none is given
SETPOINT_WAIT_S = 0.001  # for a quick policy, whose answer then leaves in the same turn

Answer = Proposal | Exception


class Worker(ABC):
    """One question at a time. Neither call waits over a tick; times are host ms."""

    @abstractmethod
    def ask(self, request: MotionRequest, now: float) -> None: ...

    @abstractmethod
    def answer(self, now: float) -> Answer | None:
        """The proposal, or what the source raised, once there is one."""

    def close(self) -> None:  # noqa: B027
        """Take no more questions."""

    def join(self) -> None:  # noqa: B027
        """After `close`: give a call that is under way a moment to end."""


class ThreadWorker(Worker):
    """For real time."""

    def __init__(self, source: Source) -> None:
        self._questions: queue.SimpleQueue[MotionRequest | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._patience_s = 0.0
        self._thread = threading.Thread(target=self._serve, args=(source,), daemon=True)
        self._thread.start()

    def ask(self, request: MotionRequest, now: float) -> None:
        self._patience_s = 0.0 if request.due is None else SETPOINT_WAIT_S
        self._questions.put(request)

    def answer(self, now: float) -> Answer | None:
        patience_s, self._patience_s = self._patience_s, 0.0
        try:
            return self._answers.get(timeout=patience_s)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._questions.put(None)

    def join(self) -> None:
        self._thread.join(timeout=1.0)

    def _serve(self, source: Source) -> None:
        for request in iter(self._questions.get, None):
            self._answers.put(_attempt(source, request))


class VirtualWorker(Worker):
    """For virtual time: a call takes the ms that `latency` says, however long it really took."""

    def __init__(self, source: Source, latency: Callable[[], float]) -> None:
        self._source, self._latency = source, latency
        self._answer: Answer | None = None
        self._due = 0.0

    def ask(self, request: MotionRequest, now: float) -> None:
        self._answer = _attempt(self._source, request)
        self._due = now + self._latency()

    def answer(self, now: float) -> Answer | None:
        if now < self._due:
            return None
        answer, self._answer = self._answer, None
        return answer


def worker_for(source: Source, latency_ms: float, virtual: bool) -> Worker:
    if source.instant:
        return VirtualWorker(source, lambda: 0.0)
    return VirtualWorker(source, lambda: latency_ms) if virtual else ThreadWorker(source)


def _attempt(source: Source, request: MotionRequest) -> Answer:
    try:
        return source.propose(request)
    except Exception as error:  # the source is not trusted, and the loop has to live
        return error
