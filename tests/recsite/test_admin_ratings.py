import pytest

from ratings.models import Rater, Rating, Revision
from ratings.writing.opinions import store_ratings

pytestmark = pytest.mark.django_db


def test_select_all_deletes_any_number_of_rows(admin_client):
    store_ratings([(str(n), "a", 3, None) for n in range(2500)])
    data = {"action": "delete_selected", "select_across": "1", "_selected_action": [1]}
    page = admin_client.post("/admin/ratings/rater/", data).text
    assert "Delete 2,500 raters and 2,500 ratings" in page and page.count("_selected_action") == 1
    admin_client.post("/admin/ratings/rater/", data | {"confirmed": "1"})
    assert not Rating.objects.exists()


def test_linking_a_rater_keeps_what_the_account_had_rated(admin_client, owner):
    store_ratings([("42", "a", 5, None), (Rater.objects.of(owner).external_id, "b", 3, None)])
    page = f"/admin/ratings/rater/{Rater.objects.get(external_id='42').pk}/change/"
    admin_client.post(page, {"external_id": "42", "username": "owner"})
    assert Rater.objects.get().account == owner and Rater.objects.of(owner).ratings.count() == 2


def test_an_account_is_not_moved_to_another_history_unawares(admin_client, owner):
    Rater.objects.create(external_id="first", account=owner)
    page = f"/admin/ratings/rater/{Rater.objects.create(external_id='second').pk}/change/"
    response = admin_client.post(page, {"external_id": "second", "username": "owner"})
    assert "owner already has the rater first" in response.text
    assert Rater.objects.of(owner).external_id == "first"


@pytest.fixture
def rating_page():
    store_ratings([("u", "a", 5, None)])
    return f"/admin/ratings/rating/{Rating.objects.get().pk}/change/"


def test_a_rating_outside_the_scale_is_refused(admin_client, rating_page):
    assert "outside the scale" in admin_client.post(rating_page, {"value": 9}).text


def test_a_rating_can_be_edited(admin_client, rating_page):
    revision = str(Revision.load())
    admin_client.post(rating_page, {"value": 2})
    assert Rating.objects.get().value == 2 and str(Revision.load()) != revision


def test_the_ends_of_the_scale_are_fixed_once_there_is_a_rating(admin_client):
    store_ratings([("u", "a", 5, None)])
    assert 'name="maximum"' not in admin_client.get("/admin/ratings/scale/", follow=True).text


@pytest.mark.parametrize("step", ["0", "-1", "", "nan"])
def test_a_bad_step_is_explained_once_the_ends_are_fixed(admin_client, step):
    store_ratings([("u", "a", 5, None)])
    page = admin_client.get("/admin/ratings/scale/").url
    assert admin_client.post(page, {"step": step}).context["errors"]
