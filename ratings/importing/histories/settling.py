"""Let a person say which item a row of their history means."""

import hashlib

from ratings.models import EventType, Item, Rater, Scale, UploadRow
from ratings.models.catalogue import UPLOAD_PREFIX
from ratings.text import fold
from ratings.writing.catalogue import ItemRecord, delete_items, store_items
from ratings.writing.events import EventRow, erase_events
from ratings.writing.incoming import Row
from ratings.writing.opinions import replace_rating, store_ratings
from ratings.writing.transactions import changing


@changing()
def settle_row(row: UploadRow, item: Item | None) -> bool:
    """Move the row's rating to this item, or to none. Return whether a newer rating prevailed."""
    row.refresh_from_db()
    rater, wrong = Rater.objects.of(row.upload.owner), row.item
    row.item, row.is_settled = item, True
    row.save(update_fields=["item", "is_settled"])
    if wrong and wrong != item:
        _take_back(row, rater, wrong)
    return bool(item and store_ratings([_to_opinion(row, rater, item)]).not_applied)


@changing()
def add_item_for(row: UploadRow) -> Item:
    record = describe_work(row.title, row.year, row.creator, row.aliases)
    added = Item.objects.filter(external_id=record["external_id"])
    if not added.exists():
        store_items([record])
    return added.get()


def describe_work(title: str, year: int | None, creator: str, aliases: list[str]) -> ItemRecord:
    """The id follows from the work, so two people who upload it at once add it only once."""
    work = repr((title.casefold(), fold(creator), year, aliases))
    return {
        "external_id": UPLOAD_PREFIX + hashlib.sha256(work.encode()).hexdigest()[:16],
        "title": title,
        "year": year,
        "creator": creator,
        "aliases": aliases,
    }


def _take_back(row: UploadRow, rater: Rater, item: Item) -> None:
    """Remove what the row stored, unless the person has rated the item again since."""
    value, timestamp = _convert(row), row.timestamp
    if value is None:
        type_ = EventType.SAVE if row.is_saved else EventType.PURCHASE
        erase_events(rater.events.filter(item=item, type=type_, order="", timestamp=timestamp))
    elif rater.ratings.filter(item=item, value=value, timestamp=timestamp).exists():
        replace_rating(rater=rater, item=item)
    store_ratings([_to_opinion(other, rater, item) for other in row.upload.rows.filter(item=item)])
    delete_items(Item.objects.added_by_uploads().filter(pk=item.pk, ratings=None, events=None))


def _to_opinion(row: UploadRow, rater: Rater, item: Item) -> Row:
    if row.is_saved:
        return EventRow(rater.external_id, item.external_id, EventType.SAVE, row.timestamp)
    return rater.external_id, item.external_id, _convert(row), row.timestamp


def _convert(row: UploadRow) -> float | None:
    return row.value and Scale.load().convert(row.value, Scale.parse(row.scale))
