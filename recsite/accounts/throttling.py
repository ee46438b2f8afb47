"""Limits on forms that anyone may post. They live in the database, so no outage lifts them."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from ipaddress import IPv6Address, ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from recsite.models import FormPost
from recsite.pages.viewer import View

WINDOW = timedelta(hours=1)
UNKNOWN_ADDRESS = "0.0.0.0"


def find_client_address(request: HttpRequest) -> str:
    """Return the client's address, believing only what our own proxies added to the header."""
    forwarded = [part.strip() for part in request.headers.get("X-Forwarded-For", "").split(",")]
    hops = [*filter(None, forwarded), request.META.get("REMOTE_ADDR", "")]
    return _to_network(hops[-min(settings.PROXY_COUNT + 1, len(hops))])


def _to_network(hop: str) -> str:
    """Drop what one client can vary at will: its port, and the last 64 bits of an IPv6 address."""
    host = (
        hop[1:].partition("]")[0] if hop.startswith("[") else re.sub(r"^([\d.]+):\d*$", r"\1", hop)
    )
    try:
        address = ip_address(host)
    except ValueError:
        return UNKNOWN_ADDRESS
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or IPv6Address(int(address) >> 64 << 64)
    return str(address)


def refuse(request: HttpRequest, *args: Any) -> HttpResponse:
    return render(request, "429.html", status=429)


def throttled(form: str, posts_an_hour: int) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST":
                sender = request.user.pk or find_client_address(request)
                FormPost.objects.filter(at__lt=timezone.now() - WINDOW).delete()
                if FormPost.objects.filter(key=f"{form} {sender}").count() >= posts_an_hour:
                    return refuse(request)
                FormPost.objects.create(key=f"{form} {sender}")
            return view(request, *args, **kwargs)

        return guarded

    return decorate
