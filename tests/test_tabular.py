import openpyxl
import pytest

from experiment import tabular
from experiment.errors import Refusal
from experiment.tabular import read_table

CLEAN = [[1, 0.5], [2, -1.25]]


def read(tmp_path, content):
    file = tmp_path / "my table.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(file, ["demo"]).numbers(["demo", "x"]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "demo,x\n1,0.5\n2,-1.25",
        "\ufeffdemo,x\r\n1,0.5\r\n2,-1.25\r\n",
        "demo,x\r1,0.5\r2,-1.25\r",
        "demo;x\n1;0,5\n2;-1,25\n",
        "sep=;\ndemo;x\n1;0,5\n2;−1,250\n",
        'demo,x\n1,"0,5"\n2,"-1,25"\n',
        "demo\tx\n1\t5e-1\n2\t-1.25\n",
        'Demo\n5" of travel, at most\n\ndemo;x\n1;0,5\n2;-1,25\n',
        ",,,,\n,DÉMO ,, X,\n,1,, 0.5 ,\n,,,,\n,2,,-1.25,\n\n",
        "demo,x\n1,0.5\ndemo,x\n2,-1.25\n",
        ",demo,x\n0,1,0.5\n1,2,-1.25\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("demo;x\n1;1,234\n", "line 2, column 'x': '1,234' could mean 1.234 or 1234"),
        ("demo;x\n1;1.234\n", "'1.234' could mean"),
        ("demo;x\n1;0,5\n2;1.234\n", "line 3, column 'x': '1.234' could mean"),
        ('demo,x\n1,0.5\n2,"1,234"\n', "'1,234' could mean"),
        ("demo;x\n1;1.234,5\n", "is not a number"),
        ("demo,x\n1,0,5\n", "line 2, column 3: '5' has no column name"),
        ("title\n\ndemo,X\n1,0.5\n\n2,5 mm\n", "line 6, column 'X': '5 mm' is not a number"),
        ("demo,x\n1,1_0\n", "is not a number"),
        ("demo,x\n1,1e999\n", "is not a number"),
        ("demo,x\n1,NaN\n", "the number is missing"),
        ("demo,x\n1,2\n2", "line 3, column 'x': the number is missing"),
        ('demo,x\n1,"2\n2,3\n', "line 2: unexpected end of data"),
        ("demo,x,x\n1,2,3\n", "two columns are named 'x'"),
        ("demo,y\n1,2\n", "no column 'x'"),
        ("1,2\n", "no column named demo"),
        ("", "no column named demo"),
        ("demo,x\n", "no rows"),
        ("démo,x\n1,2\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(Refusal, match=r"my table\.csv") as error:
        read(tmp_path, content)
    assert message in str(error.value)


def test_oversized_files_are_refused(tmp_path):
    file = tmp_path / "huge.csv"
    with file.open("wb") as stream:
        stream.truncate(tabular.MAX_BYTES + 1)
    with pytest.raises(Refusal, match="too large"):
        read_table(file, ["demo"])
    with pytest.raises(Refusal, match="too large"):
        read(tmp_path, "demo,x" + ",y" * 1000 + "\n1,2\n")


def test_a_workbook_is_searched_for_its_one_table(tmp_path):
    book, file = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["My study"], [], [None, "Demo", "X"], [None, 1, 0.5], [], [None, "2", "-1,25"]]:
        sheet.append(row)
    book.save(file)
    table = read_table(file, ["demo"])
    assert (table.numbers(table.names).tolist(), table.lines) == (CLEAN, [4, 6])

    book.copy_worksheet(sheet)
    book.save(file)
    with pytest.raises(Refusal, match="Data and Data Copy each hold a table"):
        read_table(file, ["demo"])

    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(Refusal, match="not a readable workbook"):
        read_table(file, ["demo"])
