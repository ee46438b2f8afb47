from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, JSONField, QuerySet
from django.forms.fields import InvalidJSONInput
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import get_text_list

from ratings.admin.base import BulkDeletingAdmin, ask_first
from ratings.admin.duplicates import MergingAdmin
from ratings.models import Alias, Category, Item, Membership
from ratings.models.attributes import Attributes, merge_attributes, validate_attributes
from ratings.search import filter_matches
from ratings.writing import catalogue
from ratings.writing.categories import (
    assign,
    delete_categories,
    merge_categories,
    record_edits,
    rename_category,
    unassign,
)
from ratings.writing.duplicates import merge_items
from ratings.writing.transactions import editing_items


class ChooseCategoryForm(forms.Form):
    category = forms.ModelChoiceField(Category.objects.all())

    def __init__(self, data: Any, choices: QuerySet[Category] | None = None) -> None:
        super().__init__(data)
        if choices is not None:
            self.fields["category"] = forms.ModelChoiceField(
                choices,
                label="Keep",
                help_text="The others' items move to it, and they are deleted.",
            )


class CategoryAdmin(BulkDeletingAdmin):
    """Not registered here: `recommender.admin` extends it with each category's network."""

    list_display = ["name", "size"]
    search_fields = ["name"]
    ordering = ["name"]
    actions = ["merge"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Category]:
        return super().get_queryset(request).annotate(size=Count("items"))

    @admin.display(description="items", ordering="size")
    def size(self, category: Any) -> str:
        items = f"{reverse('admin:ratings_item_changelist')}?categories__id__exact={category.pk}"
        return format_html('<a href="{}">{}</a>', items, f"{category.size:,}")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            rename_category(obj, obj.name)
        else:
            obj.save()

    def erase(self, rows: QuerySet[Any]) -> None:
        delete_categories(rows)

    def describe_row(self, row: Any) -> str:
        return f"{row}, which holds {row.size:,} item{pluralize(row.size)}"

    def has_merge_permission(self, request: HttpRequest) -> bool:
        needed = ["ratings.change_category", "ratings.delete_category", "ratings.change_item"]
        return request.user.has_perms(needed)

    @admin.action(description="Merge selected categories", permissions=["merge"])
    def merge(self, request: HttpRequest, categories: QuerySet[Category]) -> HttpResponse | None:
        def act(data: dict[str, Any]) -> None:
            keeper = data["category"]
            others = categories.exclude(pk=keeper.pk)
            names = get_text_list([category.name for category in others], "and")
            self.log_deletions(request, others)
            self.log_change(request, keeper, f"Merged {names} into this.")
            merge_categories(list(categories), into=keeper)
            self.message_user(request, f"Merged {names} into {keeper}.")

        if (count := categories.count()) < 2:
            self.message_user(request, "Nothing was merged: select two or more.", "warning")
            return None
        form = partial(ChooseCategoryForm, choices=categories)
        title = f"Merge {count:,} categories for good?"
        return ask_first(self, request, title, form, act, categories)


class AliasInline(admin.TabularInline):
    model = Alias
    extra = 0


class TypedJSONField(forms.JSONField):
    def bound_data(self, data: Any, initial: Any) -> Any:
        """Show a refused value as it was typed, since parsed it may not be valid Unicode."""
        return InvalidJSONInput(data or "")


class ItemForm(forms.ModelForm):
    external_id = forms.CharField(label="Id", max_length=200, strip=False)  # ids are exact

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:  # the page shows these too, so they count towards its fingerprint
            self.initial["aliases"] = list(self.instance.aliases.all())

    def clean_attributes(self) -> Attributes:
        given = self.cleaned_data["attributes"]
        attributes = {} if given is None else given
        validate_attributes(attributes)
        return merge_attributes({}, attributes)


@admin.register(Item)
class ItemAdmin(MergingAdmin):
    form = ItemForm
    formfield_overrides = {JSONField: {"form_class": TypedJSONField, "show_hidden_initial": False}}
    ratings_lookup = "item"
    list_display = ["name", "own_id", "year", "creator", "category_names", "hidden"]
    list_filter = ["hidden", "categories"]
    search_fields = ["title"]
    search_help_text = "Words of the title, year or creator, or an exact id."
    ordering = ["search_key", "pk"]
    autocomplete_fields = ["categories"]
    inlines = [AliasInline]
    actions = ["add_to_category", "remove_from_category", "hide", "show", "merge"]

    def merge_pair(self, other: Item, into: Item) -> None:
        merge_items(other, into)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        return super().get_queryset(request).prefetch_related("categories")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if search_term:
            queryset = filter_matches(queryset, search_term) | queryset.filter(
                external_id=search_term
            )
        return queryset, False

    def save_model(self, request: HttpRequest, obj: Item, form: Any, change: bool) -> None:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        is_stock = catalogue.is_restocking(changes, form.initial.get("attributes") or {})
        with editing_items() as edited:
            super().save_model(request, obj, form, change)
            (edited.restocked if is_stock else edited.described).add(obj.pk)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        memberships = Membership.objects.filter(item=form.instance).values_list("item", "category")
        before = set(memberships.all())
        with editing_items():  # `save_model` has named the item
            super().save_related(request, form, formsets, change)
        record_edits(before ^ set(memberships.all()))

    def erase(self, rows: QuerySet[Item]) -> None:
        catalogue.delete_items(rows)

    @admin.display(description="title", ordering="search_key")
    def name(self, item: Item) -> str:
        return str(item)

    @admin.display(description="id", ordering="external_id")
    def own_id(self, item: Item) -> str:
        return item.external_id

    @admin.display(description="categories")
    def category_names(self, item: Item) -> str:
        return ", ".join(category.name for category in item.categories.all())

    @admin.action(description="Add selected items to a category", permissions=["change"])
    def add_to_category(self, request: HttpRequest, items: QuerySet[Item]) -> HttpResponse | None:
        def act(data: dict[str, Any]) -> None:
            category = data["category"]
            self.report_change(request, items.exclude(categories=category), f"added to {category}")
            assign(category, list(items.values_list("pk", flat=True)))

        return ask_first(self, request, "Add to a category", ChooseCategoryForm, act, items)

    @admin.action(description="Remove selected items from a category", permissions=["change"])
    def remove_from_category(
        self, request: HttpRequest, items: QuerySet[Item]
    ) -> HttpResponse | None:
        def act(data: dict[str, Any]) -> None:
            category = data["category"]
            members = items.filter(categories=category)
            self.report_change(request, members, f"removed from {category}")
            unassign(category, items)

        return ask_first(self, request, "Remove from a category", ChooseCategoryForm, act, items)

    @admin.action(description="Hide selected items", permissions=["change"])
    def hide(self, request: HttpRequest, items: QuerySet[Item]) -> None:
        self.report_change(request, items.filter(hidden=False), "hidden")
        catalogue.set_hidden(items, True)

    @admin.action(description="Show selected items again", permissions=["change"])
    def show(self, request: HttpRequest, items: QuerySet[Item]) -> None:
        self.report_change(request, items.filter(hidden=True), "shown again")
        catalogue.set_hidden(items, False)
