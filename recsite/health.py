from django.http import HttpRequest, JsonResponse


def healthz(request: HttpRequest) -> JsonResponse:
    """The process is alive. Nothing else is checked, so an outage elsewhere causes no restart."""
    return JsonResponse({"status": "ok"})
