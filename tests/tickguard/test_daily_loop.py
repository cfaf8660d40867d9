"""The guide's own blocks, with fewer episodes and steps."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tickguard.cli import app

GUIDE = (Path(__file__).parents[2] / "docs" / "daily-loop.md").read_text()
SMALL = {"--episodes": 3, "--steps": 150}


@pytest.mark.filterwarnings(
    "ignore:on held-out episodes", "ignore:.*left out", "error:at rest the actions"
)
def test_an_empty_folder_becomes_a_retrained_policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("task.py").write_text(re.search("```python\n(.*?)```", GUIDE, re.DOTALL)[1])
    function, *blocks = re.findall("```sh\n(.*?)```", GUIDE, re.DOTALL)
    sim, facts = re.fullmatch(r'sim\(\) { (.*) "\$@"; }\n', function)[1], {}
    for block in blocks:
        line = re.sub("^sim", sim, block.replace("\\\n", ""))
        line = re.sub(r"(--episodes|--steps) \d+", lambda m: f"{m[1]} {SMALL[m[1]]}", line)
        words = shlex.split(line)
        result = CliRunner().invoke(app, [*words[1:], "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        facts[words[-1]] = json.loads(result.stdout)
    assert facts["demos"]["policies"][0]["successes"] == 3
    assert facts["corrections"]["policies"][0]["takeovers"] > 0
    first, second = facts["first"], facts["second"]
    assert second["examples"] - first["examples"] == second["correction_examples"] > 0
    assert [each["policy"] for each in facts["comparison"]["policies"]] == ["first", "second"]
