from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from ratings.errors import InputError
from ratings.importing.formats.sheets import write_cell
from ratings.importing.formats.sources import Source
from ratings.importing.rows.pairs import read_pairs
from ratings.management.base import SiteCommand, check_writable
from ratings.models import Item, Rater
from recommender.engine.ranking.sources import SOURCES
from recommender.serving.attributes import FIELDS
from recommender.serving.lists import Recommendation, Recommendations, recommend_to_many
from recommender.serving.rules import RuleError, build_query, check_attributes

HEADER = ["user", "item", "rank", "score", "title", "source"]
DETAILS = ["because", "predicted_rating"]
EXPANDED = ["url", "image_url", "attributes"]
REPEATED_RULES = {
    "--category": ("NAME", "only items in any of these"),
    "--exclude-category": ("NAME", "no items in any of these"),
    "--exclude": ("ITEM", "not this item"),
    "--where": ("RULE", "such as 'price<20', on an attribute, creator or year"),
    "--max-per": ("NAME:N", "such as creator:3; also group, category or an attribute"),
    "--promote": ("NAME:N", "give N of each ten places to this category"),
}
NOTES = {"series": " [same series]", "creator": " [same creator]", "subject": " [subject]"}


class Command(SiteCommand):
    help = "Show one user's recommendations, or write everyone's as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("user", nargs="?", help="a user's id")
        who.add_argument("--all", action="store_true", help="every user")
        parser.add_argument("--limit", type=int, default=10, metavar="N")
        for option, (metavar, help_text) in REPEATED_RULES.items():
            parser.add_argument(
                option, action="append", default=[], metavar=metavar, help=help_text
            )
        parser.add_argument("--include-seen", action="store_true", help="allow repeat purchases")
        parser.add_argument("--seen", choices=["only"], help="only what each user has bought")
        parser.add_argument("--series", choices=["next"], help="only each series' next volume")
        parser.add_argument(
            "--exclude-from",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help="leave out what this earlier file offered to each user; may be repeated",
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="write CSV")
        parser.add_argument("--details", action="store_true", help="add reasons and stars to CSV")
        parser.add_argument("--expand", choices=["item"], help=f"add {', '.join(EXPANDED)} to CSV")
        parser.add_argument(
            "--attribute", action="append", default=[], metavar="NAME", help="add it to CSV"
        )

    def handle(self, user: str | None, output: Path | None, **options: Any) -> None:
        if options["limit"] < 1:
            raise InputError("--limit must be at least 1.")
        if output:
            check_writable(output, *options["exclude_from"])
        elif options["expand"] or options["attribute"]:
            raise InputError("--expand and --attribute add columns to a file: give --output.")
        try:
            query = build_query(options)
        except RuleError as error:
            raise InputError(f"--{error.option.replace('_', '-')}: {error}") from None
        check_attributes(options["attribute"])
        keys, details = self._find_users(user), options["details"] or not output
        answers = recommend_to_many(
            list(keys), query, details, _read_offers(options["exclude_from"])
        )
        lists = zip(keys.values(), answers, strict=True)
        if not output:
            for external_id, answer in lists:
                self._print_table(external_id, answer.results)
            return
        fields, attributes = EXPANDED if options["expand"] else [], options["attribute"]
        tracked = tqdm(lists, total=len(keys), unit=" users", disable=None, leave=False)
        rows = _list_rows(tracked, details, _describe_items(fields, attributes))
        self.write_csv(output, [*HEADER, *DETAILS * details, *fields, *attributes], rows)

    def _find_users(self, user: str | None) -> dict[int, str]:
        """Return ids by key. Nobody can write to an anonymous visitor, so --all has none."""
        raters = Rater.objects.exclude(pk__in=Rater.objects.visitors())
        if user is not None:
            raters = Rater.objects.filter(external_id=user)
        keys = dict(raters.order_by("pk").values_list("pk", "external_id"))
        if user is not None and not keys:
            raise InputError(f"There is no user {user!r}.")
        if not keys:
            self.stderr.write("There are no users yet.")
        return keys

    def _print_table(self, user: str, results: list[Recommendation]) -> None:
        self.stdout.write(f"For user {user}:" if results else f"Nothing to offer user {user}.")
        width = max((len(result.item.title) for result in results), default=0)
        for rank, result in enumerate(results, start=1):
            titles = "; ".join(r.item.title + NOTES.get(r.link, "") for r in result.because)
            why = f"because of {titles}" if titles else SOURCES[result.source].lower()
            stars = f"{result.prediction.rating:4.1f}★  " if result.prediction else ""
            self.stdout.write(f"{rank:3}  {result.item.title:{width}}  {stars}{why}")


def _read_offers(paths: Iterable[Path]) -> dict[int, list[int]]:
    """Return the keys of the items that earlier files offered to each user."""
    offers = defaultdict(list)
    for path in paths:
        raters, items = (dict(m.objects.values_list("external_id", "pk")) for m in (Rater, Item))
        for user, item in read_pairs(Source(path), may_be_empty=True):
            if user in raters and item in items:
                offers[raters[user]].append(items[item])
    return offers


def _describe_items(fields: list[str], attributes: list[str]) -> dict[int, list[Any]]:
    """Return the further cells of each item's rows."""
    rows = Item.objects.values("pk", *EXPANDED, *FIELDS).iterator() if fields or attributes else []
    return {
        row["pk"]: [write_cell(row[name]) for name in fields]
        + [
            write_cell(row.get(name) if name in FIELDS else row["attributes"].get(name))
            for name in attributes
        ]
        for row in rows
    }


def _list_rows(
    lists: Iterable[tuple[str, Recommendations]], details: bool, further: dict[int, list[Any]]
) -> Iterator[list[Any]]:
    for user, answer in lists:
        for rank, (item, score, source, reasons, stars) in enumerate(answer.results, start=1):
            row: list[Any] = [user, item.external_id, rank, f"{score:.6g}", item.title, source]
            if details:
                row += ["|".join(r.item.external_id for r in reasons), stars and stars.rating]
            yield row + further.get(item.pk, [])
