"""Who may do what through the API, and how often."""

import time
from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from recsite.accounts.throttling import find_client_address
from recsite.api import public
from recsite.api.counters import count_request
from recsite.models import ApiKey

PERSON_RATE = 600  # requests a minute


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if not (key := ApiKey.find(secret.strip())):
            raise AuthenticationFailed("This key is unknown or has been revoked.")
        return AnonymousUser(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasAccess(BasePermission):
    """Checks a request against its view's `personal_methods`, `public_methods` and the like."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if key := public.find_public_key(request):
            public.check_request(request, key, getattr(view, "public_methods", ()))
        if isinstance(request.auth, ApiKey):
            self.message = "This key is read-only."
            reads = (*SAFE_METHODS, *getattr(view, "reading_methods", ()))
            return not request.auth.read_only or request.method in reads
        self.message = "This needs an API key."
        method = "GET" if request.method in SAFE_METHODS else request.method
        return request.user.is_authenticated and method in getattr(view, "personal_methods", ())


class MinuteThrottle(BaseThrottle):
    """Counts requests by clock minute. DRF's throttles store each one's time, which is slow."""

    def allow_request(self, request: Request, view: Any) -> bool:
        limits = {f"account-{request.user.pk}": PERSON_RATE}
        if isinstance(key := request.auth, ApiKey):
            limits = {f"key-{key.prefix}-{key.pk}": key.rate_limit}
            if key.is_public:  # counted first, so that one client cannot use up the key's rate
                client = f"client-{key.prefix}-{find_client_address(request)}"
                limits = {client: public.ADDRESS_RATE} | limits
        return all(count_request(who) <= most for who, most in limits.items())

    def wait(self) -> float:
        return 60 - time.time() % 60
