"""Every error has one shape: {"detail": text, "errors": [{"position", "field", "message"}]}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import IntegrityError, InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response
from rest_framework.settings import api_settings

from ratings.errors import InputError
from recommender.serving.rules import RuleError

logger = logging.getLogger(__name__)


class ProblemSerializer(serializers.Serializer):
    position = serializers.IntegerField(allow_null=True, help_text="In a list, counting from 0.")
    field = serializers.CharField(allow_null=True, allow_blank=True)
    message = serializers.CharField()


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]


class TooLargeError(exceptions.ValidationError):
    status_code = 413


class ConflictError(exceptions.APIException):
    status_code = 409
    default_detail = "Another request changed the same data. Nothing was stored; try again."


class UnavailableError(exceptions.APIException):
    status_code = 503
    default_detail = "The database is unavailable. Try again shortly."


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    error = _translate(error)
    response = views.exception_handler(error, context)
    if response is None:
        return None
    if not isinstance(error, exceptions.ValidationError):
        response.data = {"detail": response.data["detail"], "errors": []}
        return response
    problems = list(_flatten(error.detail))
    position, field, message = problems[0].values()
    place = "".join([f"position {position}: " * (position is not None), f"{field}: " * bool(field)])
    more = f" And {len(problems) - 1} more." if len(problems) > 1 else ""
    response.data = {"detail": f"{place}{message}{more}", "errors": problems}
    return response


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = "There is no such route. Every route ends with a slash; /api/docs/ lists them."
    return JsonResponse({"detail": detail, "errors": []}, status=404)


def _translate(error: Exception) -> Exception:
    """Turn the exceptions that would give an HTML page into DRF's."""
    if isinstance(error, RuleError):
        return exceptions.ValidationError({error.option: str(error)})
    if isinstance(error, InputError):
        return exceptions.ValidationError(error.sentence)
    if isinstance(error, RequestDataTooBig):
        return TooLargeError({"body": f"Over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB."})
    if isinstance(error, TooManyFieldsSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        return exceptions.ValidationError({"query": f"Over {limit} parameters."})
    if isinstance(error, IntegrityError | OperationalError | InterfaceError):
        logger.warning("%s: %s", type(error).__name__, error)
        return ConflictError() if isinstance(error, IntegrityError) else UnavailableError()
    return error


def _flatten(
    detail: Any, position: int | None = None, field: str | None = None
) -> Iterator[dict[str, Any]]:
    """Yield DRF's nested errors, each with its outermost position and innermost field."""
    if isinstance(detail, str):
        yield {"position": position, "field": field, "message": str(detail)}
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        if isinstance(key, str):
            named = field if key == api_settings.NON_FIELD_ERRORS_KEY else key
            yield from _flatten(inner, position, named)
        else:
            is_row = position is None and isinstance(inner, dict)
            yield from _flatten(inner, key if is_row else position, field)
