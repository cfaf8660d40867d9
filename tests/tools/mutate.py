"""Mutation testing of safety_mcu/core, outside CI.

    python -m tests.tools.mutate [--only limit. aim.] [--tests PATH ...] [--log FILE]

The tests are collected once. Each mutant then takes its function's place in this process, and
meets the tests that reach its line, likeliest killers first, until one fails. It exits with 1 if
a survivor is not explained in survivors.toml, or if an explanation has no survivor.
"""

import argparse
import gc
import json
import os
import signal
import sys
import time
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import coverage
import pytest
from _pytest.runner import runtestprotocol

from tests.tools.mutants import all_mutants

SUITE = Path(__file__).with_name("core_tests.txt")
SURVIVORS = Path(__file__).with_name("survivors.toml")


class Hunt:
    """A pytest plugin that takes the place of its loop. `fates` maps a mutant to its killer."""

    def __init__(self, mutants, fates, log, patience):
        self.mutants, self.fates, self.log, self.patience = mutants, fates, log, patience
        self.seconds, self.lines = {}, defaultdict(list)
        self.kills = defaultdict(Counter)  # by function, and by line

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if session.testsfailed:
            pytest.exit("the tests cannot be collected", 2)
        self.survey(session.items)
        gc.freeze()  # or a collection could pass for a hang
        signal.signal(signal.SIGPROF, time_out)
        for count, mutant in enumerate(self.mutants, 1):
            killer = self.fates[mutant.name] = self.attempt(mutant)
            self.log.write(json.dumps([mutant.name, killer]) + "\n")
            self.log.flush()
            if killer is None or count % 100 == 0:
                print(f"{count}/{len(self.mutants)}", "" if killer else f"survived: {mutant.name}")
        if not all(map(passes, session.items)):
            pytest.exit("a mutant left something broken behind, so later kills may be false", 2)
        return True

    def survey(self, items):
        """Which lines each test reaches, and how long it takes."""
        tracer = coverage.Coverage(data_file=None, config_file=False, include="*/safety_mcu/core/*")
        tracer.start()
        for index, item in enumerate(items):
            tracer.switch_context(str(index))
            began = time.process_time()
            if not passes(item):
                pytest.exit(f"{item.nodeid} fails without any mutant", 2)
            self.seconds[item] = time.process_time() - began
        tracer.stop()
        data = tracer.get_data()
        for file in data.measured_files():  # by real path, past the links under tickguard/
            for line, contexts in data.contexts_by_lineno(file).items():
                self.lines[file, line] = [items[int(index)] for index in contexts if index]

    def attempt(self, mutant):
        place = os.path.realpath(mutant.function.__code__.co_filename), mutant.line
        near, nearer = self.kills[mutant.function], self.kills[place]
        items = sorted(
            self.lines[place],
            key=lambda item: (self.seconds[item] + 0.02) / (0.1 + near[item] + 20 * nearer[item]),
        )
        deadline = time.process_time() + self.patience
        with mutant.installed():
            for item in items:
                # A mutant may loop for ever. The survey ran under a tracer, so this is ample.
                signal.setitimer(signal.ITIMER_PROF, 0.15 + 2 * self.seconds[item])
                passed = passes(item)
                signal.setitimer(signal.ITIMER_PROF, 0)
                if not passed:
                    near[item] += 1
                    nearer[item] += 1
                    return item.nodeid
                if time.process_time() > deadline:
                    break
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        """Without the traceback, which takes longer to lay out than most tests to run."""
        outcome = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)


def time_out(*_):
    raise TimeoutError


def passes(item):
    return all(report.passed for report in runtestprotocol(item, log=False))


def explained():
    groups = tomllib.loads(SURVIVORS.read_text("utf-8"))["survivors"]
    return {name for group in groups for name in group["mutants"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", default=[""], help="starts of mutants' names")
    parser.add_argument("--tests", nargs="+", default=[f"@{SUITE}"])
    parser.add_argument("--log", type=Path, default=os.devnull, help="skip what it has as killed")
    parser.add_argument("--trust", action="store_true", help="skip the explained ones too")
    parser.add_argument("--patience", type=float, default=1e9, help="CPU seconds a mutant, at most")
    options = parser.parse_args()
    wanted, excused = tuple(options.only), explained()
    mutants = [mutant for mutant in all_mutants() if mutant.name.startswith(wanted)]
    with options.log.open("a+") as log:
        log.seek(0)
        fates = dict(map(json.loads, log))
        skipped = {name for name in fates if fates[name]} | (excused if options.trust else set())
        hunt = Hunt(
            [mutant for mutant in mutants if mutant.name not in skipped],
            fates,
            log,
            options.patience,
        )
        flags = ["-q", "-s", "--assert=plain", "-p", "no:cacheprovider", *options.tests]
        if pytest.main(flags, plugins=[hunt]) == 2:
            return 2
    alive = {mutant.name for mutant in mutants if not fates.get(mutant.name)}
    excused = {name for name in excused if name.startswith(wanted)}
    print(f"{len(mutants)} mutants: {len(mutants) - len(alive)} killed, {len(alive)} survived")
    for heading, names in (("unexplained", alive - excused), ("no survivor", excused - alive)):
        print(*(f"{heading}: {name}\n" for name in sorted(names)), sep="", end="")
    return int(alive != excused)


if __name__ == "__main__":
    sys.exit(main())
