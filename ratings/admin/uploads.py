from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from ratings.admin.base import describe_missing, render_page
from ratings.errors import InputError
from ratings.importing.formats.delimited import parse_column_names
from ratings.importing.uploads import MAX_STAFF_BYTES, offer_rejections
from ratings.models import Scale, Upload
from ratings.tasks import request_import

# A file can do what these permissions guard. Ratings create the raters and items that they name.
FOR_ITEMS = {"ratings.add_item", "ratings.change_item", "ratings.add_category"}
FOR_RATINGS = {
    "ratings.add_rating",
    "ratings.change_rating",
    "ratings.add_rater",
    "ratings.add_item",
}
NEEDED: dict[str, set[str]] = {
    Upload.Kind.ITEMS: FOR_ITEMS,
    Upload.Kind.RATINGS: FOR_RATINGS,
    Upload.Kind.DATASET: FOR_ITEMS | FOR_RATINGS,
}


class UploadForm(forms.Form):
    kind = forms.ChoiceField(label="The file holds", choices=Upload.Kind.choices[:-1])
    file = forms.FileField(
        max_length=255, help_text=f"CSV or TSV, also gzipped; up to {MAX_STAFF_BYTES >> 20} MB."
    )
    scale = forms.CharField(
        required=False, help_text="The file's, such as 0:10, if not the site's."
    )
    columns = forms.CharField(
        required=False, help_text="If they are not recognised, such as: user=Kunde, item=Artikel"
    )
    attributes = forms.CharField(
        required=False, help_text="An item file's columns to keep as attributes: price, colour"
    )
    date_order = forms.ChoiceField(
        required=False,
        choices={"": "Refuse ambiguous dates", "dmy": "Day first", "mdy": "Month first"},
    )
    encoding = forms.CharField(required=False, help_text="If it is not recognised, such as cp1250.")
    skip_invalid = forms.BooleanField(required=False, help_text="Store the good rows anyway.")
    dry_run = forms.BooleanField(required=False, help_text="Report, but store nothing.")

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, request.FILES or None)
        self.request = request

    def clean_kind(self) -> str:
        kind = self.cleaned_data["kind"]
        if missing := describe_missing(self.request, NEEDED[kind]):
            raise forms.ValidationError(f"To import this, you also need permission to {missing}.")
        return kind

    def clean(self) -> None:
        data = self.cleaned_data
        data["attributes"] = [*filter(str.strip, data.get("attributes", "").split(","))]
        try:
            data["columns"] = parse_column_names(filter(None, data.get("columns", "").split(",")))
            if data.get("scale"):
                Scale.parse(data["scale"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(Upload)
class UploadAdmin(admin.ModelAdmin):
    list_display = ["name", "kind", "status", "rejected", "owner", "created_at"]
    list_select_related = ["owner"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        """Show other people's imports only with the view permission, as reports quote rows."""
        uploads = super().get_queryset(request).exclude(kind=Upload.Kind.HISTORY)
        if not self.has_view_permission(request):
            uploads = uploads.filter(owner=request.user)
        return uploads.defer("rejections")

    def has_delete_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        assert isinstance(request.user, User)
        form = UploadForm(request)
        if form.is_valid():
            options = form.cleaned_data
            options["may_set_scale"] = request.user.has_perm("ratings.change_scale")
            upload = request_import(options.pop("file"), options.pop("kind"), request.user, options)
            return redirect("admin:ratings_upload_change", upload.pk)
        return render_page(self, request, "admin/ratings/upload.html", "Import a file", form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if not self.has_view_permission(request) and not self.has_add_permission(request):
            raise PermissionDenied
        upload = get_object_or_404(
            self.get_queryset(request), pk=int(object_id) if object_id.isdecimal() else 0
        )
        if "rejected" in request.GET:
            return offer_rejections(upload)
        response = render_page(
            self, request, "admin/ratings/imported.html", str(upload), upload=upload
        )
        if not upload.is_finished:
            response["Refresh"] = "2"
        return response
