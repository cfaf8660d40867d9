"""A board measured where it stands: its tick, its link's round trip, and the line's errors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.loop import HostLoop, StreamOptions
from tickguard.app_processor.runtime.replay import ReplaySource
from tickguard.app_processor.runtime.sources import Source
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.app_processor.runtime.transport import Transport, TransportWrapper
from tickguard.app_processor.runtime.workers import VirtualWorker
from tickguard.hil.board.client import DRIVES, BoardClient
from tickguard.protocol import codes, service, wire
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

PERIOD_US = 1000
PINGS = 100
RATE_HZ = 30.0
SWING_S = 1.5


@dataclass(frozen=True, kw_only=True)
class Findings:
    board: str
    firmware: str
    drive: str
    armed: bool  # whether the ticks were timed while following chunks
    ticks: int
    tick_mean_us: float
    tick_worst_us: int
    lateness_worst_us: int
    round_trip_median_ms: float
    round_trip_worst_ms: float
    frames: int  # from the board
    bad_frames_at_host: int
    bad_frames_at_board: int
    questions_lost: int
    error_rate: float  # of frames, both ways
    watchdog_reset: bool
    problems: list[str]


def swing(envelope: Envelope, seconds: float, effort: float = 0.9) -> ReplaySource:
    """Every joint on a sine from its home, at `effort` times what its limits allow."""
    profile, rate = envelope.profile, 2 * np.pi / SWING_S
    reach = [
        min(joint.max_velocity / rate, joint.max_acceleration / rate**2, joint.span / 2)
        for joint in profile.joints
    ]
    time = np.arange(round(seconds * RATE_HZ) + 1)[:, None] / RATE_HZ
    sines = effort * np.array(reach) * np.sin(rate * time + np.arange(len(reach)))
    grown = (1 - np.cos(np.pi * np.minimum(time / SWING_S, 1))) / 2
    middle = (profile.lower + profile.upper) / 2
    return ReplaySource(profile.home + grown * (middle + sines - profile.home), RATE_HZ, envelope)


def exercise(
    transport: Transport,
    envelope: Envelope,
    source: Source,
    watch: Callable[[HostLoop], None] | None = None,
    seconds: float | None = None,
    host_filter: bool = True,
) -> State:
    """Arm a bench build, play the source, and disarm. Returns the last STATE of the motion."""
    options = StreamOptions(host_filter=host_filter)
    loop = HostLoop(envelope, transport, PolicySupervisor.of(source), options=options)
    loop.make_worker = lambda _: VirtualWorker(source, lambda: 0)
    loop.watchers += [watch] if watch else []
    loop.connect()
    loop.arm(acknowledge=True)
    try:
        Episode(loop, seconds).run()
        return loop.state
    finally:
        loop.finish(wire.DISARM)


def selftest(transport: Transport, envelope: Envelope, seconds: float) -> Findings:
    """Only a build with the servo model is armed: nothing real ever moves."""
    client = BoardClient(transport)
    status = client.identify(envelope)
    while client.report is None:
        client.status()
    bad_at_board = State.read(client.report.body)[wire.BAD_FRAMES]
    bad_at_host = client.deframer.bad_frames  # the port may have been opened in mid-frame
    client.status(clear=True)

    problems = []
    armed = status.bench == service.SERVO_MODEL
    listener = _Listener(transport, client)
    if armed:
        last = exercise(listener, envelope, swing(envelope, seconds))
        if codes.latches(last[wire.CAUSE]) or not last.armed:
            problems.append(f"it stopped: {codes.CAUSE_TEXT[codes.CAUSES[last[wire.CAUSE]]]}")
    else:
        deadline = transport.now() + 1000 * seconds
        while transport.now() < deadline:
            listener.exchange(b"")
    timing = client.status()

    trips = []
    for _ in range(PINGS):
        began = transport.now()
        if client.ask_once(client.question(service.STATUS)) is not None:
            trips.append(transport.now() - began)
    bad_at_board = State.read(client.report.body)[wire.BAD_FRAMES] - bad_at_board & wire.WRAP
    bad_at_host = client.deframer.bad_frames - bad_at_host
    bad, lost = bad_at_board + bad_at_host, PINGS - len(trips)

    if timing.worst_us > PERIOD_US:
        problems.append(f"a tick took {timing.worst_us} us, which is more than its period")
    if bad or lost:
        problems.append(f"{bad} frames were corrupt and {lost} questions lost: check the wiring")
    return Findings(
        board=status.board,
        firmware=status.firmware,
        drive=DRIVES[status.bench],
        armed=armed,
        ticks=timing.timed_ticks,
        tick_mean_us=round(timing.busy_us / max(timing.timed_ticks, 1), 1),
        tick_worst_us=timing.worst_us,
        lateness_worst_us=timing.latest_us,
        round_trip_median_ms=round(float(np.median(trips or 0)), 2),
        round_trip_worst_ms=round(max(trips, default=0), 2),
        frames=client.frames,
        bad_frames_at_host=bad_at_host,
        bad_frames_at_board=bad_at_board,
        questions_lost=lost,
        error_rate=bad / (client.frames + bad_at_host + listener.sent + PINGS),
        watchdog_reset=bool(status.watchdog_reset),
        problems=problems,
    )


class _Listener(TransportWrapper):
    """Lets a client count the frames of a host loop's traffic."""

    def __init__(self, inner: Transport, client: BoardClient) -> None:
        super().__init__(inner)
        self.client, self.sent = client, 0

    def exchange(self, data: bytes) -> bytes:
        self.sent += data.count(0) // 2  # each frame has two delimiters
        arrived = self.inner.exchange(data)
        self.client.answers(arrived)
        return arrived
