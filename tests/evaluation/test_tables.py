import contextlib
import csv
import datetime
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruledsl.corpus.formats.tables import parse_table, read_table
from ruledsl.errors import RuledslError, RuledslWarning

COLUMNS = ["sentence", "subject", "object"]
ROWS = [
    ('"Zinc" helps, say Müller; others doubt it.', "Zinc", "007"),
    ('A 5" nail is "long".', "nail", "NA"),
    ("Nothing here.", "", ""),
]


def saved(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def plain(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def cells(path, **options):
    return read_table(path, COLUMNS, **options).drop("line").rows()


TABLE = [COLUMNS, *ROWS]
MESSY = [["My labels, May"], [], ["Note", " OBJECT", "Subject ", "Sentence"], [], ["", "", "", ""]]
MESSY += [["seen", *reversed(row)] for row in ROWS]
FILES = {
    "plain.tsv": plain(TABLE),
    "short-rows.tsv": plain(TABLE).replace("\t\t", ""),
    "quoted.tsv": saved(TABLE, delimiter="\t"),
    "all-quoted.tsv": saved(TABLE, delimiter="\t", quoting=csv.QUOTE_ALL),
    "comma.csv": saved(TABLE),
    "semicolon.csv": "sep=;\n" + saved(TABLE, delimiter=";"),
    "bom.csv": "\ufeff" + saved(TABLE),
    "spaces.tsv": plain(TABLE).replace(" ", "\u00a0 "),
    "fenced.csv": f"```csv\n{saved(TABLE)}```\n",
    "mac.csv": saved(TABLE, lineterminator="\r"),
    "two-files.csv": saved(TABLE[:2]) + saved([COLUMNS, *ROWS[1:]]),
    "messy.csv": saved(MESSY),
    "messy.tsv": plain(MESSY),
    "packed.tsv.gz": gzip.compress(plain(TABLE).encode()),
    "book.xlsx": workbook(notes=[["about"]], labels=MESSY),
    "lines.jsonl": "# labels\n"
    + "\n\n".join(
        json.dumps({name.title(): cell or None for name, cell in zip(COLUMNS, row, strict=True)})
        for row in ROWS
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_table_reads_the_same(write, name):
    assert cells(write(name, FILES[name])) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [('"It opens here.', "a", "b"), ("Middle.", "c", "d"), ('It closes here."', "e", "f")],
        [('"Never closed.', "a", "b"), ("Next.", "c", "d")],
        [('"Whole."', "a", "b"), ('Has "marks" too.', "c", "d")],
        [('"Open', "a", 'close"')],
    ],
)
def test_quote_marks_of_an_unquoted_tsv_stay_text(write, rows):
    assert cells(write("a.tsv", plain([COLUMNS, *rows]))) == rows


@pytest.mark.parametrize("delimiter", "\t,;")
def test_lines_count_titles_blanks_and_breaks_inside_cells(write, delimiter):
    text = saved([["title"], COLUMNS, ["a\nb", "c", "d"], [], ["e", "f", "g"]], delimiter=delimiter)
    assert read_table(write("a.csv", text), COLUMNS).rows() == [("a b", "c", "d", 3), ("e", "f", "g", 6)]


def test_a_workbook_gives_its_row_numbers_and_numbers_as_text(write):
    path = write("a.xlsx", workbook(one=[[], [], [None, "rules", "ratio"], [None, 7, 0.25]]))
    assert read_table(path, ["rules", "ratio"]).rows() == [("7", "0.25", 4)]


def test_a_stray_cell_in_a_far_corner_is_refused(write):
    book = openpyxl.load_workbook(io.BytesIO(workbook(one=TABLE)))
    book["one"]["XFD1048576"] = "x"
    book.save(path := write("a.xlsx", ""))
    with pytest.raises(RuledslError, match="column XFD and row 1048576"):
        cells(path)


def test_a_second_sheet_of_labels_is_reported(write):
    with pytest.warns(RuledslWarning, match="only the sheet `one` is read, not `two`"):
        assert cells(write("a.xlsx", workbook(one=TABLE, two=TABLE))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "rules,ratio\n{r1, r2},0.5\n",
        'rules,ratio\n"{r1, r2}",0.5\n',
        'rules,ratio\n{r1, r2},"0.5"\n',
        "ratio;rules\n0.5;{r1, r2}\n",
    ],
)
def test_a_braced_set_is_one_cell(write, text):
    assert read_table(write("a.csv", text), ["rules", "ratio"]).rows() == [("{r1, r2}", "0.5", 2)]


def test_json_lists_and_numbers_become_text(write):
    path = write("a.jsonl", '{"rules": ["r1", "r2"], "ratio": 0.50, "other": {"a": 1}}')
    assert read_table(path, ["rules", "ratio"], optional=["note"]).rows() == [("r1, r2", "0.50", "", 1)]


def test_one_column_keeps_its_commas(write):
    assert read_table(write("a.csv", 'Term\nParis, Texas\n"a, b"\n'), ["term"])["term"].to_list() == [
        "Paris, Texas",
        "a, b",
    ]


def test_other_encodings_need_the_flag(write):
    path = write("a.tsv", plain(TABLE).encode("utf-16"))
    assert cells(path, encoding="utf-16") == ROWS
    with pytest.raises(RuledslError, match="--encoding"):
        cells(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a: no header row"),
        ("sentence,subject,objet\n", "a:1: no column is named `object`; there are sentence, subject, objet"),
        ("sentence,subject,object,Subject\n", "a:1: two columns are named `subject`"),
        ("sentence,subject,object\nYes, it is.,a,b\n", "a:2: this row has 4 cells"),
        ('sentence,subject,object\na,b,c\n"Open,a,b\nd,e,f\n', "a:3: a cell's opening quote"),
        ('{"sentence": "a", "subject": "b"}', "a:1: no column is named `object`"),
        ('{"sentence": "a"}\n{"sentence": ', "a:2: this line is not a valid JSON object"),
        ('{"sentence": "a"}\n[1]', "a:2: this line is not a valid JSON object"),
        ('{"sentence": "\\ud800"}', "a:1: this line is not a valid JSON object"),
        ('{"sentence": {"text": "a"}}', "a:1: `sentence` is not a string"),
        ('[{"sentence": "a"}]', "one whole object on each line"),
        (b"PK\x03\x04 cut short", "a: this is not a readable workbook"),
    ],
)
def test_a_broken_table_names_its_line_and_cause(write, content, message):
    with pytest.raises(RuledslError, match=message):
        cells(write("a", content))


CELL = st.text('ab ,;"\n{}é', max_size=6).map(lambda text: f"x{text}y")


@given(st.lists(st.tuples(CELL, CELL, CELL), max_size=4), st.sampled_from("\t,;"))
def test_what_the_csv_module_writes_comes_back(rows, delimiter):
    data = saved([COLUMNS, *rows], delimiter=delimiter).encode()
    spaced = [tuple(" ".join(cell.split()) for cell in row) for row in rows]
    assert parse_table(data, "a", COLUMNS, None).drop("line").rows() == spaced


@settings(max_examples=200)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 300), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(name, at, cut, junk):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    with contextlib.suppress(RuledslError):
        table = parse_table(data[:at] + junk + data[at + cut :], name, COLUMNS, None)
        assert table.columns == [*COLUMNS, "line"]
        assert not any(table.null_count().row(0))


def test_the_public_domain_tables_split_at_every_tab(data):
    for path in (data / "domains").glob("*.tsv"):
        header, *rows = (line.split("\t") for line in path.read_text("utf-8").strip().split("\n"))
        assert read_table(path, header).drop("line").rows() == [
            tuple(" ".join(c.split()) for c in row) for row in rows
        ]


def formatted(name, value, code):
    book = openpyxl.Workbook()
    book.active.append([name])
    book.active.append([value])
    book.active["A2"].number_format = code
    book.save(stream := io.BytesIO())
    return parse_table(stream.getvalue(), "a", [name], None)[name].item()


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0%", "13%"),
        (3400, '"$"#,##0', "$3,400"),
        (3400, "#,##0.00\\ [$€-407]", "3,400.00 €"),
        (-2.5, "0.00_);[Red](0.00)", "(2.50)"),
        (7, "000", "007"),
        (-1234.5, "#,##0.0#", "-1,234.5"),
        (2_500_000, '0,, "million"', "3 million"),
        (1200, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$1,200"),
        (12000, "0.00E+00", "12000"),
        (datetime.datetime(2024, 3, 5, 9, 7), "ddd d mmm yy, hh:mm", "Tue 5 Mar 24, 09:07"),
        (123456789012, "General", "123456789012"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (datetime.date(2024, 3, 5), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 5, 2024"),
        (datetime.date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (datetime.time(10, 30), "h:mm AM/PM", "10:30 AM"),
        (datetime.timedelta(hours=36), "[h]:mm", "36:00"),
        ("a_x000D_b", "General", "a b"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, code, shown):
    assert formatted("object", value, code) == shown


@pytest.mark.parametrize("name", ["ratio", "confidence"])
def test_a_format_does_not_round_a_measure(name):
    assert formatted(name, 0.12345, "0%") == "0.12345"
