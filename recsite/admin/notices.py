"""What the dashboard asks staff to do: set up a new site, and see to what is waiting."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest

from ratings.models import Item, Rating
from recsite.accounts.mail import select_undelivered
from recsite.admin.mail import may_see_mail
from recsite.models import Invitation, SiteOptions, Suggestion

ESTABLISHED = 100  # ratings, from which a site is past its checklist


def describe_notices(request: HttpRequest) -> dict[str, Any]:
    notices: dict[str, Any] = {}
    if settings.MAILERS and may_see_mail(request):
        notices["undelivered"] = list(select_undelivered()[:100])
    if request.user.has_perm("ratings.add_item"):
        notices["suggested"] = Suggestion.objects.filter(state=Suggestion.State.WAITING).count()
    if (
        getattr(request.user, "is_superuser", False)
        and not Rating.objects.all()[ESTABLISHED:].exists()
    ):
        steps = _check_steps()
        notices["steps"] = None if all(steps.values()) else steps
    return notices


def _check_steps() -> dict[str, bool]:
    options = SiteOptions.load()
    return {
        "named": options.private or options.name != SiteOptions().name,
        "stocked": options.uploads_add_items or Item.objects.exists(),
        "invited": Invitation.objects.exists() or User.objects.count() > 1,
        "rated": Rating.objects.exists(),
    }
