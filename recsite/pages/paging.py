"""Pages of a personal list that join, although each opinion on one of them reorders the list.

The first page's link to the next carries a mark of that moment. Later pages rank for the person as
they were then.
"""

from dataclasses import replace

from django import forms
from django.db.models import Max

from ratings.writing.opinions import read_clock
from recommender.serving.people import Person
from recsite.pages.viewer import Viewer

MARK_SECONDS = 6 * 3600  # so that a bookmarked page does not stay as it was


class MarkField(forms.RegexField):
    """A time, and the key of the person's latest dismissal, since those have no time."""

    def __init__(self) -> None:
        super().__init__(r"^[0-9]{1,12}\.[0-9]{6}-[0-9]{1,18}$", required=False)


def rewind(viewer: Viewer, mark: str) -> tuple[Person, str]:
    """Return the person as they were at the mark, or else as they are, and the mark to pass on."""
    person = viewer.person
    if not viewer.rater:
        return person, ""
    dismissals = viewer.rater.dismissals
    moment, _, latest = mark.partition("-")
    if not mark or float(moment) < read_clock() - MARK_SECONDS:
        key = dismissals.aggregate(key=Max("pk"))["key"] if person.dismissed else 0
        return person, f"{read_clock():.6f}-{key or 0}"
    earlier = replace(
        person,
        ratings=[row for row in person.ratings if (row[2] or 0) <= float(moment)],
        events=[row for row in person.events if (row[2] or 0) <= float(moment)],
        dismissed=list(dismissals.filter(pk__lte=latest).values_list("item", flat=True)),
    )
    return earlier, mark
