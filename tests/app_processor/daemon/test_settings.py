from pathlib import Path

import pytest
import typer

from tests.command import tickguard
from tickguard.app_processor.daemon.settings import Settings, read_settings
from tickguard.cli import app
from tickguard.protocol.errors import InputError

FIXTURE = Path(__file__).parents[2] / "fixtures" / "daemon-v1.toml"


def test_a_file_of_version_1_reads_as_it_always_has_with_paths_from_its_folder():
    assert read_settings(FIXTURE, {}) == Settings(
        robot="so101",
        policy=str(FIXTURE.parent / "policies/stack"),
        drive=("feetech:/dev/ttyACM0",),
        calibration=(FIXTURE.parent / "follower.json",),
        camera=("front=0", "wrist=/dev/video2"),
        task="stack the red cube on the blue one",
        out=FIXTURE.parent / "record",
        append=True,
        disk_budget_mb=5000,
        policy_memory_mb=3000.5,
        view_port=8765,
    )


def test_flags_override_the_file_and_another_place_replaces_its_drives():
    settings = read_settings(FIXTURE, {"sim": True, "policy": "demo"})
    assert (settings.drive, settings.calibration, settings.policy) == ((), (), "demo")
    assert settings.disk_budget_mb == 5000


def test_every_flag_is_a_key_with_the_same_default():
    flags = typer.main.get_command(app).commands["daemon"].params
    defaults = {flag.name: flag.default or None for flag in flags if flag.name != "config"}
    assert defaults | {"version": 1} == {key: value or None for key, value in Settings()}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version = 2\nnovelty = 1", "version: 2 is newer"),
        ('polcy = "demo"', "did you mean 'policy'"),
        ("disk_budget_mb = 1", "disk_budget_mb: should be greater than or equal to 8"),
        ('camera = "front=0"', "camera: should be a list"),
        ('out = "a\\u0000b"', "out: it holds a NUL"),
        ('out = "~no-such-user/run"', "out: no such home"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_field(tmp_path, text, words):
    (tmp_path / "daemon.toml").write_text(text)
    with pytest.raises(InputError, match=f"daemon.toml: .*{words}"):
        read_settings(tmp_path / "daemon.toml", {})


def test_the_command_reads_the_file_and_bad_input_leaves_nothing(tmp_path):
    (tmp_path / "d.toml").write_text('robot = "so101"\npolicy = "gone"\nsim = true\nout = "run"')
    flags = ["--config", tmp_path / "d.toml", "--socket", tmp_path / "s"]
    error = tickguard("daemon", *flags, status=2).stderr
    assert error.startswith(f"error: {tmp_path / 'gone'}: no such policy folder")
    assert [path.name for path in tmp_path.iterdir()] == ["d.toml"]
