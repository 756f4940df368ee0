import csv
import io

from openpyxl import load_workbook

from app.core import spreadsheets

TEXTS = ["=1+1", "+1", "-x", "@SUM(A1)", " =1", "\t=1", "'=1", "a;=1", "a\n=1", 'a;"=1', "plain - text"]


def test_no_csv_cell_is_a_formula_whatever_separator_the_reader_expects():
    text = spreadsheets.to_csv([[each, each] for each in TEXTS]).decode("utf-8-sig")
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
    assert [spreadsheets.unescaped(row[0]) for row in csv.reader(io.StringIO(text))] == TEXTS


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers():
    sheet = load_workbook(io.BytesIO(spreadsheets.to_xlsx({"a/b": [["=1", "x\0y", -2.5]]}))).active
    assert [(cell.value, cell.data_type) for cell in sheet[1]] == [("=1", "s"), ("x y", "s"), (-2.5, "n")]
