from typing import Any

from django.conf import settings
from django.http import HttpRequest


def describe_site(request: HttpRequest) -> dict[str, Any]:
    return {"is_demo": settings.DEMO}
