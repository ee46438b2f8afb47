"""Views, saves, carts, purchases and returns."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from ratings.errors import InputError
from ratings.models import Event, EventType, Item, Rater
from ratings.writing.events import MAX_AMOUNT, EventRow, check_event, erase_events, find_event
from ratings.writing.opinions import read_clock, store_ratings
from recsite.api import public
from recsite.api.base import PageQuery, build_once, endpoint, one_or_many, stored
from recsite.api.fields import IdField, NumberField, QueryIdField, StrictSerializer, TimeField
from recsite.api.opinions import OpinionView, UnknownItemsQuery


class EventInput(StrictSerializer):
    user = IdField(required=False, allow_null=True, help_text="An unknown one is created.")
    item = IdField()
    type = serializers.ChoiceField(EventType.values)
    timestamp = TimeField(
        required=False, allow_null=True, help_text="Now if omitted; null is undated."
    )
    order = IdField(required=False, allow_null=True, help_text="With no user, it is a guest's.")
    quantity = NumberField(required=False, allow_null=True)
    price = NumberField(
        required=False,
        allow_null=True,
        min_value=-MAX_AMOUNT,
        max_value=MAX_AMOUNT,
        help_text="Of one unit.",
    )
    list = IdField(required=False, allow_null=True, help_text="The list that led to the event.")

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        try:
            row = check_event(EventRow("?", "?", data["type"], quantity=data.get("quantity")))
        except InputError as error:
            raise serializers.ValidationError({"quantity": error.sentence}) from None
        return data | {"type": row.type, "quantity": row.quantity}


class OptionalText(serializers.CharField):
    def to_representation(self, value: str) -> Any:
        return value or None


class EventSerializer(serializers.Serializer):
    user = serializers.CharField(source="rater.external_id", allow_null=True)
    item = serializers.CharField(source="item.external_id")
    type = serializers.ChoiceField(EventType.values)
    timestamp = serializers.DateTimeField(source="happened_at", allow_null=True)
    order = OptionalText(allow_null=True)
    quantity = serializers.FloatField(allow_null=True)
    price = serializers.FloatField(allow_null=True)
    list = OptionalText(allow_null=True)


class EventFilter(StrictSerializer):
    user = QueryIdField(required=False)
    item = QueryIdField(required=False)
    type = serializers.ChoiceField(EventType.values, required=False)
    order = QueryIdField(required=False)


class EventQuery(PageQuery, EventFilter):
    pass


class Events(OpinionView):
    model = Event
    public_methods = ("POST",)
    without_user = "This field is required, unless there is a guest's order."

    def shares_write_lock(self) -> bool:
        """A return must see its purchase, even if they arrive together."""
        if self.request.method != "POST":
            return False
        rows: Any = self.request.data if self.is_batch else [self.request.data]
        return bool(self.public_key) or not any(map(_may_be_return, rows))

    def select(self, query: dict[str, Any]) -> QuerySet[Event]:
        return (
            super().select(query).filter(**{k: query[k] for k in ("type", "order") if k in query})
        )

    @endpoint("list_events", {200: EventSerializer(many=True)}, EventQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.paginate(self.select(query), EventSerializer)

    @endpoint("store_events", stored(EventSerializer), UnknownItemsQuery, one_or_many(EventInput))
    def post(self, query: dict[str, Any]) -> Response:
        """Store one event, or a list of up to 10,000, whole or not at all.

        The same event sent twice is stored once. With an order, it is the same whatever its time.
        """
        given, skipped = self.read_rows(EventInput, query["unknown_items"])
        if self.public_key:
            public.check_events(given.values())
        now = read_clock()
        rows = [_to_row(row, now) for row in given.values()]
        counts = store_ratings(rows, create_items=query["unknown_items"] == "create")
        return self.report(counts, lambda: _show(rows[0], bool(counts.created)), skipped=skipped)

    @endpoint("delete_events", {204: None}, EventFilter)
    def delete(self, query: dict[str, Any]) -> Response:
        """Erase the events that match. Give at least a user, an item or an order."""
        if not query.keys() - {"type"} and not self.own_rater:
            raise serializers.ValidationError({"user": "Give a user, an item or an order."})
        if not (events := self.select(query)).exists():
            raise NotFound("No event matches.")
        erase_events(events)
        return Response(status=204)


def _show(row: EventRow, is_new: bool) -> Any:
    """A new event is stored as it was given, but a guest's return may have found its buyer."""
    details = (row if is_new and row.user else find_event(row))._asdict()
    user, item = details.pop("user"), Item(external_id=details.pop("item"))
    event = Event(rater=Rater(external_id=user) if user else None, item=item, **details)
    return build_once(EventSerializer).to_representation(event)


def _to_row(given: dict[str, Any], now: float) -> EventRow:
    texts = {name: given.get(name) or "" for name in ("user", "order", "list")}
    return EventRow(**{"timestamp": now, **given, **texts})


def _may_be_return(row: Any) -> bool:
    """Judge a row that has not been validated."""
    return isinstance(row, dict) and (
        row.get("type") == "return" or "-" in str(row.get("quantity"))
    )
