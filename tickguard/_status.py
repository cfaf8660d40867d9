"""The live status of a run in the terminal.

The control loop only leaves notes here. Another thread draws them, so a terminal that is slow or
paused never holds up a heartbeat.
"""

import math
import threading
from collections import deque
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tickguard._words import describe
from tickguard.hil.session import Session
from tickguard.protocol import wire

REDRAW_S = 0.125
TRACK_WIDTH = 31


class StatusDisplay:
    """A line for each change of state and, on a terminal, a panel below them."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._session: Session | None = None
        self._notes: deque[Text] = deque(maxlen=200)
        self._shown: tuple[object, ...] = ()
        self._faults: set[str] = set()
        self._warned_at = -math.inf
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw, name="status", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def __call__(self, session: Session) -> None:
        if session.pilot is None:
            return
        if self._session is None:
            self._session = session
            self._notes.append(Text(_opening(session), "dim"))
        state = session.state
        if session.schedule.active.keys() != self._faults:
            for fault in session.schedule.faults:
                if fault.kind in session.schedule.active.keys() - self._faults:
                    self._note(session, Text(f"injected: {fault}", "magenta"))
            self._faults = set(session.schedule.active)
        if (state[wire.STATE], state[wire.CAUSE]) != self._shown:
            self._shown = state[wire.STATE], state[wire.CAUSE]
            self._note(session, describe(state.words, session.envelope.profile))
        if session.pilot.warning and state.tick - self._warned_at > 5000:
            self._warned_at = state.tick
            self._note(session, Text(session.pilot.warning, "yellow"))

    def _note(self, session: Session, text: Text) -> None:
        self._notes.append(Text.assemble((f"{_seconds(session):7.2f} s  ", "dim"), text))

    def _draw(self) -> None:
        with Live(console=self._console, auto_refresh=False, transient=True) as live:
            finished = False
            while not finished:
                finished = self._done.wait(REDRAW_S)
                while self._notes:
                    self._console.print(self._notes.popleft(), soft_wrap=True)
                if self._session and self._console.is_terminal:
                    live.update(_panel(self._session), refresh=True)


def _opening(session: Session) -> str:
    station = session.station
    granted = ", ".join(station.granted) or "no real-time priority"
    clock = "virtual time" if station.virtual else granted if station.records_ticks else "real time"
    return f"{session.envelope.profile.name} is armed, under {station.name} ({clock})"


def _seconds(session: Session) -> float:
    return (session.state.tick - (session.start_tick or 0)) / 1000


def _panel(session: Session) -> RenderableType:
    state, profile = session.state, session.envelope.profile
    arm = Table.grid(padding=(0, 2))
    for joint, position in zip(profile.joints, session.pose, strict=True):
        place = round((TRACK_WIDTH - 1) * min(max((position - joint.min) / joint.span, 0), 1))
        track = Text.assemble(("─" * place, "dim"), "●", ("─" * (TRACK_WIDTH - 1 - place), "dim"))
        arm.add_row(Text(joint.name), track, f"{position:8.3f} {joint.unit}")
    refused = sum(state.words[wire.REFUSALS : wire.STATUS_WORDS])
    latency = session.pilot.latency_ms if session.pilot else 0.0
    figures = (
        f"evidence {state.age(wire.EVIDENCE)}/{profile.timing.lease_ms} ms · "
        f"source {latency:.0f} ms · chunks {state[wire.ADMITTED]} ({refused} refused) · "
        f"bad frames {state[wire.BAD_FRAMES]}"
    )
    length = (session.end_tick - (session.start_tick or 0)) / 1000
    bar = ProgressBar(None if math.isinf(length) else length, max(_seconds(session), 0), width=60)
    headline = Text.assemble(f"\n{_seconds(session):7.2f} s  ", describe(state.words, profile))
    return Group(headline, arm, Text(figures, "dim"), bar, Text("\nCtrl-C brakes and ends", "dim"))
