"""A campaign's folder. Version 1: campaign.json is the plan, and trials.jsonl only ever grows."""

import contextlib
import fcntl
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

import tomli_w

from tickguard.app_processor.record.folder import check_new, replacing
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.verdict import Result
from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError, file_error
from tickguard.protocol.robot.profile import Profile

PLAN = "campaign.json"
TRIALS = "trials.jsonl"
ROBOT = "robot.toml"
FAILURES = "failures"
MAX_PLAN_BYTES = 16 << 20
MAX_LINE_BYTES = 1 << 16

T = TypeVar("T", bound=Table)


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
            self._log = (path / TRIALS).open("a+b", buffering=0)
        except OSError as error:
            raise InputError(f"{path}: cannot hold a campaign: {error.strerror}") from None
        with contextlib.ExitStack() as stack:
            stack.callback(self._log.close)
            try:
                fcntl.flock(self._log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{path}: a campaign is running in it now") from None
            self.results, whole = _read_results(path, plan)
            self._log.truncate(whole)
            stack.pop_all()

    def add(self, result: Result) -> None:
        line = result.model_dump_json(exclude_defaults=True).encode() + b"\n"
        try:
            while line:
                line = line[self._log.write(line) :]
        except OSError as error:
            raise file_error(f"{self.path / TRIALS}: cannot be written", error) from None
        self.results[result.number] = result

    def scenario(self, number: int) -> Path:
        """Where a failure's shrunk trial is kept, beside a run folder of the same stem."""
        return self.path / FAILURES / f"trial-{number}.toml"

    def close(self) -> None:
        self._log.close()


def read_plan(path: Path) -> Plan:
    try:
        with (path / PLAN).open("rb") as file:
            return _parse(file.read(MAX_PLAN_BYTES), Plan, str(path / PLAN))
    except OSError as error:
        raise InputError(f"{path}: not a campaign's folder: {PLAN}: {error.strerror}") from None


def merge(paths: Sequence[Path], out: Path) -> Folder:
    """The shards' trials as one campaign. A trial that several hold counts once."""
    plans = [read_plan(path) for path in paths]
    results: dict[int, Result] = {}
    for path, plan in zip(paths, plans, strict=True):
        if difference := plan.difference(plans[0], ignoring=("shard",)):
            raise InputError(f"{path}: not of the campaign in {paths[0]}: {difference}")
        for number, result in _read_results(path, plan)[0].items():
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


def _read_results(path: Path, plan: Plan) -> tuple[dict[int, Result], int]:
    """And the length of the whole lines: a kill may have torn the last."""
    results, whole = {}, 0
    try:
        with (path / TRIALS).open("rb") as file:
            for count, line in enumerate(_lines(file), 1):
                place = f"{path / TRIALS}: line {count}"
                if len(line) < MAX_LINE_BYTES and not line.endswith(b"\n"):
                    break
                result = _parse(line, Result, place)
                if result.number not in plan.numbers or result.number in results:
                    raise InputError(f"{place}: trial {result.number} is repeated, or unplanned")
                results[result.number] = result
                whole += len(line)
    except OSError as error:
        raise InputError(f"{path / TRIALS}: {error.strerror}") from None
    return results, whole


def _lines(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.readline(MAX_LINE_BYTES), b"")


def _parse(text: bytes, table: type[T], place: str) -> T:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: damaged: it is not JSON of a size that is written") from None
    return check_table(data, table, place)
