from typing import Any

from django.contrib import admin
from django.db.models import Exists, Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html_join

from ratings.admin.catalogue import CategoryAdmin
from ratings.models import Category, Revision
from recommender.models import Publication, StoredNetwork, TrainingRun


@admin.register(Category)
class CategoryWithNetworkAdmin(CategoryAdmin):
    list_display = [*CategoryAdmin.list_display, "network"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Category]:
        active = StoredNetwork.objects.filter(run__in=Publication.objects.values("active"))
        prefix = Revision.load().catalogue_prefix
        current = Publication.objects.filter(active__revision__startswith=prefix)
        return (
            super()
            .get_queryset(request)
            .prefetch_related(Prefetch("networks", active, to_attr="active_networks"))
            .annotate(is_current=Exists(current), is_training=Exists(TrainingRun.objects.running()))
        )

    @admin.display
    def network(self, category: Any) -> str:
        if not category.active_networks:
            if category.is_training:
                return "Training …"
            return "None: too few ratings" if category.is_current else "Waiting for training"
        note = "" if category.is_current else ", before the latest edits"
        return format_html_join(
            "; ",
            '<a href="{}">{} items, {} edges</a> in model {}{}',
            (
                (
                    reverse("admin:recommender_storednetwork_change", args=[network.pk]),
                    f"{network.member_count:,}",
                    f"{network.edge_count:,}",
                    network.run_id,
                    note,
                )
                for network in category.active_networks
            ),
        )
