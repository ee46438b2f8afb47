"""Facts of which a site has exactly one."""

import math
import secrets
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db import connection, models
from django.db.models import F, Q

from ratings.errors import InputError

MAX_STEPS = 1_000_000  # on a scale


class Singleton(models.Model):
    class Meta:
        abstract = True

    def save(self, **kwargs: Any) -> None:
        self.pk = 1
        super().save(**kwargs)

    @classmethod
    def load(cls) -> Self:
        """Return the row, creating it if need be. A queryset would cost several times as much."""
        rows = cls._default_manager
        found = list(rows.raw(f"SELECT * FROM {cls._meta.db_table} WHERE id = 1"))
        return found[0] if found else rows.get_or_create(pk=1)[0]


class Scale(Singleton):
    minimum = models.FloatField(default=1)
    maximum = models.FloatField(default=5)
    step = models.FloatField(default=1, help_text="The gap between the choices that people see.")

    class Meta:
        verbose_name = verbose_name_plural = "rating scale"
        constraints = [
            models.CheckConstraint(
                name="scale_rises",
                condition=Q(maximum__gt=F("minimum"), step__gt=0),
                violation_error_message="The maximum must exceed the minimum, and the step zero.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.minimum:g} to {self.maximum:g}"

    def clean(self) -> None:
        if self.span > 0 and self.step != self._fitting_step:
            limits = f"{self.span / MAX_STEPS:g} and {self.span:g}"
            raise ValidationError({"step": f"On this scale, the step must be between {limits}."})

    @property
    def _fitting_step(self) -> float:
        """The nearest step that suits the ends. An earlier version may have stored any."""
        return min(max(self.step, self.span / MAX_STEPS), self.span)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read MIN:MAX or MIN:MAX:STEP."""
        try:
            numbers = [float(part) for part in text.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) in (2, 3) and 0 < numbers[1] - numbers[0] < math.inf:
            usual = 1 if all(number.is_integer() for number in numbers) else 0.5
            scale = cls(minimum=numbers[0], maximum=numbers[1], step=[*numbers, usual][2])
            if len(numbers) == 3 and scale.step != scale._fitting_step:
                raise InputError(f"A step of {scale.step:g} does not fit the scale {scale}.")
            scale.step = scale._fitting_step
            return scale
        raise InputError(f"{text!r} is not a scale. Write MIN:MAX, such as 1:5 or 0:10.")

    @property
    def notation(self) -> str:
        """MIN:MAX:STEP, exactly as `parse` reads it back."""
        numbers = (self.minimum, self.maximum, self._fitting_step)
        return ":".join(repr(float(number)).removesuffix(".0") for number in numbers)

    @property
    def span(self) -> float:
        return self.maximum - self.minimum

    @property
    def choices(self) -> list[float]:
        """The values that the rating control offers: both ends, and up to 19 between them.

        Those lie whole steps below the maximum, so 1 to 100 offers 1, 5, 10, 15 and so on.
        """
        step = self._fitting_step
        steps = max(round(self.span / step, 6), 1)
        stride = math.ceil(steps / 20)
        downwards = range(0, math.ceil(steps), stride)
        return [self.minimum, *(round(self.maximum - n * step, 9) for n in downwards[::-1])]

    def round(self, value: float) -> float:
        """The nearest choice. A rating converted from another scale may fall between two."""
        return min(self.choices, key=lambda choice: abs(choice - value))

    def validate(self, value: float) -> float:
        if not self.minimum <= value <= self.maximum:
            raise InputError(f"the rating {value:g} is outside the scale {self}")
        return value

    def convert(self, value: float, source: Scale) -> float:
        """Map a value on another scale linearly onto this one."""
        if (source.minimum, source.maximum) == (self.minimum, self.maximum):
            return value
        converted = self.minimum + (value - source.minimum) * self.span / source.span
        return min(converted, self.maximum)  # floating-point error must not leave the scale


class Revision(Singleton):
    """Stamps that change whenever the data does: they drive retraining and invalidate caches.

    They are random rather than counted, so a restored database cannot reuse one.
    """

    catalogue = models.BigIntegerField(default=0)  # what models learn from: not prices or stock
    ratings = models.BigIntegerField(default=0)
    edits = models.BigIntegerField(default=0)  # anything in the catalogue

    def __str__(self) -> str:
        return f"{self.catalogue_prefix}{self.ratings:x}"

    @property
    def catalogue_prefix(self) -> str:
        return f"{self.catalogue:x}."

    @classmethod
    def advance(cls, *fields: str) -> int:
        """Give these stamps a new value. Other writers wait on the row until this commits."""
        stamps = dict.fromkeys(fields, stamp := secrets.randbits(63))
        assignments = ", ".join(f"{name} = %s" for name in stamps)
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE {cls._meta.db_table} SET {assignments}", [*stamps.values()])
            if not cursor.rowcount:
                cls.objects.update_or_create(pk=1, defaults=stamps)
        return stamp


class CatalogueEdit(models.Model):
    """The items that one transaction changed, so that a web process need read only those again.

    Each row leads from one value of `Revision.edits` to the next. After a change to unknown items
    the chain has a gap.
    """

    previous = models.BigIntegerField(db_index=True)
    stamp = models.BigIntegerField()
    restocked_ids = models.JSONField()  # only their attributes, addresses or visibility changed
    described_ids = models.JSONField()  # anything may have

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.stamp:x}"
