import inspect

import pytest
import typer

import tickguard
from tests.tickguard.surface import documented_members
from tickguard._wide.cases import CASES, UNSIZED
from tickguard._wide.measure import measure_cases
from tickguard.cli import app
from tickguard.hil.benchmarks import made_up, records, usage
from tickguard.protocol.errors import TickguardError


def commands(command, words=()):
    below = getattr(command, "commands", {})
    if words and (not below or command.invoke_without_command):
        yield " ".join(words)
    for word, each in below.items():
        yield from commands(each, (*words, word))


def test_every_command_and_public_function_is_measured_or_has_no_size():
    public = {*commands(typer.main.get_command(app))}
    public |= {f"tickguard.{name}" for name in tickguard.__all__}
    for name, members in documented_members():
        kind = getattr(tickguard, name)
        public |= {f"{name}.{m}" for m in members if inspect.isfunction(getattr(kind, m, None))}
    measured = {case.name.partition(",")[0] for case in CASES}
    unsized = {name for names in UNSIZED.values() for name in names.split("; ")}
    assert public == measured | unsized, "bring tickguard/_wide/cases.py up to date"
    assert not measured & unsized
    assert len({case.name for case in CASES}) == len(CASES)


def test_a_command_and_a_function_are_measured_on_both_sizes():
    chosen = [case for case in CASES if case.name in ("campaign frames", "Run.ticks")]
    figures = measure_cases(chosen)
    assert all(each["large_s"] > 0 for each in figures.values())
    ticks = figures["Run.ticks"]
    assert ticks["large_mib"] - ticks["small_mib"] > 270_000 * 14 * 8 / 2**20  # it holds them all


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(TickguardError, match=r"exited with 2: .*no such run folder"):
        usage.command("check {run}", run=tmp_path / "no run")


def test_the_made_up_run_is_clean_and_its_peer_writes_the_same_table(tmp_path):
    run = tickguard.open_run(made_up.run(tmp_path / "run", 3, "so101"))
    assert run.summary["verdict"] == "clean"
    run.export_csv(tmp_path / "ours.csv")
    records.export_by_hand(run.folder / "run.mcap", tmp_path / "theirs.csv")
    assert (tmp_path / "ours.csv").read_bytes() == (tmp_path / "theirs.csv").read_bytes()
