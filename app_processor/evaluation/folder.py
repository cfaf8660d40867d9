"""An evaluation's folder. Version 1: the plan, a line for each episode, and the runs as parts."""

import contextlib
import shutil
from pathlib import Path

from tickguard.app_processor.evaluation.plan import Outcome, Plan
from tickguard.app_processor.record.folder import (
    EVALUATION,
    PARTS,
    RECORD,
    check_new,
    part_folders,
    replacing,
)
from tickguard.app_processor.record.journal import Journal, read_journal, read_json
from tickguard.protocol.errors import InputError

EPISODES = "episodes.jsonl"
RESULTS = "results.json"
PAGE = "results.html"
WORK = "an evaluation"


class Folder:
    """Begins an evaluation, or takes up the same one. Holds its lock until it is closed."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan, self._existed = path, plan, path.exists()
        if not (path / EVALUATION).exists():
            check_new(path)
            path.mkdir(parents=True, exist_ok=True)
            with replacing(path / EVALUATION) as file:
                file.write(plan.model_dump_json(indent=1) + "\n")
        elif difference := read_plan(path).difference(plan):
            raise InputError(
                f"{path}: holds another evaluation: {difference}. Resume it with its own "
                "settings, or choose a new or empty folder"
            )
        with contextlib.ExitStack() as on_failure:
            self._journal = on_failure.enter_context(
                contextlib.closing(Journal(path / EPISODES, WORK))
            )
            self.outcomes = read_outcomes(path, plan)
            on_failure.pop_all()

    def new_part(self, reproducible: bool) -> Path:
        """An episode that was cut short is dropped if it is `reproducible`, and else kept."""
        counted = self.outcomes[-1].part if self.outcomes else 0
        for part in part_folders(self.path):
            empty = not ((part / RECORD).exists() and (part / RECORD).stat().st_size)
            if (reproducible or empty) and int(part.name) > counted:
                shutil.rmtree(part)
        last = max([counted, *(int(part.name) for part in part_folders(self.path))])
        return self.path / PARTS / f"{last + 1:06}"

    def add(self, outcome: Outcome) -> None:
        self._journal.add(outcome)
        self._journal.sync()
        self.outcomes.append(outcome)

    def close(self) -> None:
        """If the arm never moved, nothing is left behind."""
        if not (self.outcomes or part_folders(self.path)):
            for name in (EPISODES, EVALUATION):
                (self.path / name).unlink(missing_ok=True)
            for folder in [self.path / PARTS] + [self.path] * (not self._existed):
                with contextlib.suppress(OSError):
                    folder.rmdir()
        self._journal.close()


def read_plan(path: Path) -> Plan:
    return read_json(path / EVALUATION, Plan, WORK)


def read_outcomes(path: Path, plan: Plan) -> list[Outcome]:
    outcomes, rounds = [], dict.fromkeys(range(len(plan.policies)), 0)
    for place, outcome in read_journal(path / EPISODES, Outcome):
        in_turn = rounds.get(outcome.policy) == outcome.round - 1 < plan.episodes
        planned = len(outcome.start) == len(plan.joints)
        if not (in_turn and planned and outcome.conditions.keys() == plan.conditions.keys()):
            raise InputError(f"{place}: this episode is repeated, out of turn, or unplanned")
        rounds[outcome.policy] = outcome.round
        outcomes.append(outcome)
    return outcomes
