"""Who may do what through the API."""

from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from recsite.models import ApiKey


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        try:
            return AnonymousUser(), ApiKey.objects.opened_by(secret.strip()).get()
        except ApiKey.DoesNotExist:
            raise AuthenticationFailed("This key is unknown or has been revoked.") from None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasAccess(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        key = request.auth
        return isinstance(key, ApiKey) and (request.method in SAFE_METHODS or not key.read_only)
