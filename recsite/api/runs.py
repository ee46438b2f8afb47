from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from recommender.engine.settings import ENGINES
from recommender.models import TrainingRun
from recommender.tasks import request_run
from recsite.api.base import ApiView, PageQuery, endpoint
from recsite.api.fields import StrictSerializer


class RunInput(StrictSerializer):
    engine = serializers.ChoiceField(ENGINES, required=False)


class RunSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Once it is done, this is the model's number.")
    status = serializers.ChoiceField(["running", "done", "failed"])
    progress = serializers.FloatField(help_text="From 0 to 1.")
    engine = serializers.ChoiceField(ENGINES)
    started_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField()
    rating_count = serializers.IntegerField()
    settings = serializers.DictField()
    blend = serializers.DictField(help_text="The weight of each feature, for two kinds of list.")
    validated_from = serializers.DateTimeField(
        allow_null=True, help_text="The calendar cut that the scores follow, if there was one."
    )
    ndcg = serializers.FloatField(allow_null=True)
    popularity_ndcg = serializers.FloatField(allow_null=True)


class Runs(ApiView):
    def shares_write_lock(self) -> bool:
        return True

    @endpoint("list_runs", {200: RunSerializer(many=True)}, PageQuery)
    def get(self, query: dict[str, Any]) -> Response:
        """The newest first."""
        return self.paginate(TrainingRun.objects.all(), RunSerializer, order="-pk")

    @endpoint("start_run", {202: RunSerializer}, body=RunInput)
    def post(self, query: dict[str, Any]) -> Response:
        """Start a run. If one is under way, that one is the answer."""
        run = request_run(self.read_object(RunInput).get("engine"))
        return Response(RunSerializer(run).data, status=202)


class OneRun(ApiView):
    @endpoint("get_run", {200: RunSerializer})
    def get(self, query: dict[str, Any], id: int) -> Response:
        return Response(RunSerializer(get_object_or_404(TrainingRun, pk=id)).data)
