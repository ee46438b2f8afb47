"""Bring your history from IMDb, Letterboxd or Goodreads."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ratings.errors import InputError
from ratings.importing.uploads import offer_rejections
from ratings.models import Upload
from ratings.tasks import request_import
from recsite.pages.context import load_options
from recsite.pages.viewer import Viewer, for_members

LISTED_UPLOADS = 5
SHOWN_REJECTIONS = 200


class HistoryForm(forms.Form):
    file = forms.FileField(
        label="Your export", max_length=255, widget=forms.FileInput({"accept": ".csv,.zip"})
    )


@for_members
def upload_history(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    uploads = Upload.objects.histories_of(viewer.account)
    form = HistoryForm(request.POST or None, request.FILES or None)
    if form.is_valid() and uploads.unfinished().exists():
        form.add_error(None, "Your last upload is still being imported. Try again when it is done.")
    if form.is_valid():
        options = {"add_items": load_options(request).uploads_add_items}
        file = form.cleaned_data["file"]
        try:
            upload = request_import(file, Upload.Kind.HISTORY, viewer.account, options)
            return redirect("history", upload.pk)
        except InputError as error:
            form.add_error("file", str(error))
    context = {"form": form, "uploads": uploads.defer("rejections")[:LISTED_UPLOADS]}
    return render(request, "pages/upload_history.html", context)


@for_members
def show_history(request: HttpRequest, viewer: Viewer, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.histories_of(viewer.account), pk=upload_id)
    if "rejected" in request.GET:
        return offer_rejections(upload)
    context = {"upload": upload, "rejections": upload.rejections[:SHOWN_REJECTIONS]}
    return render(request, "pages/history.html", context)
