from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from ratings.admin.base import PORTABLE_INTEGERS, SingletonAdmin, TrackedAdmin, render_page
from recsite.models import ApiKey, SiteOptions

admin.site.register(SiteOptions, SingletonAdmin)
admin.site.unregister([User, AccessLog, AccessFailureLog])  # those two logs are turned off


@admin.register(User)
class AccountAdmin(TrackedAdmin, UserAdmin):
    stamps = ["ratings"]
    ratings_lookup = "rater__account"


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin):
    list_display = ["name", "prefix", "read_only", "revoked", "created_at"]
    list_filter = ["revoked", "read_only"]
    actions = ["revoke"]
    formfield_overrides = PORTABLE_INTEGERS

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[Any]:
        return ["name", "read_only", "rate_limit", *(["revoked"] if obj else [])]

    def response_add(
        self, request: HttpRequest, obj: ApiKey, *args: Any, **kw: Any
    ) -> HttpResponse:
        # On a page of its own: a message would put the key in a cookie.
        return render_page(
            self, request, "admin/new_key.html", f"The key for {obj}", secret=obj.secret
        )

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.issue()

    @admin.action(description="Revoke selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"{keys.update(revoked=True)} revoked.")
