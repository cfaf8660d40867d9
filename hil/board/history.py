"""A board's record of its last ticks, as a run folder."""

from pathlib import Path

from tickguard.app_processor.record import RunWriter, check_new
from tickguard.app_processor.report import write_report
from tickguard.app_processor.runtime.transport import Transport
from tickguard.hil.board.client import BoardClient
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope


def save_history(transport: Transport, envelope: Envelope, out: Path) -> None:
    check_new(out)
    client = BoardClient(transport)
    status = client.identify(envelope)
    if not status.rows:
        since = "its watchdog reset it" if status.watchdog_reset else "it started"
        raise InputError(f"{transport.name}: it has no record: it has not been armed since {since}")
    rows = b"".join(client.history(status.rows))
    about = {"command": "history", "governor": transport.name, "simulated": bool(status.bench)}
    record = RunWriter(out, envelope.profile, about, background=False)
    record.rows(rows)
    record.finish({})
    write_report(out)
