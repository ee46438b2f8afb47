"""The figures on the admin's first page."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, Model, OuterRef
from django.http import HttpRequest

from ratings.models import Category, Event, Item, Rater, Rating
from recommender import storage
from recommender.models import Chunk, Publication, TrainingRun
from recommender.queries import fetch
from recommender.training.runs import is_stale

COUNTED: list[type[Model]] = [Item, Category, Rater, Rating, Event]
LISTED_RUNS = 8
CHARTED_VERSIONS = 20
CHART_LEFT, CHART_WIDTH, CHART_TOP, CHART_HEIGHT = 40, 440, 15, 120


def may_see_dashboard(request: HttpRequest) -> bool:
    """Staff who steer training need to see what they steer."""
    either = ("recommender.view_trainingrun", "recommender.change_publication")
    return any(map(request.user.has_perm, either))


def stamp_runs(runs: Sequence[TrainingRun], publication: Publication) -> str:
    """Return a text that changes when a run starts or ends, or another model serves."""
    newest = [runs[0].pk, runs[0].status] if runs else []
    return "-".join(map(str, [*newest, publication.active_id, publication.pinned]))


def describe_recommender() -> dict[str, Any]:
    is_kept = Exists(Chunk.objects.filter(run=OuterRef("pk"), bundle=storage.MODEL))
    validated = TrainingRun.objects.done().exclude(ndcg=None)[:CHARTED_VERSIONS]
    runs = list(TrainingRun.objects.annotate(is_kept=is_kept)[:LISTED_RUNS])
    publication = Publication.objects.select_related("active").get_or_create(pk=1)[0]
    (row,) = fetch(
        "SELECT " + ", ".join(f"(SELECT count(*) FROM {m._meta.db_table})" for m in COUNTED)
    )
    counts = dict(zip(COUNTED, row, strict=True))
    return {
        "counts": [(model._meta.verbose_name_plural, count) for model, count in counts.items()],
        "has_items": bool(counts[Item]),
        "has_ratings": bool(counts[Rating]),
        "publication": publication,
        "is_stale": is_stale(),
        "runs": runs,
        "stamp": stamp_runs(runs, publication),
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
