from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.db.models.functions import Lower

from ratings.writing.erasure import erase_accounts
from ratings.writing.transactions import changing
from recsite.groups.choosing import delete_empty_groups


@changing()
def delete_accounts(accounts: QuerySet[User]) -> None:
    """Erase the accounts, and failed sign-ins in their names, and groups left empty."""
    attempts = AccessAttempt.objects.annotate(typed=Lower("username"))
    for name in ("username", "email"):
        attempts.filter(typed__in=accounts.values_list(Lower(name))).delete()
    erase_accounts(accounts)
    delete_empty_groups()
