from django.db import models

from ratings.models import Singleton


class SiteOptions(Singleton):
    name = models.CharField(max_length=40, default="Recsite")
    private = models.BooleanField(
        default=False, help_text="Visitors must sign in to see anything, and cannot sign up."
    )
    open_sign_up = models.BooleanField(
        "anyone may sign up",
        default=True,
        help_text="Unless the site is private. Otherwise staff invite people.",
    )
    uploads_add_items = models.BooleanField(
        "members add items",
        default=False,
        help_text="By hand, or as rows of an uploaded history that match nothing. "
        "If not, they suggest items for staff to approve.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "site options"
        permissions = [("reset_password", "Can reset members’ passwords")]

    def __str__(self) -> str:
        return "Site options"

    @property
    def allows_sign_up(self) -> bool:
        return self.open_sign_up and not self.private
