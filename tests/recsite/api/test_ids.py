from urllib.parse import quote

import pytest

from ratings.models import Item, Scale

ODD_IDS = ["007", "a/b.c", "/x//", "two words ", "Ünï 名", "50%25?#&+", "null", "a\nb", "x.json"]


@pytest.mark.parametrize("id_", ODD_IDS)
def test_any_id_works_in_every_route(api, id_):
    path, pair = quote(id_, safe=""), {"user": id_, "item": id_}
    api("POST", "items/", [{"id": id_}, {"id": "other"}])
    assert api("PATCH", f"items/{path}/", {"title": "T"}).json()["id"] == id_
    for route in ("ratings/", "dismissals/"):
        assert api("POST", route, pair).status_code == 201
        assert [row["item"] for row in api.results(route, **pair)] == [id_]
    assert api("GET", f"users/{path}/").json()["id"] == id_
    for route, query in [
        ("similar/", {"item": id_}),
        ("popular/", {"exclude": id_}),
        ("recommendations/", {"user": id_}),
    ]:
        assert [row["item"] for row in api.results(route, **query)] == ["other"]
    assert api.results("predictions/", **pair)[0]["item"] == id_
    for route, query in [
        ("ratings/", pair),
        ("dismissals/", pair),
        (f"users/{path}/", {}),
        (f"items/{path}/", {}),
    ]:
        assert [api("DELETE", route, **query).status_code for _ in range(2)] == [204, 404]


def test_a_number_is_the_same_item_id_as_its_text(api):
    api("POST", "items/", [{"id": 1}, {"id": "1", "title": "One"}])
    assert Item.objects.get().title == "One"


def test_a_number_in_a_rating_is_the_same_id_as_its_text(api):
    Scale.parse("0:10").save()
    api("POST", "items/", {"id": 1})
    rows = [{"user": 7, "item": "1", "rating": 5}, {"user": "7", "item": 1, "rating": 0}]
    api("POST", "ratings/", rows)
    assert [(r["user"], r["rating"]) for r in api.results("ratings/")] == [("7", 0)]
