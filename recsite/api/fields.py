"""Fields that take exactly the JSON that the schema describes, and guess nothing."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from ratings.errors import InputError
from ratings.text import MAX_ID_LENGTH
from ratings.writing.opinions import check_time, read_epoch

MAX_BATCH = 10_000


class StrictSerializer(serializers.Serializer):
    """Refuses unknown keys: a misspelt "rating" must not be stored as a purchase."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(self.fields) or "none"
            names = (ascii(name)[1:-1][:50] for name in sorted(unknown)[:10])
            raise serializers.ValidationError({name: [f"Unknown; use: {known}."] for name in names})
        return super().to_internal_value(data)


class TextField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be a string.")
        return super().to_internal_value(data)


@extend_schema_field(
    {"oneOf": [{"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}, {"type": "integer"}]}
)
class IdField(serializers.CharField):
    """An id in JSON, where 1 and "1" are the same. Nothing is trimmed."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=MAX_ID_LENGTH, trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if type(data) not in (str, int):
            raise serializers.ValidationError("Must be a string or an integer.")
        return str(data)


class QueryIdField(serializers.CharField):
    """An id in a query string. Nothing is trimmed."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=MAX_ID_LENGTH, trim_whitespace=False, **kwargs)


class NumberField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if type(data) not in (int, float) or not abs(data) < 1e300:  # which NaN fails too
            raise serializers.ValidationError("Must be a finite number.")
        return float(data)


class RatingField(NumberField):
    def to_internal_value(self, data: Any) -> float:
        try:
            return self.context["scale"].validate(super().to_internal_value(data))
        except InputError as error:
            raise serializers.ValidationError(error.sentence) from None


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {
            "nullable": True,
            "anyOf": [
                *({"type": name} for name in ("number", "string", "boolean")),
                {"type": "array", "items": {"type": "string"}},
            ],
        },
    }
)
class AttributesField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        return data  # it has been parsed, and the model's validator checks it


class FlagField(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError("Must be true or false.")
        return data


class WholeNumberField(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError("Must be an integer.")
        return data


@extend_schema_field({"oneOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]})
class TimeField(NumberField):
    """ISO 8601, in UTC unless it says otherwise, or Unix time in seconds or milliseconds."""

    def to_internal_value(self, data: Any) -> float:
        try:
            if not isinstance(data, str):
                return read_epoch(super().to_internal_value(data))
            moment = datetime.fromisoformat(data)
            return check_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        except InputError as error:
            raise serializers.ValidationError(error.sentence) from None
        except ValueError, OverflowError:
            raise serializers.ValidationError(
                "Must be ISO 8601, or Unix time as a number."
            ) from None
