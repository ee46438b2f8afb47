"""Bring your history from IMDb, Letterboxd, Goodreads or StoryGraph, and check its matches."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, Q, When
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from ratings.errors import InputError
from ratings.exporting.personal_data import NOT_IMPORTED, list_not_imported
from ratings.exporting.tables import offer_csv
from ratings.importing.histories.settling import add_item_for, settle_row
from ratings.importing.histories.titles import find_main_title
from ratings.models import Item, Upload, UploadRow
from ratings.search import filter_matches
from ratings.tasks import request_import
from ratings.writing.transactions import changing
from recsite.pages.additions import suggest_unmatched
from recsite.pages.context import load_options
from recsite.pages.viewer import Viewer, for_members

LISTED_UPLOADS = 5
SHOWN_REJECTIONS = 200
PAGE_SIZE = 50
SEARCH_RESULTS = 20
TABS = {
    "open": Q(item=None, is_settled=False),
    "matched": Q(item__isnull=False),
    "left": Q(item=None, is_settled=True),
}


class HistoryForm(forms.Form):
    file = forms.FileField(
        label="Your export", max_length=255, widget=forms.FileInput({"accept": ".csv,.zip"})
    )


@for_members
def upload_history(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    uploads = Upload.objects.histories_of(viewer.account)
    form = HistoryForm(request.POST or None, request.FILES or None)
    if form.is_valid() and uploads.unfinished().exists():
        form.add_error(
            None, "Your last upload is still being imported. Wait, or open it below to cancel."
        )
    if form.is_valid():
        options = {"add_items": load_options(request).uploads_add_items}
        file = form.cleaned_data["file"]
        try:
            upload = request_import(file, Upload.Kind.HISTORY, viewer.account, options)
            return redirect("history", upload.pk)
        except InputError as error:
            form.add_error("file", str(error))
    context: dict[str, object] = {
        "form": form,
        "uploads": uploads.defer("rejections")[:LISTED_UPLOADS],
    }
    context["is_first"] = not Item.objects.visible().exists()
    return render(request, "pages/upload_history.html", context)


@for_members
def show_history(request: HttpRequest, viewer: Viewer, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.histories_of(viewer.account), pk=upload_id)
    if request.method == "POST":
        if "suggest" in request.POST:
            messages.success(request, f"Suggested to staff: {suggest_unmatched(upload):,}.")
        else:
            Upload.objects.filter(pk=upload.pk).cancel()
        return redirect(request.path)
    if "rejected" in request.GET:
        return offer_csv("not-imported.csv", [NOT_IMPORTED, *list_not_imported(upload)])
    counts = upload.rows.aggregate(**{tab: Count("pk", filter=rule) for tab, rule in TABS.items()})
    tab = request.GET.get("show", "")
    tab = tab if counts.get(tab) else next((name for name in TABS if counts[name]), "open")
    rows = upload.rows.filter(TABS[tab]).select_related("item")
    if tab == "open":  # those with a likely item first
        rows = rows.order_by(Case(When(candidates=[], then=1), default=0), "line")
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    offered = Item.objects.visible().in_bulk([key for row in page for key in row.candidates])
    context = {
        "upload": upload,
        "counts": counts,
        "tab": tab,
        "rows": [(row, [offered[k] for k in row.candidates if k in offered]) for row in page],
        "page": page,
        "problems": [row[0] for row in upload.rejections[1 : SHOWN_REJECTIONS + 1]],
    }
    return render(request, "pages/history.html", context)


@for_members
def choose_item(request: HttpRequest, viewer: Viewer, upload_id: int, line: int) -> HttpResponse:
    """Search for the item that a row means. A post settles the row."""
    own = UploadRow.objects.filter(upload__in=Upload.objects.histories_of(viewer.account))
    place = {name: request.GET[name] for name in ("show", "page") if name in request.GET}
    back = reverse("history", args=[upload_id], query=place, fragment="rows")
    if request.method == "POST":
        with changing():
            _settle(request, get_object_or_404(own, upload=upload_id, line=line))
        return redirect(back)
    row = get_object_or_404(own, upload=upload_id, line=line)
    text = request.GET.get("q", find_main_title(row.title))[:200]
    found = filter_matches(Item.objects.visible(), text).order_by(Length("title"), "pk")
    shown = found[:SEARCH_RESULTS] if text.strip() else []
    context = {"row": row, "text": text, "found": shown, "place": place, "back": back}
    return render(request, "pages/choose_item.html", context)


def _settle(request: HttpRequest, row: UploadRow) -> None:
    choice, item = request.POST.get("item", ""), None
    if choice == "add" and load_options(request).uploads_add_items:
        item = add_item_for(row)
    elif choice != "none":
        key = int(choice) if choice.isdecimal() and len(choice) < 19 else 0
        item = get_object_or_404(Item.objects.visible(), pk=key)
    if settle_row(row, item):
        messages.info(request, f"You have a newer rating of {item}, so that one stays.")
    else:
        messages.success(request, f"Imported as {item}." if item else f"{row} is left out.")
