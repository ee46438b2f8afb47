"""The site, plus the yardstick for its requests: a DRF view with a key and one query."""

from django.urls import path
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from ratings.models import Item
from recsite import urls


@api_view(["GET"])
def trivial(request: Request) -> Response:
    return Response({"title": Item.objects.get(pk=1).title})


urlpatterns = [path("api/v1/trivial/", trivial), *urls.urlpatterns]
