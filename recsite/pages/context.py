from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from recsite.models import SiteOptions


def load_options(request: HttpRequest) -> SiteOptions:
    """Return the site's options, reading them only once for each request."""
    if "site_options" not in vars(request):
        vars(request)["site_options"] = SiteOptions.load()
    return vars(request)["site_options"]


def describe_site(request: HttpRequest) -> dict[str, Any]:
    return {"is_demo": settings.DEMO, "options": SimpleLazyObject(lambda: load_options(request))}
