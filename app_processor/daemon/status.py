"""The status record. It is put together on the asker's thread, never in the host loop."""

import math
import os
import time
from collections.abc import Callable, Sequence

import numpy as np

from tickguard.app_processor.daemon.stamps import Stamps
from tickguard.app_processor.motion.margins import inside_barrier_warning, margins_at
from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.layout import StoredScale
from tickguard.app_processor.record.measures import LIMIT_KINDS, limit_use
from tickguard.app_processor.runtime.explain import advise, culprit
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.protocol import codes, wire
from tickguard.protocol.messages import State
from tickguard.protocol.trace import GAUGES, Trace

VERSION = 1
DISCONNECTED = "DISCONNECTED"

Section = Callable[[Sequence[State]], JSON]
"""One key of the status, from the recent STATE messages, oldest first."""


class StatusBoard:
    """Add to `sections` to report more."""

    def __init__(self, loop: HostLoop, simulated: bool) -> None:
        self._loop, self._simulated = loop, simulated
        self._scale = StoredScale.of(loop.envelope.profile)
        self._began = time.monotonic()
        self.stamps = Stamps(loop.log)
        self.sections: dict[str, Section] = {
            "joints": self._joints,
            "evidence": self._evidence,
            "barriers": self._barriers,
            "obstacles": lambda _: loop.obstacles.status(),
            "inside_barrier": lambda _: inside_barrier_warning(loop.envelope, loop.pose),
            "policy": self._policy,
            "link": self._link,
            "governor": self._governor,
            "events": lambda _: list(loop.log.recent),
        }

    def read(self) -> dict[str, JSON]:
        loop, profile = self._loop, self._loop.envelope.profile
        with loop.lock:
            states, armed, trouble = tuple(loop.states), loop.armed, loop.trouble
            stamp = self.stamps.make()
        state = states[-1]
        status: dict[str, JSON] = {
            "version": VERSION,
            "stamp": stamp,
            "state": codes.STATES[state[wire.STATE]],
            "cause": codes.CAUSES[state[wire.CAUSE]],
            **culprit(state, profile),
            "text": loop.explain(state),
            "advice": advise(state, armed, profile),
            "hazard": codes.CAUSES[state.hazard] if state.hazard else None,
            "armed": armed,
            "torque": bool(state[wire.POWER]),
            "tick": state.tick,
            "arming": state[wire.ARMING],
            "robot": profile.name,
            "simulated": self._simulated,
            "pid": os.getpid(),
            "uptime_s": round(time.monotonic() - self._began, 3),
        }
        if trouble:
            advice = "When it is back, nothing moves until you arm it."
            status |= {"state": DISCONNECTED, "cause": "link", "text": trouble, "advice": advice}
        status |= {name: section(states) for name, section in self.sections.items()}
        return status | {"advice": " ".join(filter(None, [_policy_news(status), status["advice"]]))}

    def _barriers(self, states: Sequence[State]) -> JSON:
        envelope = self._loop.envelope
        return margins_at(envelope, envelope.to_units(states[-1].joints(wire.COMMAND)))

    def _joints(self, states: Sequence[State]) -> JSON:
        rows = np.array([state.words for state in states], np.uint32)
        trace = Trace.from_rows(self._scale, rows)
        use = limit_use(trace, self._scale).max(axis=0).T.tolist()
        moving = states[-1][wire.STATE] in (wire.TRACK, wire.BRAKE)
        limited = np.bitwise_or.reduce(trace.limited) * moving
        command, measured = trace.command[-1].tolist(), trace.measured[-1].tolist()
        gauges = {name: getattr(trace, name)[-1].tolist() for name in GAUGES}
        return {
            joint.name: {
                "unit": joint.unit,
                "command": command[index],
                "measured": measured[index],
                "limit_use": dict(zip(LIMIT_KINDS, use[index], strict=True)),
                "limited": [why for bit, why in codes.LIMITS.items() if limited[index] & bit],
                **{key: None if math.isnan(of[index]) else of[index] for key, of in gauges.items()},
            }
            for index, joint in enumerate(self._scale.profile.joints)
        }

    def _evidence(self, states: Sequence[State]) -> JSON:
        age = states[-1].age(wire.EVIDENCE) if self._loop.armed else None
        return {"age_ms": age, "lease_ms": self._scale.profile.timing.lease_ms}

    def _policy(self, states: Sequence[State]) -> JSON:
        with self._loop.lock:
            streamer, supervisor = self._loop.streamer, self._loop.supervisor
            latency, warning = (streamer.latency_ms, streamer.warning) if streamer else (None, "")
            idle = {} if streamer and not self._loop.override else {"hold": None}
        assert supervisor
        return supervisor.status() | idle | {"latency_ms": latency, "warning": warning}

    def _link(self, states: Sequence[State]) -> JSON:
        state, connection = states[-1], self._loop.connection
        refused = state.words[wire.REFUSALS : wire.REFUSALS + wire.CHUNK_REASONS]
        with self._loop.lock:
            transit = connection.link.transit
        return {
            "round_trip_ms": transit,
            "losses": self._loop.losses,
            "bad_frames": state[wire.BAD_FRAMES],
            "bad_replies": state[wire.BAD_REPLIES],
            "chunks_admitted": state[wire.ADMITTED],
            "chunks_refused": {codes.REFUSALS[code]: n for code, n in enumerate(refused, 1) if n},
        }

    def _governor(self, states: Sequence[State]) -> JSON:
        connection, child = self._loop.connection, self._loop.transport.child
        return {
            "name": connection.transport.name,
            "pid": child.pid if child else None,
            "restarts": connection.restarter.restarts,
            "real_time": list(connection.transport.granted),
            "lateness_us": max(state[wire.LATENESS] for state in states),
        }


def _policy_news(status: dict[str, JSON]) -> str:
    """What ails the policy, unless the state's own text says it."""
    policy = status["policy"]
    news = f"the policy failed: {policy['error']}" if policy["error"] else policy["warning"]
    if hold := not news and policy.get("hold"):
        news = f"holding still: {hold['text']}. It goes on when that ends"
    return "" if news in status["text"] else f"{news[0].upper()}{news[1:]}{'.' * (news[-1] != '?')}"
