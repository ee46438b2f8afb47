"""The same ratings, written by each format's own library."""

import gzip
import io
import json
import sys
import zipfile
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from django.core.management import CommandError

from ratings.models import Item
from tests.records import describe, stored

MARCH, APRIL = datetime(2020, 3, 13, 9, 30), datetime(2020, 4, 1)
ROWS = [
    {"user": "José", "item": 12, "rating": 4.5, "time": MARCH},
    {"user": "007", "item": 13, "rating": None, "time": APRIL},
]
EXPECTED = {
    ("José", "12", 4.5, MARCH.replace(tzinfo=UTC).timestamp()),
    ("007", "13", None, APRIL.replace(tzinfo=UTC).timestamp()),
}
TABLE = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def to_json(value, **options):
    return json.dumps(value, default=str, **options)


def to_workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def to_parquet(table):
    file = io.BytesIO()
    pyarrow.parquet.write_table(table, file)
    return file.getvalue()


def to_zip(**files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._data", "")
        for name, content in files.items():
            archive.writestr(f"export/{name}", content)
    return file.getvalue()


FILES = {
    "csv": "user,item,rating,time\nJosé,12,4.5,2020-03-13 09:30\n007,13,,2020-04-01\n".encode(),
    "json": to_json(ROWS).encode(),
    "json from PowerShell": to_json(ROWS, indent=4, ensure_ascii=False).encode("utf-16"),
    "json in an object": to_json({"count": 2, "data": {"results": ROWS}}).encode(),
    "json lines": "\r\n\r\n".join(map(to_json, ROWS)).encode("utf-8-sig"),
    "json with nested ids": to_json([r | {"user": {"id": r["user"]}} for r in ROWS]).encode(),
    "excel": to_workbook(Ratings=TABLE),
    "excel with a title and notes": to_workbook(Notes=[["Hi"]], Data=[["Spring"], [], *TABLE]),
    "parquet": to_parquet(pa.Table.from_pylist(ROWS)),
    "parquet from pandas": to_parquet(
        pa.Table.from_pylist(
            [r | {"item": r["item"] + 0.0, "rating": r["rating"] or float("nan")} for r in ROWS]
        )
    ),
}
PACKINGS = {"plain": bytes, "gzip": gzip.compress, "zip": lambda content: to_zip(data=content)}


@pytest.fixture
def bring(manage, tmp_path):
    def run(content, *options, command="import_ratings"):
        path = tmp_path / "download"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return manage(command, path, *options)

    return run


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("form", FILES)
def test_every_format_gives_the_same_ratings(bring, form, packing):
    bring(PACKINGS[packing](FILES[form]))
    assert stored() == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        FILES["json"],
        FILES["excel"],
        FILES["parquet"],
        gzip.compress(FILES["csv"]),
        to_zip(a=FILES["csv"]),
    ],
    ids=["json", "excel", "parquet", "gzip", "zip"],
)
def test_a_file_that_is_cut_anywhere_is_refused(bring, content):
    for length in range(1, len(content), len(content) // 40):
        with pytest.raises(CommandError):
            bring(content[:length], "--skip-invalid")
    assert not Item.objects.exists()


def test_json_lines_that_are_cut_say_so(bring):
    with pytest.raises(CommandError, match="line 3 is not JSON: the file seems to be cut off"):
        bring(FILES["json lines"][:-3], "--skip-invalid")


def test_a_rating_that_only_a_late_row_has_is_read(bring):
    rows = [{"user": n, "item": "a"} for n in range(1100)] + [
        {"user": "u", "item": "a", "rating": 1}
    ]
    bring(to_json(rows))
    assert ("u", "a", 1, None) in stored()


def test_a_field_that_an_object_omits_stays_as_it_is(bring):
    bring(to_json({"id": 1, "title": "Alien", "genres": ["Horror, Space"]}), command="import_items")
    bring(to_json([{"id": 1, "year": 1979}, {"id": 2, "title": "Up"}]), command="import_items")
    assert describe("1") == ("Alien", ["Horror, Space"])


def test_half_a_surrogate_pair_does_not_reach_the_database(bring):
    bring('{"id": 1, "title": "Up \\ud83c"}', command="import_items")
    assert describe("1") == ("Up ?", [])


SEVERAL = {
    "sheets": to_workbook(Spring=TABLE, Autumn=TABLE[:2]),
    "lists": to_json({"Spring": ROWS, "Autumn": ROWS[:1]}),
}


@pytest.mark.parametrize("parts", SEVERAL)
def test_a_file_with_several_tables_asks_which(bring, parts):
    with pytest.raises(CommandError, match=rf"{parts} Spring, Autumn\. .* --sheet"):
        bring(SEVERAL[parts])


@pytest.mark.parametrize("parts", SEVERAL)
def test_the_sheet_option_chooses_a_table(bring, parts):
    bring(SEVERAL[parts], "--sheet=Spring")
    assert stored() == EXPECTED


def test_a_formulas_error_is_not_a_blank_rating(bring):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item", "rating"])
        sheet.write_row(1, 0, ["u", "a"])
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    with pytest.raises(CommandError, match="'#DIV/0!' is not a number"):
        bring(file.getvalue())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (to_zip(a="", b=""), "holds 2 files"),
        ("<!DOCTYPE html>\n<p>Sign in", "is a web page"),
        ('{\n"user": {"0": "u"}}', "no list of objects"),
        ('[{"user": 1, "item": 2}, 3]', "row 2 is not an object"),
        ('[{"user": 1, "item": [2, 3]}]', "Give each id a row"),
        ("[" * 500 + "]" * 500, "nested over 100"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><rss>&b;</rss>', "not plain XML"),
        ("user,item\nu," + "a" * (2 << 20), "line of over"),
    ],
    ids=range(8),
)
def test_a_file_that_holds_no_table_is_explained(bring, content, cause):
    with pytest.raises(CommandError, match=cause):
        bring(content)


def test_parquet_without_its_extra_says_what_to_install(bring, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(CommandError, match="`parquet` extra"):
        bring(FILES["parquet"])


@pytest.mark.parametrize(
    ("rows", "titles"),
    [
        ('1\t"Odd Bob" Miller\n2\tB\n', ['"Odd Bob" Miller', "B"]),
        ('1\t"Unclosed\n2\tTwelve"\n', ['"Unclosed', 'Twelve"']),
        ('1\t"Say ""Hi"""\n2\tB\n', ['Say "Hi"', "B"]),
        ('1\t"Two\nlines"\n2\tB\n', ["Two\nlines", "B"]),
    ],
)
def test_quotes_between_tabs_are_text_unless_they_are_well_formed(bring, rows, titles):
    bring(f"id\tname\n{rows}", command="import_items")
    assert [describe(id_)[0] for id_ in "12"] == titles


@pytest.mark.parametrize("indent", [None, 2])
def test_the_list_in_a_lone_item_is_not_taken_for_the_rows(bring, indent):
    item = {"genres": [{"id": 18, "name": "Drama"}], "id": 1, "title": "Up"}
    bring(to_json(item, indent=indent), command="import_items")
    assert describe("1") == ("Up", ["Drama"])


def test_a_merged_cell_counts_in_each_of_its_rows(bring):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["user", "item", "rating"], "ua", "ub", "uc"], start=1):
            sheet.write_row(row, 1, list(cells))
        sheet.merge_range(2, 3, 3, 3, 2)
    bring(file.getvalue())
    assert {row[1:3] for row in stored()} == {("a", 2), ("b", 2), ("c", None)}
