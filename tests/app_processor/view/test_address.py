import stat

import pytest

from tickguard.app_processor.daemon.view.address import listen, listen_as_before


def address(kept, port=0):
    listener, found = listen_as_before(port, kept)
    listener.close()
    return found


def test_it_is_kept_for_its_owner_alone(tmp_path):
    assert address(tmp_path / "view") == address(tmp_path / "view")
    assert stat.S_IMODE((tmp_path / "view").stat().st_mode) == 0o600


def test_a_port_that_is_taken_costs_the_key(tmp_path):
    taken, first = listen_as_before(0, tmp_path / "view")
    with taken:
        second = address(tmp_path / "view")
    assert second.partition("#")[2] != first.partition("#")[2]
    assert address(tmp_path / "view") == second


@pytest.mark.parametrize(("mode", "notes"), [(0o644, ""), (0o600, " is where it was")])
def test_a_file_that_others_can_read_or_that_is_not_ours_is_left_alone(tmp_path, mode, notes):
    listener, known = listen(0)
    listener.close()
    (tmp_path / "view").write_text(known + notes)
    (tmp_path / "view").chmod(mode)
    assert address(tmp_path / "view") != known
    assert (tmp_path / "view").read_text() == known + notes
