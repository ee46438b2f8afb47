from typing import Any

from django.contrib import admin
from django.db.models import Exists, Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html_join

from ratings.admin.catalogue import CategoryAdmin
from ratings.models import Category, Revision
from recommender.engine.data.mapping import OWN_NETWORKS
from recommender.models import Publication, StoredNetwork, TrainingRun


@admin.register(Category)
class CategoryWithNetworkAdmin(CategoryAdmin):
    list_display = [*CategoryAdmin.list_display, "network"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Category]:
        active = StoredNetwork.objects.filter(run__in=Publication.objects.values("active"))
        revision = Revision.load()
        facts = {
            "is_rolled_back": Publication.objects.filter(pinned=True),
            "knows_catalogue": Publication.objects.filter(
                active__revision__startswith=revision.catalogue_prefix
            ),
            "knows_ratings": Publication.objects.filter(active__revision=str(revision)),
            "is_crowded": active.filter(position=OWN_NETWORKS - 1),
            "is_training": TrainingRun.objects.running(),
        }
        return (
            super()
            .get_queryset(request)
            .prefetch_related(Prefetch("networks", active, to_attr="active_networks"))
            .annotate(**{name: Exists(rows) for name, rows in facts.items()})
        )

    @admin.display
    def network(self, category: Any) -> str:
        if not category.active_networks:
            return _explain_absence(category)
        note = "" if category.knows_catalogue else ", before the latest edits"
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


def _explain_absence(category: Any) -> str:
    if not category.size:
        return "None: no items"
    if category.is_rolled_back:
        return "None in the model that the site is rolled back to"
    if category.is_training:
        return "Training …"
    if category.knows_ratings:
        return "None: too few ratings" + ", or larger ones hold its items" * category.is_crowded
    return "Waiting for training" + (" on the newest ratings" if category.knows_catalogue else "")
