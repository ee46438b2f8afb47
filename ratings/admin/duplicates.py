from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize

from ratings.admin.base import BulkDeletingAdmin, ask_first
from ratings.errors import InputError

MAX_MERGED = 20


def _name(row: Any) -> str:
    name = str(getattr(row, "account", None) or row)
    return name if name == row.external_id else f"{name} ({row.external_id})"


class KeeperField(forms.ModelChoiceField):
    def label_from_instance(self, row: Any) -> str:
        return _name(row)


class MergingAdmin(BulkDeletingAdmin):
    """For raters and items, of which a site may have the same one twice."""

    def merge_pair(self, other: Any, into: Any) -> None:
        raise NotImplementedError

    def describe_row(self, row: Any) -> str:
        counts = {"rating": row.ratings.count(), "event": row.events.count()}
        return f"{_name(row)}: " + ", ".join(f"{n:,} {s}{pluralize(n)}" for s, n in counts.items())

    def has_merge_permission(self, request: HttpRequest) -> bool:
        own = [f"ratings.{verb}_{self.opts.model_name}" for verb in ("change", "delete")]
        return request.user.has_perms([*own, "ratings.change_rating", "ratings.delete_rating"])

    @admin.action(description="Merge selected %(verbose_name_plural)s", permissions=["merge"])
    def merge(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        class KeeperForm(forms.Form):
            keep = KeeperField(
                rows,
                widget=forms.RadioSelect,
                help_text="The others' ratings and events move to it, and they are deleted.",
            )

        def act(data: dict[str, Any]) -> None:
            keeper, others = data["keep"], list(rows.exclude(pk=data["keep"].pk))
            self.log_deletions(request, rows.exclude(pk=keeper.pk))
            self.log_change(request, keeper, f"Merged {len(others)} into this.")
            for other in others:
                keeper.refresh_from_db()
                self.merge_pair(other, keeper)
            self.message_user(request, f"Merged {len(others)} into {keeper}.")

        plural = self.opts.verbose_name_plural
        try:
            if not 2 <= (count := rows.count()) <= MAX_MERGED:
                raise InputError(f"select 2 to {MAX_MERGED} {plural} to merge")
            with transaction.atomic():
                return ask_first(
                    self, request, f"Merge {count} {plural} for good?", KeeperForm, act, rows
                )
        except InputError as error:
            self.message_user(request, f"Nothing was merged: {error}.", messages.ERROR)
            return None
