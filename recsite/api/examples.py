"""The requests that the API's reference offers to try.

Those that read name a real item. Those that write touch only an example user, item and category:
the item is hidden, and the examples for DELETE remove all three.
"""

from typing import Any

from ratings.models import Item, Scale
from recommender.models import TrainingRun

USER, ITEM, CATEGORY = "example-user", "example-item", "Example category"
INTRODUCTION = f"""\
Press **Authorize** and give a key from the admin, to try each route's example.

Those that write touch only `{USER}`, the hidden `{ITEM}` and `{CATEGORY}`. Make these first with
POST to `users/`, `items/` and `categories/`, and remove them afterwards with DELETE. A merge
needs a second id of your own.
"""


def add_examples(schema: dict[str, Any], real: Item | None) -> None:
    schema["info"]["description"] = INTRODUCTION
    real_id = real.external_id if real else ITEM
    bodies = _list_bodies(real_id)
    newest_run = TrainingRun.objects.values_list("pk", flat=True).first() if real else None
    own_ids = {"users": USER, "items": ITEM, "categories": CATEGORY, "training-runs": newest_run}
    for path, operations in schema["paths"].items():
        own_id = own_ids.get(path.split("/")[3])
        for method, operation in operations.items():
            name, item = operation["operationId"], real_id if method == "get" else ITEM
            values = {"id": item if name == "get_item" else own_id, "item": item, "user": USER}
            for parameter in operation.get("parameters", []):
                is_needed = parameter.get("required") or method == "delete"
                if is_needed and (value := values.get(parameter["name"])):
                    is_list = parameter["schema"].get("type") == "array"
                    parameter["example"] = [value] if is_list else value
            if name in bodies:
                operation["requestBody"]["content"]["application/json"]["example"] = bodies[name]


def _list_bodies(real_id: str) -> dict[str, Any]:
    pair = {"user": USER, "item": ITEM}
    return {
        "recommend_for_basket": {"ratings": [{"item": real_id}], "limit": 5},
        "store_items": {"id": ITEM, "title": "An example", "hidden": True},
        "update_item": {"attributes": {"price": 12.5}},
        "merge_items": {"from": "the id of a duplicate"},
        "store_users": {"id": USER},
        "rename_user": {"id": USER},
        "merge_users": {"from": "the id of a visitor or a duplicate"},
        "store_categories": {"name": CATEGORY},
        "rename_category": {"name": CATEGORY},
        "store_ratings": pair | {"rating": Scale.load().maximum},
        "store_events": pair | {"type": "view"},
        "store_dismissals": pair,
        "start_run": {},
    }
