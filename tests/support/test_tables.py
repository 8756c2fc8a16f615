import pandas as pd
import pytest

from battlebayes import InputError
from battlebayes.support.tables import read_table, write_table


def cells_and_results(path):
    return [
        (row.values["cell"], row.values["result"])
        for row in read_table(path, {"moves": ("cell", "result")})[1]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "cell,result\nA1,miss\nB2,hit",
        "\ufeffCell;Result\r\nA1;miss\r\nB2;hit\r\n",
        "cell\tresult\rA1\tmiss\rB2\thit\r",
        'My game, against "Sam\n\nresult , note, CELL\n miss,"a, b", A1\n,,\n\nhit,,B2,\n',
        "cell,result\nA1,miss\ncell,result\nB2,hit\n",
    ],
)
def test_tables_as_people_save_them(write, text):
    assert cells_and_results(write(text)) == [("A1", "miss"), ("B2", "hit")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A1,miss\n", "no header line with the columns cell,result"),
        ("title\ncell,result\n\nA1,miss,oops\n", "line 4: 3 values"),
        ("cell,result,cell\n", "line 1: two columns"),
        ('cell,result,note\nA1,miss,"oops\nB2,hit,\n', "line 2: .*quot"),
        ("cell,result\nA1,d\xe9j\xe0\n".encode("latin-1"), "line 2: not UTF-8"),
    ],
)
def test_bad_tables_name_the_line(write, text, message):
    with pytest.raises(InputError, match=message):
        cells_and_results(write(text))


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(pd.DataFrame({"player": ["=1+1", "hunt+edges"], "gain": [-1, 2]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "player,gain\n'=1+1,-1\nhunt+edges,2\n"


def test_a_column_may_be_titled_in_words(write):
    _, rows = read_table(write("End X;field-width\n1;2\nEND X;Field Width\n"), {"rays": ["end_x"]})
    assert [row.values for row in rows] == [{"end_x": "1", "field_width": "2"}]


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    return path


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    rows = [[None, None], ["Friday", None], ["Cell", "Result"], ["A1", "NA"], [None, None], [7, 0.5]]
    path = workbook(tmp_path / "game.xlsx", notes=[["nothing here"]], game=rows)
    assert cells_and_results(path) == [("A1", "NA"), ("7", "0.5")]
    assert [row.where[-17:] for row in read_table(path, {"moves": ["cell"]})[1]][1] == "sheet game, row 6"
    with pytest.raises(InputError, match="sheet two, row 3: a second table"):
        cells_and_results(workbook(path, one=rows, two=rows))
    path.write_text("cell,result")
    with pytest.raises(InputError, match=r"game\.xlsx: not a readable workbook"):
        cells_and_results(path)


def test_a_frame_reads_as_its_file_does(tmp_path):
    frame = pd.DataFrame({"Cell": pd.Categorical(["A1", "=B2"]), "result": [3, None]}, index=[10, 20])
    assert (
        cells_and_results(frame) == cells_and_results(frame.set_index("Cell")) == [("A1", "3"), ("=B2", "")]
    )
    assert next(read_table(frame, {"moves": ["cell"]})[1]).where == "the DataFrame, row 10"
    write_table(frame, tmp_path / "out.xlsx")
    assert cells_and_results(tmp_path / "out.xlsx") == [("A1", "3"), ("'=B2", "")]


def test_an_accent_is_the_same_however_it_was_typed(write):
    assert cells_and_results(write("cell,result\nZo\u00eb,Zoe\u0308")) == [("Zo\u00eb", "Zo\u00eb")]


def test_a_header_that_nearly_fits_is_told_what_it_lacks(write):
    with pytest.raises(InputError, match="line 2: for moves, the header lacks the column 'result'"):
        cells_and_results(write("My game\ncell;outcome\nA1;miss\n"))
