import pytest
from django.core.management import CommandError

from ratings.models import Event, Rater
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from tests.records import stored, stored_events

NEW_YEAR = 1_704_067_200


def test_order_lines_keep_their_order_quantity_and_price(manage, write):
    path = write("Customer ID,Order ID,SKU,Qty,Unit Price,Date\n7,1001,tea,2,3.50,2024-01-01\n")
    assert "Events: 1 created" in manage("import_ratings", path)
    assert stored_events() == [EventRow("7", "tea", "purchase", NEW_YEAR, "1001", 2, 3.5)]


def test_a_negative_quantity_is_a_return(manage, write):
    manage("import_ratings", write("invoice,item,quantity,user\n1,tea,6,a\nC2,pot,-1,b\n"))
    assert stored_events()[1] == EventRow("b", "pot", "return", None, "C2", 1)
    assert stored() == {("a", "tea", None, None)}


def test_a_row_with_an_order_and_no_user_is_a_guests(manage, write):
    manage("import_ratings", write("invoice,item,user\n1,tea,a\n2,tea,\n2,pot, \n"))
    assert (Event.objects.filter(rater=None, order="2").count(), Rater.objects.count()) == (2, 1)


def test_a_databases_word_for_nothing_is_no_order_and_no_user(manage, write):
    manage("import_ratings", write("user,item,time,order\nu,a,1,NULL\nu,a,2,NA\nNULL,a,3,9\n"))
    assert {(row.user, row.order) for row in stored_events()} == {("u", ""), ("", "9")}
    assert Event.objects.count() == 3


def test_a_file_of_guests_orders_needs_no_user_column(manage, write):
    manage("import_ratings", write("order,item\n1,tea\n"))
    assert stored_events() == [EventRow("", "tea", "purchase", order="1")]


def test_an_unknown_column_may_be_the_users_so_they_are_not_taken_for_guests(manage, write):
    with pytest.raises(CommandError, match="--column user="):
        manage("import_ratings", write("order,item,Kunde\n1,tea,7\n"))


def test_an_order_id_alone_still_names_the_user(manage, write):
    manage("import_ratings", write("order_id,product_id\n1,tea\n"))
    assert stored() == {("1", "tea", None, None)}


@pytest.mark.parametrize(
    ("word", "type_"),
    [
        ("View", "view"),
        ("add_to_cart", "cart"),
        ("transaction", "purchase"),
        ("", "purchase"),
        ("Wishlist", "save"),
        ("REFUND", "return"),
    ],
)
def test_the_usual_words_for_types_are_understood(manage, write, word, type_):
    manage("import_ratings", write(f"visitorid,event,itemid\n1,{word},10\n"))
    assert Event.objects.get().type == type_


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("£3.50", 3.5),
        ("3,50 €", 3.5),
        ("$1,299.00", 1299),
        ("1.299,50", 1299.5),
        ("USD 4", 4),
        ("1 299,5", 1299.5),
        ("1,000,000", 1e6),
        ("0.125", 0.125),
        ("", None),
    ],
)
def test_prices_as_people_write_them(manage, write, text, price):
    manage("import_ratings", write(f"user;item;price\nu;tea;{text}\n"))
    assert Event.objects.get().price == price


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("u,tea,share,,,", "the type 'share' is none of view, save"),
        ("u,tea,view,,-1,", "a view cannot have the quantity -1"),
        ("u,tea,,,many,", "the quantity 'many' is not a number; to ignore that column"),
        ('u,tea,,,,"1,299"', "could mark thousands or decimals"),
        ("u,tea,,,1e300,", "may be at most"),
        (",tea,view,,,", "an event needs a user, or a guest's order"),
    ],
)
def test_a_bad_event_is_explained_and_nothing_is_stored(manage, write, row, cause):
    with pytest.raises(CommandError, match=cause):
        manage("import_ratings", write(f"user,item,type,order,quantity,price\nv,pot,,,,\n{row}\n"))
    assert not Event.objects.exists()


def test_a_column_that_means_something_else_can_be_ignored(manage, write):
    manage("import_ratings", write("user,item,type\nu,tea,drink\n"), "--column", "type=")
    assert stored() == {("u", "tea", None, None)}


def test_ratings_with_a_column_for_the_kind_of_item_are_only_ratings(manage, write):
    report = manage("import_ratings", write("user,item,rating,type,order\nu,Alien,5,film,1\n"))
    assert (stored(), stored_events()) == ({("u", "Alien", 5, None)}, [])
    assert "not used in file.csv: type" in report


def test_a_row_with_a_rating_and_a_type_is_both(manage, write):
    manage("import_ratings", write("user,item,rating,type\nu,tea,2,purchase\n"))
    assert (stored(), stored_events()) == (
        {("u", "tea", 2, None)},
        [EventRow("u", "tea", "purchase")],
    )


def test_a_quantity_of_nothing_is_left_out_with_a_note(manage, write):
    report = manage("import_ratings", write("user,item,quantity\nu,tea,0\nu,pot,1\n"))
    assert "quantity of 0: 1" in report and stored() == {("u", "pot", None, None)}


def test_the_report_says_that_old_views_will_not_last(manage, write):
    path = write("user,item,type,time\nu,tea,view,2015-06-01\n")
    assert "over RECSITE_VIEW_DAYS (90) old: 1" in manage("import_ratings", path)


def test_exported_events_are_read_back_without_loss(manage, tmp_path):
    store_ratings(
        [
            EventRow("007", "a,b", "purchase", NEW_YEAR + 0.25, "#1", 1.234, 1234.5),
            EventRow("007", "a,b", "return", None, "#1", 1),
            EventRow("", "tea", "cart", NEW_YEAR, "2"),
            EventRow("u", "tea", "view", NEW_YEAR, list="home"),
        ]
    )
    before = stored_events(), stored()
    manage("export_events", "--output", tmp_path / "events.csv")
    Rater.objects.all().delete()
    Event.objects.all().delete()
    manage("import_ratings", tmp_path / "events.csv")
    assert (stored_events(), stored()) == before


def test_a_removal_from_a_cart_is_left_out(manage, write):
    manage("import_ratings", write("user,item,type\nu,tea,remove_from_cart\nu,pot,view\n"))
    assert [row.item for row in stored_events()] == ["pot"]


def test_an_address_names_the_customer_rather_than_the_order(manage, write):
    manage("import_ratings", write("order_id,email,sku\n1,a@example.com,tea\n"))
    assert stored_events() == [EventRow("a@example.com", "tea", "purchase", order="1")]


@pytest.mark.parametrize(
    ("header", "undone", "kept"),
    [
        ("status", "Cancelled by customer", "complete"),
        ("qty,returned", "1,yes", "1,no"),
        ("qty,Return_Status", "1,Returned", "1,Not Returned"),
        ("qty,order_status,payment_status", "1,done,refunded", "1,done,partially_refunded"),
    ],
)
def test_a_cancelled_or_returned_line_is_no_like(manage, write, header, undone, kept):
    manage("import_ratings", write(f"user,item,{header}\nu,tea,{undone}\nu,pot,{kept}\n"))
    assert stored() == {("u", "pot", None, None)}
