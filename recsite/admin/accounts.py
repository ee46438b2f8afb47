"""Accounts and options. No permission here lets staff give themselves another."""

from http import HTTPStatus
from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from ratings.admin.base import (
    BulkDeletingAdmin,
    LockingAdmin,
    SingletonAdmin,
    render_page,
)
from recsite.accounts.deletion import delete_accounts
from recsite.accounts.mail import find_origin, make_reset_link
from recsite.accounts.throttling import lift_lockout
from recsite.models import Mail, SiteOptions
from recsite.tasks import queue_mail

PRIVILEGES = ["is_staff", "is_superuser", "groups", "user_permissions"]

admin.site.register(SiteOptions, SingletonAdmin)
admin.site.unregister([User, Group, AccessLog, AccessFailureLog])  # those two logs are turned off


def is_superuser(request: HttpRequest) -> bool:
    return isinstance(request.user, User) and request.user.is_superuser


@admin.register(User)
class AccountAdmin(BulkDeletingAdmin, UserAdmin):
    """Only a superuser grants privileges, or manages the account of someone who has any."""

    ratings_lookup = "rater__account"

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        @admin.display(description="password")
        def reset(account: User) -> str:
            if not self._may_manage(request, account):
                return ""
            names = ("auth_user_password_change", "auth_user_reset_link")
            pages = (reverse(f"admin:{name}", args=[account.pk]) for name in names)
            return format_html('<a href="{}">Reset</a> · <a href="{}">Link</a>', *pages)

        may_reset = self.has_change_permission(request) or self._may_reset(request)
        name, *others = self.list_display
        return [name, reset, *others] if may_reset else [name, *others]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return [] if is_superuser(request) else PRIVILEGES

    def has_module_permission(self, request: HttpRequest) -> bool:
        return super().has_module_permission(request) or self._may_reset(request)

    def has_view_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return super().has_view_permission(request, obj) or self._may_reset(request)

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Django's page for resetting a password checks this too, so it is an exception here."""
        page = request.resolver_match.url_name if request.resolver_match else None
        is_reset = page == "auth_user_password_change" and self._may_reset(request)
        is_permitted = is_reset or super().has_change_permission(request, obj)
        return is_permitted and self._may_manage(request, obj)

    def list_forbidden(
        self, request: HttpRequest, rows: QuerySet[Any], counts: dict[str, int]
    ) -> list[str]:
        privileged = rows.filter(Q(is_staff=True) | Q(is_superuser=True))
        others = [] if is_superuser(request) or not privileged.exists() else ["staff accounts"]
        return super().list_forbidden(request, rows, counts) + others

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.offer_reset_link)
        return [path("<int:key>/link/", view, name="auth_user_reset_link"), *super().get_urls()]

    def offer_reset_link(self, request: HttpRequest, key: int) -> HttpResponse:
        if not (self._may_reset(request) or self.has_change_permission(request)):
            raise PermissionDenied
        account, link = get_object_or_404(User, pk=key), ""
        if not self._may_manage(request, account):
            raise PermissionDenied
        may_mail = settings.MAILERS and account.email
        if "send" in request.POST and may_mail:
            queue_mail(Mail.objects.create(account=account, origin=find_origin(request)).pk)
            self.log_change(request, account, "Sent a link to reset the password.")
            self.message_user(request, "The e-mail is queued.")
            return redirect("admin:recsite_mail_changelist")
        if "show" in request.POST:
            link = make_reset_link(find_origin(request), account)
            self.log_change(request, account, "Made a link to reset the password.")
        context = {"account": account, "link": link, "may_mail": may_mail}
        return render_page(self, request, "admin/reset_link.html", "A reset link", **context)

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> Any:
        response = super().user_change_password(request, id, form_url)
        if response.status_code == HTTPStatus.FOUND and (account := self.get_object(request, id)):
            lift_lockout(account.username)
        return response

    def erase(self, rows: QuerySet[User]) -> None:
        delete_accounts(rows)

    def _may_reset(self, request: HttpRequest) -> bool:
        return request.user.has_perm("recsite.reset_password")

    def _may_manage(self, request: HttpRequest, account: User | None) -> bool:
        is_privileged = account and (account.is_staff or account.is_superuser)
        return not is_privileged or account == request.user or is_superuser(request)


@admin.register(Group)
class SuperusersGroupAdmin(LockingAdmin, GroupAdmin):
    """Only superusers edit groups: staff could otherwise add any permission to their own."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_superuser(request)

    def has_change_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return is_superuser(request)

    def has_delete_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        return is_superuser(request)
