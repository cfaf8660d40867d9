"""A campaign's folder. Version 1: campaign.json is the plan, and trials.jsonl only ever grows."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from tickguard.app_processor.record.folder import check_new, replacing
from tickguard.app_processor.record.journal import Journal, read_journal, read_json
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.verdict import Result
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

PLAN = "campaign.json"
TRIALS = "trials.jsonl"
ROBOT = "robot.toml"
FAILURES = "failures"
WORK = "a campaign"


class Folder:
    """Holds the folder's lock until it is closed. `results` are by trial number."""

    def __init__(self, path: Path, plan: Plan) -> None:
        """Start a campaign, or take up the same one where it was left."""
        self.path, self.plan = path, plan
        if not (path / PLAN).exists():
            check_new(path)
        elif difference := read_plan(path).difference(plan):
            raise InputError(
                f"{path}: holds another campaign ({difference}), and nothing is ever "
                "overwritten; choose a new or empty folder"
            )
        try:
            if not (path / PLAN).exists():
                _write_plan(path, plan)
        except OSError as error:
            raise InputError(f"{path}: cannot hold a campaign: {error.strerror}") from None
        with contextlib.ExitStack() as on_failure:
            self._log = on_failure.enter_context(contextlib.closing(Journal(path / TRIALS, WORK)))
            self.results = _read_results(path, plan)
            on_failure.pop_all()

    def add(self, result: Result) -> None:
        self._log.add(result)
        self.results[result.number] = result

    def scenario(self, number: int) -> Path:
        """Where a failure's shrunk trial is kept, beside a run folder of the same stem."""
        return self.path / FAILURES / f"trial-{number}.toml"

    def close(self) -> None:
        self._log.close()


def read_plan(path: Path) -> Plan:
    return read_json(path / PLAN, Plan, WORK)


def merge(paths: Sequence[Path], out: Path) -> Folder:
    """The shards' trials as one campaign. A trial that several hold counts once."""
    plans = [read_plan(path) for path in paths]
    results: dict[int, Result] = {}
    for path, plan in zip(paths, plans, strict=True):
        if difference := plan.difference(plans[0], ignoring=("shard",)):
            raise InputError(f"{path}: not of the campaign in {paths[0]}: {difference}")
        for number, result in _read_results(path, plan).items():
            if results.setdefault(number, result).verdict != result.verdict:
                raise InputError(f"{path}: trial {number} has another verdict in an earlier folder")
    check_new(out)
    boards = "; ".join(dict.fromkeys(plan.board for plan in plans))
    folder = Folder(out, plans[0].model_copy(update={"shard": (1, 1), "board": boards}))
    for number in sorted(results):
        folder.add(results[number])
    for path in paths:
        if (path / FAILURES).is_dir():
            shutil.copytree(path / FAILURES, out / FAILURES, dirs_exist_ok=True)
    return folder


def profile_text(profile: Profile) -> str:
    return tomli_w.dumps(profile.model_dump(by_alias=True, exclude_none=True))


def _write_plan(path: Path, plan: Plan) -> None:
    path.mkdir(parents=True, exist_ok=True)
    with replacing(path / PLAN) as file:
        file.write(plan.model_dump_json(by_alias=True, exclude_none=True, indent=1) + "\n")
    with replacing(path / ROBOT) as file:
        file.write(profile_text(plan.profile))


def _read_results(path: Path, plan: Plan) -> dict[int, Result]:
    results = {}
    for place, result in read_journal(path / TRIALS, Result):
        if result.number not in plan.numbers or result.number in results:
            raise InputError(f"{place}: trial {result.number} is repeated, or unplanned")
        results[result.number] = result
    return results
