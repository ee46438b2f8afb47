"""Ranked lists and predictions."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from ratings.errors import InputError
from ratings.models import Item, Scale
from ratings.writing.opinions import read_clock
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.reasons import LINKS
from recommender.engine.ranking.sources import SOURCES
from recommender.serving import lists
from recommender.serving.people import Person
from recommender.serving.predictions import Prediction, predict
from recommender.serving.rules import parse_caps
from recommender.serving.snapshot import current_snapshot
from recsite.api.base import MAX_LIMIT, MAX_OFFSET, ApiView, endpoint
from recsite.api.fields import (
    MAX_BATCH,
    FlagField,
    IdField,
    QueryIdField,
    RatingField,
    StrictSerializer,
    TextField,
    TimeField,
    WholeNumberField,
)
from recsite.api.items import find_category_ids, name_field


class ListQuery(StrictSerializer):
    user = QueryIdField(required=False, help_text="Their rated and dismissed items are left out.")
    category = serializers.ListField(child=name_field(), required=False, help_text="Any of these.")
    exclude = serializers.ListField(child=QueryIdField(), required=False)
    include_seen = serializers.BooleanField(required=False, help_text="For repeat purchases.")
    series = serializers.ChoiceField(
        ["next"], required=False, help_text="Of each series, only the user's next volume."
    )
    max_per = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Such as creator:3. Also group, category or an attribute's name.",
    )
    limit = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT, default=10)
    offset = serializers.IntegerField(min_value=0, max_value=MAX_OFFSET, default=0)


class SimilarQuery(ListQuery):
    item = QueryIdField()


class PredictionQuery(StrictSerializer):
    user = QueryIdField(required=False)
    item = serializers.ListField(child=QueryIdField(), max_length=MAX_LIMIT)


class BasketRating(StrictSerializer):
    item = IdField()
    rating = RatingField(required=False, allow_null=True)
    timestamp = TimeField(required=False, allow_null=True, help_text="Newer ones count for more.")


class Basket(StrictSerializer):
    ratings = BasketRating(many=True, max_length=MAX_BATCH)  # type: ignore[call-arg]
    unknown_items = serializers.ChoiceField(["refuse", "skip"], required=False)
    category = serializers.ListField(child=name_field(), required=False, max_length=MAX_LIMIT)
    exclude = serializers.ListField(child=IdField(), required=False, max_length=MAX_BATCH)
    include_seen = FlagField(required=False)
    series = serializers.ChoiceField(["next"], required=False)
    max_per = serializers.ListField(child=TextField(), required=False)
    limit = WholeNumberField(min_value=1, max_value=MAX_LIMIT, required=False)
    offset = WholeNumberField(min_value=0, max_value=MAX_OFFSET, required=False)

    def to_internal_value(self, data: Any) -> Any:
        for name in ("category", "max_per"):  # one may stand without a list
            if isinstance(data, dict) and isinstance(data.get(name), str):
                data = data | {name: [data[name]]}
        return super().to_internal_value(data)


# These only describe the responses, which are built by hand because they are the hot path.
class PredictionSerializer(serializers.Serializer):
    item = serializers.CharField()
    predicted_rating = serializers.FloatField(allow_null=True)
    interval = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Low and high; holds 80%."
    )
    like_probability = serializers.FloatField(allow_null=True)


class ReasonSerializer(serializers.Serializer):
    item = serializers.CharField()
    title = serializers.CharField()
    contribution = serializers.FloatField()
    link = serializers.ChoiceField(LINKS, help_text="What ties the two items together.")


class ResultSerializer(PredictionSerializer):
    title = serializers.CharField()
    score = serializers.FloatField(help_text="Ranks this list; it is not a probability.")
    source = serializers.ChoiceField(list(SOURCES))  # type: ignore[assignment]
    because = ReasonSerializer(many=True)


class RankedSerializer(serializers.Serializer):
    model = serializers.IntegerField(allow_null=True, help_text="Null until the first training.")
    results = ResultSerializer(many=True)


class PredictionsSerializer(RankedSerializer):
    results = PredictionSerializer(many=True)  # type: ignore[assignment]


class ListView(ApiView):
    personal_methods = ("GET", "POST")

    def load_person(self, query: dict[str, Any]) -> Person:
        return Person.find(self.choose_user(query.get("user")))

    def find_items(self, ids: list[str]) -> list[int]:
        keys = self.known_items.keys_of(ids)
        if unknown := set(ids) - set(keys):
            raise NotFound(f"There is no item {min(unknown)!r}.")
        return [keys[id_] for id_ in ids]


class Recommendations(ListView):
    reading_methods = ("POST",)

    @endpoint("recommend", {200: RankedSerializer}, ListQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """From the user's current ratings and events. An unknown user gets what is liked now."""
        return _respond(lists.recommend(self.load_person(query), _to_query(query)))

    @endpoint("recommend_for_basket", {200: RankedSerializer}, ListQuery, Basket)
    def post(self, query: dict[str, Any]) -> Response:
        """For a visitor or a basket; nothing is stored. With `user`, it adds to their ratings."""
        body = self.read_object(Basket, scale=Scale.load())
        if twice := body.keys() & self.request.query_params.keys():
            raise serializers.ValidationError(
                {min(twice): "Give it in the body or the query, not both."}
            )
        rows = body["ratings"]
        keys = self.known_items.keys_of({row["item"] for row in rows})
        unknown: dict[Any, Any] = {
            n: {"item": [f"There is no item {row['item']!r}."]}
            for n, row in enumerate(rows)
            if row["item"] not in keys
        }
        if unknown and body.get("unknown_items") != "skip":
            raise serializers.ValidationError(unknown)
        now = read_clock()
        basket = [
            (keys[row["item"]], row.get("rating"), row.get("timestamp", now))
            for row in rows
            if row["item"] in keys
        ]
        person = self.load_person(query).with_ratings(basket)
        return _respond(lists.recommend(person, _to_query(query | body)))


class Popular(ListView):
    @endpoint("list_popular", {200: RankedSerializer}, ListQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """The most liked of all time."""
        return _respond(lists.list_popular(self.load_person(query), _to_query(query)))


class Similar(ListView):
    @endpoint("list_similar", {200: RankedSerializer}, SimilarQuery)
    def get(self, query: dict[str, Any]) -> Response:
        (item_id,) = self.find_items([query["item"]])
        return _respond(lists.list_similar(item_id, self.load_person(query), _to_query(query)))


class Predictions(ListView):
    @endpoint("predict", {200: PredictionsSerializer}, PredictionQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """The figures are null until there is a model, and on a site with only purchases."""
        predictions = predict(self.load_person(query), self.find_items(query["item"]))
        results = [_describe(*pair) for pair in zip(query["item"], predictions, strict=True)]
        return Response({"model": current_snapshot().number, "results": results})


def _to_query(values: dict[str, Any]) -> Query:
    return Query(
        values["limit"],
        values["offset"],
        find_category_ids(values["category"]) if "category" in values else (),
        list(Item.objects.keys_of(values["exclude"]).values()) if "exclude" in values else (),
        values.get("include_seen", False),
        next_volumes="series" in values,
        max_per=_read_caps(values.get("max_per", [])),
    )


def _read_caps(texts: list[str]) -> dict[str, int]:
    try:
        return parse_caps(texts)
    except InputError as error:
        raise serializers.ValidationError({"max_per": str(error)}) from None


def _describe(item: str, prediction: Prediction | None) -> dict[str, Any]:
    return {
        "item": item,
        "predicted_rating": prediction and prediction.rating,
        "interval": prediction and [prediction.low, prediction.high],
        "like_probability": prediction and prediction.like_probability,
    }


def _respond(answer: lists.Recommendations) -> Response:
    results = [
        _describe(item.external_id, prediction)
        | {
            "title": item.title,
            "score": score,
            "source": source,
            "because": [
                {
                    "item": rated.external_id,
                    "title": rated.title,
                    "contribution": amount,
                    "link": link,
                }
                for rated, amount, _, link in because
            ],
        }
        for item, score, source, because, prediction in answer.results
    ]
    return Response({"model": answer.model, "results": results})
