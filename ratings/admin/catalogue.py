from django.contrib import admin

from ratings.admin.base import TrackedAdmin
from ratings.models import Category, Item


@admin.register(Category)
class CategoryAdmin(TrackedAdmin):
    search_fields = ["name"]


@admin.register(Item)
class ItemAdmin(TrackedAdmin):
    list_display = ["__str__", "external_id", "hidden"]
    list_filter = ["hidden", "categories"]
    search_fields = ["title"]
    autocomplete_fields = ["categories"]
