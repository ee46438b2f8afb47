"""Files that could mean two things store nothing, and name the option that settles it."""

import random
import re

import pytest
from django.core.management import CommandError

from ratings.models import Event, Item, Rating, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from tests.records import describe, stored


def tabulate(header, values):
    return header + "".join(f"u,i{n},{value}\n" for n, value in enumerate(values))


def list_values():
    return list(Rating.objects.order_by("item__external_id").values_list("value", flat=True))


@pytest.fixture
def ask(manage, write):
    """Return the question that a file raises, even when bad rows may be skipped."""

    def run(content, *options, command="import_ratings"):
        before = Item.objects.count()
        with pytest.raises(CommandError) as refusal:
            manage(command, write(content), "--skip-invalid", *options)
        assert Item.objects.count() == before
        return str(refusal.value)

    return run


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *((name, [1]) for name in ["grade", "vote", "Bewertung", "Rating (1-5)", "givenStars"]),
        ("valoración", ['"2,5"']),
        ("Note", [""] * 1500 + [2]),
        ("thumb", ["up", "down"]),
        ("recommends", ["TRUE", "FALSE"]),
        ("verdict", ["★★", "★★★★½"]),
        ("mark", ["2/5"]),
        ("letter", ["A", "F"]),
        ("price,recommended", ["9.99,True", "9.99,False"]),
        ("quantity,mood", ["1,good", "1,bad"]),
        ("status", ["read", "to-read"]),
    ],
)
def test_opinions_under_an_unknown_header_do_not_become_likes(ask, header, values):
    assert "--column rating= instead" in ask(tabulate(f"user,item,{header}\n", values))


@pytest.mark.parametrize("header", ["grade", "Rating (1-5)"])
def test_each_option_that_the_question_names_settles_it(ask, manage, write, header):
    content = tabulate(f"user,item,{header}\n", [2])
    as_ratings, as_likes = re.findall(r"--column (rating=\w*)", ask(content))
    manage("import_ratings", write(content), "--column", as_likes)
    assert list_values() == [None]
    manage("import_ratings", write(content), "--column", as_ratings)
    assert list_values() == [2]


def test_an_order_may_hold_ratings_too(ask):
    assert "'avis'" in ask("user,item,quantity,avis\nu,a,1,5\nu,b,1,1\n")


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("operating_system,started", ["Linux,yes"]),
        ("session_id,zip", ["1,90210", "2,10115"]),
        ("quantity,total,gift", ["1,12.99,no", "2,3.10,yes"]),
    ],
)
def test_other_columns_are_no_cause_for_doubt(manage, write, header, values):
    manage("import_ratings", write(tabulate(f"user,item,{header}\n", values)))
    assert set(list_values()) == {None}


@pytest.mark.parametrize(
    ("header", "values"), [("did", ["view", "buy"]), ("did", ["buy", "refund"]), ("action", "ab")]
)
def test_other_events_under_an_unknown_header_do_not_become_purchases(ask, header, values):
    assert "--column type=3" in ask(tabulate(f"user,item,{header}\n", values))


@pytest.mark.parametrize(
    "content",
    [
        "user,item,score,rating\nu,a,1,\n",
        "user,item,shelf,rating\nu,a,to-read,\n",
        '[{"user": "u", "item": "a", "opinion": {"rating": 1}}]',
    ],
)
def test_a_blank_rating_is_no_like_beside_a_column_that_denies_it(ask, content):
    assert "hold ratings?" in ask(content)


def test_the_question_names_every_doubtful_column(ask):
    assert "asked of 'is_recommended'" in ask("user,item,helpful,is_recommended\nu,a,3,false\n")


def test_rejected_rows_keep_their_scale(manage, write, tmp_path):
    store_ratings([("first", "a", 3, None)])
    options = ["--scale=1:9", "--skip-invalid", "--rejected", tmp_path / "bad.csv"]
    manage("import_ratings", write("user,item,rating\nu,b,9\nu,c,5x\n"), *options)
    manage("import_ratings", write((tmp_path / "bad.csv").read_text().replace('"5x"', "5")))
    assert list_values() == [3, 5, 3]


@pytest.mark.parametrize("header", ["", "user,item,rating\n"])
@pytest.mark.parametrize("values", [[1, 1], [1] * 9 + [2, 2, 4], [1, 40, 7], [0, 1, 1]], ids=str)
def test_ones_and_counts_do_not_become_dislikes(ask, header, values):
    assert "--column quantity=" in ask(tabulate(header, values))


@pytest.mark.parametrize(("option", "value"), [("--column=quantity=3", None), ("--scale=1:5", 1)])
def test_a_file_of_ones_is_read_as_the_option_says(manage, write, option, value):
    manage("import_ratings", write(tabulate("", [1, 1])), option)
    assert list_values() == [value, value]


def test_ones_are_likes_on_a_site_with_thumbs(manage, write):
    Scale.parse("0:1").save()
    manage("import_ratings", write(tabulate("", [1, 1])))
    assert list_values() == [1, 1]


def test_a_zero_is_offered_both_readings(ask):
    question = ask(tabulate("user,item,rating\n", [0, 8, 4]))
    assert "--scale 0:10." in question and "--scale 1:10 --unrated 0." in question


def test_minus_one_is_offered_as_unrated(ask):
    assert "--scale 1:10 --unrated -1." in ask(tabulate("user,item,rating\n", [-1, 8, 4]))


def test_an_unrated_value_is_a_purchase(manage, write):
    manage("import_ratings", write(tabulate("", [0, 8])), "--scale=1:10", "--unrated=0")
    assert list_values() == [None, 8]


def test_skipping_half_stars_does_not_fix_the_wrong_scale(ask):
    assert "--scale 0.5:5." in ask(tabulate("user,item,rating\n", [4] * 2000 + [0.5]))


def test_times_in_the_third_column_are_offered_as_times(ask):
    assert "--column timestamp=3" in ask(tabulate("", [1700000000, 1700000001]))


def test_the_missing_column_is_the_one_that_is_named(ask):
    question = ask("User_ID\tShow_ID\tRating\n1\t2\t3\n")
    assert "--column item=HEADER" in question and "user=" not in question


def test_a_wide_file_with_no_header_asks_for_column_numbers(ask):
    assert "5 columns and no header" in ask("1,2,9,3,1\n")


def test_columns_can_be_named_by_their_numbers(manage, write):
    options = [f"--column={name}" for name in ("user=1", "item=2", "rating=4")]
    manage("import_ratings", write("1,2,9,3,1\n"), *options)
    assert stored() == {("1", "2", 3, None)}


def test_a_matrix_is_recognised_as_a_cause(ask):
    assert "A matrix" in ask("name,Alien,Dune,Emma,Heat,Up\nAnn,1,2,3,4,5\n")


def test_the_header_option_keeps_unknown_names_out_of_the_rows(ask):
    assert "--column user=HEADER" in ask("wer,was\nanna,tee\n", "--header")


@pytest.mark.parametrize(
    "rows", ["1,7,5\n2,7,3\n", "1,tea,5\n", "1,tea\n1,pot\n", "1,7,5,881250949\n"]
)
def test_ratings_with_no_header_do_not_overwrite_titles(ask, rows):
    store_items([{"external_id": "1", "title": "Alien"}])
    assert "looks like ratings" in ask(rows, command="import_items")
    assert describe("1") == ("Alien", [])


def test_a_known_export_of_another_kind_names_its_command(ask):
    assert "import_items" in ask("Handle,Title,Variant SKU\ntea,Tea,1\n")


def test_ids_that_pandas_wrote_as_floats_are_whole_numbers(manage, write):
    manage("import_ratings", write("user,item,order\n7.0,12.0,1.0\n,13.0,2.0\n"))
    rows = Event.objects.values_list("rater__external_id", "item__external_id", "order")
    assert set(rows) == {("7", "12", "1"), (None, "13", "2")}


def test_ids_keep_the_decimals_that_the_site_has(manage, write):
    store_ratings([("u", "2.0", 3, None)])
    manage("import_ratings", write("user,item,rating\nu,2.0,5\n"))
    assert stored() == {("u", "2.0", 5, None)}


def test_ids_that_a_spreadsheet_rounded_are_refused(ask):
    assert "has rounded the ids" in ask("user,isbn\nu,9.78044E+12\n")


@pytest.mark.parametrize(
    "last", ["77,123,1,1700000002", "77,123,1,1700000002000", "77,123,1,2023-11-14 22:13:22"]
)
@pytest.mark.parametrize("header", ["", "user,item,rating,time\n"])
def test_a_file_that_is_cut_in_its_last_row_is_refused(ask, header, last):
    whole = f"{header}5,6,4,{last.rpartition(',')[2]}\n{last}"
    for lost in range(1, len(last)):
        assert "cut off in line" in ask(whole[:-lost])


def test_a_cut_time_is_a_bad_row_even_before_a_line_break(manage, write):
    with pytest.raises(CommandError, match=r"line 2: .* fewer digits"):
        manage("import_ratings", write("u,a,4,970000000\nu,b,4,104000000\n"))


@pytest.mark.parametrize("prefix", ["", "B00A"])
def test_a_cut_id_is_noticed_among_ids_of_one_length(ask, prefix):
    rows = "".join(f"u,{prefix}{n}\n" for n in range(100, 130))
    assert "cut off" in ask(f"user,item\n{rows}"[:-2])


def test_a_rating_that_is_cut_at_its_point_is_noticed(ask):
    assert "cut off" in ask("user,item,rating\nu,a,4.5\nu,b,4.")


@pytest.mark.parametrize("seed", range(10))
def test_a_whole_file_needs_no_last_line_break(manage, write, seed):
    rng = random.Random(seed)
    ratings = [rng.choice([2, 3, 3.5, 4, 4.5, 5]) for _ in range(rng.randrange(1, 60))]
    manage("import_ratings", write(tabulate("user,item,rating\n", ratings).rstrip()))
    assert Rating.objects.count() == len(ratings)
