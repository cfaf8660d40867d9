"""What programs outside can rely on, as words under subjects.

    python -m tests.tickguard.surface >> tests/fixtures/surface.txt

prints the words that are not promised yet. That file only ever grows. A word that ends in `!` is
something that the caller has to give.
"""

import dataclasses
import inspect
import json
import tempfile
import textwrap
import typing
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pydantic
import typer
from typer.testing import CliRunner

import tickguard
from tests.daemon_kit import running, write_policy, write_robot
from tickguard.app_processor.cameras.spec import Options
from tickguard.app_processor.daemon import commands
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.app_processor.forecasting.tubes.manifest import Caution, TubeManifest
from tickguard.app_processor.monitors.settings import Settings as MonitorSettings
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.training.recipe import Recipe
from tickguard.cli import app
from tickguard.commands import bench
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.board.selftest import Findings
from tickguard.hil.campaign.scenario import Scenario
from tickguard.hil.faults.kinds import FLAG_KINDS, KINDS
from tickguard.hil.simulation import GOVERNORS
from tickguard.protocol import codes
from tickguard.protocol.robot.profile import built_in_names

ROOT = Path(__file__).parents[2]
PROMISES = ROOT / "tests" / "fixtures" / "surface.txt"
MADE_BY_US = (
    "Profile",
    "Run",
    "Ticks",
    "Episode",
    "Camera",
    "Policy",
    "InputError",
    "TickguardError",
)
NAMED_BY_THE_DATA = {"chunks_refused", "corrupted", "detectors", "events", "files", "profile"}


def promised():
    words = defaultdict(set)
    for line in PROMISES.read_text().splitlines():
        subject, _, rest = line.partition(": ")
        words[subject].update(rest.split())
    return words


def documented_members():
    """docs/api.md says which members of each class are public, in rows of `Class` | `a`, `b`."""
    page = (ROOT / "docs" / "api.md").read_text().partition("| class | public members |")[2]
    for row in page.partition("\n\n")[0].splitlines()[2:]:
        name, members = row.strip("| ").split(" | ")[:2]
        yield name.strip("`"), [word.partition("(")[0] for word in members.split("`")[1::2]]


def python():
    yield "python tickguard", tickguard.__all__
    for name in tickguard.__all__:
        thing = getattr(tickguard, name)
        if name not in MADE_BY_US:
            yield f"python {name}()", arguments(thing)
        if inspect.isclass(thing):
            kinds = [base.__name__ for base in thing.__mro__[1:]]
            bases = {*tickguard.__all__, "ValueError", "Exception", "tuple"}.intersection(kinds)
            abstract = getattr(thing, "__abstractmethods__", ())
            yield f"python {name}", [*(f"is:{b}" for b in bases), *(f"{m}!" for m in abstract)]
    for name, members in documented_members():
        kind = getattr(tickguard, name)
        yield f"python {name}", [member for member in members if _has(kind, member)]
        for member in members:
            if inspect.isfunction(method := getattr(kind, member, None)):
                yield f"python {name}.{member}()", arguments(method, skip=1)


def _has(kind, member):
    declared = any(member in getattr(base, "__annotations__", ()) for base in kind.__mro__)
    return hasattr(kind, member) or declared or f"self.{member} = " in inspect.getsource(kind)


def arguments(function, skip=0):
    yield "callable"
    for place, each in enumerate(list(inspect.signature(function).parameters.values())[skip:]):
        if each.kind is each.VAR_KEYWORD:
            yield "**"
            continue
        name = str(place) if each.kind is each.POSITIONAL_ONLY else each.name
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{name}@{place}"
        yield f"{name}!" if each.default is each.empty else f"{name}={_text(each.default)}"


def _text(value):
    return repr(value).replace(" ", "")


def flags(command=None, subject="command tickguard"):
    command = command or typer.main.get_command(app)
    places = [each for each in command.params if each.param_type_name == "argument"]
    words = ["callable", *getattr(command, "commands", ())]
    for each in command.params:
        names = [f"@{places.index(each)}"] if each in places else each.opts
        switch, many = getattr(each, "is_flag", False), each.multiple or each.nargs != 1
        default = "" if each.required or each.default is None else f"={_text(each.default)}"
        form = "" if switch else ":values" if many else ":value"
        words += [f"{name}{form}{default}" for name in names] + each.secondary_opts
        words += [f"{names[0]}!"] * each.required
    yield subject, words
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{subject} {name}")


def names():
    yield "names of robots", built_in_names()
    yield "names of governors", GOVERNORS
    yield "names of benchmarks", bench.NAMES
    yield "names of faults", FLAG_KINDS
    yield "names of a campaign's faults", KINDS
    yield "names of states", [f"{code}={name}" for code, name in enumerate(codes.STATES)]
    for title, table in (("causes", codes.CAUSES), ("refusals", codes.REFUSALS)):
        yield f"names of {title}", [f"{code}={name}" for code, name in table.items()]
    yield "names of limits", [f"{bit}={name}" for bit, name in codes.LIMITS.items()]


def keys():
    """A file that leaves a key out has to mean the same, so defaults are promised too."""
    from tickguard.app_processor.stl.specification import _File
    from tickguard.app_processor.training.tubes.standalone import ForecasterKeys

    stored = {
        "profile": tickguard.Profile,
        "policy.toml": Manifest,
        "tubes.toml": TubeManifest,
        "daemon settings": Settings,
        "monitor settings": MonitorSettings,
        "scenario": Scenario,
        "specifications": _File,
        "--camera": Options,
        "socket arm": commands.Arm,
        "socket swap": commands.Swap,
        "socket task": commands.Task,
        "socket mark": commands.Mark,
    }
    tuned = {"recipe": Recipe, "Planner": Tuning, "train_forecaster": ForecasterKeys}
    for name, table in (stored | tuned).items():
        refused = Caution.model_fields if table is ForecasterKeys else ()
        for subject, words in _table(f"keys of {name}", table, defaults=name in stored):
            yield subject, [word for word in words if word not in refused]


def _table(subject, table, defaults):
    for name, field in table.model_fields.items():
        key, parts = field.alias or name, list(_parts(field.annotation))
        inner = [p for p in parts if inspect.isclass(p) and issubclass(p, pydantic.BaseModel)]
        words = [key, *(f"{key}:{part}" for part in parts if isinstance(part, str | int))]
        if field.is_required():
            words.append(f"{key}!")
        elif defaults and not inner and key != "version":
            words.append(f"{key}={_text(field.get_default(call_default_factory=True))}")
        yield subject, words
        for part in inner:
            yield from _table(f"{subject} [{key}]", part, defaults)


def _parts(annotation):
    yield annotation
    for part in typing.get_args(annotation):
        yield from _parts(part)


def answers(folder):
    """The keys that commands really print with --json."""
    robot, policy, run = write_robot(folder), write_policy(folder / "policy"), folder / "moved"
    motion, samples, taps = folder / "motion.csv", folder / "samples.csv", folder / "taps.npz"
    rng, times = np.random.default_rng(0), np.arange(60) / 60
    rows = np.c_[times, times, -times]
    np.savetxt(motion, rows, delimiter=",", header="time,shoulder,elbow", comments="")
    np.savetxt(samples, rng.exponential(size=2000), header="x", comments="")
    np.savez(taps, tap=rng.normal(size=(60, 2)))
    arm, lockstep = f"--robot {robot}", "--virtual-time --fault cut@0.2"
    lines = {
        "replay": f"{motion} {arm} {lockstep} --out {run}",
        "run": f"{arm} --policy {policy} --sim --seconds 0.3 {lockstep} --out {folder / 'flown'}",
        "report": run,
        "export": f"{run} --csv {folder / 'trace.csv'}",
        "check": f"{run} --spec always(cmd.elbow<1)",
        "monitor": f"--reference {taps} --stream {taps}",
        "campaign": f"{arm} --trials 1 --kind estop --jobs 1 --out {folder / 'campaign'}",
        "campaign frames": "--count 9",
        "stats bound": "--failures 0 --trials 9",
        "stats plan": "--per-hour 0.1",
        "stats sequential": "--bad 0.5 --good 0.1 --max-trials 50",
        "stats tail": f"{samples} --column x --probability 1e-3",
        "stats link": arm,
        "stats deadline": "--pass-ms 1 --steps 2 --rate 10",
        "budget": f"{arm} --policy {policy} --calls 3",
        "doctor": arm,
        "profile show": robot,
        "firmware build": f"{arm} --out {folder / 'firmware'}",
        "train": f"{motion} {arm} --algorithm bc --steps 1 --set horizon=8 --out {folder / 'bc'}",
    }
    for name, line in lines.items():
        with warnings.catch_warnings(action="ignore"):
            done = CliRunner().invoke(app, f"{name} {line} --json", catch_exceptions=False)
        yield from _object(f"json of {name}", json.loads(done.stdout))
    yield "columns of export", (folder / "trace.csv").read_text().partition("\n")[0].split(",")
    for name, kind in (("bench", Result), ("firmware selftest", Findings)):
        yield f"json of {name}", {each.name for each in dataclasses.fields(kind)} - {"details"}


def daemon(folder):
    (folder / "drift.toml").touch()
    with running(folder, "--monitor", folder / "drift.toml") as service:
        status = service.client.status()
        del status["faults"]  # the buttons of the view
        yield from _object("json of status", status)
        yield "json of status .events", status["events"][0]
        try:
            service.client.request("?")
        except tickguard.InputError as error:
            offered = str(error).partition("choose from ")[2].split(", ")
            yield "commands of the socket", set(offered) - {"inject"}


def _object(subject, value):
    if isinstance(value, list) and value:
        yield from _object(subject, value[0])
    elif isinstance(value, dict):
        yield subject, value
        for key in value.keys() - NAMED_BY_THE_DATA:
            yield from _object(f"{subject} .{key}", value[key])


def gather(*sources):
    words = defaultdict(set)
    for source in sources:
        for subject, found in source:
            words[subject].update(found)
    return words


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        now = gather(python(), flags(), names(), keys(), answers(Path(one)), daemon(Path(other)))
    before = promised()
    for subject in sorted(now):
        text = " ".join(sorted(now[subject] - before[subject]))
        for line in textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False):
            print(f"{subject}: {line}")
