from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ratings.admin.base import ReadOnlyAdmin
from ratings.jobs.models import Status, next_deadline
from recsite.models import Mail
from recsite.tasks import queue_mail


def may_see_mail(request: HttpRequest) -> bool:
    any_of = ("recsite.reset_password", "auth.change_user", "recsite.add_invitation")
    return any(map(request.user.has_perm, any_of))


@admin.register(Mail)
class MailAdmin(ReadOnlyAdmin):
    fields = ["address", "invitation", "created_at", "status", "attempts", "error"]
    list_select_related = ["account", "invitation"]
    list_display = ["address", "invitation", "created_at", "status", "attempts", "error"]
    list_filter = ["status"]
    actions = ["send_again"]

    def has_view_permission(self, request: HttpRequest, obj: Mail | None = None) -> bool:
        return may_see_mail(request)

    @admin.action(description="Try again to send the selected e-mails", permissions=["view"])
    def send_again(self, request: HttpRequest, mails: QuerySet[Mail]) -> None:
        keys = list(
            mails.filter(status__in=[Status.FAILED, Status.WAITING]).values_list("pk", flat=True)
        )
        unsent = Mail.objects.filter(pk__in=keys)
        self.report_change(request, unsent, "queued again")
        unsent.update(status=Status.WAITING, attempts=0, deadline=next_deadline())
        for key in keys:
            queue_mail(key)
