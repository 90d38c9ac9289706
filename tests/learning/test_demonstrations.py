import numpy as np
import pytest
from numpy.testing import assert_array_equal

from experiment.demonstrations import read_demonstrations
from experiment.errors import Refusal


def table(folder, text):
    (folder / "demos.csv").write_text(text, encoding="utf-8")
    return read_demonstrations(folder / "demos.csv")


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
