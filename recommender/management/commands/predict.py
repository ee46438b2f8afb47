from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ratings.errors import InputError
from ratings.importing.rows.pairs import read_pairs
from ratings.management.base import ReadingCommand, check_writable
from ratings.models import Item, Rater
from recommender.serving.people import Person
from recommender.serving.predictions import predict
from recommender.serving.snapshot import current_snapshot

HEADER = ["user", "item", "predicted_rating", "like_probability", "low", "high"]
PAIRS_AT_A_TIME = 200_000
NO_KEY = 0  # of an unknown item, which is predicted to be like other little-known ones


class Command(ReadingCommand):
    help = "Predict a rating for each row of a file with the columns user and item."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--output", type=Path, metavar="FILE", required=True)

    def handle(self, output: Path, **options: Any) -> None:
        check_writable(output, options["file"])
        snapshot = current_snapshot()
        if snapshot.number is None:
            raise InputError("There is no model yet. Run `train` first.")
        if snapshot.model.stars is None:
            raise InputError("The site has too few ratings to predict one. Purchases do not count.")
        with self.reading(options) as source:
            self.write_csv(output, HEADER, _predict_pairs(read_pairs(source)))


def _predict_pairs(pairs: Iterable[tuple[str, str]]) -> Iterator[list[object]]:
    raters = dict(Rater.objects.values_list("external_id", "pk"))
    items = dict(Item.objects.values_list("external_id", "pk"))
    for batch in batched(pairs, PAIRS_AT_A_TIME):
        asked = defaultdict(list)
        for user, item in batch:
            asked[user].append(items.get(item, NO_KEY))
        answers = {u: iter(predict(Person.load(raters.get(u)), keys)) for u, keys in asked.items()}
        for user, item in batch:
            answer = next(answers[user])
            assert answer
            yield [user, item, answer.rating, answer.like_probability, answer.low, answer.high]
