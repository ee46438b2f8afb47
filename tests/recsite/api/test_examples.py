"""The reference's examples, sent as they stand."""

from urllib.parse import quote, urlencode

from ratings.models import Category, Event, Item, Rater, Rating
from recsite.models import SiteOptions

SCHEMA = "/api/schema/?format=json"
FIRST = ["store_users", "store_items", "store_categories"]


def list_examples(schema):
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            given = {
                p["name"]: p["example"] for p in operation.get("parameters", []) if "example" in p
            }
            address = path.replace("{id}", quote(str(given.pop("id", ""))))
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            yield operation["operationId"], method, f"{address}?{urlencode(given, True)}", body


def test_every_example_works_and_together_they_leave_nothing(trained, api):
    def count_rows():
        return [model.objects.count() for model in (Item, Category, Rater, Rating, Event)]

    def turn(example):
        name, method, address, _ = example
        return name not in FIRST, method == "delete", "=" not in address, name != "delete_events"

    before = count_rows()
    for name, method, address, body in sorted(
        list_examples(api.client.get(SCHEMA).json()), key=turn
    ):
        if not name.startswith("merge"):
            data = body["example"] if body else ""
            response = getattr(api.client, method)(address, data, content_type="application/json")
            assert response.status_code < 300, (name, response.text)
    assert count_rows() == before


def test_a_private_site_shows_a_visitor_no_item(rated, client):
    assert "horror0" in client.get(SCHEMA).text
    SiteOptions(private=True).save()
    assert "horror0" not in client.get(SCHEMA).text
