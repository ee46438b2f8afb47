"""Ranked lists and predictions."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound, PermissionDenied
from rest_framework.response import Response

from placements.models import Kind, Placement
from placements.serving import Showing, find_placements, rank_by_kind
from ratings.errors import InputError
from ratings.models import Item, Scale
from ratings.writing.opinions import read_clock
from recommender.serving import lists
from recommender.serving.people import ItemRating, Person
from recommender.serving.predictions import Prediction, predict
from recommender.serving.rules import build_query, combine_rules
from recommender.serving.snapshot import current_snapshot
from recsite.api import public
from recsite.api.base import ApiView, endpoint
from recsite.api.items import ItemSerializer
from recsite.api.list_serializers import (
    Basket,
    ListQuery,
    PredictionQuery,
    PredictionsSerializer,
    RankedSerializer,
    RecommendQuery,
    SimilarQuery,
    TogetherQuery,
)


class ListView(ApiView):
    personal_methods = ("GET", "POST")
    public_methods: tuple[str, ...] = personal_methods

    def answer(
        self, kind: str, options: dict[str, Any], basket: Sequence[ItemRating] = ()
    ) -> Response:
        """A placement's kind of list prevails over the route's."""
        user, showing = self.choose_user(options.get("user")), None
        person = Person.find(user).with_ratings(basket)
        if name := options.get("placement"):
            showing = Showing.assign(_find_placement(name), user)
            kind, options = showing.kind, combine_rules(showing.options, options)
        try:
            answer = self._rank(kind, options, person, basket, showing)
        except APIException, InputError:
            if showing:
                showing.record_nothing(person)
            raise
        body = _describe_list(answer, options)
        if self.public_key and user and kind == Kind.RECOMMENDATIONS:
            body["results"] = list(map(public.hide_history, body["results"]))
        if showing and self.request.method != "HEAD":
            body["list"] = showing.record(person, answer.results, options.get("offset", 0))
        return Response(body)

    def _rank(
        self,
        kind: str,
        options: dict[str, Any],
        person: Person,
        basket: Sequence[ItemRating],
        showing: Showing | None,
    ) -> lists.Recommendations:
        if self.public_key:
            public.check_list(options)
        item_ids = self.find_items(options.get("item", []), options.get("unknown_items") == "skip")
        query = showing.rotate(person, build_query(options)) if showing else build_query(options)
        if kind != Kind.RECOMMENDATIONS:
            item_ids += [row[0] for row in basket]
            if self.public_key:
                person = Person()  # or the gaps would show what they have had
        return rank_by_kind(kind, item_ids, person, query)

    def find_items(self, ids: list[str], skip_unknown: bool = False) -> list[int]:
        keys = self.known_items.keys_of(ids) if ids else {}
        if (unknown := set(ids) - set(keys)) and not skip_unknown:
            raise NotFound(f"There is no item {min(unknown)!r}.")
        return [keys[id_] for id_ in ids if id_ in keys]


class Recommendations(ListView):
    reading_methods = ("POST",)

    @endpoint("recommend", {200: RankedSerializer}, RecommendQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """From the user's current ratings and events. An unknown user gets what is liked now."""
        users = list(dict.fromkeys(query.pop("user", [None])))
        if len(users) == 1:
            return self.answer(Kind.RECOMMENDATIONS, query | {"user": users[0]})
        if not self.is_trusted:
            raise PermissionDenied("A list for several users needs a secret API key.")
        if "placement" in query:
            raise serializers.ValidationError({"placement": "A placement is for one user."})
        query["exclude"] = [*query.get("exclude", []), *query.get("item", [])]
        answer = lists.recommend_to_group(list(map(Person.find, users)), build_query(query))
        return Response(_describe_list(answer, query))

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
        if unknown and (query | body).get("unknown_items") != "skip":
            raise serializers.ValidationError(unknown)
        now = read_clock()
        basket = [
            (keys[row["item"]], row.get("rating"), row.get("timestamp", now))
            for row in rows
            if row["item"] in keys
        ]
        return self.answer(Kind.RECOMMENDATIONS, query | body, basket)


class Popular(ListView):
    @endpoint("list_popular", {200: RankedSerializer}, ListQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """The most liked of all time."""
        return self.answer(Kind.POPULAR, query)


class Trending(ListView):
    @endpoint("list_trending", {200: RankedSerializer}, ListQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """What has risen most of late."""
        return self.answer(Kind.TRENDING, query)


class Similar(ListView):
    @endpoint("list_similar", {200: RankedSerializer}, SimilarQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.answer(Kind.SIMILAR, query | {"item": [query["item"]]})


class Together(ListView):
    @endpoint("list_together", {200: RankedSerializer}, TogetherQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """What is bought in the same order as these items."""
        return self.answer(Kind.TOGETHER, query)


class Predictions(ListView):
    public_methods = ()

    @endpoint("predict", {200: PredictionsSerializer}, PredictionQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """The figures are null until there is a model, and on a site with only purchases."""
        person = Person.find(self.choose_user(query.get("user")))
        predictions = predict(person, self.find_items(query["item"]))
        results = [_describe(*pair) for pair in zip(query["item"], predictions, strict=True)]
        return Response({"model": current_snapshot().number, "results": results})


def _find_placement(name: str) -> Placement:
    if not (placement := find_placements([name]).get(name)):
        raise serializers.ValidationError({"placement": f"There is no placement {name!r}."})
    return placement


def _describe_list(answer: lists.Recommendations, options: dict[str, Any]) -> dict[str, Any]:
    results = list(map(_describe_result, answer.results))
    return {"model": answer.model, "results": _expand(results) if "expand" in options else results}


def _describe(item: str, prediction: Prediction | None) -> dict[str, Any]:
    return {
        "item": item,
        "predicted_rating": prediction and prediction.rating,
        "interval": prediction and [prediction.low, prediction.high],
        "like_probability": prediction and prediction.like_probability,
    }


def _describe_result(result: lists.Recommendation) -> dict[str, Any]:
    item, score, source, because, prediction = result
    reasons = [
        {"item": rated.external_id, "title": rated.title, "contribution": amount, "link": link}
        for rated, amount, _, link in because
    ]
    described = {"title": item.title, "score": score, "source": source, "because": reasons}
    return _describe(item.external_id, prediction) | described


def _expand(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add each whole item. One that was deleted this very moment drops out."""
    items = Item.objects.filter(external_id__in=[result["item"] for result in results])
    described = ItemSerializer(items.prefetch_related("categories", "aliases"), many=True).data
    by_id = {item["id"]: item for item in described}
    return [row | {"details": by_id[row["item"]]} for row in results if row["item"] in by_id]
