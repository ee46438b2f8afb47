from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from ratings.errors import InputError
from ratings.management.base import SiteCommand
from ratings.models import Category, Item, Rater
from recommender.serving.everyone import recommend_briefly
from recommender.serving.lists import Query, Recommendation, recommend
from recommender.serving.people import Person

HEADER = ["user", "item", "rank", "score", "title", "source"]
DETAILS = ["because", "predicted_rating"]
SOURCES = {
    "network": "from their ratings as a whole",
    "popular": "popular",
    "category": "in a category that they like",
}


class Command(SiteCommand):
    help = "Show one user's recommendations, or write everyone's as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("user", nargs="?", help="a user's id")
        who.add_argument("--all", action="store_true", help="every user")
        parser.add_argument("--limit", type=int, default=10, metavar="N")
        parser.add_argument("--category", action="append", default=[], metavar="NAME")
        parser.add_argument("--output", type=Path, metavar="FILE", help="write CSV")
        parser.add_argument("--details", action="store_true", help="add reasons and stars to CSV")

    def handle(self, user: str | None, limit: int, output: Path | None, **options: Any) -> None:
        if limit < 1:
            raise InputError("--limit must be at least 1.")
        query = Query(limit=limit, category_ids=Category.objects.ids_of(options["category"]))
        raters = Rater.objects.all() if user is None else Rater.objects.filter(external_id=user)
        keys = dict(raters.order_by("pk").values_list("pk", "external_id"))
        if user is not None and not keys:
            raise InputError(f"There is no user {user!r}.")
        if not keys:
            self.stderr.write("There are no users yet.")
        if output and options["details"]:
            self.write_csv(output, HEADER + DETAILS, _list_in_detail(keys, query))
        elif output:
            self.write_csv(output, HEADER, _list_briefly(keys, query))
        else:
            for key, external_id in keys.items():
                self._print_table(external_id, recommend(Person.load(key), query).results)

    def _print_table(self, user: str, results: list[Recommendation]) -> None:
        self.stdout.write(f"For user {user}:" if results else f"Nothing to offer user {user}.")
        width = max((len(result.item.title) for result in results), default=0)
        for rank, result in enumerate(results, start=1):
            titles = "; ".join(reason.item.title for reason in result.because)
            why = f"because of {titles}" if titles else SOURCES[result.source]
            stars = f"{result.prediction.rating:4.1f}★  " if result.prediction else ""
            self.stdout.write(f"{rank:3}  {result.item.title:{width}}  {stars}{why}")


def _list_briefly(raters: dict[int, str], query: Query) -> Iterator[list[object]]:
    lists = recommend_briefly(list(raters), query)
    items = Item.objects.values_list("pk", "external_id", "title")
    labels = {pk: (id_, title or id_) for pk, id_, title in items}
    for user, results in zip(_track(raters.values()), lists, strict=True):
        known = (result for result in results if result[0] in labels)
        for rank, (key, score, source) in enumerate(known, start=1):
            yield [user, labels[key][0], rank, f"{score:.6g}", labels[key][1], source]


def _list_in_detail(raters: dict[int, str], query: Query) -> Iterator[list[object]]:
    for rater_id, user in _track(raters.items()):
        results = recommend(Person.load(rater_id), query).results
        for rank, (item, score, source, reasons, stars) in enumerate(results, start=1):
            brief = [user, item.external_id, rank, f"{score:.6g}", item.title, source]
            because = "|".join(reason.item.external_id for reason in reasons)
            yield [*brief, because, stars and stars.rating]


def _track(raters: Collection[Any]) -> Iterable[Any]:
    return tqdm(raters, unit=" users", disable=None, leave=False)
