from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from ratings.errors import InputError
from ratings.management.base import SiteCommand
from ratings.models import Category, Rater
from recommender.serving.lists import Query, Recommendation, recommend
from recommender.serving.people import Person

HEADER = ["user", "item", "rank", "score", "title", "source", "because", "predicted_rating"]
FALLBACKS = {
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

    def handle(self, user: str | None, limit: int, output: Path | None, **options: Any) -> None:
        if limit < 1:
            raise InputError("--limit must be at least 1.")
        query = Query(limit=limit, category_ids=Category.objects.ids_of(options["category"]))
        raters = Rater.objects.all() if user is None else Rater.objects.filter(external_id=user)
        keys = list(raters.order_by("pk").values_list("pk", "external_id"))
        if user is not None and not keys:
            raise InputError(f"There is no user {user!r}.")
        if not keys:
            self.stderr.write("There are no users yet.")
        if output:
            self.write_csv(output, HEADER, _list_rows(keys, query))
            return
        for rater_id, external_id in keys:
            self._print_table(external_id, recommend(Person.load(rater_id), query).results)

    def _print_table(self, user: str, results: list[Recommendation]) -> None:
        self.stdout.write(f"For user {user}:" if results else f"Nothing to offer user {user}.")
        width = max((len(result.item.title) for result in results), default=0)
        for rank, result in enumerate(results, start=1):
            titles = "; ".join(reason.item.title for reason in result.because)
            why = f"because of {titles}" if titles else FALLBACKS[result.source]
            stars = f"{result.prediction.rating:4.1f}★  " if result.prediction else ""
            self.stdout.write(f"{rank:3}  {result.item.title:{width}}  {stars}{why}")


def _list_rows(raters: list[tuple[int, str]], query: Query) -> Iterator[list[object]]:
    for rater_id, user in tqdm(raters, unit=" users", disable=None, leave=False):
        for rank, result in enumerate(recommend(Person.load(rater_id), query).results, start=1):
            because = "|".join(reason.item.external_id for reason in result.because)
            item, stars = result.item, result.prediction and result.prediction.rating
            yield [
                user,
                item.external_id,
                rank,
                result.score,
                item.title,
                result.source,
                because,
                stars,
            ]
