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
