from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from django.utils.http import url_has_allowed_host_and_scheme, urlencode

from recsite.models import SiteOptions


def load_options(request: HttpRequest) -> SiteOptions:
    """Return the site's options, reading them only once for each request."""
    if "site_options" not in vars(request):
        vars(request)["site_options"] = SiteOptions.load()
    return vars(request)["site_options"]


def find_next_page(request: HttpRequest) -> str:
    """Return the page to go on to after signing in or up, or "" if it is none but the home page."""
    address = request.POST.get("next") or request.GET.get("next", "")
    is_safe = url_has_allowed_host_and_scheme(address, request.get_host(), request.is_secure())
    return address if is_safe and address.startswith("/") and address != "/" else ""


def describe_site(request: HttpRequest) -> dict[str, Any]:
    def keep_page() -> str:
        """Return the query that lets a link to sign in or up lead back to where a visitor was."""
        is_worth_it = request.method == "GET" and not request.path.startswith("/accounts/")
        address = request.get_full_path() if is_worth_it else find_next_page(request)
        return "" if address in ("", "/") else f"?{urlencode({'next': address})}"

    options = SimpleLazyObject(lambda: load_options(request))
    return {"is_demo": settings.DEMO, "options": options, "onward": keep_page}
