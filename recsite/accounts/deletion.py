from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import QuerySet

from ratings.writing.erasure import erase_accounts
from ratings.writing.transactions import changing


@changing()
def delete_accounts(accounts: QuerySet[User]) -> None:
    """Erase the accounts, and the failed sign-ins that name them."""
    AccessAttempt.objects.filter(username__in=accounts.values("username")).delete()
    erase_accounts(accounts)
