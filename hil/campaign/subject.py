"""The governor and the policy on trial: what they are, and running one trial on them."""

import contextlib
import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.policies import load_policy
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.runtime.sources import PolicySource, Source
from tickguard.firmware_sim.boards.firmware import RUNTIMES
from tickguard.firmware_sim.lockstep import Lockstep, PythonLockstep
from tickguard.hil.campaign.benches import Bench, SimulatedBench
from tickguard.hil.campaign.board import BoardBench, board_slack, identify
from tickguard.hil.campaign.broken import core_module, core_sources
from tickguard.hil.campaign.flight import fly
from tickguard.hil.campaign.motion import Sweep
from tickguard.hil.campaign.plan import Plan, Subject
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.campaign.tape import Tape
from tickguard.hil.campaign.verdict import Result, expect, judge
from tickguard.hil.setup import Setup, open_lockstep
from tickguard.hil.stations import PortStation, Station
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.safety_mcu.firmware.build import Firmware

HASH_DIGITS = 16
SIMULATED = {
    "python": "none: the core on CPython, in virtual time",
    "micropython": "none: a Nucleo's firmware on unix MicroPython, in virtual time",
    "rp2040-emulator": "none: a Pico's firmware on an emulated RP2040, in virtual time",
}


def describe(
    profile: Profile, governor: str, port: str | None, broken: str | None, policy: str | None
) -> tuple[Subject, str]:
    """What would be on trial, and its board in words. Nothing is armed to find out."""
    Setup(governor=governor, port=port, virtual_time=port is None)
    check_line(profile)
    core_module(broken)
    if broken and (port or governor != "python"):
        raise InputError("--broken: only the python governor can be broken on purpose")
    envelope, board = Envelope(profile), SIMULATED[governor]
    if port is not None:
        with contextlib.closing(PortStation(port, profile)) as station:
            status = identify(station, envelope)
        governor, board, firmware = "board", f"{status.board}, at {port}", status.firmware
    elif governor in RUNTIMES:
        open_lockstep(governor, envelope).close()
        firmware = _hash(Firmware(envelope, RUNTIMES[governor][0], "plant", virtual=True).source())
    else:
        firmware = _hash("".join(core_sources(broken).values()))
    path = Path(DEMOS.get(policy, policy)) if policy and "://" not in policy else None
    subject = Subject(
        tickguard=version("tickguard"),
        governor=governor,
        firmware=firmware,
        broken=broken,
        policy=policy,
        policy_hash=_hash_files(path) if path else None,
    )
    return subject, board


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_DIGITS]


def _hash_files(path: Path) -> str:
    """Of the files in a policy's folder, which is where its manifest is."""
    digests = []
    for each in sorted((path.parent if path.is_file() else path).glob("*")):
        if each.is_file():
            with each.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return _hash("".join(digests))


class Examiner:
    """Runs a plan's trials one at a time. It keeps the policy loaded and a board's line open."""

    def __init__(self, plan: Plan, station: Station | None = None) -> None:
        self.plan, self.envelope = plan, Envelope(plan.profile)
        self._stack = contextlib.ExitStack()
        self._policy = None
        if plan.subject.policy is not None:
            self._policy = load_policy(plan.subject.policy, plan.profile)
            self._stack.callback(self._policy.close)
            PolicySource(self._policy, self.envelope).warm_up(plan.profile.home, 0)
        if plan.port is not None and station is None:
            station = PortStation(plan.port, plan.profile)
            self._stack.callback(station.close)
        self._board = station

    def run(self, number: int, trial: Trial | None = None) -> Result:
        """A board that cannot begin raises. A simulation that cannot, or that crashes, fails."""
        trial = trial or self.plan.trial(number)
        slack = board_slack(self.envelope) if self._board else 0
        expected = expect(trial, self.plan.profile, slack)
        try:
            tape = self.fly(trial)
        except Exception as error:
            if self._board:
                raise
            reason = str(error) if isinstance(error, TickguardError) else f"it crashed: {error!r}"
            failures = {"crash": reason}
            return Result(
                number=number, trial=trial, verdict="fail", reason=reason, failures=failures
            )
        return judge(number, trial, expected, tape)

    def fly(self, trial: Trial) -> Tape:
        pose = trial.pose(self.plan.profile)
        source: Source = Sweep(self.plan.profile, pose, trial.effort, trial.seed)
        if self._policy:
            self._policy.reset(trial.seed)
            source = PolicySource(self._policy, self.envelope)
        bench: Bench
        if self._board:
            bench = BoardBench(self.envelope, self._board)
        else:
            bench = SimulatedBench(self.envelope, self._booter(trial), pose, trial.first_tick)
        with contextlib.closing(bench):
            return fly(bench, trial, source)

    def close(self) -> None:
        self._stack.close()

    def _booter(self, trial: Trial) -> Callable[[], Lockstep]:
        subject = self.plan.subject

        def boot() -> Lockstep:
            lockstep = open_lockstep(subject.governor, self.envelope, trial.first_tick)
            if subject.broken and isinstance(lockstep, PythonLockstep):
                governor = core_module(subject.broken).Governor
                lockstep.governor = governor(self.envelope.words, trial.first_tick)
            return lockstep

        return boot
