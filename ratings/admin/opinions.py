from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from ratings.admin.base import BulkDeletingAdmin, SingletonAdmin
from ratings.admin.duplicates import MergingAdmin
from ratings.errors import InputError
from ratings.models import Event, Item, Rater, Rating, Scale
from ratings.writing import opinions
from ratings.writing.duplicates import link_account, merge_raters
from ratings.writing.erasure import erase_raters
from ratings.writing.events import erase_events


class RaterForm(forms.ModelForm):
    external_id = forms.CharField(label="Id", max_length=200, strip=False)  # ids are exact


class LinkingRaterForm(RaterForm):
    username = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        label="Account",
        required=False,
        widget=forms.TextInput,
        help_text="A username. What that account has rated is merged into this rater for good.",
        error_messages={"invalid_choice": "There is no account with that username."},
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["username"] = self.instance.account

    def clean_username(self) -> User | None:
        account, holder = self.cleaned_data["username"], self.instance.account
        if holder and account and account != holder:
            raise forms.ValidationError(f"These are {holder}'s ratings. Clear this field first.")
        theirs = account and Rater.objects.filter(account=account).first()
        if theirs and theirs != self.instance and not theirs.is_made_for_account:
            raise forms.ValidationError(
                f"{account} already has the rater {theirs}. Clear that rater's account first: "
                f"all its ratings will stay with it, also those that {account} added."
            )
        return account


@admin.register(Rater)
class RaterAdmin(MergingAdmin):
    ratings_lookup = "rater"
    list_display = ["__str__", "account", "ratings_link"]
    list_select_related = ["account"]
    list_filter = [("account", admin.EmptyFieldListFilter)]
    search_fields = ["external_id", "account__username"]
    ordering = ["-pk"]
    actions = ["merge"]

    def merge_pair(self, other: Rater, into: Rater) -> None:
        merge_raters(other, into)

    def get_fields(self, request: HttpRequest, obj: Rater | None = None) -> list[Any]:
        return ["external_id", "username" if self._may_link(request, obj) else "account"]

    def get_readonly_fields(self, request: HttpRequest, obj: Rater | None = None) -> list[str]:
        return [] if self._may_link(request, obj) else ["account"]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = LinkingRaterForm if self._may_link(request, obj) else RaterForm
        return super().get_form(request, obj, *args, **kwargs | {"form": form})

    def _may_link(self, request: HttpRequest, rater: Rater | None) -> bool:
        """Whether the user may give a rater to an account, which can then change its ratings."""
        may_edit = rater is None or self.has_change_permission(request, rater)
        needed = ["ratings.change_rating", "ratings.delete_rating"]
        return may_edit and request.user.has_perms(needed)

    def save_model(self, request: HttpRequest, obj: Rater, form: Any, change: bool) -> None:
        obj.save()
        if "username" in form.changed_data:
            account = form.cleaned_data["username"]
            link_account(obj, account.pk if account else None)

    def erase(self, rows: QuerySet[Rater]) -> None:
        erase_raters(rows)

    @admin.display(description="ratings")
    def ratings_link(self, rater: Rater) -> str:
        ratings = reverse("admin:ratings_rating_changelist")
        return format_html('<a href="{}?rater__id__exact={}">Show</a>', ratings, rater.pk)


class RatingForm(forms.ModelForm):
    def clean_value(self) -> float | None:
        value = self.cleaned_data["value"]
        if value is None and self.instance.value is not None:
            raise forms.ValidationError("To take the value away, delete the rating.")
        try:
            return None if value is None else Scale.load().validate(value)
        except InputError as error:
            raise forms.ValidationError(error.sentence) from None


class PairAdmin(BulkDeletingAdmin):
    """For rows of a rater and an item, of which there may be millions."""

    list_select_related = ["rater", "item"]
    sortable_by = []  # no index serves another order
    ordering = ["-pk"]
    search_fields = ["rater__external_id"]
    search_help_text = "The exact id of a rater or an item."

    def describe_row(self, row: Any) -> str:
        account = row.rater and row.rater.account
        return f"{row} ({account})" if account else str(row)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if not search_term:
            return queryset, False
        rater, item = (m.objects.keys_of([search_term]).values() for m in (Rater, Item))
        return queryset.filter(Q(rater__in=rater) | Q(item__in=item)), False


@admin.register(Rating)
class RatingAdmin(PairAdmin):
    form = RatingForm
    fields = ["rater", "item", "value"]
    list_display = ["item", "rater", "value", "when"]
    autocomplete_fields = ["rater", "item"]

    def get_readonly_fields(self, request: HttpRequest, obj: Rating | None = None) -> list[str]:
        return ["rater", "item"] if obj else []

    def save_model(self, request: HttpRequest, obj: Rating, form: Any, change: bool) -> None:
        if form.has_changed():
            opinions.rate(rater=obj.rater, item=obj.item, value=obj.value)
        obj.pk = Rating.objects.get(rater=obj.rater, item=obj.item).pk

    def erase(self, rows: QuerySet[Rating]) -> None:
        opinions.erase_ratings(rows)

    @admin.display
    def when(self, rating: Rating) -> datetime | None:
        return rating.rated_at


@admin.register(Event)
class EventAdmin(PairAdmin):
    """A log, so it cannot be edited. The permissions are those for ratings."""

    list_display = ["item", "rater", "type", "when", "order", "quantity", "price", "is_cancelled"]
    fields = ["item", "rater", "type", "when", "order", "quantity", "price", "is_cancelled", "list"]
    list_filter = ["type"]

    def has_view_permission(self, request: HttpRequest, obj: Event | None = None) -> bool:
        return any(map(request.user.has_perm, ["ratings.view_rating", "ratings.change_rating"]))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Event | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Event | None = None) -> bool:
        return request.user.has_perm("ratings.delete_rating")

    def erase(self, rows: QuerySet[Event]) -> None:
        erase_events(rows)

    @admin.display
    def when(self, event: Event) -> datetime | None:
        return event.happened_at


@admin.register(Scale)
class ScaleAdmin(SingletonAdmin):
    fieldsets = [
        (
            None,
            {
                "fields": ["minimum", "maximum", "step"],
                "description": "The ends are fixed once the first rating has been stored.",
            },
        )
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Scale | None = None) -> list[str]:
        return ["minimum", "maximum"] if opinions.is_scale_fixed() else []
