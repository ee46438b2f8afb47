"""What a request for a ranked list may hold, and what the answer does."""

from typing import Any

from rest_framework import serializers

from recommender.engine.ranking.reasons import LINKS
from recommender.engine.ranking.sources import GROUP_SOURCE, SOURCES
from recommender.serving.lists import MAX_GROUP
from recommender.serving.rules import MAX_LIMIT
from recsite.api.base import MAX_OFFSET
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
from recsite.api.items import ItemSerializer, name_field

MAX_ORDERED = 100


def _list_texts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=TextField(), required=False, help_text=help_text)


class Rules(StrictSerializer):
    """The options that are spelt alike in a query and in a body."""

    category = serializers.ListField(
        child=name_field(), required=False, max_length=MAX_LIMIT, help_text="Any of these."
    )
    exclude_category = serializers.ListField(
        child=name_field(), required=False, max_length=MAX_LIMIT, help_text="None of these."
    )
    where = _list_texts("Such as price<20, on an attribute, creator or year. All must hold.")
    max_per = _list_texts("Such as creator:3. Also group, category or an attribute's name.")
    promote = _list_texts("Such as Sale:2, for two of each ten places from that category.")
    placement = TextField(
        required=False, max_length=100, help_text="Gives the kind and rules, and records the list."
    )
    unknown_items = serializers.ChoiceField(["refuse", "skip"], required=False)
    series = serializers.ChoiceField(
        ["next"], required=False, help_text="Of each series, only the user's next volume."
    )
    seen = serializers.ChoiceField(
        ["only"], required=False, help_text="Only what they have bought."
    )
    expand = serializers.ChoiceField(["item"], required=False, help_text="Adds each `details`.")


class ListQuery(Rules):
    item = serializers.ListField(
        child=QueryIdField(),
        required=False,
        max_length=MAX_ORDERED,
        help_text="What the page is about, for a placement whose kind needs it. It is not listed.",
    )
    user = QueryIdField(required=False, help_text="Their rated and dismissed items are left out.")
    exclude = serializers.ListField(child=QueryIdField(), required=False)
    include_seen = serializers.BooleanField(required=False, help_text="For repeat purchases.")
    limit = serializers.IntegerField(
        min_value=1, max_value=MAX_LIMIT, required=False, help_text="10 by default."
    )
    offset = serializers.IntegerField(min_value=0, max_value=MAX_OFFSET, required=False)


class RecommendQuery(ListQuery):
    user = serializers.ListField(  # type: ignore[assignment]
        child=QueryIdField(),
        required=False,
        max_length=MAX_GROUP,
        help_text="Several get one list that suits them all, of what none has rated or dismissed.",
    )


class TogetherQuery(ListQuery):
    item = serializers.ListField(child=QueryIdField(), max_length=MAX_ORDERED)


class SimilarQuery(ListQuery):
    item = QueryIdField()  # type: ignore[assignment]


class PredictionQuery(StrictSerializer):
    user = QueryIdField(required=False)
    item = serializers.ListField(child=QueryIdField(), max_length=MAX_LIMIT)


class BasketRating(StrictSerializer):
    item = IdField()
    rating = RatingField(required=False, allow_null=True)
    timestamp = TimeField(required=False, allow_null=True, help_text="Newer ones count for more.")


class Basket(Rules):
    user = IdField(required=False, help_text="The basket adds to their history.")
    ratings = BasketRating(many=True, max_length=MAX_BATCH)  # type: ignore[call-arg]
    exclude = serializers.ListField(child=IdField(), required=False, max_length=MAX_BATCH)
    include_seen = FlagField(required=False)
    limit = WholeNumberField(min_value=1, max_value=MAX_LIMIT, required=False)
    offset = WholeNumberField(min_value=0, max_value=MAX_OFFSET, required=False)

    def to_internal_value(self, data: Any) -> Any:
        # One may stand without a list.
        for name in ("category", "exclude_category", "where", "max_per", "promote"):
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
    source = serializers.ChoiceField([*SOURCES, GROUP_SOURCE])  # type: ignore[assignment]
    because = ReasonSerializer(many=True)
    details = ItemSerializer(required=False, help_text="With expand=item.")


class RankedSerializer(serializers.Serializer):
    model = serializers.IntegerField(allow_null=True, help_text="Null until the first training.")
    results = ResultSerializer(many=True)
    list = serializers.CharField(required=False, help_text="With a placement: for events to carry.")


class PredictionsSerializer(RankedSerializer):
    list = None  # type: ignore[assignment]
    results = PredictionSerializer(many=True)  # type: ignore[assignment]
