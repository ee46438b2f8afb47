"""A member settles the rows of their history that did not match."""

import pytest

from ratings.models import Item, Rater
from ratings.writing.opinions import rate
from recsite.models import SiteOptions
from tests.recsite.histories.exports import (
    CATALOGUE,
    LETTERBOXD,
    address_of,
    values,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def settle(letterboxd_page, client):
    def post(title, choice):
        key = Item.objects.keys_of([choice]).get(choice, choice)
        return client.post(address_of(title), {"item": key})

    return post


def test_this_one_stores_the_rows_rating(settle, owner):
    settle("Emma", "emma2")
    assert values(owner)["emma2"] == pytest.approx(1 + 3.5 * 4 / 4.5)


def test_changing_a_match_moves_the_rating(settle, owner):
    settle("Se7en", "matrix")
    assert values(owner) == {"postino": 1, "matrix": 5}


def test_changing_a_match_spares_a_rating_that_was_given_since(settle, owner):
    rate(rater=Rater.objects.of(owner), item=Item.objects.get(external_id="seven"), value=2)
    settle("Se7en", "none")
    assert values(owner) == {"postino": 1, "seven": 2}


def test_leaving_out_a_book_that_was_only_read_takes_back_the_purchase(goodreads, client, owner):
    client.post(address_of("Some Edition"), {"item": "none"})
    assert values(owner) == {"towers": 4} and not Rater.objects.of(owner).events.exists()


def test_what_was_settled_holds_in_the_next_upload(settle, bring, owner):
    settle("Se7en", "matrix")
    bring(LETTERBOXD)
    assert values(owner) == {"postino": 1, "matrix": 5}


def test_a_search_finds_the_item_for_a_row(letterboxd_page, client):
    assert "Matrix, The" in client.get(address_of("Dune"), {"q": "matrix"}).text


def test_add_it_twice_adds_one_item(settle, owner):
    SiteOptions(uploads_add_items=True).save()
    settle("Heat", "add")
    settle("Heat", "add")
    assert Item.objects.get(title="Heat", year=1995).external_id in values(owner)


def test_add_it_needs_the_sites_option(settle):
    assert settle("Heat", "add").status_code == 404 and Item.objects.count() == len(CATALOGUE)


def test_a_hidden_item_is_not_offered(settle, letterboxd_page, client):
    Item.objects.filter(external_id="heat").update(hidden=True, title="Withdrawn film")
    assert "Withdrawn film" not in client.get(letterboxd_page.request["PATH_INFO"]).text
    assert settle("Heat", "heat").status_code == 404


def test_another_member_cannot_settle_a_row(settle, client, other):
    client.force_login(other)
    assert settle("Emma", "emma1").status_code == client.get(address_of("Emma")).status_code == 404
