import tempfile
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path

from ratings.admin.base import ReadOnlyAdmin, ask_first, render_page
from ratings.exporting.tables import offer_csv
from ratings.jobs.models import Status
from ratings.models import Category, Item
from ratings.writing import categories
from ratings.writing.catalogue import find_validators
from recommender.admin.network_page import explore
from recommender.exploring import OpenNetwork
from recommender.models import Publication, StoredNetwork
from recommender.serving.snapshot import current_snapshot
from recommender.storage import UnreadableError

MAPPING_ROWS = 100


class AdoptForm(forms.Form):
    name = forms.CharField(
        validators=find_validators("categories"),
        help_text="Of a new category, or one that exists.",
    )


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("category", "Categories"), ("cluster", "Discovered clusters")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        kind = self.value()
        return queryset.filter(category__isnull=kind == "cluster") if kind else queryset


@admin.register(StoredNetwork)
class NetworkAdmin(ReadOnlyAdmin):
    """The active model's networks. A network's own page is the explorer."""

    list_display = ["name", "member_count", "edge_count", "typical_items"]
    list_filter = [KindFilter]
    search_fields = ["name"]
    actions = ["adopt"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[StoredNetwork]:
        networks = super().get_queryset(request)
        if request.method == "POST" and request.POST.get("select_across") != "1":
            return networks.filter(run__status=Status.DONE)  # chosen before a retraining, maybe
        return networks.filter(run__in=Publication.objects.values("active"))

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("mapping/", guard(self.mapping_table), name="recommender_mapping"),
            path("<int:network_id>/download/", guard(self.download), name="recommender_download"),
            *super().get_urls(),
        ]

    def has_adopt_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(["ratings.add_category", "ratings.change_item"])

    @admin.action(description="Adopt selected clusters as a category", permissions=["adopt"])
    def adopt(self, request: HttpRequest, networks: QuerySet[StoredNetwork]) -> HttpResponse | None:
        def act(data: dict[str, Any]) -> None:
            category, is_new = Category.objects.get_or_create(name=data["name"])
            size = category.items.count()
            for network in map(OpenNetwork, networks):
                members = Item.objects.filter(pk__in=network.item_ids[network.is_member].tolist())
                categories.assign(category, members.values_list("pk", flat=True))
            if not (added := category.items.count() - size) and not is_new:
                self.message_user(request, f"Nothing changed: {category} has them all.", "warning")
                return
            self.log_change(request, category, f"Adopted {added:,} items from a cluster.")
            self.message_user(request, f"The category {category} has {size + added:,} items.")

        if not networks:
            self.message_user(request, "Those networks are no longer kept.", messages.ERROR)
            return None
        return ask_first(self, request, "Adopt as a category", AdoptForm, act, networks)

    def describe_row(self, network: StoredNetwork) -> str:
        return f"{network}: {network.member_count:,} items"

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        self._require_view(request)
        # Any kept version's, so that a retraining does not take the page away from its reader.
        stored = StoredNetwork.objects.filter(pk=object_id if object_id.isdecimal() else 0).first()
        try:
            if stored is None:
                raise UnreadableError("That network is no longer kept")
            context = explore(OpenNetwork(stored), request.GET)
        except UnreadableError as error:
            self.message_user(request, f"{error}.", messages.WARNING)
            return redirect("admin:recommender_storednetwork_changelist")
        context["may_adopt"] = stored.category_id is None and self.has_adopt_permission(request)
        template = "admin/recommender/explorer.html"
        return render_page(self, request, template, f"Network: {stored}", stored=stored, **context)

    def download(self, request: HttpRequest, network_id: int) -> HttpResponseBase:
        self._require_view(request)
        stored = get_object_or_404(StoredNetwork, pk=network_id, run__status=Status.DONE)
        network, name = OpenNetwork(stored), f"model-{stored.run_id}-network-{stored.position}"
        if "edges" in request.GET:
            header = ["parent", "parent_title", "child", "child_title", "weight"]
            header += ["parent_is_context", "child_is_context"]
            rows = [
                [
                    p.external_id,
                    p.title,
                    c.external_id,
                    c.title,
                    w,
                    not p.is_member,
                    not c.is_member,
                ]
                for p, c, w in network.list_edges()
            ]
            return offer_csv(f"{name}.csv", [header, *rows])
        with tempfile.TemporaryDirectory() as folder:
            network.write(file := Path(folder, name + network.suffix))
            return FileResponse(file.open("rb"), as_attachment=True)

    def mapping_table(self, request: HttpRequest) -> HttpResponse:
        self._require_view(request)
        items = Item.objects.search(request.GET.get("q", "")).order_by("search_key", "pk")
        if "download" in request.GET:
            found = _look_up(list(items.only("external_id", "title")))
            rows = ([i.external_id, i.title, bits, "|".join(names)] for i, bits, names in found)
            return offer_csv("mapping-table.csv", [["item", "title", "bits", "networks"], *rows])
        page = Paginator(items, MAPPING_ROWS).get_page(request.GET.get("page"))
        template, shown = "admin/recommender/mapping.html", list(_look_up(list(page)))
        return render_page(self, request, template, "Mapping table", page=page, rows=shown)

    def _require_view(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied


def _look_up(items: list[Item]) -> Iterator[tuple[Item, str, list[str]]]:
    """Each item with its bit set in the active model, and the names of those networks."""
    snapshot = current_snapshot()
    mapping = snapshot.model.mapping
    names = [network.name for network in StoredNetwork.objects.filter(run=snapshot.number or 0)]
    indexes = snapshot.catalogue.index.locate([item.pk for item in items])
    for item, index in zip(items, indexes, strict=True):
        is_modelled = 0 <= index < len(mapping.bits)
        bits = mapping.look_up(np.array([index]))[0].tolist() if is_modelled else []
        yield item, "".join(map(str, bits)), list(compress(names, bits))
