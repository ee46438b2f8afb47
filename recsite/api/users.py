from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from ratings.models import Rater
from ratings.writing.bulk import create_missing
from ratings.writing.erasure import erase_raters
from recsite.api.base import ApiView, PageQuery, endpoint, one_or_many, stored
from recsite.api.fields import IdField, StrictSerializer


class UserInput(StrictSerializer):
    id = IdField()


class UserSerializer(serializers.Serializer):
    id = serializers.CharField(source="external_id")
    has_account = serializers.SerializerMethodField()

    def get_has_account(self, rater: Rater) -> bool:
        return rater.account_id is not None


def _show(external_id: str) -> Any:
    return UserSerializer(get_object_or_404(Rater, external_id=external_id)).data


class Users(ApiView):
    @endpoint("list_users", {200: UserSerializer(many=True)}, PageQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.paginate(Rater.objects.all(), UserSerializer)

    @endpoint("store_users", stored(UserSerializer), body=one_or_many(UserInput))
    def post(self, query: dict[str, Any]) -> Response:
        """Rarely needed: a first rating creates its user."""
        ids = [row["id"] for row in self.read_batch(UserInput)]
        return self.report(create_missing(Rater, "external_id", ids), lambda: _show(ids[0]))


class OneUser(ApiView):
    @endpoint("get_user", {200: UserSerializer})
    def get(self, query: dict[str, Any], id: str) -> Response:
        return Response(_show(id))

    @endpoint("rename_user", {200: UserSerializer}, body=UserInput)
    def patch(self, query: dict[str, Any], id: str) -> Response:
        """Give the user, with their ratings, another id."""
        rater = get_object_or_404(Rater, external_id=id)
        new_id = self.read_object(UserInput).get("id", id)
        if new_id != id and Rater.objects.filter(external_id=new_id).exists():
            raise serializers.ValidationError({"id": "Another user has this id."})
        Rater.objects.filter(pk=rater.pk).update(external_id=new_id)
        return Response(_show(new_id))

    @endpoint("delete_user", {204: None})
    def delete(self, query: dict[str, Any], id: str) -> Response:
        """Erases their ratings, events, dismissals and uploaded histories."""
        erase_raters(Rater.objects.filter(pk=get_object_or_404(Rater, external_id=id).pk))
        return Response(status=204)
