"""What an import has stored, as plain values."""

from ratings.models import Event, Item, Rating
from ratings.writing.events import read_rows


def stored():
    return set(
        Rating.objects.values_list("rater__external_id", "item__external_id", "value", "timestamp")
    )


def describe(external_id):
    item = Item.objects.get(external_id=external_id)
    return item.title, sorted(item.categories.values_list("name", flat=True))


def stored_events():
    order = ("rater__external_id", "item__external_id", "type", "timestamp")
    return list(read_rows(Event.objects.order_by(*order)))
