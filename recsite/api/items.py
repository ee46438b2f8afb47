from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from ratings.errors import InputError
from ratings.models import Category, Item, Membership
from ratings.models.catalogue import ItemQuerySet
from ratings.search import filter_matches
from ratings.writing.catalogue import (
    delete_items,
    find_validators,
    store_items,
)
from recsite.api.base import ApiView, PageQuery, endpoint, one_or_many, stored
from recsite.api.fields import (
    AttributesField,
    FlagField,
    IdField,
    NumberField,
    StrictSerializer,
    TextField,
    WholeNumberField,
)

MAX_NAMES = 1000


def name_field(key: str = "categories") -> TextField:
    return TextField(validators=list(find_validators(key)))


def find_category_ids(names: list[str]) -> list[int]:
    try:
        return Category.objects.ids_of(names)
    except InputError as error:
        raise serializers.ValidationError({"category": str(error)}) from None


def _rules(key: str) -> dict[str, Any]:
    return {"required": False, "validators": list(find_validators(key))}


class ItemInput(StrictSerializer):
    """Omitted fields stay as they are."""

    id = IdField(source="external_id")
    title = TextField(allow_blank=True, **_rules("title"))
    categories = serializers.ListField(child=name_field(), max_length=MAX_NAMES, required=False)
    year = WholeNumberField(allow_null=True, **_rules("year"))
    creator = TextField(allow_blank=True, **_rules("creator"))
    description = TextField(allow_blank=True, **_rules("description"))
    url = TextField(allow_blank=True, **_rules("url"))
    image_url = TextField(allow_blank=True, **_rules("image_url"))
    hidden = FlagField(required=False)
    group = TextField(allow_blank=True, **_rules("group"))
    position = NumberField(allow_null=True, **_rules("position"))
    attributes = AttributesField(
        help_text="Changes the keys that it names; null removes one.", **_rules("attributes")
    )
    aliases = serializers.ListField(
        child=name_field("aliases"), max_length=MAX_NAMES, required=False
    )


class ItemSerializer(serializers.Serializer):
    id = serializers.CharField(source="external_id")
    title = serializers.CharField(source="__str__", help_text="The id, until it has a title.")
    categories = serializers.ListField(source="categories.all", child=serializers.CharField())
    year = serializers.IntegerField(allow_null=True)
    creator = serializers.CharField()
    description = serializers.CharField()
    url = serializers.CharField()
    image_url = serializers.CharField()
    hidden = serializers.BooleanField()
    group = serializers.CharField()
    position = serializers.FloatField(allow_null=True)
    attributes = AttributesField()
    aliases = serializers.ListField(source="aliases.all", child=serializers.CharField())


class ItemQuery(PageQuery):
    search = serializers.CharField(required=False, allow_blank=True, max_length=200)
    category = serializers.ListField(child=name_field(), required=False, help_text="Any of these.")


class ItemView(ApiView):
    personal_methods = ("GET",)

    @property
    def items(self) -> ItemQuerySet:
        return self.known_items.prefetch_related("categories", "aliases")

    def show(self, external_id: str) -> Any:
        return ItemSerializer(get_object_or_404(self.items, external_id=external_id)).data


class Items(ItemView):
    @endpoint("list_items", {200: ItemSerializer(many=True)}, ItemQuery)
    def get(self, query: dict[str, Any]) -> Response:
        items = filter_matches(self.items, query.get("search", ""))
        if category_ids := find_category_ids(query.get("category", [])):
            members = Membership.objects.filter(category__in=category_ids)
            items = items.filter(pk__in=members.values("item"))
        return self.paginate(items, ItemSerializer)

    @endpoint("store_items", stored(ItemSerializer), body=one_or_many(ItemInput))
    def post(self, query: dict[str, Any]) -> Response:
        """Create or update one item, or a list of up to 10,000. Unknown categories are created."""
        records = self.read_batch(ItemInput)
        return self.report(store_items(records), lambda: self.show(records[0]["external_id"]))


class OneItem(ItemView):
    @endpoint("get_item", {200: ItemSerializer})
    def get(self, query: dict[str, Any], id: str) -> Response:
        return Response(self.show(id))

    @endpoint("update_item", {200: ItemSerializer}, body=ItemInput)
    def patch(self, query: dict[str, Any], id: str) -> Response:
        get_object_or_404(Item, external_id=id)
        record = {"external_id": id} | self.read_object(ItemInput)
        if record["external_id"] != id:
            raise serializers.ValidationError({"id": "An item's id cannot be changed."})
        store_items([record])
        return Response(self.show(id))

    @endpoint("delete_item", {204: None})
    def delete(self, query: dict[str, Any], id: str) -> Response:
        """Erases its ratings too. To keep them as evidence, set `hidden` instead."""
        delete_items(Item.objects.filter(pk=get_object_or_404(Item, external_id=id).pk))
        return Response(status=204)
