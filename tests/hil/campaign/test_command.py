"""Whole campaigns: their folders, shards, stopping rules and reports."""

import json
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from tests.campaign_kit import profile_file
from tests.command import COMMAND, summary_of
from tests.kit import profile_of
from tickguard import cli
from tickguard.hil.campaign.folder import Folder, read_plan
from tickguard.hil.campaign.summary import headline, summarize
from tickguard.hil.faults.kinds import KINDS
from tickguard.protocol.errors import InputError

STORED = Path(__file__).parents[2] / "fixtures" / "campaign-v1"
QUICK = "--kind", "estop", "--kind", "writer"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """The command in this process, which saves its start-up. It returns what was printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)
    profile_file(tmp_path, profile_of(1))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["tickguard", "campaign", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        return printed.err if status == 2 else printed.out

    return run


@pytest.fixture
def campaign(command):
    return lambda *flags, **how: command("--robot", "arm.toml", "--jobs", 1, *flags, **how)


def lines_of(folder):
    return Path(folder, "trials.jsonl").read_text().splitlines()


def test_the_json_states_the_bound_and_what_was_on_trial(campaign):
    summary = json.loads(campaign("--trials", 10, "--seed", 3, "--json", *QUICK))
    assert (summary["trials"], summary["violations"], summary["invalid"]) == (10, 0, 0)
    assert summary["upper_bound"] == pytest.approx(1 - 0.05 ** (1 / 10))
    assert (summary["robot"], len(summary["firmware"]), summary["seed"]) == ("test", 16, 3)
    folder = Path(summary.pop("folder"))
    assert summary == summary_of(folder)
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("10", "0")


def test_a_short_campaign_names_every_kind_that_it_did_not_show(campaign):
    summary = json.loads(campaign("--trials", 2, "--out", "o", "--json"))
    shown = {entry["kind"] for entry in summary["faults"] if entry["met"]}
    assert shown
    assert set(summary["not_shown"]) == KINDS.keys() - shown - {
        "ram",
        "obstacle",
        "intrude",
        "lapse",
    }
    assert ", ".join(summary["not_shown"]) in Path("o/report.html").read_text("utf-8")


def test_the_margin_to_a_barrier_is_a_distance(command):
    flags = "--robot", "so101", "--kind", "ram", "--trials", 1, "--json"
    margin = json.loads(command(*flags))["margins"]["barrier"]
    assert margin["unit"] == "mm"
    assert 0 < margin["least"] < 30


def test_a_killed_campaign_leaves_no_worker_and_goes_on_where_it_was(campaign):
    flags = ["--trials", "48", *QUICK]
    started = [*COMMAND, "campaign", "--robot", "arm.toml", *flags, "--jobs", "2", "--out", "cut"]
    with subprocess.Popen(started) as process:
        while not (Path("cut/trials.jsonl").exists() and len(lines_of("cut")) > 2):
            assert process.poll() is None
            time.sleep(0.005)
        workers = psutil.Process(process.pid).children()
        process.kill()
    assert len(workers) >= 2
    deadline = time.monotonic() + 120
    while any(is_alive(worker) for worker in workers):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with Path("cut/trials.jsonl").open("a") as file:
        file.write('{"number": 47, "tri')
    campaign(*flags, "--out", "cut")
    campaign(*flags, "--out", "whole")
    assert lines_of("cut") == lines_of("whole")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_shards_merge_into_the_whole_and_a_missing_one_is_told(campaign, command):
    flags = "--trials", 7, *QUICK
    for shard in (1, 2, 3):
        campaign(*flags, "--shard", f"{shard}/3", "--out", f"s{shard}")
    campaign(*flags, "--out", "whole")
    command("merge", "s3", "s1", "s2", "s1", "--out", "all")
    assert summary_of(Path("all")) == summary_of(Path("whole"))
    assert "Unfinished: 5 of 7" in command("merge", "s1", "s2", "--out", "part", status=1)
    campaign(*flags, "--out", "part")
    assert sorted(lines_of("part")) == sorted(lines_of("whole"))

    campaign(*flags, "--shard", "2/3", "--seed", 1, "--out", "other")
    assert "its seed is 1, not 0" in command("merge", "s1", "other", "--out", "no", status=2)
    assert "nothing is ever overwritten" in command("merge", "s1", "--out", "whole", status=2)
    assert not Path("no").exists()


def test_another_campaign_or_a_second_runner_never_touches_a_folder(campaign):
    campaign("--trials", 1, "--out", "here", *QUICK)
    before = lines_of("here")
    assert "its trials is 1, not 2" in campaign("--trials", 2, "--out", "here", *QUICK, status=2)
    broken = "--broken", "no-estop"
    assert "firmware" in campaign("--trials", 1, "--out", "here", *QUICK, *broken, status=2)
    with closing(Folder(Path("here"), read_plan(Path("here")))):
        assert "running" in campaign("--trials", 1, "--out", "here", *QUICK, status=2)
    assert lines_of("here") == before


def test_a_failure_is_shrunk_and_its_one_command_replays_it(campaign, command):
    flags = "--broken", "no-estop", "--fail-fast", "--out", "a b", "--json"
    summary = json.loads(campaign(*flags, *QUICK, status=1))
    (failure,) = summary["failures"]
    assert summary["trials"] == failure["trial"]
    assert "no bound is stated" in headline(summary)[1]
    assert Path("a b", failure["scenario"]).with_suffix("").joinpath("report.html").exists()
    assert failure["replay"] in ElementTree.parse("a b/junit.xml").find(".//failure").text
    replay = shlex.split(failure["replay"])[2:]
    assert "the estop detector was due" in command(*replay, status=1)
    assert "No violation in 1 trial." in command(*replay[: replay.index("--broken")])


@pytest.mark.parametrize(
    ("flags", "decision", "trials"),
    [
        ((), "accept", 5),  # the first n with (0.95 / 0.5)^n above 20
        (("--trials", 3), "inconclusive", 3),
        (("--broken", "no-estop"), "reject", 2),  # and with (0.5 / 0.05)^n above 20
    ],
)
def test_the_sequential_test_stops_a_campaign(campaign, flags, decision, trials):
    test = "--sequential", "0.5,0.05", "--kind", "estop", "--json"
    summary = json.loads(campaign(*test, *flags, status=int(decision != "accept")))
    assert (summary["sequential"]["decision"], summary["trials"]) == (decision, trials)


def test_trials_that_prove_nothing_are_no_passes_and_users_text_stays_text(campaign):
    name = "<script>alert(1)</script>"
    Path("s.toml").write_text(
        f'[[trial]]\nname = "{name}"\nseconds = 0.1\nfaults = ["drop@0:0"]\n'
        '[[trial]]\nseconds = 0.1\nfaults = ["cut@0"]\n'
    )
    profile_file(Path(), profile_of(1, {"name": name}, name=name))
    summary = json.loads(campaign("--scenario", "s.toml", "--out", "o", "--json", status=1))
    assert (summary["invalid"], summary["unobservable"], summary["upper_bound"]) == (1, 1, 1)
    suite = ElementTree.parse("o/junit.xml").find("testsuite")
    assert (suite.get("skipped"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase").get("name") == f"1: {name}"
    assert name not in Path("o/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--trials", 0), "trials: should be greater"),
        (("--trials", 10**9), "trials: should be less"),
        (("--shard", "3/2"), "shard: 3/2"),
        (("--shard", "2"), "as in 2/4"),
        (("--kind", "stal"), "did you mean 'stall'"),
        (("--broken", "no-seqence"), "did you mean 'no-sequence'"),
        (("--governor", "pyton"), "did you mean 'python'"),
        (("--sequential", "0.01,0.1"), "should be below bad"),
        (("--sequential", "0.1,0.01", "--shard", "1/2"), "cannot have shards"),
        (("--scenario", "none.toml"), "none.toml: No such file"),
        (("--policy", "none"), "none"),
        (("--out", "arm.toml"), "not a folder"),
        (("frames",), "its flags go after its name"),
    ],
)
def test_bad_input_leaves_no_folder(campaign, flags, words):
    assert words in campaign(*flags, status=2)
    assert [path.name for path in Path().iterdir()] == ["arm.toml"]


def test_frames_counts_what_a_receiver_admits(command):
    assert json.loads(command("frames", "--count", 999, "--json"))["admitted"] == 0
    broken = command("frames", "--count", 999, "--broken", "no-crc", "--json", status=1)
    assert json.loads(broken)["admitted"] > 0


def test_a_folder_of_version_1_is_still_read(command):
    summary = json.loads(command("merge", STORED, "--out", "again", "--json", status=1))
    counts = [summary[key] for key in ("passes", "violations", "invalid", "unobservable")]
    assert counts == [1, 1, 1, 1]
    assert summary["detectors"]["heartbeat"]["bound_ms"] == 100
    assert summary["failures"][0]["scenario"] == "failures/trial-2.toml"


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("campaign.json", '"version": 1', '"version": 2', "campaign.json: version: 2 is newer"),
        ("trials.jsonl", '"number":2', '"number":1', "line 2: trial 1 is repeated"),
        ("trials.jsonl", '"number":2', '"numb', "line 2: damaged"),
        ("trials.jsonl", '"pass"', '"fine"', "line 1: verdict: should be"),
    ],
)
def test_a_damaged_folder_is_named_and_left_as_it_is(tmp_path, file, old, new, words):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    text = (folder / file).read_text().replace(old, new, 1)
    (folder / file).write_text(text)
    with pytest.raises(InputError, match=words):
        summarize(Folder(folder, read_plan(folder)))
    assert (folder / file).read_text() == text
