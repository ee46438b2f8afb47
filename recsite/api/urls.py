from typing import Any

from django.conf import settings
from django.urls import include, path, re_path, register_converter
from django.urls.converters import StringConverter
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
from drf_spectacular.views import SpectacularSwaggerSplitView

from recsite.api import categories, events, items, lists, merging, opinions, runs, schema, users
from recsite.api.errors import no_such_route


class IdConverter(StringConverter):
    regex = r"[^\x00]+"  # slashes and line breaks too


register_converter(IdConverter, "id")

# Swagger UI styles its own icons inline. Its page shows nothing that a user wrote.
inline_style: dict[str, Any] = {"style-src": [CSP.SELF, CSP.UNSAFE_INLINE]}
allow_inline_style = csp_override({**settings.SECURE_CSP, **inline_style})

version_1 = [
    path("recommendations/", lists.Recommendations.as_view()),
    path("similar/", lists.Similar.as_view()),
    path("together/", lists.Together.as_view()),
    path("trending/", lists.Trending.as_view()),
    path("popular/", lists.Popular.as_view()),
    path("predictions/", lists.Predictions.as_view()),
    path("ratings/", opinions.Ratings.as_view()),
    path("events/", events.Events.as_view()),
    path("dismissals/", opinions.Dismissals.as_view()),
    path("items/", items.Items.as_view()),
    path(
        "items/<id:id>/merge/",
        merging.take_posts(merging.MergeItems.as_view(), items.OneItem.as_view()),
    ),
    path("items/<id:id>/", items.OneItem.as_view()),
    path("categories/", categories.Categories.as_view()),
    path("categories/<id:id>/", categories.OneCategory.as_view()),
    path("users/", users.Users.as_view()),
    path(
        "users/<id:id>/merge/",
        merging.take_posts(merging.MergeUsers.as_view(), users.OneUser.as_view()),
    ),
    path("users/<id:id>/", users.OneUser.as_view()),
    path("training-runs/", runs.Runs.as_view()),
    path("training-runs/<int:id>/", runs.OneRun.as_view()),
    # A redirect to add the slash would turn a POST into a GET that seems to succeed.
    re_path("", no_such_route),
]

urlpatterns = [
    path("v1/", include(version_1)),
    path("schema/", schema.SchemaView.as_view(throttle_classes=[]), name="schema"),
    path(
        "docs/",
        allow_inline_style(SpectacularSwaggerSplitView.as_view(throttle_classes=[])),
        name="api_reference",
    ),
]
