import numpy as np
import pytest
from mcap.writer import Writer

from tests.app_processor.record.synthetic import ARM, make_rows, record, sway
from tickguard.app_processor.record import RunWriter, layout, open_run, scan, summarize
from tickguard.protocol import trace, wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import envelope


@pytest.fixture
def path(tmp_path):
    record(tmp_path, make_rows(3000), [(0, 0, 10, sway([0, 10]), 1.0)], [(0, "start", "")])
    return tmp_path / "run.mcap"


def test_a_record_decodes_with_its_own_scale_when_the_fitting_changes(path, monkeypatch):
    monkeypatch.setattr(envelope, "SPAN", 1 << 26)
    monkeypatch.setattr(envelope, "LOWER", 1 << 25)
    monkeypatch.setattr(envelope, "MAX_WINDOW", 5)
    np.testing.assert_allclose(open_run(path).trace().command, sway(range(3000)), atol=1e-9)


def test_rows_are_read_by_name_after_words_are_added_or_moved(tmp_path, monkeypatch):
    rows, names = make_rows(1500), trace.word_names(2)
    assert len(set(names)) == rows.shape[1]
    assert (names[wire.REFUSALS + 2], names[-1]) == ("REFUSALS+2", "LIMITED.1")
    rows[:, wire.ADMITTED], rows[:, wire.LATENESS] = 5, 77
    older = list(names)
    older[wire.ADMITTED], older[wire.BAD_FRAMES] = "BAD_FRAMES", "ADMITTED"
    older[wire.LATENESS] = "RETIRED"
    with monkeypatch.context() as patch:
        patch.setattr(layout, "word_names", lambda joints: tuple(older))
        record(tmp_path, rows)
    rows[:, [wire.ADMITTED, wire.BAD_FRAMES, wire.LATENESS]] = 0, 5, 0
    np.testing.assert_array_equal(open_run(tmp_path).trace().rows, rows)


def test_a_record_cut_anywhere_gives_the_rows_before_the_cut(path):
    whole, rows, lengths = path.read_bytes(), make_rows(3000), set()
    for size in np.linspace(2000, len(whole) - 1, 40).astype(int):
        path.write_bytes(whole[:size])
        kept = open_run(path).trace().rows
        np.testing.assert_array_equal(kept, rows[: len(kept)])
        lengths.add(len(kept))
    assert lengths == {0, 1000, 2000, 3000}


@pytest.mark.parametrize("cut", [0, 2000])
def test_a_flipped_bit_is_an_error_or_changes_no_row(path, cut):
    whole, rows, refused = path.read_bytes(), make_rows(3000), 0
    whole = whole[: len(whole) - cut]
    generator = np.random.default_rng(1)
    for place in [*range(80), *generator.integers(0, len(whole), 80)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << int(generator.integers(8))
        path.write_bytes(damaged)
        try:
            kept = open_run(path).trace().rows
        except InputError:
            refused += 1
        else:
            np.testing.assert_array_equal(kept, rows[: len(kept)] if cut else rows)
    assert refused > 80


def test_a_newer_record_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(layout, "VERSION", 4)
        record(tmp_path, make_rows(5))
    with pytest.raises(InputError, match="version: 4 is newer"):
        open_run(tmp_path)


def test_what_is_no_run_is_named(tmp_path):
    with pytest.raises(InputError, match="no such run folder"):
        open_run(tmp_path / "absent")
    with pytest.raises(InputError, match=r"holds no run\.mcap"):
        open_run(tmp_path)
    for text in ("", "tick,cmd\n1,2\n"):
        (tmp_path / "run.mcap").write_text(text)
        with pytest.raises(InputError, match="not an MCAP file"):
            open_run(tmp_path)
    foreign = Writer(str(tmp_path / "run.mcap"))
    foreign.start()
    foreign.add_message(foreign.register_channel("/camera", "json", 0), 0, b"{}", 0)
    foreign.finish()
    with pytest.raises(InputError, match="not a record made by tickguard"):
        open_run(tmp_path)


def test_a_chunk_that_unpacks_past_the_limit_is_refused(path):
    head = {"version": "1", "about": "{}"}
    head["scale"] = open_run(path).scale.model_dump_json(by_alias=True, exclude_none=True)
    bomb = Writer(str(path))
    bomb.start()
    bomb.add_metadata(layout.HEAD, head)
    bomb.add_message(bomb.register_channel("/ticks", "json", 0), 0, bytes(17 << 20), 0)
    bomb.finish()
    with pytest.raises(InputError, match="more than 16 MiB"):
        summarize(open_run(path))


@pytest.mark.parametrize("kept_bytes", [0, 3000, 1 << 20])
def test_the_file_is_unpacked_once_as_far_as_what_is_kept_allows(tmp_path, monkeypatch, kept_bytes):
    writer, rows = RunWriter(tmp_path, ARM, {}, background=False), make_rows(9000)
    for tick in range(0, 9000, 250):
        writer.proposal(tick, tick, 10, sway([tick, np.nan if tick == 500 else tick]), 1.0)
        writer.event(tick, "warning", f"at {tick}")
        writer.rows(rows[tick : tick + 250].tobytes())
    writer.finish({})
    monkeypatch.setattr(scan, "KEPT_BYTES", kept_bytes)
    run, brief = open_run(tmp_path).together(), open_run(tmp_path).together(brief=True)
    assert len(run.trace()) == len(brief.trace()) == 9000
    if kept_bytes > 3000:
        monkeypatch.delattr(scan.Messages, "_unpack")
    for messages in (run.events(), run.proposals(), brief.events()):
        assert [message.tick for message in messages] == [*range(0, 9000, 250)]
    [spoiled] = brief.proposals()
    np.testing.assert_array_equal(spoiled.positions, sway([500, np.nan]))


@pytest.mark.parametrize(
    "positions",
    ["7", '{"shoulder":[1]}', '{"shoulder":[1],"elbow":[]}', '{"shoulder":[1],"elbow":[[1]]}'],
)
def test_a_proposal_of_another_shape_is_damage(tmp_path, monkeypatch, positions):
    message = f'{{"tick":0,"start":0,"period":1,"latency_ms":1,"positions":{positions}}}'
    monkeypatch.setattr(layout, "encode_proposal", lambda *_: message.encode())
    with pytest.raises(InputError, match="damaged"):
        record(tmp_path, make_rows(5), [(0, 0, 10, sway([0]), 1.0)])
