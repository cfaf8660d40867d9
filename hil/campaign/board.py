"""A board's bench build as a bench. It is seen through its STATE messages alone."""

from array import array

from tickguard.hil.board.client import DRIVES, BoardClient, Status
from tickguard.hil.board.transports import INJECTIONS
from tickguard.hil.campaign.benches import Bench
from tickguard.hil.campaign.tape import Played
from tickguard.hil.stations import Station
from tickguard.protocol import service, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.frames import Deframer
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.trace import row_words, unwrap

UNPLAYABLE = ("feedback",)  # its servo model always answers
LINE_MS = 40  # both ways through a USB adapter, whose latency timer is up to 16 ms
PAUSE_MS = 20  # between two turns of the host; any longer, and its time stamps are in doubt


def identify(station: Station, envelope: Envelope) -> Status:
    """Raise `InputError` unless it is a build of this profile that can move nothing real."""
    status = BoardClient(station).identify(envelope)
    if status.bench != service.SERVO_MODEL:
        raise InputError(
            f"{station.name}: a campaign needs firmware built with --drive model, and the board "
            f"has {DRIVES[status.bench]} drives"
        )
    return status


def board_slack(envelope: Envelope) -> int:
    """A byte is stamped with the STATE before it, and its effect shows in the STATE after."""
    return 2 * envelope.profile.link.state_ms + LINE_MS


class BoardBench(Bench):
    """The station stays open for the next trial, and is checked anew before each."""

    def __init__(self, envelope: Envelope, station: Station) -> None:
        super().__init__(envelope)
        self.name, self.slack = station.name, board_slack(envelope)
        self._station, self._client, self._deframer = station, BoardClient(station), Deframer()
        self._asked: dict[int, Played] = {}
        self._questions = b""
        self._newest: int | None = None  # of this boot
        identify(station, envelope)
        for question in (service.JAM, service.ESTOP):  # which a killed campaign may have left
            self._client.ask(question, 0)
        self._then = station.now()
        self._heard: float | None = None  # when a STATE last came
        self._stalled = False  # on purpose

    def now(self) -> float:
        return self._station.now()

    def exchange(self, data: bytes) -> bytes:
        data, self._questions = data + self._questions, b""
        if data and len(self.boots) == 1:
            self.pieces.append((self.tick + 1, data))
        arrived = self._station.exchange(data)
        pause, self._then = self.now() - self._then, self.now()
        if pause > PAUSE_MS:
            self.doubt = f"this computer paused for {pause:.0f} ms"
        for frame in self._deframer.feed(arrived):
            if frame.kind == wire.ANSWER and frame.sequence in self._asked:
                self._asked[frame.sequence].took = True
            elif frame.kind == wire.REPORT:
                self.last_frame = frame.encode()
                self._note(array("I", frame.body))
                self._time_state()
        return arrived

    def play(self, played: Played, ticks: int) -> None:
        kind = played.fault.kind
        length = round(played.fault.value * 1000) if kind == "late" else ticks
        question = self._client.question(INJECTIONS[kind], length)
        self._questions += question.encode()
        self._asked[question.sequence] = played
        self._stalled |= kind in ("late", "reset")
        played.took = kind == "reset"  # which gets no answer, and shows in the rows

    def lift(self) -> None:
        for question in (service.JAM, service.ESTOP):
            self._questions += self._client.question(question, 0).encode()

    def close(self) -> None:
        """The station is the caller's."""

    def _time_state(self) -> None:
        """The bounds allow for a line that holds a message for half of `LINE_MS`, and no more."""
        if self._heard is not None and not (self._stalled or self.doubt):
            held = self._then - self._heard - self.envelope.profile.link.state_ms
            if held > LINE_MS / 2:
                self.doubt = "the line held messages back for longer than the bounds allow"
        self._heard = self._then

    def _note(self, row: "array[int]") -> None:
        if len(row) != row_words(len(self.envelope.joints)):
            return
        tick = row[wire.TICK] if self._newest is None else unwrap(row[wire.TICK], self._newest)
        if self._newest is not None and tick <= self._newest:
            self.boots.append(array("I"))
        self._newest, self.state = tick, row[wire.STATE]
        self.boots[-1].extend(row)
        if len(self.boots) == 1:
            self.tick = tick
