from django.conf import settings
from django.db import models

from ratings.models import Item
from recsite.models.accounts import make_token


class Group(models.Model):
    """Whoever has been in it longest leads it."""

    name = models.CharField(max_length=80)
    token = models.CharField(max_length=32, unique=True, default=make_token)  # of its link

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    group = models.ForeignKey(Group, models.CASCADE, related_name="members", db_index=False)
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(name="member_once", fields=["group", "account"])]

    def __str__(self) -> str:
        return self.account.username


class Choice(models.Model):
    """An item that a group has settled on. The latest is its next."""

    group = models.ForeignKey(Group, models.CASCADE, related_name="choices")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        ordering = ["-pk"]

    def __str__(self) -> str:
        return str(self.item)


class Vote(models.Model):
    """A member would be glad of this item. A group's shortlist is what has votes, until chosen."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="votes", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(name="vote_once", fields=["member", "item"])]

    def __str__(self) -> str:
        return f"{self.member} for {self.item}"
