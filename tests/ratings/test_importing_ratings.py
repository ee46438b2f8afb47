import gzip
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from ratings.models import Item, Rating, Scale
from tests.records import stored

MARCH_13 = datetime(2020, 3, 13, tzinfo=UTC).timestamp()
APRIL_1 = datetime(2020, 4, 1, tzinfo=UTC).timestamp()
EXPECTED = {("José", "007", 4.5, MARCH_13), ("2", "7", 3, APRIL_1)}
HEADER = "user,item,rating,timestamp\n"
CLEAN = HEADER + "José,007,4.5,2020-03-13\n2,7,3,2020-04-01\n"


def with_dates(first, second):
    return CLEAN.replace("2020-03-13", first).replace("2020-04-01", second)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "double colons, no header": CLEAN.removeprefix(HEADER).replace(",", "::"),
    "spaces": CLEAN.replace(",", " "),
    "aligned with spaces, no header": CLEAN.removeprefix(HEADER).replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "a line break in a header": CLEAN.replace("user,item", '"User\r\nID","Item\nID"'),
    "no last line break": CLEAN.rstrip(),
    "a separator line from Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "each row in quotes": HEADER + "".join(f'"{row}"\n' for row in CLEAN.split()[1:]),
    "an index from pandas": "".join(f"{n or ''},{row}\n" for n, row in enumerate(CLEAN.split())),
    "column numbers from pandas": CLEAN.replace(HEADER, "0,1,2,3\n"),
    "comments, no header": CLEAN.replace(HEADER, "% bip, weighted\n% 2, 2\n"),
    "padded": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "a title above": "Ratings, spring 2020\n\n" + CLEAN,
    "another header": CLEAN.replace(HEADER, "User-ID,parent_asin,RATING:float,Date\n"),
    "reordered": "time,rating,movieId,userId\n2020-03-13,4.5,007,José\n2020-04-01,3,7,2\n",
    "seconds and milliseconds": with_dates("1584057600", "1585699200000"),
    "zones": with_dates("2020-03-13T01:00:00+01:00", "2020-04-01 00:00Z"),
    "day first": with_dates("13/03/2020", "01/04/2020"),
    "month first": with_dates("3/13/20", "4/1/20"),
    "dotted": with_dates("13.03.2020", "01.04.2020"),
    "words": with_dates("13 March 2020", '"Apr 1, 2020"'),
    "compact": with_dates("20200313", "2020/04/01"),
    "compact with times": with_dates("20200313000000", "202004010000"),
    "weekdays": with_dates("Fri 13/03/2020", "Wed 01/04/2020"),
    "spaced dates": with_dates("13 03 2020", "01 04 2020"),
    "javascript": with_dates("Fri Mar 13 2020 01:00:00 GMT+0100 (CET)", "2020-03-31 19:00 UTC-5"),
    "padded, no header": CLEAN.removeprefix(HEADER).replace(",", ", "),
    "a title, no header": CLEAN.replace(HEADER, "Spring ratings\n"),
    "two files joined": ("\ufeff" + CLEAN) * 2,
    "two padded files joined": CLEAN.replace(",", ", ") * 2,
    "a personal header": CLEAN.replace(HEADER, "User,Film,My Rating,Date Rated\n"),
    "a database's header": CLEAN.replace(HEADER, "user_id,item_id,rating_value,created_at\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_ratings(manage, write, form):
    manage("import_ratings", write(SAVED_AS[form]))
    assert stored() == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_are_recognised(manage, write, encoding):
    manage("import_ratings", write(CLEAN, encoding=encoding))
    assert stored() == EXPECTED


@pytest.fixture
def short_sample(monkeypatch):
    """The encoding is guessed from the header alone."""
    monkeypatch.setattr("ratings.importing.formats.sources.SAMPLE_BYTES", len(HEADER))


def test_a_windows_accent_past_the_sample_is_refused(manage, write, short_sample):
    with pytest.raises(CommandError, match="--encoding"):
        manage("import_ratings", write(CLEAN, encoding="cp1252"))


def test_a_utf8_accent_past_the_sample_is_read(manage, write, short_sample):
    manage("import_ratings", write(CLEAN))
    assert stored() == EXPECTED


def test_a_gzipped_file_is_read_with_the_options_given(manage, tmp_path):
    path = tmp_path / "r.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.replace("user", "kdo").encode("mac-roman")))
    manage("import_ratings", path, "--encoding=mac-roman", "--column=user=kdo")
    assert stored() == EXPECTED


BAD_ROWS = [
    ("u,i,6,", "outside the scale 1 to 5"),
    ("u,i,good,", "'good' is not a number"),
    ("u,i,inf,", "'inf' is not a number"),
    ("u,#N/A,3,", "stands for a missing value"),
    ("u,i", "ends before its rating"),
    (",i,3,", "user id is empty"),
    ("u," + "i" * 201 + ",3,", "longer than 200"),
    ("u,i,3,2999-01-01", "in the future"),
    ("u,i,3,March", "not a date"),
    ("u,i,3,01/02/2020", "day or month first"),
    ("u,i,3,10:30 01/02/2020", "day or month first"),
    ("u,i,3,43903.4375", "spreadsheet's count of days"),
    ("u,i,3,2020", "looks like a year"),
    ("u,i,3,20201332", "not a date"),
    ("u,i,3,2020-03-13 10:00 +99:00", "not a date"),
    ("u;i;3", "no ',' between fields"),
    ("u,i,3,2020-01-01,extra", "5 fields where 4"),
]


@pytest.mark.parametrize(("row", "cause"), BAD_ROWS)
def test_a_file_with_a_bad_row_is_refused_with_the_cause(manage, write, row, cause):
    with pytest.raises(CommandError, match=f"line 5: .*{cause}"):
        manage("import_ratings", write(f"{CLEAN}\n{row}\n"))
    assert not Item.objects.exists()


@pytest.mark.parametrize("row", [row for row, _ in BAD_ROWS])
def test_a_bad_row_can_be_skipped(manage, write, row):
    assert "Skipped: 1." in manage("import_ratings", write(f"{CLEAN}\n{row}\n"), "--skip-invalid")
    assert stored() == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "has no rows"),
        (HEADER + "u,i,9,\n", "Nothing was stored"),
        ("kunde,artikel\n1,2\n", "--column user=HEADER"),
        (HEADER + 'u,"i,3,\nu,j,3,\n', "Line 2 .* quote"),
        ('user, item\nu, "i\nu, j\n', "Line 2 .* quote"),
        ("col1,col2\n1,2\n", "--column user=HEADER"),
        ("user,item,Item\n1,2,3\n", "two columns named 'item'"),
    ],
)
def test_storing_nothing_is_never_a_success(manage, write, content, cause):
    with pytest.raises(CommandError, match=cause):
        manage("import_ratings", write(content), "--skip-invalid")


def test_a_broken_first_row_is_not_taken_for_a_title(manage, write):
    with pytest.raises(CommandError, match="line 1: the user id is empty"):
        manage("import_ratings", write(",1,\n1,2,3\n"))


def test_small_times_are_seconds_when_the_column_shows_it(manage, write):
    manage("import_ratings", write(with_dates("5", "43903")))
    assert {row[3] for row in stored()} == {5, 43903}


def test_a_comma_is_ambiguous_on_a_scale_that_reaches_thousands(manage, write):
    with pytest.raises(CommandError, match="thousands or decimals"):
        manage("import_ratings", write('u,i,"1,200"\n'), "--scale=0:5000")


def test_guesses_about_a_file_are_reported(manage, write):
    output = manage("import_ratings", write(CLEAN.removeprefix(HEADER), encoding="cp1252"))
    assert "1252" in output and "no header, and starts in line 1.\n  column 1: user" in output


def test_the_scale_option_overrides_a_column_in_any_notation(manage, write):
    manage("import_ratings", write("user,item,rating,Rating Scale\nu,i,4,1-5\n"), "--scale=1:5")
    assert stored() == {("u", "i", 4, None)}


def test_joined_exports_on_different_scales_are_not_read_on_one(manage, write):
    header = "user,item,rating,rating_scale\n"
    path = write(f"{header}u,a,7,\nu,b,5,0:10:1\nu,c,6,0:10:1\n{header}u,d,5,1:5:1\n")
    with pytest.raises(CommandError, match=r"1 invalid.*\n.*line 6: the scale '1:5:1'"):
        manage("import_ratings", path)


def test_a_dry_run_only_reports(manage, write):
    assert "2 created" in manage("import_ratings", write(CLEAN), "--dry-run", "--scale=0:10")
    assert not Item.objects.exists() and Scale.load().maximum == 5


BASKET = "basket,item,quantity,aisle\n1,milk,3,7\n"


def test_a_row_with_only_a_quantity_is_an_undated_purchase(manage, write):
    manage("import_ratings", write(BASKET))
    assert stored() == {("1", "milk", None, None)}


def test_an_unused_column_is_reported(manage, write):
    assert "not used in file.csv: aisle" in manage("import_ratings", write(BASKET))


def test_later_imports_are_converted_to_the_first_scale(manage, write):
    manage("import_ratings", write("user,item,rating\nu,a,0\n"), "--scale", "-10:10")
    manage("import_ratings", write("user,item,rating\nu,b,2\n"), "--scale", "1:4")
    assert str(Scale.load()) == "-10 to 10"
    values = dict(Rating.objects.values_list("item__external_id", "value"))
    assert values == pytest.approx({"a": 0, "b": -10 + 20 / 3})


def test_an_undated_correction_of_a_dated_rating_is_reported_as_not_applied(manage, write):
    manage("import_ratings", write("user,item,rating,timestamp\nu,i,5,2020-01-01\n"))
    assert manage("import_ratings", write("user,item,rating\nu,i,1\n")).splitlines()[4:] == [
        "Ratings: 0 created, 0 updated, 0 unchanged, 1 not applied.",
        "New users: 0. New items: 0.",
        "Not applied: 1, because a row with no time never replaces a dated rating; "
        "give it a later time.",
        "  User 'u', item 'i'. Kept 5 instead of 1.",
    ]
