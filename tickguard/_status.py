"""The live status of a run in the terminal.

The host loop only leaves notes here. Another thread draws them, so a terminal that is slow or
paused never holds up a heartbeat.
"""

import math
import threading
from collections import deque
from typing import Self

from rich.console import Group, RenderableType
from rich.file_proxy import FileProxy
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.events import Entry, EventLog
from tickguard.app_processor.runtime.explain import cause_text
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.commands.output import STATE_COLOURS
from tickguard.protocol import codes, wire
from tickguard.protocol.terminal import console, guard_streams, one_line

REDRAW_S = 0.125
TRACK_WIDTH = 31


class StatusDisplay:
    """A line for each change of state and, on a terminal, a panel below them."""

    def __init__(self, log: EventLog) -> None:
        self._console = console(stderr=True)
        self._episode: Episode | None = None
        self._notes: deque[Text] = deque(maxlen=200)
        self._warned_at = -math.inf
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw, name="status", daemon=True)
        log.listeners.append(self._show)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def follow(self, episode: Episode) -> None:
        self._episode, loop = episode, episode.loop
        self._notes.append(Text(_opening(loop), "dim"))
        self._note(_state(loop))
        loop.watchers.append(self._watch)

    def _show(self, entry: Entry) -> None:
        text = one_line(entry["text"])
        if self._episode and entry["event"] == "state":
            self._note(_state(self._episode.loop))
        elif entry["event"] in ("fault", "link", "hold"):
            self._note(Text(text, "magenta" if entry["event"] == "fault" else "yellow"))
        elif entry["event"] == "control" and entry["level"] == "info":
            self._note(Text(f"the {text} has the arm", "bold cyan"))
        elif (
            entry["event"] in ("policy", "episode") and entry["level"] == "info"
        ):  # a warning is shown as one
            self._note(Text(text))

    def _watch(self, loop: HostLoop) -> None:
        if loop.streamer and loop.streamer.warning and loop.state.tick - self._warned_at > 5000:
            self._warned_at = loop.state.tick
            self._note(Text(one_line(loop.streamer.warning), "yellow"))

    def _note(self, text: Text) -> None:
        if self._episode:
            self._notes.append(Text.assemble((f"{_seconds(self._episode):7.2f} s  ", "dim"), text))

    def _draw(self) -> None:
        with Live(console=self._console, auto_refresh=False, transient=True) as live:
            guard_streams(FileProxy)
            finished = False
            while not finished:
                finished = self._done.wait(REDRAW_S)
                while self._notes:
                    self._console.print(self._notes.popleft(), soft_wrap=True)
                if self._episode and self._console.is_terminal:
                    live.update(_panel(self._episode), refresh=True)


def _state(loop: HostLoop) -> Text:
    name, cause = (
        codes.STATES[loop.state[wire.STATE]],
        cause_text(loop.state.words, loop.envelope.profile),
    )
    return Text.assemble(
        (f"{name:5}", f"bold {STATE_COLOURS.get(name, 'default')}"), f"  {cause}".rstrip()
    )


def _opening(loop: HostLoop) -> str:
    transport = loop.transport
    granted = ", ".join(transport.granted) or "no real-time priority"
    clock = (
        "virtual time" if transport.virtual else granted if transport.records_ticks else "real time"
    )
    return f"{loop.envelope.profile.name} is armed, under {transport.name} ({clock})"


def _seconds(episode: Episode) -> float:
    return (episode.loop.state.tick - episode.start_tick) / 1000


def _panel(episode: Episode) -> RenderableType:
    loop, streamer = episode.loop, episode.loop.streamer
    state, profile = loop.state, loop.envelope.profile
    arm = Table.grid(padding=(0, 2))
    for joint, position in zip(profile.joints, loop.pose, strict=True):
        place = round((TRACK_WIDTH - 1) * min(max((position - joint.min) / joint.span, 0), 1))
        track = Text.assemble(("─" * place, "dim"), "●", ("─" * (TRACK_WIDTH - 1 - place), "dim"))
        arm.add_row(Text(joint.name), track, f"{position:8.3f} {joint.unit}")
    refused = sum(state.words[wire.REFUSALS : wire.REFUSALS + wire.CHUNK_REASONS])
    latency = streamer.latency_ms if streamer else 0.0
    figures = (
        f"evidence {state.age(wire.EVIDENCE)}/{profile.timing.lease_ms} ms · "
        f"source {latency:.0f} ms · chunks {state[wire.ADMITTED]} ({refused} refused) · "
        f"bad frames {state[wire.BAD_FRAMES]}"
    )
    length = (episode.end_tick - episode.start_tick) / 1000
    bar = ProgressBar(None if math.isinf(length) else length, max(_seconds(episode), 0), width=60)
    headline = Text.assemble(f"\n{_seconds(episode):7.2f} s  ", _state(loop))
    return Group(headline, arm, Text(figures, "dim"), bar, Text("\nCtrl-C brakes and ends", "dim"))
