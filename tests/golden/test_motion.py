import json

import pytest

from tests.golden.cases import CASES, PINNED


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_motion_is_as_pinned(name, tmp_path):
    assert CASES[name](tmp_path / "run") == json.loads(PINNED.read_text())[name]
