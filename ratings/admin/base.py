"""Behaviour that the admin's classes share."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin import ActionLocation
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.admin.utils import model_ngettext
from django.db.models import Model, PositiveIntegerField, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import get_text_list

from ratings.models import Event, Rating
from ratings.writing.transactions import changing

LOGGED_ROWS = 1000  # of one action, in the history
NAMED_ROWS = 20  # on a page that asks for confirmation
# SQLite would take more, and then a backup could not move to PostgreSQL.
PORTABLE_INTEGERS: dict[Any, Any] = {PositiveIntegerField: {"max_value": 1_000_000_000}}


class LockingAdmin(admin.ModelAdmin):
    """Saves under the site's write lock, and refuses a form that others' edits have outdated."""

    change_form_template = "admin/ratings/change_form.html"

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _lock_for(request):
            return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _lock_for(request):
            return super().changelist_view(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _lock_for(request):
            return super().delete_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        class Form(FingerprintedForm, super().get_form(request, obj, *args, **kwargs)):  # type: ignore[misc]
            pass

        return Form

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.save()
        elif form.has_changed():  # not the other fields, which a worker may be changing
            obj.save(
                update_fields=[f.name for f in obj._meta.fields if f.name in form.changed_data]
            )

    def report_change(self, request: HttpRequest, rows: QuerySet[Any], done: str) -> None:
        """Tell staff and the history of an action. Pass the rows that it is about to change."""
        if not (count := rows.count()):
            self.message_user(request, f"Nothing changed: none needed to be {done}.", "warning")
            return
        entry = done[0].upper() + done[1:] + (f", with {count - 1:,} more." if count > 1 else ".")
        assert request.user.pk
        LogEntry.objects.log_actions(request.user.pk, rows[:LOGGED_ROWS], CHANGE, entry)
        self.message_user(request, f"{count:,} {model_ngettext(self.opts, count)} {done}.")


class FingerprintedForm(forms.ModelForm):
    """Detects concurrent edits: the page carries a hash of the values that it showed."""

    @property
    def fingerprint(self) -> str:
        stored = {
            name: sorted(map(str, value)) if isinstance(value, list) else value
            for name, value in self.initial.items()
            if name != "last_login"
        }
        return hashlib.sha256(repr(sorted(stored.items())).encode()).hexdigest()

    def clean(self) -> Any:
        if self.instance.pk and self.data.get("fingerprint") not in (None, self.fingerprint):
            self.add_error(
                None,
                "Someone changed this while you had it open, so nothing was saved. "
                "Open it afresh to see their change, or save again to replace it.",
            )
        return super().clean()


class BulkDeletingAdmin(LockingAdmin):
    """Deletes any number of rows, and their ratings only for staff who may delete those."""

    ratings_lookup = ""  # from Rating and Event to this model, if deleting one deletes those
    show_full_result_count = False

    @admin.action(description="Delete selected %(verbose_name_plural)s", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        """Confirm with counts. Django's action lists every row, which fails past a thousand."""
        counts = self._count_deletions(rows)
        what = get_text_list([self._count_out(n, name) for name, n in counts.items()], "and")
        if forbidden := self.list_forbidden(request, rows, counts):
            refusal = f"Nothing was deleted: you may not delete {' or '.join(forbidden)}."
            self.message_user(request, refusal, messages.ERROR)
            return None

        def act(data: dict[str, Any]) -> None:
            self.log_deletions(request, rows[:LOGGED_ROWS])
            self.erase(self._select(rows.values("pk")))
            self.message_user(request, f"Deleted {what}.")

        return ask_first(self, request, f"Delete {what} for good?", forms.Form, act, rows)

    def get_actions(
        self, request: HttpRequest, action_location: ActionLocation = ActionLocation.CHANGE_LIST
    ) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request, action_location)
        if "delete_selected" in actions:
            actions["delete_selected"] = self.get_action("delete_selected")
        return actions

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.erase(self._select([obj.pk]))

    def erase(self, rows: QuerySet[Any]) -> None:
        rows.delete()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the ratings that will go, where Django would load and list every one."""
        rows = self._select([obj.pk for obj in objs])
        counts = self._count_deletions(rows)
        return (
            list(map(self.describe_row, objs)),
            counts,
            self.list_forbidden(request, rows, counts),
            [],
        )

    def describe_row(self, row: Any) -> str:
        """Name a row on a page that asks for confirmation."""
        return str(row)

    def list_forbidden(
        self, request: HttpRequest, rows: QuerySet[Any], counts: dict[str, int]
    ) -> list[str]:
        """Name what would go with these rows but the user has no permission to delete."""
        going = [name for name in ("ratings", "events") if counts.get(name)]
        return [] if request.user.has_perm("ratings.delete_rating") else going[:1]

    def _count_out(self, count: int, plural: str) -> str:
        is_own = plural == self.opts.verbose_name_plural
        singular = self.opts.verbose_name if is_own else plural.removesuffix("s")
        return f"{count:,} {singular if count == 1 else plural}"

    def _select(self, keys: Any) -> QuerySet[Any]:
        return self.model._default_manager.filter(pk__in=keys)

    def _count_deletions(self, rows: QuerySet[Any]) -> dict[str, int]:
        counts = {str(self.opts.verbose_name_plural): rows.count()}
        if self.ratings_lookup:
            going = {f"{self.ratings_lookup}__in": rows.values("pk")}
            counts["ratings"] = Rating.objects.filter(**going).count()
            if events := Event.objects.filter(**going).count():
                counts["events"] = events
        return counts


class FixedRowsAdmin(LockingAdmin):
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
    act: Callable[[dict[str, Any]], None],
    rows: QuerySet[Any],
) -> HttpResponse | None:
    """For an action that needs a form: show it with the rows' names, then act on its data."""
    if not (count := rows.count()):
        model_admin.message_user(request, "What you selected is no longer there.", "warning")
        return None
    form = make_form(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        act(form.cleaned_data)
        return None
    carried = ("action", "select_across", "_selected_action")
    hidden = [(name, value) for name in carried for value in request.POST.getlist(name)]
    names = list(map(getattr(model_admin, "describe_row", str), rows[:NAMED_ROWS]))
    context = {"form": form, "carried": hidden, "names": names, "unnamed": count - len(names)}
    return render_page(model_admin, request, "admin/ratings/ask_first.html", title, **context)


def render_page(
    model_admin: admin.ModelAdmin, request: HttpRequest, template: str, title: str, **context: Any
) -> TemplateResponse:
    context |= model_admin.admin_site.each_context(request)
    return TemplateResponse(request, template, context | {"title": title, "opts": model_admin.opts})


def describe_missing(request: HttpRequest, needed: Iterable[str]) -> str:
    """Name the permissions that the user lacks, such as "add item, change item"; or return ""."""
    missing = [name for name in sorted(needed) if not request.user.has_perm(name)]
    return ", ".join(name.partition(".")[2].replace("_", " ") for name in missing)


def _lock_for(request: HttpRequest) -> AbstractContextManager[None]:
    return changing() if request.method == "POST" else nullcontext()
