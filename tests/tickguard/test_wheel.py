"""The built package, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build_wheel(source, out, *flags):
    build = [sys.executable, "-m", "build", "--no-isolation", *flags, "-o", out, source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = out.glob("*.whl")
    return zipfile.ZipFile(wheel)


def test_a_checkout_without_links_runs_and_builds_the_same_package(tmp_path):
    """As Git makes it on Windows, with core.symlinks=false."""
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "tickguard", checkout / "tickguard", symlinks=True)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, checkout)
    for link in [path for path in (checkout / "tickguard").iterdir() if path.is_symlink()]:
        shutil.copytree(ROOT / link.name, checkout / link.name)
        link.unlink()
        link.write_text(f"../{link.name}")
    with (
        build_wheel(ROOT, tmp_path / "linked", "--wheel") as linked,
        build_wheel(checkout, tmp_path / "unlinked", "--wheel") as unlinked,
    ):
        assert sorted(unlinked.namelist()) == sorted(linked.namelist())
    run = [sys.executable, "-c", "import tickguard.protocol as it; print(it.__file__)"]
    assert subprocess.check_output(run, cwd=checkout, text=True).startswith(str(checkout))


def test_a_wheel_made_from_the_sdist_has_one_name_and_runs_without_a_compiler(tmp_path):
    with build_wheel(ROOT, tmp_path) as archive:
        archive.extractall(tmp_path / "site")
        assert max(entry.file_size for entry in archive.infolist()) < 3_000_000
    names = [path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"]
    assert names == ["tickguard"]
    (tmp_path / "hil").mkdir()
    for name in ("protocol.py", "hil/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('a file of the user was imported')")
    code = (
        "import sys; sys.modules['ziglang'] = None;"
        "import tickguard, tickguard.cli; assert 'site' in tickguard.__file__;"
        "sys.argv[1:] = 'demo --seconds 1 --virtual-time --json'.split(); tickguard.cli.main()"
    )
    alone = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PATH": ""}
    run = [sys.executable, "-c", code]
    done = subprocess.run(run, cwd=tmp_path, env=alone, capture_output=True, check=True)
    assert json.loads(done.stdout)["chunks_admitted"] > 5
