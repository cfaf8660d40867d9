"""Evaluating policies, and reading an evaluation back."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from tickguard._assembly import Assembly, Setup
from tickguard._evaluation.operator import Operator
from tickguard._evaluation.runner import Runner
from tickguard._evaluation.task import Task
from tickguard.app_processor.evaluation.folder import (
    PAGE,
    RESULTS,
    Folder,
    read_outcomes,
    read_plan,
)
from tickguard.app_processor.evaluation.page import write_results_page
from tickguard.app_processor.evaluation.plan import Plan
from tickguard.app_processor.evaluation.results import summarize
from tickguard.app_processor.evaluation.starts import Start
from tickguard.app_processor.policies import FunctionPolicy, Observation, Policy
from tickguard.app_processor.record.folder import SUMMARY, new_folder, part_folders, replacing
from tickguard.protocol.config.python_files import PREFIX, is_python
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile

Named = str | Path | Policy
NOT_TAKEN = {"robot", "policy", "plant", "dry_run", "faults", "monitor", "seed"}
FREE_TO_CHANGE = {
    "port",
    "drives",
    "calibrations",
    "acknowledge",
    "device",
    "threads",
    "cameras",
    "video",
}
STARTS_CHECKED = 20  # before anything moves


class Evaluation:
    """An evaluation's folder. Get one from `evaluate` or `open_evaluation`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._plan = read_plan(self.folder)
        self._outcomes = read_outcomes(self.folder, self._plan)

    def __repr__(self) -> str:
        return f"Evaluation({str(self.folder)!r})"

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What results.json holds: `policies`, with their successes and intervals; `better`."""
        violations = [text for part in part_folders(self.folder) for text in _violations(part)]
        return summarize(self._plan, self._outcomes) | {"violations": violations}

    @property
    def episodes(self) -> list[dict[str, Any]]:
        """In the order they ran: `round`, `policy`, `success`, `seconds`, `takeovers` and more."""
        names = self._plan.policies
        return [
            each.model_dump(mode="json") | {"policy": names[each.policy], "success": each.success}
            for each in self._outcomes
        ]

    def write_report(self) -> Path:
        """Write results.json and results.html again, and return the page."""
        with replacing(self.folder / RESULTS) as file:
            json.dump(self.summary, file, indent=1)
        write_results_page(self.folder / PAGE, self._plan, self._outcomes, self.summary)
        return self.folder / PAGE


def open_evaluation(folder: str | Path) -> Evaluation:
    """Open an evaluation that was run earlier, even one that is unfinished."""
    return Evaluation(folder)


def evaluate(
    robot: str | Path | Profile,
    policies: Named | Sequence[Named] | Mapping[str, Named],
    *,
    episodes: int = 20,
    seconds: float | None = None,
    out: str | Path | None = None,
    scene: str | None = None,
    success: str | Callable[[Observation], object] | None = None,
    start: Start | str = None,
    spread: ArrayLike | None = None,
    conditions: Mapping[str, float | tuple[float, float]] | str | None = None,
    alpha: float = 0.05,
    stop_early: bool = True,
    seed: int = 0,
    ask: bool = True,
    view: bool = False,
    socket: str | Path | None = None,
    progress: bool = False,
    **keywords: Any,
) -> Evaluation:
    """Run up to `episodes` episodes of each policy, from drawn starts, and record them in `out`.

    An episode is a success once `success(observation)` is true, or the simulated `scene` says so.
    With neither, a person judges it. `start` is a pose, a list of them or a function of a numpy
    generator, and `spread` a share of each joint's range. Several policies take turns on matched
    starts until one is better. On a real arm every move waits for Enter, unless `ask` is False.
    The same call with the same `out` resumes an evaluation that was interrupted. The other
    `keywords` are those of `run`. Bad input raises `InputError` before anything moves.
    """
    known = [each.name for each in fields(Setup) if each.name not in NOT_TAKEN]
    for name in keywords.keys() - known:
        raise InputError(f"evaluate: it takes no '{name}'; {suggest(name, known)}")
    named = _named(policies)
    assembly = Assembly(Setup(robot=robot, seed=seed, **keywords))
    setup, profile = assembly.setup, assembly.envelope.profile
    task = Task(assembly, list(named.values()), scene, success, start, spread, conditions)
    operator = Operator(assembly, len(named) > 1, ask, progress, view, socket)
    operator.check(judges=task.needs_person)
    starts = [task.starts.draw(number)[1].round(6) for number in range(1, STARTS_CHECKED + 1)]
    settings = {name: getattr(setup, name) for name in known if name not in FREE_TO_CHANGE}
    settings |= {"scene": scene, "success": success, "cameras": sorted(setup.cameras or ())}
    planned = {
        "robot": profile.name,
        "joints": profile.names,
        "policies": tuple(named),
        "episodes": episodes,
        "seconds": task.seconds if seconds is None else seconds,
        "seed": seed,
        "alpha": alpha,
        "stop_early": stop_early,
        "simulated": setup.simulated,
        "conditions": task.ranges,
        "settings": json.loads(json.dumps(settings, default=_name)),
        "digests": {
            "the robot's profile": _digest(profile.model_dump_json()),
            "--start or --spread": _digest(str([pose.tolist() for pose in starts])),
            **{f"the policy {name}": _digest_files(each) for name, each in named.items()},
        },
    }
    plan = check_table(planned, Plan, "eval")
    path = new_folder("eval") if out is None else Path(out)
    with closing(Folder(path, plan)) as folder:
        Runner(assembly, folder, task, operator).run(list(named.values()))
    evaluation = Evaluation(path)
    evaluation.write_report()
    return evaluation


def _named(policies: Named | Sequence[Named] | Mapping[str, Named]) -> dict[str, Named]:
    if isinstance(policies, Mapping):
        return {str(name): policy for name, policy in policies.items()}
    named: dict[str, Named] = {}
    listed: Any = policies if isinstance(policies, list | tuple) else [policies]
    for policy in listed:
        name = _name(policy)
        named[f"{name} ({len(named) + 1})" if name in named else name] = policy
    return named


def _name(given: object) -> str:
    if isinstance(given, str | Path):
        return str(given)
    inner = given.function if isinstance(given, FunctionPolicy) else given
    return str(getattr(inner, "__name__", type(inner).__name__))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _digest_files(policy: Named) -> str:
    """Of its folder or its Python file, so that a checkpoint that was overwritten is noticed."""
    if not isinstance(policy, str | Path):
        return ""
    path = Path(str(policy)[len(PREFIX) :].rpartition(":")[0] if is_python(policy) else policy)
    digests = []
    with suppress(OSError):  # loading it will say why
        for file in sorted(path.glob("[!.]*")) if policy and path.is_dir() else [path]:
            if file.is_file():
                with file.open("rb") as opened:
                    digests.append(hashlib.file_digest(opened, "sha256").hexdigest())
    return _digest(str(digests))


def _violations(part: Path) -> list[str]:
    try:
        problems = json.loads((part / SUMMARY).read_bytes())["problems"]
    except (OSError, ValueError, LookupError):  # it was killed; `tickguard report` judges it
        return []
    return [f"in part {part.name}, {p['text']}" for p in problems if p["verdict"] == "violated"]
