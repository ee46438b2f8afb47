from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from ratings.errors import InputError
from ratings.management.base import SiteCommand
from ratings.models import Category, Rater
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.sources import SOURCES
from recommender.serving.lists import Recommendation, Recommendations, recommend_to_many
from recommender.serving.rules import parse_caps

HEADER = ["user", "item", "rank", "score", "title", "source"]
DETAILS = ["because", "predicted_rating"]
NOTES = {"series": " [same series]", "creator": " [same creator]", "subject": " [subject]"}


class Command(SiteCommand):
    help = "Show one user's recommendations, or write everyone's as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("user", nargs="?", help="a user's id")
        who.add_argument("--all", action="store_true", help="every user")
        parser.add_argument("--limit", type=int, default=10, metavar="N")
        parser.add_argument("--category", action="append", default=[], metavar="NAME")
        parser.add_argument("--include-seen", action="store_true", help="allow repeat purchases")
        parser.add_argument("--series", choices=["next"], help="only each series' next volume")
        parser.add_argument(
            "--max-per",
            action="append",
            default=[],
            metavar="NAME:N",
            help="such as creator:3; also group, category or an attribute",
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="write CSV")
        parser.add_argument("--details", action="store_true", help="add reasons and stars to CSV")

    def handle(self, user: str | None, limit: int, output: Path | None, **options: Any) -> None:
        if limit < 1:
            raise InputError("--limit must be at least 1.")
        query = Query(
            limit,
            category_ids=Category.objects.ids_of(options["category"]),
            include_seen=options["include_seen"],
            next_volumes=bool(options["series"]),
            max_per=parse_caps(options["max_per"]),
        )
        raters = Rater.objects.all() if user is None else Rater.objects.filter(external_id=user)
        keys = dict(raters.order_by("pk").values_list("pk", "external_id"))
        if user is not None and not keys:
            raise InputError(f"There is no user {user!r}.")
        if not keys:
            self.stderr.write("There are no users yet.")
        details = options["details"] or not output
        lists = zip(keys.values(), recommend_to_many(list(keys), query, details), strict=True)
        if output:
            tracked = tqdm(lists, total=len(keys), unit=" users", disable=None, leave=False)
            self.write_csv(output, HEADER + DETAILS * details, _list_rows(tracked, details))
        else:
            for external_id, answer in lists:
                self._print_table(external_id, answer.results)

    def _print_table(self, user: str, results: list[Recommendation]) -> None:
        self.stdout.write(f"For user {user}:" if results else f"Nothing to offer user {user}.")
        width = max((len(result.item.title) for result in results), default=0)
        for rank, result in enumerate(results, start=1):
            titles = "; ".join(r.item.title + NOTES.get(r.link, "") for r in result.because)
            why = f"because of {titles}" if titles else SOURCES[result.source].lower()
            stars = f"{result.prediction.rating:4.1f}★  " if result.prediction else ""
            self.stdout.write(f"{rank:3}  {result.item.title:{width}}  {stars}{why}")


def _list_rows(lists: Iterable[tuple[str, Recommendations]], details: bool) -> Iterator[list[Any]]:
    for user, answer in lists:
        for rank, (item, score, source, reasons, stars) in enumerate(answer.results, start=1):
            row: list[Any] = [user, item.external_id, rank, f"{score:.6g}", item.title, source]
            if details:
                row += ["|".join(r.item.external_id for r in reasons), stars and stars.rating]
            yield row
