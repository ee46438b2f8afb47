"""Accounts, keys and options. No permission here lets staff give themselves another."""

from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from ratings.admin.base import (
    PORTABLE_INTEGERS,
    BulkDeletingAdmin,
    LockingAdmin,
    SingletonAdmin,
    describe_missing,
    render_page,
)
from recsite.accounts.deletion import delete_accounts
from recsite.models import ApiKey, SiteOptions, normalise_origins

PRIVILEGES = ["is_staff", "is_superuser", "groups", "user_permissions"]
KEY_MODELS = ["item", "category", "rater", "rating"]  # what a key can read and write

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
            page = reverse("admin:auth_user_password_change", args=[account.pk])
            return format_html('<a href="{}">Reset</a>', page)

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


@admin.register(ApiKey)
class ApiKeyAdmin(LockingAdmin):
    list_display = ["name", "prefix", "read_only", "origins", "revoked", "created_at"]
    list_filter = ["revoked", "read_only"]
    actions = ["revoke"]
    formfield_overrides = PORTABLE_INTEGERS

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[Any]:
        origins = ["origins"] if not obj or obj.is_public else []  # a secret key stays secret
        return ["name", "read_only", *origins, "rate_limit", *(["revoked"] if obj else [])]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        class KeyForm(forms.ModelForm):
            def clean_origins(self) -> str:
                if not (origins := normalise_origins(self.cleaned_data["origins"])) and obj:
                    raise forms.ValidationError("A public key needs an origin. Revoke it instead.")
                return origins

            def clean(self) -> Any:
                """Staff cannot make a key that may do more than they may."""
                data = self.cleaned_data
                is_regranted = not obj or {"read_only", "revoked", "origins"} & set(
                    self.changed_data
                )
                verbs = ["view"] if data.get("read_only") else ["view", "add", "change", "delete"]
                needed = [f"ratings.{verb}_{model}" for verb in verbs for model in KEY_MODELS]
                missing = describe_missing(request, needed)
                if missing and is_regranted and not data.get("revoked"):
                    raise forms.ValidationError(f"This key could do what you may not: {missing}.")
                return super().clean()

        return super().get_form(request, obj, *args, **kwargs | {"form": KeyForm})

    def response_add(
        self, request: HttpRequest, obj: ApiKey, *args: Any, **kw: Any
    ) -> HttpResponse:
        # On a page of its own: a message would put the key in a cookie.
        return render_page(self, request, "admin/new_key.html", f"The key for {obj}", key=obj)

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if change:
            super().save_model(request, obj, form, change)
        else:
            obj.issue()

    @admin.action(description="Revoke selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"{keys.update(revoked=True)} revoked.")
