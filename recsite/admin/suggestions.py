from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ratings.admin.base import FixedRowsAdmin
from recsite.models import Suggestion

State = Suggestion.State


@admin.register(Suggestion)
class SuggestionAdmin(FixedRowsAdmin):
    """For staff who may add items. They can correct a suggestion before they approve it."""

    list_display = ["title", "creator", "year", "account", "created_at", "state"]
    list_filter = ["state"]
    actions = ["approve", "decline"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("ratings.add_item")

    def has_view_permission(self, request: HttpRequest, obj: Suggestion | None = None) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Suggestion | None = None) -> bool:
        return self.has_module_permission(request) and not (obj and obj.item_id)

    @admin.action(description="Add the selected items to the catalogue", permissions=["change"])
    def approve(self, request: HttpRequest, suggestions: QuerySet[Suggestion]) -> None:
        self.report_change(request, new := suggestions.filter(item=None), "added")
        for suggestion in new:
            suggestion.approve()

    @admin.action(description="Decline the selected items", permissions=["change"])
    def decline(self, request: HttpRequest, suggestions: QuerySet[Suggestion]) -> None:
        self.report_change(request, waiting := suggestions.filter(state=State.WAITING), "declined")
        waiting.update(state=State.DECLINED)
