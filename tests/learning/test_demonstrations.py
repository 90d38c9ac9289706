import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from experiment.demonstrations import read_demonstrations
from experiment.errors import Refusal


def table(folder, text, **options):
    (folder / "demos.csv").write_text(text, encoding="utf-8")
    return read_demonstrations(folder / "demos.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        "demo,t,x,y\n1,0,0.5,1\n1,2,1.5,3\n2,0,0,0\n2,1,1,1\n",
        "Taught on Monday\n\nDemo;Time (s);x;y\n01;0;0,5;1\n2;0;0;0\n1;2;1,5;3\n2,0;1;1;1\n",
        "Unnamed: 0,demo,x,y,Remarks\n0,1,0.5,1,\n1,1,1.5,3,shaky\n2,2,0,0,\n3,2,1,1,\n",
        "x,demo,y\n0.5,1,1\n1.5,1,3\n0,2,0\n1,2,1\n",
    ],
)
def test_frames_sit_at_each_demonstrations_ends(tmp_path, text):
    file = table(tmp_path, text)
    assert (list(file.demos), file.names) == (["1", "2"], ["x", "y"])
    assert_array_equal(file.first.b, [[0.5, 1], [1.5, 3]])
    assert_array_equal(file.first.A, [np.eye(2)] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("demo,t,x\n1,0,0\n1,2,1\n1,1,2\n", "line 4.*time runs backwards"),
        ("demo,x\n1,0\n1,1\n2,0\n2,1\n1,5\n", "line 6.*starts again"),
        ("demo,x\n1,0\n,1\n", "line 3.*label is missing"),
        ("demo,x\n1,0\n1,1\n2,0\n", "demonstration 2 needs"),
        ("demo,t,x\n1,0,0\n1,0,1\n", "two different times"),
        ("demo,t\n1,0\n1,1\n", "0 coordinates"),
        ("demo,x\n1,0\n1,1e200\n", "line 3.*beyond"),
        ("demo,x,y\n1,0,0 mm\n1,1,5 mm\n", "'0 mm' is not a number"),
        ("demo,x,x\n1,0,0\n1,1,5\n", "both 'x' and 'x'"),
        ("demo,time,x\n1,noon,0\n1,later,5\n", "'noon' is not a time"),
        ("t,x\n0,0\n1,1\n0,0\n1,1\n", "line 4.*--demo-column"),
        ("shot,x\n" + "".join(f"{n // 10},{n % 7}.5\n" for n in range(20)), "--demo-column 'shot'"),
        ("x\n" + "".join(f"{n % 30}.5\n" for n in range(60)), "line 32.*leaps back"),
        (
            "demo,x,y\n" + "".join(f"1,{n}.5,{'' if 5 < n < 12 else 1}\n" for n in range(20)),
            "line 8, column 'y'.*6 of 20",
        ),
    ],
)
def test_bad_tables_are_refused(tmp_path, text, message):
    with pytest.raises(Refusal, match=message):
        table(tmp_path, text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"b": None}, "no array 'b'"),
        ({"demos": np.zeros((5, 2))}, "shape"),
        ({"demos": np.full((3, 5, 2), np.nan)}, r"demos\[0, 0, 0\] is nan"),
        ({"demos": np.array(["a"])}, "real numbers"),
        ({"A": np.ones((3, 1, 2, 2))}, r"A\[0, 0\] is singular"),
        ({"b": np.zeros((2, 1, 2))}, "For P frames"),
        ({"t": np.arange(4)}, "5 rising times"),
    ],
)
def test_bad_archives_are_refused(tmp_path, changes, message):
    sound = {"demos": np.ones((3, 5, 2)), "A": np.tile(np.eye(2), (3, 1, 1, 1)), "b": np.zeros((3, 1, 2))}
    np.savez(tmp_path / "demos.npz", **{k: v for k, v in (sound | changes).items() if v is not None})
    with pytest.raises(Refusal, match=message):
        read_demonstrations(tmp_path / "demos.npz")


def test_choosing_demonstrations(tmp_path):
    file = table(tmp_path, "demo,x\n" + "".join(f"{label},0\n{label},1\n" for label in [0, 1, 2, 3, "a-b"]))
    assert list(file.only("a-b, 1-2").demos) == ["1", "2", "a-b"]
    for selection in ("2-999999999", "3-1", ""):
        with pytest.raises(Refusal, match="has no demonstration"):
            file.only(selection)


def log(header, row, units=""):
    """Two demonstrations of 30 rows at 20 Hz. `row` gives the cells before x and y, from the label and the seconds."""
    rows = (
        f"{row(demo, 100 * demo + n / 20)},{n / 29:.4f},{demo + n**2 / 841:.4f}" for demo in (1, 2) for n in range(30)
    )
    return "\n".join([f"{header},x,y", *[units] * bool(units), *rows])


def stamp(s):
    return f"{1_700_000_000 + int(s)},{round(s % 1 * 1e9)}"


LOGS = {
    "a ROS 2 stamp": log("demo,header.stamp.sec,header.stamp.nanosec,frame_id", lambda d, s: f"{d},{stamp(s)},link0"),
    "bare seconds and nanoseconds": log("run,secs,nsecs,seq", lambda d, s: f"{d},{stamp(s)},{round(s * 20)}"),
    "a stamp that was never set": log("demo,header.stamp,recvTime", lambda d, s: f"{d},0,{s}"),
    "a clock by another name": log("episode_index,when", lambda d, s: f"{d},{1_700_000_000_000 + round(s * 1000)}"),
    "a counter alone": log("Trial Number,packet", lambda d, s: f"{d},{round(s * 20)}"),
    "ISO times with a zone": log(
        "demo,datetime", lambda d, s: f"{d},2026-03-02T10:0{int(s // 60)}:{s % 60:06.3f}+01:00"
    ),
    "a date and a time of day": log("demo,Date,Time", lambda d, s: f"{d},02.03.2026,10:0{int(s // 60)}:{s % 60:06.3f}"),
    "whole seconds": log("demo,timestamp", lambda d, s: f"{d},{int(s)}"),
    "a row of units": log("demo,t", lambda d, s: f"{d},{s}", units="-,s,m,[m]"),
    "a row of dashes for units": log("demo,t", lambda d, s: f"{d},{s}", units="-,-,-,-"),
    "a remark that begins with a number": log("demo,t,room", lambda d, s: f'{d},{s},"21 °C, dry"'),
    "text, empty and subject columns": log("subject,demo,t,mode,spare", lambda d, s: f"7,{d},{s},arm2 free,"),
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_gives_the_same_demonstrations_as_a_clean_table(tmp_path, kind):
    clean, file = table(tmp_path, log("demo,t", lambda d, s: f"{d},{s}")), table(tmp_path, LOGS[kind])
    assert (list(file.demos), file.names) == (["1", "2"], ["x", "y"])
    assert file.clock
    for ours, theirs in zip(file.demos.values(), clean.demos.values(), strict=True):
        assert_array_equal(ours.points, theirs.points)
        assert_allclose(ours.phases, theirs.phases, atol=1e-5)


def test_the_label_and_the_coordinates_can_be_named(tmp_path):
    file = table(tmp_path, log("shot,t,force", lambda d, s: f"{d},{s},0.5"), demo_column="Shot", columns="y,x")
    assert (list(file.demos), file.names, file.left_out) == (["1", "2"], ["y", "x"], ["force"])


def test_a_dropped_sample_is_named_and_keeps_its_time(tmp_path):
    file = table(tmp_path, "demo,t,x\n1,0,0\n1,1,NaN\n1,2,4\n1,,5\n1,4,6\n")
    assert (file.first.times.tolist(), file.row_times["1"].tolist()) == ([0, 2, 4], [0, 1, 2, 3, 4])
    assert "line 3, 5: a number is missing" in file.warnings[0]


def test_a_folder_holds_one_demonstration_in_each_file(tmp_path):
    files = {
        "take10.csv": "y,x,t\n1,0,0\n3,2,1",
        "take2.csv": "t,x,y\n0,0,1\n1,2,3",
        "README.txt": "Hi",
        "._take2.csv": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    file = read_demonstrations(tmp_path)
    assert (list(file.demos), list(file.only("10").demos)) == (["take2", "take10"], ["take10"])
    assert_array_equal(*(demo.points for demo in file.demos.values()))
    (tmp_path / "the paths.csv").write_text("demo,step,x,y\na,0,0,1\na,1,2,3")
    with pytest.raises(Refusal, match=r"the paths\.csv has the columns step"):
        read_demonstrations(tmp_path)
