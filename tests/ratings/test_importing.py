import gzip
import shutil
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from ratings.models import Item, Rating, Revision, Scale

MARCH_13 = datetime(2020, 3, 13, tzinfo=UTC).timestamp()
APRIL_1 = datetime(2020, 4, 1, tzinfo=UTC).timestamp()
EXPECTED = {("José", "007", 4.5, MARCH_13), ("2", "7", 3, APRIL_1)}
HEADER = "user,item,rating,timestamp\n"
CLEAN = HEADER + "José,007,4.5,2020-03-13\n2,7,3,2020-04-01\n"


def stored():
    return set(
        Rating.objects.values_list("rater__external_id", "item__external_id", "value", "timestamp")
    )


def describe(external_id):
    item = Item.objects.get(external_id=external_id)
    return item.title, sorted(item.categories.values_list("name", flat=True))


def with_dates(first, second):
    return CLEAN.replace("2020-03-13", first).replace("2020-04-01", second)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "double colons, no header": CLEAN.removeprefix(HEADER).replace(",", "::"),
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


def test_an_accent_past_the_sample_is_never_garbled(manage, write, monkeypatch):
    monkeypatch.setattr("ratings.importing.tables.SAMPLE_BYTES", len(HEADER))
    with pytest.raises(CommandError, match="--encoding"):
        manage("import_ratings", write(CLEAN, encoding="cp1252"))
    manage("import_ratings", write(CLEAN))
    assert stored() == EXPECTED


def test_gzip_and_a_named_encoding_and_column(manage, tmp_path):
    path = tmp_path / "r.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.replace("user", "kdo").encode("mac-roman")))
    manage("import_ratings", path, "--encoding=mac-roman", "--column=user=kdo")
    assert stored() == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("u,i,6,", "outside the scale 1 to 5"),
        ("u,i,good,", "'good' is not a number"),
        ("u,i,NaN,", "'NaN' is not a number"),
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
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(manage, write, row, cause):
    path = write(f"{CLEAN}\n{row}\n")
    with pytest.raises(CommandError, match=f"line 5: .*{cause}"):
        manage("import_ratings", path)
    assert not Item.objects.exists()

    assert "Skipped: 1." in manage("import_ratings", path, "--skip-invalid")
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
    assert "1252" in output and "no header: from line 1 on, it was read as user, item" in output


@pytest.mark.parametrize(
    "content",
    [
        "Product\n\nitem,title,categories\n7,Alien,Film\n",
        "Movie: the full list,,\nitem,title,categories\n7,Alien,Film\n",
        "id,movie,genres\n7,Alien,Film\n",
        "product,sku,category\nAlien,7,Film\n",
        "7,Alien,Film\n",
    ],
)
def test_a_word_like_film_is_not_always_the_id_column(manage, write, content):
    manage("import_items", write(content))
    assert Item.objects.count() == 1 and describe("7") == ("Alien", ["Film"])


@pytest.mark.parametrize(
    "content",
    [
        "A1,Dune,Book\nA2,Alien,Film\nA3,Emma,Book\n",
        "tt01,Alien,Horror\ntt02,Up,Movie\ntt03,Heat,Crime\n",
        "alien,Alien,Horror\ndune,Dune,Book\nheat,Heat,Crime\n",
        "1,Film,Movie\n2,Alien,Horror\n",
    ],
)
def test_a_category_like_book_is_not_taken_for_a_header(manage, write, content):
    manage("import_items", write(content))
    rows = [line.split(",") for line in content.splitlines()]
    assert Item.objects.count() == len(rows)
    assert all(describe(id_) == (title, [category]) for id_, title, category in rows)


@pytest.mark.parametrize("first", ["#", ""])
def test_a_column_of_row_numbers_does_not_hide_the_header(manage, write, first):
    manage("import_items", write(f"{first},Product\n1,Soap\n2,Tea\n"))
    assert set(Item.objects.values_list("external_id", flat=True)) == {"Soap", "Tea"}


def test_a_blank_on_a_later_row_does_not_show_a_hidden_item(manage, write):
    manage("import_items", write("item,category,hidden\n1,Horror,yes\n1,Sci-Fi,\n"))
    assert Item.objects.get().hidden


def test_the_scale_option_overrides_a_column_in_any_notation(manage, write):
    manage("import_ratings", write("user,item,rating,Rating Scale\nu,i,4,1-5\n"), "--scale=1:5")
    assert stored() == {("u", "i", 4, None)}


@pytest.mark.parametrize("first", ["colour", "level1"])
def test_a_first_line_that_could_be_a_header_or_an_item_is_refused(manage, write, first):
    path = write(f"{first},size,product\nred,large,hat\n")
    with pytest.raises(CommandError, match=r"Add a header, or .* --column item="):
        manage("import_items", path)
    manage("import_items", path, "--column=item=product")
    assert Item.objects.get().external_id == "hat"


@pytest.mark.parametrize("between", [0, 1000])
def test_an_item_on_several_rows_keeps_all_that_they_say(manage, write, between):
    others = "".join(f"other{n},,,\n" for n in range(between))
    path = write(f"item,title,category,year\n1,Alien,Horror,1978\n{others}1,,Sci-Fi,1979\n")
    assert "Items with several rows: 1." in manage("import_items", path)
    assert describe("1") == ("Alien", ["Horror", "Sci-Fi"])
    assert Item.objects.get(external_id="1").year == 1979

    revision = str(Revision.load())
    assert "0 created, 0 updated" in manage("import_items", path)
    assert str(Revision.load()) == revision


def test_updating_items_uses_up_no_keys(manage, write):
    for title in "abc":
        manage("import_items", write(f"item,title\n1,{title}\n"))
    manage("import_items", write("item,title\n1,d\n2,new\n"))
    first, second = Item.objects.order_by("pk")
    assert (first.title, second.pk) == ("d", first.pk + 1)


@pytest.mark.parametrize("name", ["Rating (1-5)", "givenStars", "FINAL_SCORE"])
def test_ratings_under_an_unknown_header_do_not_become_likes(manage, write, name):
    path = write(f"user,item,{name}\nu,i,1\n")
    with pytest.raises(CommandError, match="--column rating=HEADER"):
        manage("import_ratings", path)
    manage("import_ratings", path, f"--column=rating={name}")
    assert stored() == {("u", "i", 1, None)}


def test_a_word_that_only_contains_rating_is_no_cause_for_doubt(manage, write):
    manage("import_ratings", write("user,item,operating_system,started\nu,i,Linux,yes\n"))
    assert stored() == {("u", "i", None, None)}


def test_joined_exports_on_different_scales_are_not_read_on_one(manage, write):
    header = "user,item,rating,rating_scale\n"
    path = write(f"{header}u,a,7,\nu,b,5,0:10:1\nu,c,6,0:10:1\n{header}u,d,5,1:5:1\n")
    with pytest.raises(CommandError, match=r"1 invalid.*\n.*line 6: the scale '1:5:1'"):
        manage("import_ratings", path)


@pytest.mark.parametrize("header", ["", "item,title,categories\n"])
def test_a_short_row_erases_nothing(manage, write, header):
    manage("import_items", write("1,Alien,Horror\n"))
    manage("import_items", write(header + "1,Aliens\n"))
    assert describe("1") == ("Aliens", ["Horror"])


def test_a_footer_is_not_an_item(manage, write):
    with pytest.raises(CommandError, match=r"line 3: .*'1 row exported'"):
        manage("import_items", write("item,title\n1,Alien\n1 row exported\n"))


def test_a_dry_run_reports_and_stores_nothing(manage, write):
    assert "2 created" in manage("import_ratings", write(CLEAN), "--dry-run", "--scale=0:10")
    assert not Item.objects.exists() and Scale.load().maximum == 5


def test_a_quantity_is_not_a_rating_and_undated_stays_undated(manage, write):
    output = manage("import_ratings", write("basket,item,quantity\n1,milk,3\n"))
    assert stored() == {("1", "milk", None, None)}
    assert "not used in file.csv: quantity" in output


def test_the_first_scale_sticks_and_later_ones_are_converted(manage, write):
    manage("import_ratings", write("user,item,rating\nu,a,0\n"), "--scale", "-10:10")
    manage("import_ratings", write("user,item,rating\nu,b,2\n"), "--scale", "1:4")
    assert str(Scale.load()) == "-10 to 10"
    values = dict(Rating.objects.values_list("item__external_id", "value"))
    assert values == pytest.approx({"a": 0, "b": -10 + 20 / 3})


def test_updating_an_item_leaves_omitted_columns(manage, write):
    manage("import_items", write("item,title,categories,year\n1,Alien,Horror|Sci-Fi,1979\n"))
    update = write("item,hidden\n1,yes\n")
    assert "0 created, 1 updated" in manage("import_items", update)
    assert describe("1") == ("Alien", ["Horror", "Sci-Fi"])
    assert Item.objects.filter(year=1979, hidden=True).exists()

    revision = str(Revision.load())
    assert "1 unchanged" in manage("import_items", update)
    assert str(Revision.load()) == revision


def test_an_item_cannot_link_to_a_script(manage, write):
    with pytest.raises(CommandError, match="line 2: url"):
        manage("import_items", write("item,url\n1,javascript:alert(1)\n"))


MOVIELENS = {
    "100k": {
        "u.item": "1|Café (1995)|01-Jan-1995||http://x" + "|0|1|0|0|0|1" + "|0" * 13 + "\n",
        "u.data": "9\t1\t4\t881250949\n",
    },
    "1m": {"movies.dat": "1::Café (1995)::Action|Comedy\n", "ratings.dat": "9::1::4::881250949\n"},
    "latest": {
        "movies.csv": "movieId,title,genres\n1,Café (1995),Action|Comedy\n2,X,(no genres listed)\n",
        "ratings.csv": "userId,movieId,rating,timestamp\n9,1,4.0,881250949\n",
        "links.csv": "movieId,imdbId,tmdbId\n1,0114709,862\n",
    },
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("layout", MOVIELENS)
def test_movielens_layouts(manage, write, tmp_path, layout, zipped):
    path = tmp_path / "ml"
    path.mkdir()
    for name, content in MOVIELENS[layout].items():
        write(content, f"ml/{name}", "utf-8" if layout == "latest" else "latin-1")
    if zipped:
        path = shutil.make_archive(tmp_path / "download", "zip", tmp_path, "ml")

    manage("import_dataset", path)

    assert stored() == {("9", "1", 4, 881250949)}
    assert describe("1") == ("Café (1995)", ["Action", "Comedy"])
    assert Scale.load().minimum == (0.5 if layout == "latest" else 1)
    if layout == "latest":
        assert describe("2") == ("X", [])
        assert Item.objects.get(aliases__name="imdb:tt0114709").external_id == "1"


def zip_up(path, layout, folder=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in MOVIELENS[layout].items():
            archive.writestr(folder + name, content)
    return path


def test_a_download_two_folders_down(manage, tmp_path):
    manage("import_dataset", zip_up(tmp_path / "ml.zip", "latest", "ml/ml/"))
    assert describe("1") == ("Café (1995)", ["Action", "Comedy"])


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (b"PK\1\2", b"XX\1\2", "complete zip"),  # the directory's signature
        (b"\0\0\x08\0", b"\1\0\x08\0", "password"),  # the flags, then the method
        (b"\0\0\x08\0", b"\0\0\x09\0", "compression method"),
    ],
)
def test_an_unreadable_zip_is_explained(manage, tmp_path, good, bad, cause):
    path = zip_up(tmp_path / "ml.zip", "1m")
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(CommandError, match=cause):
        manage("import_dataset", path)
