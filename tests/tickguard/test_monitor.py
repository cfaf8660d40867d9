"""`tickguard monitor` on arrays and datasets."""

import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tickguard
from tests.command import tickguard as command
from tickguard import InputError
from tickguard.app_processor.monitors import arrays

HOSTILE = "<script>[red]x"


def taps(count, seed=0):
    rng = np.random.default_rng(seed)
    return {"image": rng.integers(100, 120, (count, 4, 4), np.uint8), HOSTILE: rng.random(count)}


def test_the_command_names_the_first_tap_and_plots_it(tmp_path):
    stream = taps(100, 1)
    stream["image"][50:] -= 20
    np.savez(tmp_path / "a.npz", **taps(100))
    np.savez_compressed(tmp_path / "b.npz", **stream)
    flags = ["monitor", "--reference", "a.npz", "--stream", "b.npz"]
    found = json.loads(command(*flags, "--json", "--plot", "p.html", cwd=tmp_path).stdout)
    assert (found["first"], found["cause"], found["alarms"][HOSTILE]) == ("image", "sensor", None)
    assert 50 < found["alarms"]["image"] < 85
    page = (tmp_path / "p.html").read_text()
    assert page.count("<polyline") == 2
    assert "<script>" not in page
    said = command(*flags, "--cause", "image=lighting", cwd=tmp_path).stdout
    assert "Check the lamps" in said
    assert HOSTILE in said
    assert (
        "nothing is overwritten"
        in command(*flags, "--plot", "a.npz", cwd=tmp_path, status=2).stderr
    )


def test_a_clean_stream_has_no_first_and_a_short_reference_is_mentioned():
    with pytest.warns(UserWarning, match="30 episodes run out before the stream's 90"):
        found = tickguard.monitor(taps(30), taps(90, 1))
    assert (found["first"], found["alarms"]) == (None, {"image": None, HOSTILE: None})


@pytest.mark.parametrize(
    ("reference", "stream", "words"),
    [
        (taps(5), taps(5), "a.npz: too few episodes: 5, where at least 20"),
        (taps(20), taps(0), "b.npz: too few episodes: 0"),
        ({}, taps(5), "a.npz: it must hold 1 to 64 named arrays"),
        (taps(20), taps(5) | {"image": np.zeros((5, 16))}, r"'image'.*shape \[16\].*has \[4, 4\]"),
        (taps(20), {"imag": np.zeros(5)}, "'imag': not in the reference; did you mean 'image'"),
        (taps(20), {HOSTILE: np.zeros(5)}, "b.npz: tap 'image': missing"),
        (taps(20) | {"x": np.zeros(21)}, taps(5), "'x': 21 episodes, where 'image' has 20"),
        (taps(20), {"x": [0, 1, np.nan]}, "b.npz: tap 'x': episode 2: it holds NaN"),
        (taps(20), {"x": [0, -1e200]}, "episode 1: it holds a value beyond"),
        (taps(20), {"x": 3.0}, "a row for each episode"),
        (taps(20), {"x": ["a"]}, "real numbers"),
        (taps(20), {"x": [1j]}, "real numbers"),
        (taps(20), {"x": np.array([{}], object)}, "array 'x': it holds pickled objects"),
        (taps(20), {"x": np.zeros(100_001, bool)}, "limit of 100,000 episodes"),
    ],
)
def test_bad_arrays_are_named_with_their_file_and_cause(tmp_path, reference, stream, words):
    np.savez(tmp_path / "a.npz", **reference)
    np.savez(tmp_path / "b.npz", **stream)
    with pytest.raises(InputError, match=words):
        tickguard.monitor(tmp_path / "a.npz", tmp_path / "b.npz")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "conformel"}, "did you mean 'conformal'"),
        ({"false_alarm": float("nan")}, "false-alarm"),
        ({"causes": {"image": "sensr"}}, "did you mean 'sensor'"),
        ({"causes": {"imag": "sensor"}}, "did you mean 'image'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        tickguard.monitor(taps(20), taps(5), **options)


def test_sizes_are_checked_before_memory_is_taken(tmp_path, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match="too short for its shape"):
        arrays.read_npz(tmp_path / "a.npz")
    np.savez_compressed(tmp_path / "b.npz", x=np.zeros(1 << 18))
    monkeypatch.setattr(arrays, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        arrays.read_npz(tmp_path / "b.npz")


def test_a_damaged_file_never_gives_another_error(tmp_path):
    np.savez_compressed(whole := io.BytesIO(), **taps(20))
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        data = bytearray(whole.getvalue())
        data[rng.integers(len(data))] = rng.integers(256)
        (tmp_path / "a.npz").write_bytes(data)
        try:
            arrays.read_npz(tmp_path / "a.npz")
        except InputError:
            refused += 1
    assert refused > 150


def write_dataset(folder, jitter, seed):
    rng = np.random.default_rng(seed)
    (folder / "meta").mkdir(parents=True)
    (folder / "data").mkdir()
    info = {"codebase_version": "v3.0", "fps": 30, "data_path": "data/x.parquet", "features": {}}
    (folder / "meta/info.json").write_text(json.dumps(info))
    actions = (np.linspace(0, 1, 20)[:, None] * rng.normal(size=(30, 1, 2))).reshape(-1, 2)
    columns = {
        "action": actions.tolist(),
        "observation.state": (actions + rng.normal(0, jitter, actions.shape)).tolist(),
        "episode_index": np.arange(30).repeat(20),
    }
    pq.write_table(pa.table(columns), folder / "data/x.parquet")
    return folder


def test_datasets_show_a_worn_joint_sensor(tmp_path):
    old, new = write_dataset(tmp_path / "a", 0.001, 0), write_dataset(tmp_path / "b", 0.005, 1)
    found = tickguard.monitor(old, new)
    assert (found["first"], found["cause"]) == ("state.noise", "sensor")
    assert found["alarms"]["actions"] is None
    with pytest.raises(InputError, match=r"episode 0: row 0, column 'observation\.state': nan"):
        tickguard.monitor(old, write_dataset(tmp_path / "c", np.nan, 2))
