"""What users stored opens whole, and what a later release stored is refused.

Never write a fixture again. What each one means is tested beside its reader.
"""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

import tickguard
from tests.protocol.test_frames import golden
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.daemon.settings import Settings
from tickguard.app_processor.forecasting.tubes.manifest import TubeManifest
from tickguard.app_processor.monitors.settings import Settings as MonitorSettings
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.report import verdict
from tickguard.app_processor.stl.specification import _File as Specifications
from tickguard.app_processor.training.recipe import Recipe
from tickguard.hil.campaign.folder import read_plan
from tickguard.hil.campaign.scenario import Scenario
from tickguard.protocol.config.tables import read_toml
from tickguard.protocol.frames import Deframer
from tickguard.protocol.robot.envelope import Envelope

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
TOML = {
    "profile-v1.toml": tickguard.Profile,
    "policy-v1/policy.toml": Manifest,
    "recipe-v1.toml": Recipe,
    "tubes-v1/tubes.toml": TubeManifest,
    "monitor-settings-v1.toml": MonitorSettings,
    "scenario-v1.toml": Scenario,
    "campaign-v1/failures/trial-2.toml": Scenario,
    "specs-v1.toml": Specifications,
    "daemon-v1.toml": Settings,
    "mount-v1.toml": Mount,
}
NEWER = "version: 2 is newer than this release reads .* upgrade tickguard"


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, part in parts for k, v in leaves(part, f"{path}/{key}").items()}


@pytest.fixture
def stored_run(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    shutil.copy(FIXTURES / "summary-v1.json", folder / "summary.json")
    return folder


@pytest.mark.parametrize("name", TOML)
def test_every_value_of_a_stored_file_is_kept(name):
    read = read_toml(FIXTURES / name, TOML[name]).model_dump(mode="json", by_alias=True)
    kept = leaves(read)
    for path, value in leaves(tomllib.loads((FIXTURES / name).read_text())).items():
        assert kept.get(path, kept.get(f"{path}/0")) == value, path  # one unit becomes a list


@pytest.mark.parametrize("name", TOML)
def test_a_newer_file_asks_for_an_upgrade_whatever_keys_it_has(tmp_path, name):
    text = (FIXTURES / name).read_text().replace("version = 1", "novelty = 1\nversion = 2")
    (tmp_path / "new.toml").write_text(text)
    with pytest.raises(tickguard.InputError, match=NEWER):
        read_toml(tmp_path / "new.toml", TOML[name])


def test_a_stored_profile_matches_any_board_that_was_built_with_it_for_this_wire():
    profile = tickguard.load_profile(FIXTURES / "profile-v1.toml")
    assert tuple(Envelope(profile).fingerprint) == (0x255282B0, 0x141313A1)


def test_a_stored_policy_loads_for_a_robot_given_by_its_file(tmp_path):
    joint = "unit = 'deg'\nmin = -90\nmax = 90\nmax_velocity = 90\nmax_acceleration = 900\n"
    joints = [f"[[joint]]\nname = '{n}'\n{joint}max_jerk = 9e4\n" for n in ("shoulder", "elbow")]
    (tmp_path / "arm.toml").write_text("name = 'arm'\n" + "".join(joints))
    assert tickguard.load_policy(FIXTURES / "policy-v1", tmp_path / "arm.toml").rate_hz == 40


def test_a_stored_campaign_keeps_its_whole_plan():
    stored = json.loads((FIXTURES / "campaign-v1" / "campaign.json").read_text())
    read = read_plan(FIXTURES / "campaign-v1").model_dump(mode="json", by_alias=True)
    assert leaves(stored).items() <= leaves(read).items()


def test_a_stored_summary_is_read_and_its_record_still_gives_all_its_keys(stored_run):
    stored = json.loads((FIXTURES / "summary-v1.json").read_text())
    run = tickguard.open_run(stored_run)
    assert leaves(stored).items() <= leaves(run.summary).items()
    assert run.summary["verdict"] == "stopped"
    assert "heartbeats stopped" in str(verdict(run.summary))
    ticks = run.ticks()
    assert (set(ticks.arming), ticks.state[-1], ticks.command.shape[1]) == ({1}, "FAULT", 2)
    again = tickguard.open_run(FIXTURES / "run-v1" / "run.mcap").summary
    assert leaves(stored).keys() <= leaves(again).keys()


@pytest.mark.parametrize(
    ("text", "words"), [('{"version": 2}', NEWER), ('{"version": 1', "damaged"), ("[]", "damaged")]
)
def test_a_summary_that_cannot_be_read_is_refused(stored_run, text, words):
    (stored_run / "summary.json").write_text(text)
    with pytest.raises(tickguard.InputError, match=f"summary.json: {words}"):
        _ = tickguard.open_run(stored_run).summary


@pytest.mark.parametrize("line", (FIXTURES / "wire-v2.txt").read_text().splitlines())
def test_stored_frames_are_still_the_specifications_and_still_decode(line):
    name, data = line.split()
    (frame,) = Deframer().feed(bytes.fromhex(data))
    assert frame.encode() == golden(name) == bytes.fromhex(data)


@pytest.mark.parametrize("line", (FIXTURES / "wire-v1.txt").read_text().splitlines())
def test_frames_of_version_1_are_bad_and_call_for_new_firmware(line):
    deframer = Deframer()
    assert (deframer.feed(bytes.fromhex(line.split()[1])), deframer.bad_frames) == ([], 1)
    assert "version 1 of the wire protocol, not 2: deploy its firmware again" in deframer.mismatch


def test_the_manual_lists_every_fixture():
    listed = re.findall(r"`([\w-]+-v\d+[.\w]*)` \|$", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(listed) == sorted(path.name for path in FIXTURES.glob("*-v[0-9]*"))
