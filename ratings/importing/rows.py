"""What the rows of an item file and of a rating file mean."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from django.utils.text import camel_case_to_spaces

from ratings.errors import InputError
from ratings.importing.formats.cells import (
    ABSENT,
    TimeReader,
    read_attribute,
    read_label,
    read_list,
    read_number,
    read_object,
    read_truth,
    read_year,
)
from ratings.importing.formats.delimited import Layout, Table
from ratings.models import Scale
from ratings.text import check_id
from ratings.writing.catalogue import ItemRecord, check_item
from ratings.writing.merging import RatingRow

_USER = (
    "user userid rater raterid customer customerid reviewerid member memberid reader readerid "
    "visitorid uid username basket basketid orderid"
)
_ITEM = (
    "item itemid movieid bookid productid filmid parentasin asin sku stockcode isbn trackid "
    "artistid iid"
)
_THING = "movie book product film"  # an id if the file has no better one, otherwise a title
RATINGS = Layout(
    spellings={
        "user": _USER,
        "item": f"{_ITEM} {_THING}",
        "rating": (
            "rating ratings stars score bookrating userrating myrating yourrating overall "
            "ratingvalue starrating reviewrating reviewscore"
        ),
        "timestamp": (
            "timestamp time date datetime ratedat daterated ratingdate reviewdate createdat "
            "unixreviewtime invoicedate orderdate purchasedate eventtime ts"
        ),
        "scale": "ratingscale",
        "type": "eventtype event eventname type",
        "order": (
            "order orderid orderno ordernumber invoice invoiceno invoiceid invoicenumber "
            "transactionid"
        ),
        "quantity": "quantity qty",
        "price": "unitprice price",
        "list": "list",
    },
    required=["user", "item"],
    positional=["user", "item", "rating", "timestamp"],
)
ITEMS = Layout(
    spellings={
        "item": f"{_ITEM} id {_THING}",
        "title": f"title name movietitle booktitle productname itemname label labels {_THING}",
        "categories": "categories category genres genre",
        "year": "year releaseyear yearofpublication",
        "creator": "creator author authors bookauthor director artist brand",
        "description": "description",
        "url": "url link",
        "image_url": "imageurl image",
        "hidden": "hidden",
        "aliases": "aliases",
        "group": "group itemgroupid series",
        "position": "position seriesposition seriesindex",
        "attributes": "attributes",
    },
    required=["item"],
    positional=["item", "title", "categories"],
    nouns=_THING.split(),
)

_RATING_WORD = re.compile(r"(?<![a-z])(rating|star|score)s?(?![a-z])")
_NO_CATEGORY = "(no genres listed)"
_ITEM_READERS: dict[str, Callable[[str], Any]] = {
    "categories": read_list,
    "aliases": read_list,
    "year": read_year,
    "hidden": read_truth,
    "group": read_label,
    "position": partial(read_number, what="position"),
    "attributes": read_object,
}


def item_parser(table: Table) -> Callable[[list[str]], ItemRecord]:
    is_movielens = not table.header or "genres" in table.header
    attributes = table.locate_attributes()

    def parse(cells: list[str]) -> ItemRecord:
        texts = {column: cells[position] for column, position in table.positions.items()}
        record: ItemRecord = {"external_id": texts.pop("item")}
        for column, text in texts.items():
            if text is not ABSENT:
                record[column] = _ITEM_READERS.get(column, str.strip)(text)
        for name, position in attributes.items():
            if cells[position] is not ABSENT:
                record.setdefault("attributes", {})[name] = read_attribute(cells[position], name)
        if is_movielens and texts.get("categories") == _NO_CATEGORY:
            record["categories"] = []
        return check_item(record)

    return parse


def find_scale(table: Table) -> Scale | None:
    """The scale that a file declares for itself, as `export_ratings` does."""
    text = _read_first_scale(table)
    return Scale.parse(text) if text else None


def rating_parser(table: Table, declared: Scale, site: Scale) -> Callable[[list[str]], RatingRow]:
    """Return a function that parses a row, converting from the declared scale to the site's.

    In a file with orders, a row's user may be blank, for a guest.
    """
    user, item = table.positions.get("user"), table.positions["item"]
    read_user = _read_customer if "order" in table.positions else check_id
    rating, timestamp = table.positions.get("rating"), table.positions.get("timestamp")
    if rating is None:
        _refuse_unread_ratings(table)
    scale, first_scale = table.positions.get("scale"), _read_first_scale(table)
    read_time = TimeReader(
        table.source.date_order, lambda: (row[table.positions["timestamp"]] for _, row in table)
    )

    @lru_cache(maxsize=1000)
    def read_value(text: str) -> float | None:
        value = read_number(text, "rating")
        if declared.maximum >= 1000 and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text.strip()):
            raise InputError(f"the comma in the rating {text!r} could mark thousands or decimals")
        try:
            return None if value is None else site.convert(declared.validate(value), declared)
        except InputError as error:
            raise InputError(f"{error}; if the file has another, give it with --scale") from None

    def parse(cells: list[str]) -> RatingRow:
        if scale is not None and (text := cells[scale].strip()) and text != first_scale:
            raise InputError(f"the scale {text[:50]!r} is not the file's first; import it apart")
        return (
            "" if user is None else read_user(cells[user], "user"),
            check_id(cells[item], "item"),
            None if rating is None else read_value(cells[rating]),
            None if timestamp is None else read_time(cells[timestamp]),
        )

    return parse


def _read_customer(text: str, what: str) -> str:
    """A guest is blank, or a database's word for that. "NA" may be someone's id."""
    return "" if text.strip() in ("", "NULL", r"\N") else check_id(text, what)


def _read_first_scale(table: Table) -> str:
    position = table.positions.get("scale")
    texts = () if position is None else (cells[position].strip() for _, cells in table)
    return next(filter(None, texts), "")


def _refuse_unread_ratings(table: Table) -> None:
    """Raise if an unused column looks like ratings, since its rows would all count as likes."""
    for name in table.ignored:
        if _RATING_WORD.search(camel_case_to_spaces(name)):
            raise InputError(
                f"Does the column {name!r} hold the ratings? If so, name it with "
                "--column rating=HEADER. If the rows are purchases, remove it."
            )
