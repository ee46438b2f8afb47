from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ratings.admin.base import ReadOnlyAdmin
from ratings.jobs.models import Status, next_deadline
from recsite.accounts.mail import select_undelivered
from recsite.models import ResetMail
from recsite.tasks import queue_mail


def may_see_mail(request: HttpRequest) -> bool:
    either = ("recsite.reset_password", "auth.change_user")
    return any(map(request.user.has_perm, either))


def describe_mail(request: HttpRequest) -> dict[str, Any]:
    """For the dashboard."""
    is_shown = settings.MAILERS and may_see_mail(request)
    return {"undelivered": list(select_undelivered()[:100])} if is_shown else {}


@admin.register(ResetMail)
class ResetMailAdmin(ReadOnlyAdmin):
    fields = ["account", "created_at", "status", "attempts", "error"]
    list_display = ["account", "created_at", "status", "attempts", "error"]
    list_filter = ["status"]
    actions = ["send_again"]

    def has_view_permission(self, request: HttpRequest, obj: ResetMail | None = None) -> bool:
        return may_see_mail(request)

    @admin.action(description="Try again to send the selected e-mails", permissions=["view"])
    def send_again(self, request: HttpRequest, mails: QuerySet[ResetMail]) -> None:
        keys = list(
            mails.filter(status__in=[Status.FAILED, Status.WAITING]).values_list("pk", flat=True)
        )
        unsent = ResetMail.objects.filter(pk__in=keys)
        self.report_change(request, unsent, "queued again")
        unsent.update(status=Status.WAITING, attempts=0, deadline=next_deadline())
        for key in keys:
            queue_mail(key)
