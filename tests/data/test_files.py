import csv
import gzip
import io
import json
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from vadtm import Corpus, VadtmError
from vadtm.data import text_files

HEADER = ["id", "date", "text"]
ROWS = [
    ["007", "2021-02-25", 'Glaciers retreat, "rivers" swell;\nvalleys flood'],
    ["008", "2019-11-01", "Orchards bloom early in Málaga"],
    ["009", "2020-06-30", "Ferries cross the strait"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
WORDS = [
    ["glaciers", "retreat", "rivers", "swell", "valleys", "flood"],
    ["orchards", "bloom", "early", "málaga"],
    ["ferries", "cross", "strait"],
]


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def assert_is_the_clean_table(corpus):
    assert corpus.token_sample(100) == WORDS
    assert corpus.times.astype("M8[D]").astype(str).tolist() == [row[1] for row in ROWS]
    assert corpus.columns["id"] == ["007", "008", "009"]


FORMS = {
    "plain.csv": delimited().encode(),
    "semicolons.csv": delimited(delimiter=";").encode(),
    "tabs.tsv": delimited(delimiter="\t").encode(),
    "pipes.txt": delimited(delimiter="|").encode(),
    "all quoted.tsv": delimited(delimiter="\t", quoting=csv.QUOTE_ALL).encode(),
    "old mac.csv": delimited(lineterminator="\r").encode(),
    "marked.csv": delimited().encode("utf-8-sig"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "titled.csv": delimited(
        [["News, 2021", "", ""], [], HEADER, ROWS[0], [""] * 3, *ROWS[1:]]
    ).encode(),
    "sep.csv": ("sep=;\n" + delimited(delimiter=";")).encode(),
    "padded.csv": delimited([["", *row, "", ""] for row in (HEADER, *ROWS)]).encode(),
    "shouting.csv": delimited([["id", " DATE ", "Full Text"], *ROWS]).encode(),
    "other names.csv": delimited([["Export"], ["id", "when", "story"], *ROWS]).encode(),
    "数据 [1],a=b.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"count": 3, "items": RECORDS}).encode(),
    "columns.json": pd.DataFrame(RECORDS).to_json().encode(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split").encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_way_of_saving_gives_the_same_corpus(name, write):
    assert_is_the_clean_table(Corpus.read(write(name, FORMS[name])))


@pytest.mark.parametrize("name", ["plain.csv", "unicode.txt", "lines.jsonl", "array.json"])
def test_chunks_may_end_anywhere(name, write, monkeypatch):
    monkeypatch.setattr(text_files, "_CHUNK_BYTES", 7)
    assert_is_the_clean_table(Corpus.read(write(name, FORMS[name])))


def test_frames_and_parquet(tmp_path):
    typed = pl.DataFrame(RECORDS).with_columns(pl.col("date").str.to_date())
    typed.write_parquet(tmp_path / "a[1].parquet")
    indexed = pd.DataFrame(RECORDS).astype({"date": "datetime64[ns]"}).set_index("date")
    for source in (typed, typed.lazy(), pd.DataFrame(RECORDS), indexed, tmp_path / "a[1].parquet"):
        assert_is_the_clean_table(Corpus.read(source))


def test_workbook_with_notes_a_title_and_real_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Collected in spring")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Clippings")
        sheet.write_row(2, 1, HEADER)
        for place, (number, day, text) in enumerate(ROWS):
            sheet.write_row(3 + 2 * place, 1, [number, date.fromisoformat(day), text])
    assert_is_the_clean_table(Corpus.read(tmp_path / "book.xlsx"))
    with pytest.raises(VadtmError, match=r"data\.sheet.*'Notes', 'Data'"):
        Corpus.read(tmp_path / "book.xlsx", sheet="Other")


def test_several_files_in_natural_order(write, tmp_path):
    write("part2.csv", delimited([HEADER, *ROWS[:2]]))
    write("part10.csv", delimited([["TEXT", "Date", "id"], ROWS[2][::-1]], delimiter=";"))
    assert_is_the_clean_table(Corpus.read(tmp_path / "part*.csv"))
    write("readme.txt", "About these files")
    corpus = Corpus.read(tmp_path)
    assert_is_the_clean_table(corpus)
    assert "readme.txt" in corpus.describe()


@pytest.mark.parametrize(
    ("names", "days"),
    [
        (["2019-03-05 a.txt", "b_20200607.txt"], ["2019-03-05", "2020-06-07"]),
        (["2019/1234.txt", "2020/1500.txt"], ["2019-01-01", "2020-01-01"]),
        (["2019/03/a.txt", "2019/11/a.txt"], ["2019-03-01", "2019-11-01"]),
        (["2019_11.txt", "2020_37.txt"], ["2019-01-01", "2020-01-01"]),
        (["a 25.02.2021.md", "b 01.03.2021.md"], ["2021-02-25", "2021-03-01"]),
    ],
)
def test_folder_of_text_files(names, days, write, tmp_path):
    for name, row in zip(names, ROWS, strict=False):
        write(f"texts/{name}", "\t" + row[2])
    write("texts/.hidden.txt", "Not a document")
    corpus = Corpus.read(tmp_path / "texts")
    assert corpus.times.astype("M8[D]").astype(str).tolist() == days
    assert all(map(str.endswith, names, corpus.columns["file"]))
    assert corpus.token_sample(100) == WORDS[:2]


def test_web_of_science_tabs_never_quote(write):
    rows = [
        'J\t"Open quote\tGlaciers retreat\t2019\t2024-05-01\t',
        'J\tA width of 3"\tOrchards bloom\t2020\t2024-05-01\t',
        "J\tUndated\tFerries cross\t\t2024-05-01\t",
    ]
    corpus = Corpus.read(
        write("savedrecs.txt", "\n".join(["PT\tTI\tAB\tPY\tDA", *rows]), "utf-8-sig")
    )
    assert corpus.columns["TI"] == ['"Open quote', 'A width of 3"', "Undated"]
    assert corpus.left_out.tolist() == ["", "", "no date"]
    assert "text: AB; time: PY" in corpus.describe()


@pytest.mark.parametrize(
    "content",
    [
        "FN Index\nVR 1.0\nPT J\nAB Glaciers\n   retreat\nPY 2019\nER\n\n"
        "PT J\nAB Orchards\nPY 2020\nER\nEF",
        "TY  - JOUR\nAB  - Glaciers retreat\nPY  - 2019\nER  -\n"
        "TY  - JOUR\nAB  - Orchards\nPY  - 2020\nER  -",
    ],
)
def test_tagged_exports(content, write):
    corpus = Corpus.read(write("export.txt", content))
    assert corpus.token_sample(10) == [["glaciers", "retreat"], ["orchards"]]
    assert corpus.slices == ["2019", "2020"]


def test_scopus_with_title_and_abstract(write):
    rows = [
        ["Title", "Year", "Abstract", "Conference date"],
        ["Ice", "2019", "Glaciers retreat. © 2019 Example Press Ltd.", "3 May 2018"],
        ["Fruit", "2020", "[No abstract available]", ""],
    ]
    path = write("scopus.csv", delimited(rows), "utf-8-sig")
    assert Corpus.read(path).left_out.tolist() == ["", "no text"]
    both = Corpus.read(path, text=["title", "ABSTRACT"])
    assert both.token_sample(10) == [["ice", "glaciers", "retreat"], ["fruit"]]
    assert list(both.columns) == ["Year", "Conference date"]


def test_encoding_is_named_not_guessed(write):
    path = write("latin.csv", delimited(), "cp1252")
    with pytest.raises(VadtmError, match=r"line 4 .*data\.encoding"):
        Corpus.read(path)
    assert_is_the_clean_table(Corpus.read(path, encoding="cp1252"))
    chinese = write("gbk.csv", "题名,年,摘要\n甲,2019,保护湿地和森林\n", "gbk")
    assert Corpus.read(chinese, encoding="gbk").token_sample(9) == [["保护", "湿地", "森林"]]


def test_json_values_stay_as_typed(write):
    line = '{"id": 12345678901234567890123, "year": 2021.0, "user": {"n": null}, '
    line += '"text": "Ice \\ud83d"}'
    corpus = Corpus.read(write("a.jsonl", line))
    assert corpus.columns == {"id": ["12345678901234567890123"], "year": ["2021.0"], "user.n": [""]}


def test_a_date_is_preferred_to_its_year(write):
    rows = [["year", *HEADER], *([row[1][:4], *row] for row in ROWS)]
    assert_is_the_clean_table(Corpus.read(write("a.csv", delimited(rows))))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "date,text\n", "no rows"),
        ("a.csv", "date,text\n2020,Ice\n2021,Ice, snow\n", "line 3: 3 cells under 2"),
        ("a.csv", 'date,text\n2020,"Ice\n2021,Snow\n', "line 2.*double quotes"),
        ("a.csv", "2020,Ice melts in the sun\n2021,Snow falls on the hills\n", "column names"),
        ("a.csv", "date,text,body\n2020,Ice,Snow\n", r"'text' or 'body'.*data\.text=.*'date'"),
        ("a.csv", "id,text\n1,Ice\n", r"time column was not found.*data\.time"),
        ("a.jsonl", '{"date": 2020, "text": "Ice"}\n{"date": \n{}\n{}', "line 4.*not valid JSON"),
        ("a.json", "[1, 2]", "must hold records"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.xlsx", "text", "not a readable workbook"),
        ("a.csv.gz", "text", "cannot be read"),
        ("a.pdf", "text", "are not read"),
    ],
)
def test_bad_files_name_their_fault(name, content, message, write):
    with pytest.raises(VadtmError, match=message):
        Corpus.read(write(name, content))


def test_missing_file_and_oversize_cell(tmp_path):
    with pytest.raises(VadtmError, match="matches no file"):
        Corpus.read(tmp_path / "absent.csv")
    with pytest.raises(VadtmError, match=r"row 1 .* 20,000,000"):
        Corpus.from_texts(["a" * 20_000_001], [2020])


def test_any_cells_survive_a_round_trip(write):
    rng = np.random.default_rng(0)
    for delimiter in ",;\t|" * 5:
        notes = ["x" + "".join(rng.choice(list("ab ,;|\t\"\n'é"), 6)) for _ in range(8)]
        rows = [["note", "year", "text"], *([note, 2020, "Ice melts"] for note in notes)]
        corpus = Corpus.read(write("a.csv", delimited(rows, delimiter=delimiter)))
        assert corpus.columns["note"] == notes
