"""What a public key may do. It stands in a web page, so whoever sends it may be anyone."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from corsheaders.signals import check_request_enabled
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request

from ratings.models import EventType
from ratings.models.opinions import VISITOR_ID
from recsite.models import ApiKey

ADDRESS_RATE = 600  # requests a minute from one client
MAX_BODY_BYTES = 16 << 10
MAX_EVENTS = 20
MAX_VALUES = {"limit": 100, "offset": 1000}
SIGNATURE_HEADER = "Recsite-Signature"
PRIVATE_SOURCES = {"repeat", "bought", "saved", "viewed"}  # these say what a person did


@receiver(check_request_enabled)
def allow_origin(request: HttpRequest, **kwargs: Any) -> bool:
    """Tell the CORS middleware whether a page at the request's origin may read the answer."""
    origin = request.headers.get("Origin")
    if not origin or not re.match(settings.CORS_URLS_REGEX, request.path_info):
        return False
    return ApiKey.objects.allow(origin)


def find_public_key(request: Request) -> ApiKey | None:
    return request.auth if isinstance(request.auth, ApiKey) and request.auth.is_public else None


def check_request(request: Request, key: ApiKey, methods: Collection[str]) -> None:
    if request.headers.get("Origin") not in key.origins.split():
        raise PermissionDenied("This public key works only in pages at the origins that it lists.")
    if request.method not in methods:
        raise PermissionDenied("A public key may only fetch lists, and send views and carts.")
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
        raise ValidationError({"body": f"With a public key, up to {MAX_BODY_BYTES >> 10} KB."})


def check_user(request: Request, key: ApiKey, user: str) -> None:
    if not is_visitor(user) and not key.is_signed(user, request.headers.get(SIGNATURE_HEADER, "")):
        raise PermissionDenied(
            f"With a public key, a user needs a {SIGNATURE_HEADER} that is right and unexpired."
        )


def is_visitor(user: str) -> bool:
    return bool(re.fullmatch(VISITOR_ID, user))


def check_list(options: Mapping[str, Any]) -> None:
    for name, most in MAX_VALUES.items():
        if options.get(name, 0) > most:
            raise ValidationError({name: f"With a public key, up to {most}."})
    if options.get("user") and (options.get("seen") or options.get("include_seen")):
        raise PermissionDenied("What a user has bought can be listed only with a secret key.")


def hide_history(result: dict[str, Any]) -> dict[str, Any]:
    source = "network" if result["source"] in PRIVATE_SOURCES else result["source"]
    return result | {"source": source, "because": []}


def check_events(rows: Collection[Mapping[str, Any]]) -> None:
    if len(rows) > MAX_EVENTS:
        raise ValidationError({"body": f"With a public key, up to {MAX_EVENTS} events."})
    for row in rows:
        if row["type"] not in (EventType.VIEW, EventType.CART):
            raise PermissionDenied("A public key may send only views and carts.")
        if given := row.keys() & {"order", "price", "timestamp"}:
            raise PermissionDenied(f"A public key may not give an event's {min(given)}.")
