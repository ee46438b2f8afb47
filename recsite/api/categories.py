from typing import Any

from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from ratings.models import Category
from ratings.writing import categories
from ratings.writing.bulk import create_missing
from recsite.api.base import ApiView, PageQuery, endpoint, one_or_many, stored
from recsite.api.fields import StrictSerializer
from recsite.api.items import name_field


class CategoryInput(StrictSerializer):
    name = name_field()


class CategorySerializer(serializers.Serializer):
    id = serializers.CharField(source="name", help_text="A category's id is its name.")
    name = serializers.CharField()
    item_count = serializers.IntegerField()


def _counted() -> QuerySet[Any]:
    return Category.objects.annotate(item_count=Count("items"))


def _show(name: str) -> Any:
    return CategorySerializer(get_object_or_404(_counted(), name=name)).data


class Categories(ApiView):
    personal_methods = ("GET",)

    @endpoint("list_categories", {200: CategorySerializer(many=True)}, PageQuery)
    def get(self, query: dict[str, Any]) -> Response:
        return self.paginate(_counted(), CategorySerializer)

    @endpoint("store_categories", stored(CategorySerializer), body=one_or_many(CategoryInput))
    def post(self, query: dict[str, Any]) -> Response:
        names = [row["name"] for row in self.read_batch(CategoryInput)]
        return self.report(create_missing(Category, "name", names), lambda: _show(names[0]))


class OneCategory(ApiView):
    personal_methods = ("GET",)

    @endpoint("get_category", {200: CategorySerializer})
    def get(self, query: dict[str, Any], id: str) -> Response:
        return Response(_show(id))

    @endpoint("rename_category", {200: CategorySerializer}, body=CategoryInput)
    def patch(self, query: dict[str, Any], id: str) -> Response:
        category = get_object_or_404(Category, name=id)
        name = self.read_object(CategoryInput).get("name", id)
        if name != id and Category.objects.filter(name=name).exists():
            raise serializers.ValidationError({"name": "Another category has this name."})
        categories.rename_category(category, name)
        return Response(_show(name))

    @endpoint("delete_category", {204: None})
    def delete(self, query: dict[str, Any], id: str) -> Response:
        """Delete the category. Its items stay."""
        category = get_object_or_404(Category, name=id)
        categories.delete_categories(Category.objects.filter(pk=category.pk))
        return Response(status=204)
