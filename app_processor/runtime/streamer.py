"""Streaming motion to the governor: observe, ask the source, and send a chunk or a setpoint."""

import math
import statistics
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tickguard.app_processor.budget.pacing import (
    ASK_EVERY_MS,
    FIRST_LEAD,
    LEAST_ASK_KNOTS,
    LEAST_ASK_MS,
    LEAST_MARGIN,
    MOST_MARGIN,
    RESENDS,
    TOP_UP_LEADS,
)
from tickguard.app_processor.motion.barrier_filter import AtBarrier, Correction, make_filter
from tickguard.app_processor.motion.droop import DroopEstimate
from tickguard.app_processor.motion.grid import setpoint_ticks, way_ms
from tickguard.app_processor.motion.planner import LEAST_ROWS, ChunkPlanner
from tickguard.app_processor.motion.setpoints import BARRED, SetpointPlanner
from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.app_processor.motion.velocity import VelocityRamp
from tickguard.app_processor.runtime.events import Recorder
from tickguard.app_processor.runtime.link import Link
from tickguard.app_processor.runtime.sources import MotionRequest, Proposal, Source
from tickguard.app_processor.runtime.workers import Answer, Worker
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import describe_error
from tickguard.protocol.messages import Chunk, Setpoint, State
from tickguard.protocol.robot.obstacles import NO_ZONES, Zones

WARN_EVERY = 1000  # ticks between two warnings of one kind
CATCH_UP_MS = 6.0  # a call for a setpoint that is no later than this does not delay the next


@dataclass(frozen=True)
class _Sent:
    sequence: int
    chunk: Chunk
    trajectory: Trajectory
    proposal: Proposal


class Streamer:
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
        at_barrier: AtBarrier = "slide",
        synchronous: bool = False,
        speed: float = 1.0,
        zones: Callable[[], Zones] = lambda: NO_ZONES,
    ) -> None:
        self.dropped: Counter[str] = Counter()
        """Answers that were never sent, by reason."""
        self.warning = ""
        """Why the latest answer was dropped; empty once one has been sent."""
        self.kept_from: list[str] = []
        """The barriers for which the latest `step` altered what it sent."""
        self.droop = DroopEstimate(link.envelope)
        self._link, self._recorder, self._synchronous = link, recorder, synchronous
        envelope = link.envelope.slowed(speed)
        self._barriers, self._zones = make_filter(envelope, at_barrier), zones
        self._planner = ChunkPlanner(envelope, host_filter, self._barriers)
        self._setpoints = SetpointPlanner(envelope, host_filter, source.creeps, self._barriers)
        self._ramp = VelocityRamp(envelope)
        self._least_period = setpoint_ticks(link.envelope.profile)
        self._states: deque[State] = deque(maxlen=0)
        self._margin = LEAST_MARGIN
        self._running: _Sent | None = None
        self._outgoing: _Sent | None = None  # the one before: the command trails by the look-ahead
        self._waiting: _Sent | None = None
        self._unconfirmed: tuple[int, Setpoint] | None = None  # with its sequence number
        self._rest: Floats | None = None  # of the last setpoint, until a chunk has taken over
        self._resends = 0
        self._warned: dict[str, int] = {}
        self.follow(source, worker, start_tick, latency_ms)

    def follow(self, source: Source, worker: Worker, start_tick: int, latency_ms: float) -> None:
        """Ask this source from now on. Whatever another has proposed, or still may, is dropped."""
        envelope = self._link.envelope
        self._source, self.worker, self._start_tick, self.warning = source, worker, start_tick, ""
        kept = math.ceil(source.memory / envelope.profile.link.state_ms) + 2
        self._states = deque(self._states, max(kept, self._states.maxlen or 0))
        self._latencies = deque([latency_ms] * 3, maxlen=5)
        self.latency_ms = latency_ms
        """Of the source's calls: a median, so that one slow call is soon forgotten."""
        self._lead = 2.0 * envelope.lookahead + FIRST_LEAD
        self._reach = math.inf  # ticks from the latest proposal's evidence to its last useful row
        self._pause = LEAST_ASK_MS  # between two calls for a chunk
        self._due = -math.inf  # when the latest setpoint was, in host ms
        self._asked: MotionRequest | None = None
        self._asked_at = self._seen = -math.inf  # and the tick of the last step's newest STATE
        self._ready: tuple[Proposal, Proposal, bool] | None = None  # raw, prepared, seen at rest
        self._latest: Proposal | None = None  # the last one sent, while it may be sent again
        self._way: deque[tuple[float, Proposal]] = deque()  # setpoints to come, with when, in ms

    def bring_to_rest(self, state: State, now: float) -> Floats:
        """Replace the motion in flight with a stop. Return the pose in which that will end."""
        envelope, arrival = self._link.envelope, self._link.tick_at(now) + self._link.transit
        waiting, motion = self._waiting, None
        started = waiting and waiting.chunk.start - envelope.lookahead <= arrival
        if sent := waiting if started else self._running:
            counts, velocity, _ = sent.trajectory.motion(arrival + envelope.lookahead)
            if running := self._running:  # the governor may be holding the arm back from it
                seen = self._outgoing if state.tick < running.trajectory.first else None
                counts += state.joints(wire.COMMAND)
                counts -= (seen or running).trajectory.motion(state.tick)[0]
            motion = envelope.to_units(counts), velocity * envelope.count_size
        self._running = self._waiting = self._unconfirmed = None
        self._ramp.give_way()
        setpoint = self._setpoints.stop(motion, state, now)
        if waiting or state[wire.STATE] == wire.TRACK:
            self._resends = 0
            self._send_setpoint(setpoint, now)
        return envelope.to_units(setpoint.points[0])

    def approach_again(self) -> None:
        self._setpoints.approach_again()

    def see(self, state: State) -> None:
        self._states.append(state)
        self.droop.see(state)
        if self._barriers:
            self._barriers.see(state)
            self._barriers.avoid(self._zones())
        sent = self._waiting
        if sent and state[wire.ACTIVE] == sent.sequence:
            self._outgoing, self._running, self._waiting = self._running, sent, None
            self._rest = None
            self._margin = max(LEAST_MARGIN, self._margin * 0.95)
            self._resends = 0
        elif sent and state[wire.PENDING] != sent.sequence:
            refused = state[wire.REFUSAL_OF] == sent.sequence
            if refused and state[wire.REFUSAL] == wire.REFUSED_INTERVAL:
                self._margin = min(MOST_MARGIN, self._margin * 2 + 4)
            due = sent.chunk.start - self._link.envelope.lookahead
            if state.tick >= due or self._link.has_heard(sent.sequence, state):
                self._waiting = None  # refused, or lost on the line
        if self._running and state[wire.ACTIVE] != self._running.sequence:
            self._running = self._latest = None

    def step(self, now: float) -> None:
        self.kept_from = []
        if not self._states:
            return
        self._collect(now)
        if self._ready and not self._waiting:
            self._send(*self._ready, now)
        if self._latest and not self._waiting and self._resends < RESENDS:
            self._resend(self._latest, now)
        if not self._asked and not self._ready and self._source.has_news():
            self._ask(now)
            if self._source.setpoint_ms is not None:
                self._collect(now)
        if self._way and now >= self._way[0][0]:
            self._take_setpoint(self._way.popleft()[1], now)
        self._send_setpoint(self._setpoints.lead(self._states[-1], now), now)
        if self._unconfirmed:
            self._confirm(*self._unconfirmed, self._states[-1], now)
        self._seen = self._states[-1].tick

    def _collect(self, now: float) -> None:
        if self._asked and (answer := self.worker.answer(now)) is not None:
            self._take(answer, self._asked, now)
            self._asked = None

    def _ask(self, now: float) -> None:
        state, tick = self._states[-1], self._link.tick_at(now)
        sent = self._waiting or self._running
        delay, due = self.latency_ms + self._lead, None
        if not state.armed or tick - state.tick > self._link.envelope.profile.timing.lease_ms / 2:
            return  # not armed, or nothing fresh to show
        if self._source.setpoint_ms is not None:
            period = max(self._source.setpoint_ms, self._least_period)
            late = now - self._due - period
            if late < 0 or (tick < self._start_tick and not self._source.keeps_time):
                return
            self._due = now - late if late < max(period / 2, CATCH_UP_MS) else now
            due = self._due + tick - now
        elif now < self._asked_at + ASK_EVERY_MS and not self._is_useful(now, tick):
            return
        elif not self._source.keeps_time:
            if tick + delay + ASK_EVERY_MS < self._start_tick or (sent and self._synchronous):
                return
            # A chunk shorter than the wait for it cannot be joined: move, stop, then look again.
            stopping = state[wire.STATE] == wire.BRAKE or (sent and delay > self._reach)
            if stopping and tick + 2 * delay < self._expiry(state, sent):
                return
        current = sent.trajectory if sent else None
        started = self._running, self._outgoing
        self._asked = MotionRequest(
            tuple(self._states),
            current,
            self._start_tick,
            delay,
            tick - now,
            previous=[each.trajectory for each in started if each] if self._running else (),
            proposed=sent.proposal if sent else None,
            due=due,
            setpoint=self._setpoints.rest if state[wire.STATE] == wire.TRACK else None,
            droop=self.droop.at(state),
        )
        self._asked_at = now
        self.worker.ask(self._asked, now)

    def _is_useful(self, now: float, tick: float) -> bool:
        """Whether a STATE has just come, and an answer to it would not have to wait its turn."""
        seen = self._states[-1].tick
        if self._source.keeps_time or now < self._asked_at + self._pause or seen == self._seen:
            return False
        if self._waiting is None:
            return True
        envelope = self._link.envelope
        switch = self._waiting.chunk.start - envelope.lookahead
        return tick + self.latency_ms >= switch + (seen - switch) % envelope.profile.link.state_ms

    def _expiry(self, state: State, sent: _Sent | None) -> int:
        """The tick at which an arm that still waits for a chunk latches a fault."""
        timing = self._link.envelope.profile.timing
        evidence = sent.chunk.evidence if sent else state.tick - state.age(wire.EVIDENCE)
        return evidence + timing.lease_ms + timing.resume_ms

    def _take(self, answer: Answer, request: MotionRequest, now: float) -> None:
        if isinstance(answer, Exception):
            self._drop("error", f"{self._source.noun} failed: {describe_error(answer)}")
            return
        self._latencies.append(now - self._asked_at)
        self.latency_ms = statistics.median(self._latencies)
        if not np.isfinite(answer.positions).all():
            self._record(answer, now)
            self._drop("not_finite", f"{self._source.noun} proposed NaN or infinity")
        elif answer.way is not None:
            self._take_way(answer, answer.way, now)
        elif len(answer.positions) == 1:
            self._way.clear()
            self._take_setpoint(answer, now)
        else:
            self._way.clear()
            ready = self._planner.prepare(answer)
            self._ready = answer, ready, request.current is None
            self._pause = max(LEAST_ASK_MS, LEAST_ASK_KNOTS * ready.period)
            self._reach = (len(ready.positions) - LEAST_ROWS) * ready.period
            self._lead = self._link.transit + self._planner.lead(ready) + ready.period / 2

    def _take_way(self, answer: Proposal, way: Floats, now: float) -> None:
        """Between setpoints that are far apart each joint would go its own way."""
        if (lasts := way_ms(self._link.envelope.profile, answer.period)) < answer.period:
            self._setpoints.pause()
        period = lasts / len(way)
        steps = (replace(answer, positions=row[None], period=period) for row in way)
        self._way = deque((now + index * period, step) for index, step in enumerate(steps))

    def _take_setpoint(self, answer: Proposal, now: float) -> None:
        state, tick = self._states[-1], self._link.tick_at(now)
        if state.armed and self._is_fresh(answer, tick + self._link.transit, "setpoint"):
            self._running = self._waiting = self._latest = None
            self.warning = ""
            self._record(replace(answer, first=round(tick)), now)
            (action,), stride = answer.positions, None
            if velocities := answer.velocities:
                age = tick + self._link.transit - state.tick
                stride = self._ramp.stride(action, velocities, answer.period, state, age, now)
                action = stride.action
            self._unconfirmed, self._resends = None, 0
            setpoint = self._setpoints.plan(
                action, answer.evidence, state, now, answer.moves_tool, stride
            )
            self._send_setpoint(setpoint, now)

    def _send_setpoint(self, setpoint: Setpoint | None, now: float) -> None:
        if setpoint:
            self._ramp.follow(setpoint, now)
            self._rest = self._setpoints.rest
            self._unconfirmed = self._link.send(wire.SETPOINT, setpoint.body()), setpoint
            self._tell_of(self._setpoints.correction)

    def _confirm(self, sequence: int, setpoint: Setpoint, state: State, now: float) -> None:
        """The next setpoint makes up for one that was lost, but there may be none."""
        if self._link.has_heard(sequence) and state[wire.STATE] != wire.BRAKE:
            self._unconfirmed = None
            taken = state[wire.ACTIVE] == sequence or state[wire.CAUSE] in BARRED
            if not taken and self._resends < RESENDS:
                self._resends += 1
                self._send_setpoint(setpoint, now)

    def _is_fresh(self, proposal: Proposal, used: float, noun: str) -> bool:
        """Whether its lease lasts until the tick `used`. If not, it is dropped."""
        age, lease = round(used - proposal.evidence), self._link.envelope.profile.timing.lease_ms
        if age > lease:
            text = f"a {noun}'s evidence would be {age} ms old; the lease is {lease}"
            lag = proposal.first - proposal.evidence
            if proposal.stale_camera and (lag > lease or age - lag <= lease):
                text = f"{proposal.stale_camera}: {text}"
            self._drop("stale", text)
        return age <= lease

    def _send(self, raw: Proposal, ready: Proposal, seen_at_rest: bool, now: float) -> None:
        """Send the proposal, drop it, or leave it until the arm has come to rest."""
        state, envelope = self._states[-1], self._link.envelope
        sent = self._link.tick_at(now) + self._link.transit + self._margin
        if not state.armed:
            self._ready = None
            return
        if not self._is_fresh(raw, sent + self._planner.lead(ready) - envelope.lookahead, "chunk"):
            return
        if self._running:
            chunk = self._take_over(self._running, ready, sent)
        elif (pose := self._resting_pose(state)) is not None:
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

    def _resting_pose(self, state: State) -> Ints | None:
        """Where a chunk has to start, if the arm holds or has only a setpoint to go to."""
        if state[wire.STATE] == wire.TRACK and self._rest is not None:
            return self._link.envelope.to_counts(self._rest)
        return state.joints(wire.COMMAND) if state[wire.STATE] == wire.HOLD else None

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
        elif (pose := self._resting_pose(state)) is not None:
            chunk = self._planner.join(proposal, Trajectory.at_rest(pose), sent)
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
        self._setpoints.give_way()
        self._ramp.give_way()
        self._unconfirmed = None
        self._tell_of(self._planner.correction)

    def _tell_of(self, correction: Correction | None) -> None:
        if correction:
            note, barriers, joints = correction
            self.kept_from = barriers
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
