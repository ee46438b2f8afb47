"""What the API's views share: parsing, query parameters, batches and their schema."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, lru_cache, wraps
from typing import IO, Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiResponse, PolymorphicProxySerializer, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import JSONParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings

from ratings.models import Item, Rater, Scale
from ratings.models.catalogue import ItemQuerySet
from ratings.writing.counts import Counts
from ratings.writing.transactions import changing
from recommender.serving.rules import MAX_LIMIT
from recsite.api import public
from recsite.api.errors import ErrorSerializer
from recsite.api.fields import MAX_BATCH, StrictSerializer
from recsite.models import ApiKey

MAX_OFFSET = 1_000_000_000
ERROR_STATUSES = (400, 401, 403, 404, 405, 409, 413, 415, 429, 503)

SerializerClass = type[serializers.Serializer]
Handler = Callable[..., Response]
# Given the rows that are valid on their own, by position, names the faults of any.
RowsCheck = Callable[[dict[int, dict[str, Any]]], dict[int, dict[str, str]]]


class LenientJsonParser(JSONParser):
    """Lets NaN through, so that the field that holds it can be named."""

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return json.load(stream)
        except RecursionError:
            raise ValidationError({"body": "Nested too deeply."}) from None
        except ValueError as error:
            raise ValidationError({"body": f"Not valid JSON: {error}."}) from None


class PageQuery(StrictSerializer):
    """Refuses the values that DRF's pagination would silently replace."""

    limit = serializers.IntegerField(
        min_value=1, max_value=MAX_LIMIT, default=api_settings.PAGE_SIZE
    )
    offset = serializers.IntegerField(min_value=0, max_value=MAX_OFFSET, default=0)


class NotAppliedSerializer(serializers.Serializer):
    position = serializers.IntegerField(help_text="In the list, counting from 0.")
    message = serializers.CharField()


class CountsSerializer(serializers.Serializer):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    skipped = serializers.IntegerField()
    not_applied = NotAppliedSerializer(
        many=True, required=False, help_text="Ratings that gave way to another, if any did."
    )


class ApiView(GenericAPIView):
    personal_methods: tuple[str, ...] = ()  # what a signed-in person may do without a key
    public_methods: tuple[str, ...] = ()  # what a public key may do
    reading_methods: tuple[str, ...] = ()  # besides GET, what a read-only key may do
    metadata_class = None
    parser_classes = [LenientJsonParser]

    @cached_property
    def own_rater(self) -> Rater | None:
        """The signed-in person's, or None for a key."""
        user = self.request.user
        return Rater.objects.of(user) if user.is_authenticated else None

    @property
    def public_key(self) -> ApiKey | None:
        return public.find_public_key(self.request)

    @property
    def is_trusted(self) -> bool:
        """Whether the caller has a secret key."""
        return not (self.own_rater or self.public_key)

    @property
    def known_items(self) -> ItemQuerySet:
        """The items that the caller may name: only a secret key can see hidden ones."""
        return Item.objects.all() if self.is_trusted else Item.objects.visible()

    def shares_write_lock(self) -> bool:
        """Whether this request may be stored at the same time as others. See `changing`."""
        return False

    def hold_write_lock(self) -> AbstractContextManager[None]:
        """Return a context in which a request that writes is checked, stored and answered."""
        if self.request.method in (*SAFE_METHODS, *self.reading_methods):
            return nullcontext()
        if self.request.method != "DELETE":
            _ = self.request.data  # read first, or a slow client would keep the lock
        return changing(shared=self.shares_write_lock())

    def choose_user(self, named: str | None) -> str | None:
        """Return the user to act for: the one named, for a key; for a person, only themselves."""
        if named and (key := self.public_key):
            public.check_user(self.request, key, named)
        if self.own_rater is None:
            return named
        if named not in (None, self.own_rater.external_id):
            raise PermissionDenied("Without a key, you can act only for yourself.")
        return self.own_rater.external_id

    @property
    def is_batch(self) -> bool:
        return isinstance(self.request.data, list)

    def read_batch(
        self, kind: SerializerClass, check: RowsCheck = lambda rows: {}, scale: Scale | None = None
    ) -> list[dict[str, Any]]:
        """Validate a body of one object or a list, and report every row's faults at once."""
        given: Any = self.request.data if self.is_batch else [self.request.data]
        if len(given) > MAX_BATCH:
            raise ValidationError({"body": f"A list may have up to {MAX_BATCH} rows."})
        reader, rows = build_once(kind, scale and (scale.minimum, scale.maximum)), {}
        faults: dict[Any, Any] = {}
        for position, row in enumerate(given):
            try:
                rows[position] = reader.run_validation(row)
            except ValidationError as error:
                faults[position] = serializers.as_serializer_error(error)
        if faults := faults | check(rows):
            raise ValidationError(dict(sorted(faults.items())) if self.is_batch else faults[0])
        return list(rows.values())

    def read_object(self, kind: SerializerClass, **context: Any) -> dict[str, Any]:
        serializer = kind(
            data=self.request.data, context=context, partial=self.request.method == "PATCH"
        )
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def report(self, counts: Counts, show_one: Callable[[], Any], **more: Any) -> Response:
        """Answer one object with what is now stored, and a list with counts."""
        tally = {name: getattr(counts, name) for name in ("created", "updated", "unchanged")}
        body = tally | {"skipped": 0} | more if self.is_batch or more.get("skipped") else show_one()
        return Response(body, status=201 if counts.created else 200)

    def paginate(self, rows: QuerySet[Any], kind: SerializerClass, order: str = "pk") -> Response:
        page = self.paginate_queryset(rows.order_by(order))
        return self.get_paginated_response(kind(page, many=True).data)


@lru_cache(maxsize=100)
def build_once(
    kind: SerializerClass, scale_ends: tuple[float, float] | None = None
) -> serializers.Serializer:
    """Return a serializer that requests share, since building one costs more than using it.

    Call only `run_validation` and `to_representation`, which keep no state.
    """
    scale = scale_ends and Scale(minimum=scale_ends[0], maximum=scale_ends[1])
    return kind(context={"scale": scale})


def endpoint(
    name: str,
    responses: Mapping[int, Any],
    query: SerializerClass = StrictSerializer,
    body: Any = None,
) -> Callable[[Handler], Handler]:
    """Describe a handler in the schema, and pass it its validated query parameters."""
    reader = build_once(query)

    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        def handle(view: ApiView, request: Request, **kwargs: Any) -> Response:
            values: dict[str, Any] = {}
            for key, given in request.query_params.lists():
                repeats = isinstance(reader.fields.get(key), serializers.ListField)
                if len(given) > 1 and not repeats:
                    raise ValidationError({key: "May be given only once."})
                values[key] = given if repeats else given[0]
            with view.hold_write_lock():
                return handler(view, reader.run_validation(values), **kwargs)

        described = {**dict.fromkeys(ERROR_STATUSES, ErrorSerializer), **responses}
        described[414] = OpenApiResponse(description="The server refuses an address over 64 KB.")
        parameters = [query] if reader.fields else []
        return extend_schema(name, parameters=parameters, request=body, responses=described)(handle)

    return decorate


def one_or_many(kind: SerializerClass) -> PolymorphicProxySerializer:
    choices = [kind(), kind(many=True, max_length=MAX_BATCH)]  # type: ignore[call-arg]
    return PolymorphicProxySerializer(f"{_name(kind)}OrList", choices, None, many=False)


def stored(kind: SerializerClass) -> dict[int, PolymorphicProxySerializer]:
    """The responses of `ApiView.report`."""
    either = PolymorphicProxySerializer(f"{_name(kind)}OrCounts", [kind, CountsSerializer], None)
    return {200: either, 201: either}


def _name(kind: SerializerClass) -> str:
    return kind.__name__.removesuffix("Serializer")
