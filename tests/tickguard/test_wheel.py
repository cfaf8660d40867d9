"""The built package, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_made_from_the_sdist_has_one_name_and_runs_beside_a_users_own_modules(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert max(entry.file_size for entry in archive.infolist()) < 3_000_000
    names = [path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"]
    assert names == ["tickguard"]
    (tmp_path / "hil").mkdir()
    for name in ("protocol.py", "hil/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('a file of the user was imported')")
    code = (
        "import tickguard, tickguard.cli, sys; assert 'site' in tickguard.__file__;"
        "sys.argv[1:] = 'demo --seconds 1 --virtual-time --json'.split(); tickguard.cli.main()"
    )
    alone = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = [sys.executable, "-c", code]
    done = subprocess.run(run, cwd=tmp_path, env=alone, capture_output=True, check=True)
    assert json.loads(done.stdout)["chunks_admitted"] > 5
