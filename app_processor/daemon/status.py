"""The status record. It is put together on the asker's thread, never in the control loop."""

import os
import time
from collections.abc import Callable, Sequence

import numpy as np

from tickguard.app_processor.daemon.helm import Helm
from tickguard.app_processor.daemon.words import advise, culprit
from tickguard.app_processor.motion.margins import margins_at
from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.layout import StoredScale
from tickguard.app_processor.record.measures import LIMIT_KINDS, limit_use
from tickguard.protocol import codes, wire
from tickguard.protocol.messages import State
from tickguard.protocol.trace import Trace

VERSION = 1
DISCONNECTED = "DISCONNECTED"

Section = Callable[[Sequence[State]], JSON]
"""One key of the status, from the recent STATE messages, oldest first."""


class StatusBoard:
    """Add to `sections` to report more."""

    def __init__(self, helm: Helm, simulated: bool) -> None:
        self._helm, self._simulated = helm, simulated
        self._scale = StoredScale.of(helm.envelope.profile)
        self._began = time.monotonic()
        self.sections: dict[str, Section] = {
            "joints": self._joints,
            "evidence": self._evidence,
            "barriers": self._barriers,
            "policy": self._policy,
            "link": self._link,
            "governor": self._governor,
            "events": lambda _: list(helm.journal.recent),
        }

    def read(self) -> dict[str, JSON]:
        helm, profile = self._helm, self._helm.envelope.profile
        with helm.lock:
            states, armed, trouble = tuple(helm.states), helm.armed, helm.trouble
        state = states[-1]
        status: dict[str, JSON] = {
            "version": VERSION,
            "state": codes.STATES[state[wire.STATE]],
            "cause": codes.CAUSES[state[wire.CAUSE]],
            **culprit(state, profile),
            "text": helm.explain(state),
            "advice": advise(state, armed, profile),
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
        envelope = self._helm.envelope
        return margins_at(envelope, envelope.to_units(states[-1].joints(wire.COMMAND)))

    def _joints(self, states: Sequence[State]) -> JSON:
        rows = np.array([state.words for state in states], np.uint32)
        trace = Trace.from_rows(self._scale, rows)
        use = limit_use(trace, self._scale).max(axis=0).T.tolist()
        moving = states[-1][wire.STATE] in (wire.TRACK, wire.BRAKE)
        limited = np.bitwise_or.reduce(trace.joint_word(wire.LIMITED)) * moving
        command, measured = trace.command[-1].tolist(), trace.measured[-1].tolist()
        return {
            joint.name: {
                "unit": joint.unit,
                "command": command[index],
                "measured": measured[index],
                "limit_use": dict(zip(LIMIT_KINDS, use[index], strict=True)),
                "limited": [why for bit, why in codes.LIMITS.items() if limited[index] & bit],
            }
            for index, joint in enumerate(self._scale.profile.joints)
        }

    def _evidence(self, states: Sequence[State]) -> JSON:
        age = states[-1].age(wire.EVIDENCE) if self._helm.armed else None
        return {"age_ms": age, "lease_ms": self._scale.profile.timing.lease_ms}

    def _policy(self, states: Sequence[State]) -> JSON:
        with self._helm.lock:
            pilot = self._helm.pilot
            latency, warning = (pilot.latency_ms, pilot.warning) if pilot else (None, "")
        return self._helm.supply.status() | {"latency_ms": latency, "warning": warning}

    def _link(self, states: Sequence[State]) -> JSON:
        state, connection = states[-1], self._helm.connection
        refused = state.words[wire.REFUSALS : wire.REFUSALS + wire.CHUNK_REASONS]
        with self._helm.lock:
            transit = connection.link.transit
        return {
            "round_trip_ms": transit,
            "losses": self._helm.losses,
            "bad_frames": state[wire.BAD_FRAMES],
            "bad_replies": state[wire.BAD_REPLIES],
            "chunks_admitted": state[wire.ADMITTED],
            "chunks_refused": {codes.REFUSALS[code]: n for code, n in enumerate(refused, 1) if n},
        }

    def _governor(self, states: Sequence[State]) -> JSON:
        connection = self._helm.connection
        return {
            "name": connection.station.name,
            "pid": connection.station.pid,
            "restarts": connection.restarts,
            "real_time": list(connection.station.granted),
            "lateness_us": max(state[wire.LATENESS] for state in states),
        }


def _policy_news(status: dict[str, JSON]) -> str:
    """What ails the policy, unless the state's own text says it."""
    policy = status["policy"]
    news = f"the policy failed: {policy['error']}" if policy["error"] else policy["warning"]
    return "" if news in status["text"] else f"{news[0].upper()}{news[1:]}{'.' * (news[-1] != '?')}"
