"""A recorded run from end to end: connect, arm, run, stop, and write its folder."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tickguard._assembly import Assembly
from tickguard._results import Run
from tickguard._status import StatusDisplay
from tickguard.app_processor.monitors.online import OnlineMonitor
from tickguard.app_processor.record import RECORD, SUMMARY, TICKS, RunWriter, check_new
from tickguard.app_processor.record.folder import new_folder
from tickguard.app_processor.report import write_report
from tickguard.app_processor.runtime.episode import Episode
from tickguard.app_processor.runtime.events import Entry
from tickguard.app_processor.runtime.explain import describe
from tickguard.app_processor.runtime.keyboard import attended
from tickguard.app_processor.runtime.loop import HostLoop, RefusedError
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.table import unmeasured_table
from tickguard.protocol.signals import on_signals

Facts = dict[str, Any]


def record_run(
    assembly: Assembly,
    open_source: Callable[[ExitStack], PolicySupervisor],
    about: Facts,
    *,
    out: str | Path | None,
    seconds: float | None = None,
    start: Floats | None = None,
    ask: bool = False,
    progress: bool = False,
    at_rest: Callable[[HostLoop], Facts] = lambda _: {},
) -> Run:
    """Bad input leaves no folder behind. `at_rest` follows the last stop, and adds to the summary.

    With `progress` it shows its status, and reads the keys. With `ask`, Enter arms it.
    """
    setup, folder = assembly.setup, new_folder(about["command"]) if out is None else Path(out)
    if seconds is not None and not (math.isfinite(seconds) and seconds > 0):
        raise InputError(f"--seconds {seconds}: it must be a number above 0")
    if seconds is None and setup.policy and setup.virtual_time:
        raise InputError("--seconds: a run in virtual time needs a length")
    recording = recorded(assembly, open_source, about, folder, start=start, progress=progress)
    with on_signals(assembly.interrupt), recording as (loop, outcome, display):
        keys = (progress or ask) and not setup.virtual_time
        asks = ask and not setup.simulated
        outcome.update(_run(assembly, loop, seconds, asks if keys else None, display))
        outcome.update(at_rest(loop))
    return Run(folder)


@contextmanager
def recorded(
    assembly: Assembly,
    open_source: Callable[[ExitStack], PolicySupervisor],
    about: Facts,
    folder: Path,
    *,
    start: Floats | None = None,
    progress: bool = False,
    report: bool = True,
) -> Iterator[tuple[HostLoop, Facts, StatusDisplay | None]]:
    """A loop that records in `folder`, and the outcome for its summary, to be added to.

    The folder is kept only if the loop was armed.
    """
    setup = assembly.setup
    check_new(folder)
    assembly.log.listeners.append(_warn)
    with ExitStack() as stack:
        assembly.claim_ports(stack)
        supervisor = open_source(stack)
        if assembly.wirings and (guess := unmeasured_table(assembly.envelope.profile)):
            warnings.warn(guess, stacklevel=1)
        if assembly.monitor:
            _check_alarms(assembly.monitor, Path(setup.monitor or ""))
        existed, about = folder.exists(), about | _facts(assembly, supervisor)
        profile = assembly.envelope.profile
        record = RunWriter(folder, profile, about, background=not setup.virtual_time)
        loop: HostLoop | None = None
        outcome: Facts = {"ended_by": "error"}
        try:
            with ExitStack() as running:
                display = running.enter_context(StatusDisplay(assembly.log)) if progress else None
                loop = assembly.open_loop(running, supervisor, record, folder, start)
                if loop.transport.records_ticks and not setup.virtual_time:
                    record.follow(folder / TICKS)
                assembly.log.record_in(record)
                yield loop, outcome, display
            outcome |= supervisor.latest.source.outcome()
            if assembly.monitor:
                assembly.monitor.close()
                outcome |= {"drift": assembly.monitor.status}
        except (InputError, OSError) as error:
            if loop is None or loop.start_tick is None:
                raise
            raise TickguardError(f"the run broke off: {error}") from error  # the arm has moved
        finally:
            summary = record.finish(outcome)
            if loop is None or loop.start_tick is None:
                _discard(folder, keep_folder=existed)
        if summary["policy_error"]:
            warnings.warn(summary["policy_error"], stacklevel=3)
        try:
            if report and loop.start_tick is not None:
                write_report(folder)
        except TickguardError as error:
            ran = f"the arm has run, and the verdict is {summary['verdict']}"
            raise TickguardError(f"{ran}; {summary['record_error'] or error}") from None


def _run(
    assembly: Assembly,
    loop: HostLoop,
    seconds: float | None,
    ask: bool | None,
    display: StatusDisplay | None,
) -> Facts:
    """With `ask` None, the keyboard is not read."""
    drifted, control = _stop_on_alarm(assembly.monitor, loop), assembly.control
    assert control
    loop.connect()
    with ExitStack() as stack:
        with refusal_as_bad_input(loop):
            acknowledge = may_clear_fault(loop, assembly.setup.acknowledge)
            if ask is not None:
                loop.check_start()  # so that a warning or a refusal comes before the question
                ask = ask and not (assembly.setup.port and loop.is_bench_build())
                stack.enter_context(
                    attended(loop, ask, on_keys=control.on_keys, more=control.advice)
                )
            loop.arm(acknowledge)
        try:
            episode = Episode(loop, seconds)
            if display:
                display.follow(episode)
            # With injected faults the run goes its length, to show that the arm stays stopped.
            ended_by = episode.run(whole=bool(assembly.bench and assembly.bench.faults))
            end_tick = int(loop.tick)
        finally:
            confirmed = loop.finish()
    return ending(loop, "drift" if drifted else ended_by, end_tick, confirmed)


def ending(loop: HostLoop, ended_by: str, end_tick: int, confirmed: bool) -> Facts:
    """For the summary, once the last stop was asked for at `end_tick`."""
    return {
        "ended_by": ended_by,
        "end_tick": end_tick,
        "stop_confirmed": confirmed,
        "answers_dropped": dict(loop.dropped),
        "last_warning": loop.last_warning or None,
        "real_time_granted": list(loop.transport.granted),
    }


@contextmanager
def refusal_as_bad_input(loop: HostLoop) -> Iterator[None]:
    """For the first arming, before which nothing has moved."""
    try:
        yield
    except RefusedError as error:
        if loop.link.request is not None:  # a copy of an ARM may yet be obeyed
            loop.finish()
        if loop.interrupted:
            raise KeyboardInterrupt from None
        raise InputError(f"{loop.transport.name}: {error}") from None


def may_clear_fault(loop: HostLoop, acknowledged: bool, resuming: bool = False) -> bool:
    """Show a fault that an earlier host left. One of the arm's own needs a person's word."""
    if loop.state[wire.STATE] != wire.FAULT:
        return False
    cause = describe(loop.state, loop.envelope.profile)
    if codes.has_arm_fault(loop.state.words) and not acknowledged:
        flag = "acknowledge=True" if resuming else "--acknowledge"
        raise RefusedError(f"a fault is latched: {cause}; see to the arm, then add {flag}")
    if not resuming:
        loop.log.alert("acknowledge", f"arming will clear the last run's fault: {cause}")
    return True


def _check_alarms(monitor: OnlineMonitor, path: Path) -> None:
    if monitor.response == "stop":
        again = f"tickguard monitor --config {path} --restart"
        raise InputError(f"{path}: an alarm forbids motion. {monitor.verdict[:-1]}: {again}")
    if monitor.response:
        slowed = " Until then the policy is slowed." * (monitor.response == "slow")
        warnings.warn(monitor.verdict + slowed, stacklevel=1)


def _stop_on_alarm(monitor: OnlineMonitor | None, loop: HostLoop) -> list[bool]:
    """Return a list that is empty until an alarm has ended the run."""
    drifted: list[bool] = []

    def stop() -> None:
        if not loop.interrupted:
            drifted.append(True)
        loop.interrupt()

    if monitor:
        monitor.stop = stop
        if not loop.transport.virtual:
            monitor.start()
    return drifted


def _warn(entry: Entry) -> None:
    """What the arm itself does is no Python warning: the summary tells of that."""
    if entry["level"] == "warning" and entry["event"] not in ("state", "link"):
        warnings.warn(entry["text"], stacklevel=1)


def _facts(assembly: Assembly, supervisor: PolicySupervisor) -> Facts:
    setup, warm = assembly.setup, supervisor.latest
    cameras = [f"{name}: {feed.label}" for name, feed in warm.source.cameras.feeds.items()]
    given = {"task": setup.task, "cameras": cameras, "steps": setup.steps, "seams": setup.seams}
    given |= {"int8": setup.int8, "shortfall": warm.shortfall, "policy": supervisor.name}
    drives = {"drives": list(map(str, assembly.wirings)), "dry_run": setup.dry_run}
    faults = assembly.bench.faults if assembly.bench else ()
    return {
        **{key: value for key, value in given.items() if value},
        **(drives if assembly.wirings else {}),
        "simulated": setup.simulated,
        "virtual_time": setup.virtual_time,
        "governor": setup.port or setup.governor,
        "seed": setup.seed,
        **({"speed": setup.speed} if setup.speed < 1 else {}),
        "faults": [f"{fault} at {fault.start:g} s" for fault in faults],
    }


def _discard(folder: Path, keep_folder: bool) -> None:
    for name in (RECORD, SUMMARY, TICKS):
        (folder / name).unlink(missing_ok=True)
    if not keep_folder:
        with suppress(OSError):
            folder.rmdir()
