"""Everything that the site stores about one account, for its owner to download."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from ratings.exporting.tables import format_time, write_for_spreadsheets
from ratings.models import Alias, Rater, Upload
from ratings.models.uploads import LINES_APART

ITEM_DETAILS = ["creator", "year", "isbn", "aliases"]
NOT_IMPORTED = ["cause", "title", "year", "creator", "rating", "timestamp", "text"]


def write_personal_data(account: User, more: Mapping[str, Iterable[Any]]) -> IO[bytes]:
    """Return a zip of CSV files. `more` has other apps' rows, by the name of their file."""
    rater = Rater.objects.of(account)
    uploads = list(Upload.objects.filter(owner=account))
    histories = [upload for upload in uploads if upload.kind == Upload.Kind.HISTORY]
    ratings = _list_with_items(rater.ratings.newest_first(), "value", "timestamp")
    event_fields = ["type", "timestamp", "order", "quantity", "price", "list"]
    events = _list_with_items(rater.events.order_by("pk"), *event_fields)
    details = ["username", "email", "date_joined", "first_name", "last_name", "last_login"]
    tables: dict[str, list[Any]] = {
        "account.csv": [
            ["user", "username", "email", "joined", "first_name", "last_name", "last_sign_in"],
            [rater.external_id, *(getattr(account, name) for name in details)],
        ],
        "ratings.csv": [
            ["item", "title", "rating", "timestamp", *ITEM_DETAILS],
            *([*row[:3], format_time(row[3]), *row[4:]] for row in ratings),
        ],
        "events.csv": [
            ["item", "title", *event_fields, *ITEM_DETAILS],
            *([*row[:3], format_time(row[3]), *row[4:]] for row in events),
        ],
        "not-interested.csv": [
            ["item", "title", *ITEM_DETAILS],
            *_list_with_items(rater.dismissals.all()),
        ],
        "uploads.csv": [
            ["file", "uploaded", "status", "report", "error"],
            *([u.name, u.created_at, u.status, u.report, u.error] for u in uploads),
        ],
        "not-imported.csv": [
            ["file", "uploaded", *NOT_IMPORTED],
            *([u.name, u.created_at, *row] for u in histories for row in list_not_imported(u)),
        ],
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in {**tables, **more}.items():
            archive.writestr(name, write_for_spreadsheets(rows))
    file.seek(0)
    return file


def list_not_imported(history: Upload) -> Iterator[list[Any]]:
    """Yield a history's rows that have no item, and then those that could not be read."""
    for row in history.rows.filter(item=None):
        cause = f"line {row.line % LINES_APART}: {row.problem}"
        yield [cause, row.title, row.year, row.creator, row.value, format_time(row.timestamp), ""]
    for cause, *cells in history.rejections[1:]:
        yield [cause, "", "", "", "", "", ",".join(cells)]


def _list_with_items(opinions: QuerySet[Any], *fields: str) -> Iterator[list[Any]]:
    """Yield each opinion's item id and title, the given fields, and ITEM_DETAILS."""
    aliases = defaultdict(list)
    theirs = Alias.objects.filter(item__in=opinions.values("item")).order_by("name")
    for item_id, name in theirs.values_list("item", "name"):
        aliases[item_id].append(name)
    columns = ["item__external_id", "item__title", *fields, "item__creator", "item__year"]
    for item_id, *row in opinions.values_list("item", *columns):
        names = aliases[item_id]
        isbns = [name.partition(":")[2] for name in names if name.lower().startswith("isbn")]
        yield [*row, max(isbns, key=len, default=""), "|".join(names)]
