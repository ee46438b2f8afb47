from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from ratings.models import Item
from recsite.api.examples import add_examples
from recsite.models import SiteOptions


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "recsite.api.access.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `create_api_key`."}


class SchemaView(SpectacularAPIView):
    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Its examples read a real item, if the caller may see the catalogue."""
        response = super().get(request, *args, **kwargs)
        may_see = request.user.is_authenticated or request.auth or not SiteOptions.load().private
        add_examples(
            response.data, Item.objects.visible().order_by("pk").first() if may_see else None
        )
        return response


def close_inputs(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    """Say that request bodies refuse unknown keys."""
    for name, schema in result["components"]["schemas"].items():
        if name.endswith("Request") and "properties" in schema:
            schema["additionalProperties"] = False
    return result
