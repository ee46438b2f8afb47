"""The figures on the admin's first page."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest

from ratings.models import Category, Event, Item, Rater, Rating
from recommender import storage
from recommender.models import Chunk, Publication, TrainingRun
from recommender.training.runs import is_stale

LISTED_RUNS = 8
CHARTED_VERSIONS = 20
CHART_LEFT, CHART_WIDTH, CHART_TOP, CHART_HEIGHT = 40, 440, 15, 120


def may_see_dashboard(request: HttpRequest) -> bool:
    """Staff who steer training need to see what they steer."""
    either = ("recommender.view_trainingrun", "recommender.change_publication")
    return any(map(request.user.has_perm, either))


def describe_recommender() -> dict[str, Any]:
    is_kept = Exists(Chunk.objects.filter(run=OuterRef("pk"), bundle=storage.MODEL))
    validated = TrainingRun.objects.done().exclude(ndcg=None)[:CHARTED_VERSIONS]
    return {
        "counts": [
            (m._meta.verbose_name_plural, m.objects.count())
            for m in (Item, Category, Rater, Rating, Event)
        ],
        "publication": Publication.load(),
        "is_stale": is_stale(),
        "runs": list(TrainingRun.objects.annotate(is_kept=is_kept)[:LISTED_RUNS]),
        "chart": _plot(list(validated)[::-1]),
    }


def _plot(versions: Sequence[TrainingRun]) -> dict[str, Any]:
    """Coordinates for an SVG chart of each version's NDCG and popularity's."""
    scores = [(run.ndcg or 0, run.popularity_ndcg or 0) for run in versions]
    ceiling = 1.15 * max(map(max, scores), default=0) or 1

    def to_y(score: float) -> int:
        return round(CHART_TOP + CHART_HEIGHT * (1 - score / ceiling))

    points = [
        {
            "run": run,
            "x": round(CHART_LEFT + CHART_WIDTH * (n + 0.5) / len(versions)),
            "y": to_y(ours),
            "popularity_y": to_y(theirs),
        }
        for n, (run, (ours, theirs)) in enumerate(zip(versions, scores, strict=True))
    ]
    return {"points": points, "ticks": [(s, to_y(s)) for s in (0, ceiling / 2, ceiling)]}
