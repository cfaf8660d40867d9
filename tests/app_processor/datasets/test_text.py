import numpy as np
import pytest

from tickguard.app_processor.datasets import read_motion, recording, text
from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import read_profile

CLEAN = "time,elbow,shoulder\n0.0,0.5,-1.25\n0.1,0.75,-1.0\n0.2,1.0,3.5\n"
EXPECTED = [[-1.25, 0.5], [-1.0, 0.75], [3.5, 1.0]]
SAVED_AS = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "numpy savetxt": "# " + CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "capitals": CLEAN.upper(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Run 7: elbow and shoulder over time,,\nelbow,shoulder\n\n" + CLEAN,
    "title of the same words": "shoulder elbow time of run 7\n" + CLEAN,
    "comment": CLEAN + "# end\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "index column": ",time,elbow,shoulder\n0,0,.5,-1.25\n1,.1,.75,-1\n2,.2,1,35e-1\n",
    "pos suffix": CLEAN.replace("elbow", "elbow.pos").replace("time", "timestamp"),
    "list marks": CLEAN.replace(",e", ",- e").replace(",s", ",- s"),
}


@pytest.fixture
def read(tmp_path, arm):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_motion(path, arm("shoulder", "elbow"), **options)

    return read


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_unclamped_motion(read, form):
    motion = read(SAVED_AS[form])
    assert (motion.rate_hz, motion.positions.tolist(), motion.warnings) == (10, EXPECTED, ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("0,1,2\n1,2,3\n", "no header"),
        ("time,elbow,shoulder\n", "at least 2 samples, not 0"),
        (CLEAN.replace("0.75", ""), "row 3, column 'elbow': the cell is empty"),
        (CLEAN.replace(",3.5", ""), "row 4, column 'shoulder': the cell is empty"),
        ("\n" + CLEAN.replace("0.75", "NaN"), "row 4, column 'elbow': nan is not a finite"),
        (CLEAN.replace("0.1", "inf"), "row 3, column 'time': inf is not a finite"),
        (CLEAN.replace("0.75", "n/a"), "row 3, column 'elbow': 'n/a' is not a number"),
        (CLEAN.replace("0.1", "#DIV/0!"), "row 3, column 'time': '#DIV/0!' is not a number"),
        (CLEAN.replace("0.2,", "0.05,"), "row 4, column 'time': time goes backward"),
        (CLEAN.replace("0.2,", "0.1,"), "row 4, column 'time': time stands still"),
        (CLEAN.replace(".", ","), "row 2: 6 cells, but the header has 3"),
        (CLEAN.replace("elbow", "elbw"), "joint 'elbow' .did you mean 'elbw'"),
        ("time,a,b\n0,1,2\n", "joint 'shoulder' .it has time, a, b.; name one .* --columns"),
        ("time,elbow,Elbow.pos,shoulder\n", "'elbow' could be 'elbow' .* and 'Elbow.pos'"),
        ("time,elbow,shoulder,Time\n", "2 columns are named 'time'"),
        (CLEAN.replace("time", "frame"), "no column 'time' .* --rate"),
        ("time,elbow,shoulder\n0,0,0\n33,0,0\n66,0,0\n", "33 s apart.* must be in seconds"),
        ("time,elbow,shoulder\n0,0,0\n.1,0,0\n.2,0,0\n1e9,0,0\n", "limit of 2,000,000 samples"),
        ("time;elbow;shoulder\n0;1,5;0\n1;1.250;0\n", "row 3.* different decimal marks"),
        ("time\telbow\tshoulder\n0\t1,250\t0\n1\t900\t0\n", "row 2.* decimals or thousands"),
        ("time;elbow;shoulder\n0;1.250;0\n1;900;0\n", "row 2.* point .* decimals or thousands"),
        (CLEAN.replace("0.75", '"1,000.75"'), "row 3.* without thousands separators"),
        (CLEAN + "End of log\n", "row 5, column 'time': 'End of log' is not a number"),
        ('t,elbow,shoulder,note\n0,0,0,\n1,0,0,"oops\n2,1,1,\n', "check its quotation marks"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param("x" * 100_000, "row 1: longer than the limit", id="long line"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"log.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "--rate: 0 is outside"),
        ({"rate": float("nan")}, "--rate: nan is outside"),
        ({"units": "degs"}, "--units: .*did you mean 'deg'"),
        ({"units": "mm"}, "--units: joint 'shoulder' is in rad"),
        ({"units": "rad,rad,rad"}, "3 units for 2 joints"),
        ({"columns": ["elbow"]}, "1 names for 2 joints"),
        ({"columns": ["elbow", "shulder"]}, "no column 'shulder' .did you mean 'shoulder'"),
        ({"episode": 3}, "holds one episode"),
    ],
)
def test_a_bad_option_is_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


def test_size_limits_hold(read, monkeypatch):
    monkeypatch.setattr(recording, "MAX_SAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2 samples"):
        read(CLEAN)
    monkeypatch.setattr(text, "MAX_LINES", 3)
    with pytest.raises(InputError, match="limit of 3 lines"):
        read(CLEAN.replace("0.75", "never parsed"))
    monkeypatch.setattr(text, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(CLEAN)


def test_a_workbook_is_told_from_text(tmp_path, arm):
    (tmp_path / "log.XLSX").write_bytes(b"PK\x03\x04\xee")
    with pytest.raises(InputError, match="a spreadsheet's own file; save it as CSV"):
        read_motion(tmp_path / "log.XLSX", arm("elbow"))


def test_a_rate_replaces_the_time_stamps(read):
    motion = read(CLEAN.replace("0.2,", "noon,"), rate=25)
    assert (motion.rate_hz, motion.positions.tolist()) == (25, EXPECTED)


def test_chosen_columns_go_in_order_and_settle_an_ambiguity(read):
    motion = read("t,elbow,elbow.pos\n0,1,2\n.5,1,2\n", columns=["elbow.pos", "elbow"])
    assert motion.positions.tolist() == [[2, 1], [2, 1]]


def test_each_joint_may_have_its_own_unit(read):
    motion = read("t,shoulder,elbow\n0,90,50\n.5,-45,-100\n", units="DEG, normalized")
    np.testing.assert_allclose(motion.positions, [[np.pi / 2, 1], [-np.pi / 4, -2]])


def test_a_real_regular_recording_is_untouched(shared):
    folder = shared / "data/so101_teleop"
    motion = read_motion(folder / "episode0.csv", read_profile(folder / "robot.toml"))
    raw = np.loadtxt(folder / "episode0.csv", delimiter=",", skiprows=1)
    assert (motion.rate_hz, motion.warnings) == (30, ())
    np.testing.assert_array_equal(motion.positions, raw[:, 1:])


def test_a_real_rtde_recording_is_untouched(shared, arm):
    path = shared / "data/csv_ur_rtde/robot_data.csv"
    motion = read_motion(path, arm(*"abcdef"), columns=[f"actual_q_{i}" for i in range(6)])
    assert motion.rate_hz == 10
    np.testing.assert_array_equal(motion.positions, np.loadtxt(path, skiprows=1)[:, 31:37])


@pytest.mark.parametrize(
    ("file", "joints", "rate"),
    [
        ("csv_so101_circle/circle.csv", [f"target_{i}" for i in range(1, 7)], 59.1),
        ("csv_tiago/tiago_position.csv", ["torso_lift_joint", "arm_1_joint", "arm_2_joint"], 100),
    ],
)
def test_a_real_jittered_recording_keeps_its_path_and_length(shared, arm, file, joints, rate):
    motion = read_motion(shared / "data" / file, arm(*joints))
    raw = np.loadtxt(shared / "data" / file, delimiter=",", skiprows=1)
    times = raw[0, 0] + np.arange(len(motion.positions)) / motion.rate_hz
    assert motion.rate_hz == pytest.approx(rate, abs=0.1)
    assert times[-1] == pytest.approx(raw[-1, 0])
    assert "resampled" in motion.warnings[0]
    for ours, column in zip(motion.positions.T, raw.T[1:], strict=False):
        error = np.abs(ours - np.interp(times, raw[:, 0], column)).max()
        assert error <= 0.2 * np.abs(np.diff(column)).max()


@pytest.mark.parametrize(("separator", "mark"), [",.", ";.", ";,", "\t,", " ."])
def test_plain_lines_read_in_batches_as_they_do_cell_by_cell(
    tmp_path, monkeypatch, separator, mark
):
    random, path, plain, fast = np.random.default_rng(0), tmp_path / "log.csv", text._plain, []
    odd = [
        "",
        " ",
        "#",
        "#N/A",
        "1,5",
        "1.5",
        "1,234",
        "1.234",
        '"2"',
        '"a\nb"',
        "nan",
        "1_0",
        "\n",
    ]
    odd += ["x", "1e3", "\N{MINUS SIGN}1", separator, "0x1", "\t", "1 2", "\n" * 3]

    def read(batches):
        monkeypatch.setattr(text, "_plain", batches)
        try:
            found = text.read_text(path, ColumnSelector(("elbow",)), timed=True)
        except InputError as error:
            return str(error)
        return found.values.tolist(), found.times.tolist(), found.rows.tolist()

    monkeypatch.setattr(text, "BATCH_LINES", 3)
    for _ in range(300):
        numbers = random.normal(size=(12, 4)).round(random.integers(5))
        rows = [[f"{x:g}".replace(".", mark) for x in row] for row in numbers]
        for _ in range(random.integers(3)):
            rows[random.integers(12)][random.integers(4)] = random.choice(odd)
        rows.insert(0, ["count", "time", "elbow", "note"])
        rows.insert(random.integers(40), rows[0])
        path.write_text("".join(separator.join(row) + "\n" for row in rows), "utf-8")
        assert read(lambda *given: fast.append(plain(*given)) or fast[-1]) == read(lambda *_: None)
    assert sum(batch is not None for batch in fast) > 100
