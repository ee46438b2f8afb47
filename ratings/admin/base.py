"""Behaviour that the admin's classes share."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import Model, PositiveIntegerField, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from ratings.models import Rating, Revision

LOGGED_DELETIONS = 100
# SQLite would take more, and then a backup could not move to PostgreSQL.
PORTABLE_INTEGERS: dict[Any, Any] = {PositiveIntegerField: {"max_value": 1_000_000_000}}


class TrackedAdmin(admin.ModelAdmin):
    """Edits advance the revision, so they show on the site at once and lead to retraining."""

    stamps = ["catalogue", "ratings"]  # which of the revision's stamps they advance
    ratings_lookup = ""  # from Rating to this model, if deleting one deletes ratings
    show_full_result_count = False

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if form.has_changed() or any(formset.has_changed() for formset in formsets):
            Revision.advance(*self.stamps)

    @admin.action(description="Delete selected %(verbose_name_plural)s", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        """Django's own lists every row in its form, which fails past a thousand."""
        what = " and ".join(f"{n:,} {name}" for name, n in self._count_deletions(rows).items())

        def act(data: dict[str, Any]) -> str:
            self.log_deletions(request, rows[:LOGGED_DELETIONS])
            self.delete_queryset(request, rows)
            return f"Deleted {what}."

        return ask_first(self, request, f"Delete {what} for good?", forms.Form, act)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        if "delete_selected" in actions:
            actions["delete_selected"] = self.get_action("delete_selected")
        return actions

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.model._default_manager.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.model._default_manager.filter(pk__in=queryset.values("pk")).delete()
        Revision.advance(*self.stamps)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the ratings that will go, where Django would load and list every one."""
        rows = self.model._default_manager.filter(pk__in=[obj.pk for obj in objs])
        return [str(obj) for obj in objs], self._count_deletions(rows), set(), []

    def _count_deletions(self, rows: QuerySet[Any]) -> dict[str, int]:
        counts = {str(self.opts.verbose_name_plural): rows.count()}
        if self.ratings_lookup:
            going = {f"{self.ratings_lookup}__in": rows.values("pk")}
            counts["ratings"] = Rating.objects.filter(**going).count()
        return counts


class FixedRowsAdmin(admin.ModelAdmin):
    """For rows that the site makes and removes by itself."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class SingletonAdmin(FixedRowsAdmin):
    formfield_overrides = PORTABLE_INTEGERS

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        page = f"admin:{self.opts.app_label}_{self.opts.model_name}_change"
        return redirect(page, self.model.load().pk)


class ReadOnlyAdmin(FixedRowsAdmin):
    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


def ask_first(
    model_admin: admin.ModelAdmin,
    request: HttpRequest,
    title: str,
    make_form: Callable[[Any], forms.Form],
    act: Callable[[dict[str, Any]], str],
) -> HttpResponse | None:
    """For an action that needs a form: show it, then act on its data and report the outcome."""
    form = make_form(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        model_admin.message_user(request, act(form.cleaned_data))
        return None
    carried = ("action", "select_across", "_selected_action")
    hidden = [(name, value) for name in carried for value in request.POST.getlist(name)]
    template = "admin/ratings/ask_first.html"
    return render_page(model_admin, request, template, title, form=form, carried=hidden)


def render_page(
    model_admin: admin.ModelAdmin, request: HttpRequest, template: str, title: str, **context: Any
) -> TemplateResponse:
    context |= model_admin.admin_site.each_context(request)
    return TemplateResponse(request, template, context | {"title": title, "opts": model_admin.opts})
