from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from ratings.admin.base import render_page
from ratings.admin.upload_forms import PlanForm, UploadForm
from ratings.exporting.tables import offer_csv
from ratings.jobs.models import Status
from ratings.models import Upload
from ratings.tasks import request_again, request_import


@admin.register(Upload)
class UploadAdmin(admin.ModelAdmin):
    list_display = ["name", "kind", "stage", "rejected", "owner", "created_at"]
    list_select_related = ["owner"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        """Show other people's imports only with the view permission, as reports quote rows."""
        uploads = super().get_queryset(request).exclude(kind=Upload.Kind.HISTORY)
        if not self.has_view_permission(request):
            uploads = uploads.filter(owner=request.user)
        return uploads.defer("rejections", "plan")

    def has_delete_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        assert isinstance(request.user, User)
        form = UploadForm(request)
        if form.is_valid():
            file, kind = form.cleaned_data["file"], form.cleaned_data["kind"]
            upload = request_import(
                file, kind, request.user, form.list_rights(), is_confirmed=False
            )
            return redirect("admin:ratings_upload_change", upload.pk)
        return render_page(self, request, "admin/ratings/upload.html", "Import a file", form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if not self.has_view_permission(request) and not self.has_add_permission(request):
            raise PermissionDenied
        upload = get_object_or_404(
            self.get_queryset(request), pk=int(object_id) if object_id.isdecimal() else 0
        )
        if "rejected" in request.GET:
            return offer_csv("rejected-rows.csv", upload.rejections)
        is_open = Upload.objects.awaiting_answer().filter(pk=upload.pk).exists()
        if is_open and upload.owner == request.user and self.has_add_permission(request):
            return self._review(request, upload)
        may_cancel = upload.owner == request.user or self.has_change_permission(request)
        if "cancel" in request.POST and may_cancel:
            Upload.objects.filter(pk=upload.pk).cancel()
        if request.method == "POST":  # or a second click, or a page from before
            return redirect(request.path)
        response = render_page(
            self,
            request,
            "admin/ratings/imported.html",
            str(upload),
            upload=upload,
            may_cancel=may_cancel,
        )
        if not upload.is_finished:
            response["Refresh"] = "1"
        return response

    def _review(self, request: HttpRequest, upload: Upload) -> HttpResponse:
        """Show the plan and its effect. Only a plan that staff have seen checked is imported."""
        check = upload.deadline.isoformat()  # differs after every check
        if "discard" in request.POST:
            Upload.objects.awaiting_answer().filter(pk=upload.pk).delete()
            self.message_user(request, f"{upload} was discarded.")
            return redirect("admin:ratings_upload_changelist")
        if request.method == "POST" and request.POST.get("check") != check:
            if "import" in request.POST:
                message = "The file has been checked again since, so nothing was imported."
                self.message_user(request, message, messages.WARNING)
            return redirect(request.path)
        form = PlanForm(request, upload)
        if form.is_valid():
            is_as_checked = upload.status == Status.DONE and not form.has_changed()
            if "import" in request.POST and not is_as_checked:
                message = "Nothing was imported yet: see what your changes do, and then confirm."
                self.message_user(request, message, messages.WARNING)
            is_confirmed = "import" in request.POST and is_as_checked
            request_again(upload, form.cleaned_data["kind"], form.list_options(), is_confirmed)
            return redirect(request.path)
        context = {"upload": upload, "form": form, "check": check}
        return render_page(self, request, "admin/ratings/plan.html", str(upload), **context)
