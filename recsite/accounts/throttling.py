"""Limits on forms that anyone may post. They live in the database, so no outage lifts them."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from ipaddress import IPv6Address, ip_address
from typing import Any

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Max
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


def refuse(request: HttpRequest, until: datetime, is_lockout: bool = False) -> HttpResponse:
    seconds = max(math.ceil((until - timezone.now()).total_seconds()), 1)
    context = {"minutes": math.ceil(seconds / 60), "may_reset": is_lockout and settings.MAILERS}
    response = render(request, "429.html", context, status=429)
    response["Retry-After"] = seconds
    return response


def refuse_sign_in(request: HttpRequest, response: Any, credentials: Any = None) -> HttpResponse:
    """Called by django-axes for someone who is locked out."""
    attempts = AccessAttempt.objects.filter(
        ip_address=find_client_address(request), username=get_client_username(request, credentials)
    )
    latest = attempts.aggregate(at=Max("attempt_time"))["at"] or timezone.now()
    return refuse(request, latest + timedelta(hours=settings.AXES_COOLOFF_TIME), is_lockout=True)


def lift_lockout(username: str) -> None:
    AccessAttempt.objects.filter(username=username).delete()


def throttled(form: str, posts_an_hour: int) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST":
                sender = request.user.pk or find_client_address(request)
                FormPost.objects.filter(at__lt=timezone.now() - WINDOW).delete()
                posts = FormPost.objects.filter(key=f"{form} {sender}")
                if posts.count() >= posts_an_hour:
                    return refuse(request, posts.earliest("at").at + WINDOW)
                FormPost.objects.create(key=f"{form} {sender}")
            return view(request, *args, **kwargs)

        return guarded

    return decorate
