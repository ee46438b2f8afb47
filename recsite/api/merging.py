"""Merge two users, or two items."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.response import Response

from ratings.models import Item, Rater
from ratings.text import check_id
from ratings.writing.duplicates import merge_items, merge_raters
from recsite.api import public
from recsite.api.base import ApiView, endpoint
from recsite.api.fields import IdField, StrictSerializer
from recsite.api.items import ItemSerializer
from recsite.api.users import UserSerializer

View = Callable[..., HttpResponseBase]


class MergeInput(StrictSerializer):
    def get_fields(self) -> dict[str, Any]:
        return {"from": IdField(help_text="The one that is deleted.")}


class MergeItems(ApiView):
    @endpoint("merge_items", {200: ItemSerializer}, body=MergeInput)
    def post(self, query: dict[str, Any], id: str) -> Response:
        """Move another item's ratings, events, categories and aliases here, and delete it."""
        other = get_object_or_404(Item, external_id=self.read_object(MergeInput)["from"])
        merge_items(other, into=get_object_or_404(Item, external_id=id))
        return Response(ItemSerializer(Item.objects.get(external_id=id)).data)


class MergeUsers(ApiView):
    public_methods = ("POST",)

    @endpoint("merge_users", {200: UserSerializer}, body=MergeInput)
    def post(self, query: dict[str, Any], id: str) -> Response:
        """Move all that another user did to this one, who may be new, and delete the other."""
        other_id, raters = self.read_object(MergeInput)["from"], Rater.objects.all()
        self.choose_user(id)
        if self.public_key:
            if public.is_visitor(id) or not public.is_visitor(other_id):
                raise PermissionDenied("A public key may merge only a visitor into a signed user.")
            raters = raters.filter(account=None)
        if not (other := raters.filter(external_id=other_id).first()):
            raise NotFound(f"There is no user {other_id!r}.")
        merge_raters(other, into=Rater.objects.get_or_create(external_id=check_id(id, "user"))[0])
        return Response(UserSerializer(Rater.objects.get(external_id=id)).data)


def take_posts(merge: View, otherwise: View) -> View:
    """Leave other methods to the view of one item or user, whose id may end in "/merge"."""

    @wraps(merge)
    def dispatch(request: HttpRequest, id: str) -> HttpResponseBase:
        is_merge = request.method == "POST"
        return merge(request, id=id) if is_merge else otherwise(request, id=f"{id}/merge")

    return dispatch
