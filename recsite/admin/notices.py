"""What the dashboard asks staff to do: set up a new site, and see to what is waiting."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Exists
from django.http import HttpRequest
from django.utils.timezone import now

from ratings.models import Item, Rating
from recsite.accounts.mail import select_undelivered
from recsite.admin.mail import may_see_mail
from recsite.models import ApiKey, Invitation, SiteOptions, Suggestion

NEW_FOR = timedelta(days=30)  # after which an administrator is past the checklist


def describe_notices(request: HttpRequest) -> dict[str, Any]:
    notices: dict[str, Any] = {}
    if settings.MAILERS and may_see_mail(request):
        notices["undelivered"] = list(select_undelivered()[:100])
    if request.user.has_perm("ratings.add_item"):
        notices["suggested"] = Suggestion.objects.filter(state=Suggestion.State.WAITING).count()
    user = request.user
    is_new = isinstance(user, User) and user.is_superuser and user.date_joined > now() - NEW_FOR
    if is_new and not settings.DEMO and not all((steps := _check_steps()).values()):
        notices["steps"] = steps
    return notices


def _check_steps() -> dict[str, bool]:
    facts = {
        "has_items": Item.objects.all(),
        "has_ratings": Rating.objects.all(),
        "has_invitations": Invitation.objects.all(),
        "has_members": User.objects.filter(is_superuser=False),
        "has_keys": ApiKey.objects.all(),
    }
    annotated = SiteOptions.objects.annotate(**{name: Exists(rows) for name, rows in facts.items()})
    site: Any = annotated.first() or annotated.get(pk=SiteOptions.load().pk)
    return {
        "named": site.private or site.name != SiteOptions().name,
        "stocked": site.uploads_add_items or site.has_items,
        "invited": site.has_invitations or site.has_members or site.has_keys,
        "rated": site.has_ratings,
    }
