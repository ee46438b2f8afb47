"""What an import has stored, as plain values."""

from ratings.models import Item, Rating


def stored():
    return set(
        Rating.objects.values_list("rater__external_id", "item__external_id", "value", "timestamp")
    )


def describe(external_id):
    item = Item.objects.get(external_id=external_id)
    return item.title, sorted(item.categories.values_list("name", flat=True))
