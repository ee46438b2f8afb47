"""Ratings and dismissals."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.response import Response

from ratings.models import Dismissal, Event, FormerId, Item, Rater, Rating, Scale
from ratings.models.catalogue import find_unknown_items
from ratings.writing import opinions
from ratings.writing.bulk import create_missing
from ratings.writing.merging import find_rating
from recsite.api.base import ApiView, PageQuery, build_once, endpoint, one_or_many, stored
from recsite.api.fields import IdField, QueryIdField, RatingField, StrictSerializer, TimeField


class DismissalInput(StrictSerializer):
    user = IdField(required=False, help_text="Required with a key. An unknown one is created.")
    item = IdField()


class RatingInput(DismissalInput):
    rating = RatingField(required=False, allow_null=True, help_text="Omit it for a purchase.")
    timestamp = TimeField(
        required=False, allow_null=True, help_text="Now if omitted; null is undated."
    )


class DismissalSerializer(serializers.Serializer):
    user = serializers.CharField(source="rater.external_id")
    item = serializers.CharField(source="item.external_id")


class RatingSerializer(DismissalSerializer):
    rating = serializers.FloatField(source="value", allow_null=True)
    timestamp = serializers.DateTimeField(source="rated_at", allow_null=True)


class OpinionQuery(PageQuery):
    user = QueryIdField(required=False)
    item = QueryIdField(required=False)


class PairQuery(StrictSerializer):
    user = QueryIdField(required=False, help_text="Required with a key.")
    item = QueryIdField()


class UnknownItemsQuery(StrictSerializer):
    unknown_items = serializers.ChoiceField(["refuse", "create", "skip"], default="refuse")


class OpinionView(ApiView):
    personal_methods = ("GET", "POST", "DELETE")
    without_user = "This field is required."
    model: type[Rating | Dismissal | Event]

    def shares_write_lock(self) -> bool:
        return self.request.method == "POST"

    def select(self, query: dict[str, Any]) -> QuerySet[Any]:
        rows = self.model.objects.select_related("rater", "item")
        if user := self.choose_user(query.get("user")):
            rows = rows.filter(rater__external_id=user)
        return rows.filter(item__external_id=query["item"]) if "item" in query else rows

    def select_pair(self, query: dict[str, Any]) -> QuerySet[Any]:
        if not self.choose_user(query.get("user")):
            raise serializers.ValidationError({"user": "This field is required."})
        if not (rows := self.select(query)).exists():
            raise NotFound("There is none for this user and item.")
        return rows

    def read_rows(
        self, kind: Any, unknown_items: str, scale: Scale | None = None
    ) -> tuple[dict[int, dict[str, Any]], int]:
        """Return the rows to store by position, each with its user, and how many were skipped."""
        if unknown_items == "create" and not self.is_trusted:
            raise PermissionDenied("Creating items needs a secret API key.")
        unknown: set[str] = set()

        def check(rows: dict[int, dict[str, Any]]) -> dict[int, dict[str, str]]:
            named = {row["item"] for row in rows.values()}
            missing = find_unknown_items(named, allow_hidden=self.is_trusted)
            merged = (
                FormerId.objects.filter(name__in=missing, item__in=self.known_items).of_items()
                if missing
                else {}
            )
            unknown.update(() if unknown_items == "create" else missing - merged.keys())
            faults: dict[int, dict[str, str]] = defaultdict(dict)
            for position, row in rows.items():
                row["item"] = merged.get(row["item"], row["item"])
                row["user"] = self.choose_user(row.get("user"))
                if row["user"] is None and not row.get("order"):
                    faults[position]["user"] = self.without_user
                if row["item"] in unknown and unknown_items == "refuse":
                    faults[position]["item"] = f"There is no item {row['item']!r}."
            return faults

        rows = self.read_batch(kind, check, scale)
        kept = {position: row for position, row in enumerate(rows) if row["item"] not in unknown}
        return kept, len(rows) - len(kept)


class Ratings(OpinionView):
    model = Rating

    @endpoint("list_ratings", {200: RatingSerializer(many=True)}, OpinionQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.paginate(self.select(query), RatingSerializer)

    @endpoint(
        "store_ratings", stored(RatingSerializer), UnknownItemsQuery, one_or_many(RatingInput)
    )
    def post(self, query: dict[str, Any]) -> Response:
        """Store one rating or purchase, or a list of up to 10,000, whole or not at all.

        An older timestamp never overwrites a newer rating, and a purchase never erases one.
        """
        given, skipped = self.read_rows(RatingInput, query["unknown_items"], Scale.load())
        now = opinions.read_clock()
        rows = (
            (row["user"], row["item"], row.get("rating"), row.get("timestamp", now))
            for row in given.values()
        )
        counts = opinions.store_ratings(rows, create_items=query["unknown_items"] == "create")
        positions = list(given)
        not_applied = [
            {"position": positions[row.position], "message": f"{row}, because {row.reason}."}
            for row in sorted(counts.conflicts)
        ]
        more = {"skipped": skipped} | ({"not_applied": not_applied} if not_applied else {})
        response = self.report(counts, lambda: _show(given[0]), **more)
        if not_applied and not self.is_batch:
            response["Recsite-Not-Applied"] = str(not_applied[0]["message"])
        return response

    @endpoint("delete_rating", {204: None}, PairQuery)
    def delete(self, query: dict[str, Any]) -> Response:
        """Erases the user's events for the item too."""
        opinions.erase_ratings(self.select_pair(query))
        return Response(status=204)


def _show(row: dict[str, Any]) -> Any:
    """A purchase that was returned before it arrived shows with no rating and no time."""
    user, item, value, timestamp = find_rating(row["user"], row["item"])
    rating = Rating(
        rater=Rater(external_id=user), item=Item(external_id=item), value=value, timestamp=timestamp
    )
    return build_once(RatingSerializer).to_representation(rating)


class Dismissals(OpinionView):
    model = Dismissal

    @endpoint("list_dismissals", {200: DismissalSerializer(many=True)}, OpinionQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.paginate(self.select(query), DismissalSerializer)

    @endpoint("store_dismissals", stored(DismissalSerializer), body=one_or_many(DismissalInput))
    def post(self, query: dict[str, Any]) -> Response:
        """Not interested: keeps an item off a user's lists, without counting as a rating."""
        rows = list(self.read_rows(DismissalInput, "refuse")[0].values())
        users, items = ([row[key] for row in rows] for key in ("user", "item"))
        create_missing(Rater, "external_id", users)
        rater_ids, item_ids = Rater.objects.keys_of(users), Item.objects.keys_of(items)
        counts = opinions.dismiss([(rater_ids[r["user"]], item_ids[r["item"]]) for r in rows])
        return self.report(counts, lambda: rows[0])

    @endpoint("delete_dismissal", {204: None}, PairQuery)
    def delete(self, query: dict[str, Any]) -> Response:
        opinions.undismiss(self.select_pair(query))
        return Response(status=204)
