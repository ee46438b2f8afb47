import time
from typing import Any

from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ratings.errors import InputError
from ratings.models import Item, Rater, Rating, Scale
from ratings.writing import store_ratings
from recommender.serving.lists import Query, recommend
from recommender.serving.people import Person


class RatingSerializer(serializers.Serializer):
    user = serializers.CharField(source="rater.external_id", max_length=200)
    item = serializers.SlugRelatedField(slug_field="external_id", queryset=Item.objects.all())
    rating = serializers.FloatField(source="value", required=False, allow_null=True)

    def validate_rating(self, value: float | None) -> float | None:
        try:
            return value if value is None else Scale.load().validate(value)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None


class Ratings(ListAPIView):
    queryset = Rating.objects.select_related("rater", "item").order_by("pk")
    serializer_class = RatingSerializer

    def post(self, request: Request) -> Response:
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        data: dict[str, Any] = serializer.validated_data
        row = (
            data["rater"]["external_id"],
            data["item"].external_id,
            data.get("value"),
            time.time(),
        )
        return Response(vars(store_ratings([row])), status=201)


class Recommendations(APIView):
    def get(self, request: Request) -> Response:
        rater = Rater.objects.filter(external_id=request.query_params.get("user")).first()
        model, results = recommend(Person.load(rater.pk if rater else None), Query())
        return Response(
            {
                "model": model,
                "results": [
                    {
                        "item": r.item.external_id,
                        "title": r.item.title,
                        "score": r.score,
                        "source": r.source,
                        "because": [
                            {"item": i.external_id, "title": i.title, "contribution": c}
                            for i, c in r.because
                        ],
                    }
                    for r in results
                ],
            }
        )
