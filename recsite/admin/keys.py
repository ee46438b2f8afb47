from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from ratings.admin.base import (
    PORTABLE_INTEGERS,
    LockingAdmin,
    describe_missing,
    render_page,
)
from recsite.models import ApiKey, normalise_origins

KEY_MODELS = ["item", "category", "rater", "rating"]  # what a key can read and write


@admin.register(ApiKey)
class ApiKeyAdmin(LockingAdmin):
    list_display = ["name", "prefix", "read_only", "origins", "revoked", "created_at"]
    list_filter = ["revoked", "read_only"]
    actions = ["revoke"]
    formfield_overrides = PORTABLE_INTEGERS

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[Any]:
        origins = ["origins"] if not obj or obj.is_public else []  # a secret key stays secret
        return ["name", "read_only", *origins, "rate_limit", *(["revoked"] if obj else [])]

    def has_change_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        """A revoked key stays so, since it may have leaked."""
        return super().has_change_permission(request, obj) and not (obj and obj.revoked)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        class KeyForm(forms.ModelForm):
            def clean_name(self) -> str:
                """This also stops a reload of the page with the new key from making another."""
                name = self.cleaned_data["name"]
                live = ApiKey.objects.filter(name=name, revoked=False)
                if "name" in self.changed_data and live.exists():
                    raise forms.ValidationError(
                        "A live key has this name. If you have lost it, revoke it first."
                    )
                return name

            def clean_origins(self) -> str:
                if not (origins := normalise_origins(self.cleaned_data["origins"])) and obj:
                    raise forms.ValidationError("A public key needs an origin. Revoke it instead.")
                return origins

            def clean(self) -> Any:
                """Staff cannot make a key that may do more than they may."""
                data = self.cleaned_data
                is_regranted = not obj or {"read_only", "origins"} & set(self.changed_data)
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
        live = keys.filter(revoked=False)
        self.report_change(request, live, "revoked")
        live.update(revoked=True)
