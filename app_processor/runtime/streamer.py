"""Streaming chunks to the governor: observe, ask the source, plan a chunk, send it."""

import math
import statistics
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.budget.pacing import (
    ASK_EVERY_MS,
    FIRST_LEAD,
    LEAST_MARGIN,
    MOST_MARGIN,
    RESENDS,
    TOP_UP_LEADS,
)
from tickguard.app_processor.motion.planner import LEAST_ROWS, ChunkPlanner
from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.app_processor.runtime.events import Recorder
from tickguard.app_processor.runtime.link import Link
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.app_processor.runtime.workers import Answer, Worker
from tickguard.protocol import wire
from tickguard.protocol.errors import describe_error
from tickguard.protocol.messages import Chunk, State

WARN_EVERY = 1000  # ticks between two warnings of one kind


@dataclass(frozen=True)
class _Sent:
    sequence: int
    chunk: Chunk
    trajectory: Trajectory
    proposal: Proposal


class ChunkStreamer:
    """Streams one source. Call `see` with each STATE message and `step` every few ms."""

    def __init__(
        self,
        link: Link,
        source: Source,
        worker: Worker,
        recorder: Recorder,
        *,
        start_tick: int,
        latency_ms: float,
        host_filter: bool = True,
        synchronous: bool = False,
        speed: float = 1.0,
    ) -> None:
        self.dropped: Counter[str] = Counter()
        """Answers that were never sent, by reason."""
        self.warning = ""
        """Why the latest answer was dropped; empty once one has been sent."""
        self._link, self._source, self.worker, self._recorder = link, source, worker, recorder
        self._planner = ChunkPlanner(link.envelope.slowed(speed), host_filter)
        self._start_tick, self._synchronous = start_tick, synchronous
        kept = math.ceil(source.memory / link.envelope.profile.link.state_ms) + 2
        self._states: deque[State] = deque(maxlen=kept)
        self._latencies = deque([latency_ms] * 3, maxlen=5)
        self._margin = LEAST_MARGIN
        self._lead = 2.0 * link.envelope.lookahead + FIRST_LEAD
        self._reach = math.inf  # ticks from the latest proposal's evidence to its last useful row
        self._asked: MotionRequest | None = None
        self._asked_at = -math.inf
        self._ready: tuple[Proposal, Proposal, bool] | None = None  # raw, prepared, seen at rest
        self._running: _Sent | None = None
        self._waiting: _Sent | None = None
        self._latest: Proposal | None = None  # the last one sent, while it may be sent again
        self._resends = 0
        self._warned: dict[str, int] = {}

    @property
    def latency_ms(self) -> float:
        """Of the source's calls: a median, so that one slow call is soon forgotten."""
        return statistics.median(self._latencies)

    def see(self, state: State) -> None:
        self._states.append(state)
        sent = self._waiting
        if sent and state[wire.ACTIVE] == sent.sequence:
            self._running, self._waiting = sent, None
            self._margin = max(LEAST_MARGIN, self._margin * 0.95)
            self._resends = 0
        elif sent and state[wire.PENDING] != sent.sequence:
            refused = state[wire.REFUSAL_OF] == sent.sequence
            if refused and state[wire.REFUSAL] == wire.REFUSED_INTERVAL:
                self._margin = min(MOST_MARGIN, self._margin * 2 + 4)
            due = sent.chunk.start - self._link.envelope.lookahead
            if state.tick >= due or self._link.has_heard(sent.sequence):
                self._waiting = None  # refused, or lost on the line
        if self._running and state[wire.ACTIVE] != self._running.sequence:
            self._running = self._latest = None

    def step(self, now: float) -> None:
        if not self._states:
            return
        if self._asked and (answer := self.worker.answer(now)) is not None:
            self._take(answer, self._asked, now)
            self._asked = None
        if self._ready and not self._waiting:
            self._send(*self._ready, now)
        if self._latest and not self._waiting and self._resends < RESENDS:
            self._resend(self._latest, now)
        if not self._asked and not self._ready and now >= self._asked_at + ASK_EVERY_MS:
            self._ask(now)

    def _ask(self, now: float) -> None:
        state, tick = self._states[-1], self._link.tick_at(now)
        sent = self._waiting or self._running
        delay = self.latency_ms + self._lead
        if not state.armed or tick - state.tick > self._link.envelope.profile.timing.lease_ms / 2:
            return  # not armed, or nothing fresh to show
        if not self._source.keeps_time:
            if tick + delay + ASK_EVERY_MS < self._start_tick or (sent and self._synchronous):
                return
            # A chunk shorter than the wait for it cannot be joined: move, stop, then look again.
            stopping = state[wire.STATE] == wire.BRAKE or (sent and delay > self._reach)
            if stopping and tick + 2 * delay < self._expiry(state, sent):
                return
        current = sent.trajectory if sent else None
        self._asked = MotionRequest(
            tuple(self._states),
            current,
            self._start_tick,
            delay,
            tick - now,
            previous=self._running.trajectory if self._running else None,
            proposed=sent.proposal if sent else None,
        )
        self._asked_at = now
        self.worker.ask(self._asked, now)

    def _expiry(self, state: State, sent: _Sent | None) -> int:
        """The tick at which an arm that still waits for a chunk latches a fault."""
        timing = self._link.envelope.profile.timing
        evidence = sent.chunk.evidence if sent else state.tick - state.age(wire.EVIDENCE)
        return evidence + timing.lease_ms + timing.resume_ms

    def _take(self, answer: Answer, request: MotionRequest, now: float) -> None:
        if isinstance(answer, Exception):
            self._drop("error", f"the policy failed: {describe_error(answer)}")
            return
        self._latencies.append(now - self._asked_at)
        if not np.isfinite(answer.positions).all():
            self._record(answer, now)
            self._drop("not_finite", "the policy proposed NaN or infinity")
        else:
            ready = self._planner.prepare(answer)
            self._ready = answer, ready, request.current is None
            self._reach = (len(ready.positions) - LEAST_ROWS) * ready.period
            self._lead = self._link.transit + self._planner.lead(ready) + ready.period / 2

    def _send(self, raw: Proposal, ready: Proposal, seen_at_rest: bool, now: float) -> None:
        """Send the proposal, drop it, or leave it until the arm has come to rest."""
        state, envelope = self._states[-1], self._link.envelope
        lease = envelope.profile.timing.lease_ms
        sent = self._link.tick_at(now) + self._link.transit + self._margin
        age = round(sent + self._planner.lead(ready) - envelope.lookahead - ready.evidence)
        if not state.armed:
            self._ready = None
            return
        if age > lease:
            text = f"a chunk's evidence would be {age} ms old; the lease is {lease}"
            lag = raw.first - raw.evidence
            if raw.stale_camera and (lag > lease or age - lag <= lease):
                text = f"{raw.stale_camera}: {text}"
            self._drop("stale", text)
            return
        if self._running:
            chunk = self._take_over(self._running, ready, sent)
        elif state[wire.STATE] == wire.HOLD:
            pose = state.joints(wire.COMMAND)
            if not self._source.keeps_time:
                used = 0 if seen_at_rest else math.ceil((state.tick - ready.first) / ready.period)
                ready = self._planner.delayed(ready, pose, sent, self._start_tick, max(used, 0))
                length = (len(self._planner.prepare(raw).positions) - 1) * ready.period
                last = ready.first + (len(ready.positions) - 1) * ready.period
                raw = Proposal(raw.positions, last - length, raw.period, raw.evidence)
            chunk = self._planner.join(ready, Trajectory.at_rest(pose), sent)
        else:
            return
        if chunk:
            self._record(raw, now)
            self._transmit(chunk, ready)
            self._ready, self._latest, self._resends, self.warning = None, ready, 0, ""

    def _resend(self, proposal: Proposal, now: float) -> None:
        """Make up for a chunk that was lost or refused, or that could not hold all of its rows."""
        state, running = self._states[-1], self._running
        sent = self._link.tick_at(now) + self._link.transit + self._margin
        chunk = None
        if running and running.proposal is proposal:
            last = running.trajectory.last
            if sent + TOP_UP_LEADS * self._lead < last:
                return
            if last + proposal.period / 2 < self._planner.end(proposal):
                chunk = self._take_over(running, proposal, sent)
        elif running:
            chunk = self._take_over(running, proposal, sent)
        elif state[wire.STATE] == wire.HOLD:
            at_rest = Trajectory.at_rest(state.joints(wire.COMMAND))
            chunk = self._planner.join(proposal, at_rest, sent)
        if chunk:
            self._transmit(chunk, proposal)
            self._resends += 1
        else:
            self._latest = None

    def _take_over(self, running: _Sent, proposal: Proposal, sent: float) -> Chunk | None:
        """A chunk that starts while the running one still may run."""
        envelope = self._link.envelope
        chunk = self._planner.join(proposal, running.trajectory, sent)
        lapse = running.chunk.evidence + envelope.profile.timing.lease_ms + envelope.lookahead
        return chunk if chunk and chunk.start <= min(running.trajectory.last, lapse) else None

    def _transmit(self, chunk: Chunk, proposal: Proposal) -> None:
        sequence = self._link.send(wire.CHUNK, chunk.body())
        self._waiting = _Sent(sequence, chunk, Trajectory.of(chunk), proposal)
        if correction := self._planner.correction:
            note, barriers, joints = correction
            self._tell(str(correction), "barrier", note, barriers=barriers, joints=joints)

    def _record(self, proposal: Proposal, now: float) -> None:
        tick = round(self._link.tick_at(now))
        latency = self._latencies[-1]
        self._recorder.proposal(tick, proposal.first, proposal.period, proposal.positions, latency)

    def _drop(self, reason: str, text: str) -> None:
        self._ready, self.warning = None, text
        self.dropped[reason] += 1
        self._tell(reason, "error" if reason == "error" else "warning", text)

    def _tell(self, reason: str, kind: str, text: str, **fields: list[str]) -> None:
        tick = self._states[-1].tick
        if tick - self._warned.get(reason, -WARN_EVERY) >= WARN_EVERY:
            self._warned[reason] = tick
            self._recorder.event(tick, kind, text, **fields)
