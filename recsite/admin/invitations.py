from contextlib import suppress
from email.utils import parseaddr
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import validate_email
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from ratings.admin.base import LockingAdmin, render_page
from ratings.writing.transactions import changing
from recsite.accounts.mail import find_origin, make_invitation_link
from recsite.models import Invitation
from recsite.tasks import queue_mail

MAX_PEOPLE = 200


class InviteForm(forms.Form):
    people = forms.CharField(
        widget=forms.Textarea({"rows": 8}),
        help_text="A name or an e-mail address on each line. Each gets a link of their own, which "
        "works once, for two weeks.",
    )
    send = forms.BooleanField(
        label="Send it to those with an address", initial=True, required=False
    )

    def clean_people(self) -> list[Invitation]:
        lines = [line.strip(" \t,;") for line in self.cleaned_data["people"].splitlines()]
        names = list(filter(None, lines))
        if len(names) > MAX_PEOPLE:
            raise ValidationError(f"Invite up to {MAX_PEOPLE} people at a time.")
        return [Invitation(name=name[:254], email=_read_address(name)) for name in names]


def _read_address(line: str) -> str:
    if "@" not in line:
        return ""
    with suppress(ValidationError):
        validate_email(address := parseaddr(line)[1][:254])
        return address
    raise ValidationError(f"{line[:80]!r} is not one e-mail address.")


@admin.register(Invitation)
class InvitationAdmin(LockingAdmin):
    """Deleting one withdraws it."""

    fields = ["name", "email", "expires_at", "account"]
    search_fields = ["name"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        @admin.display
        def link(invitation: Invitation) -> str:
            if not invitation.is_usable:
                return f"Used by {invitation.account}" if invitation.account else "Expired"
            if not self.has_add_permission(request):
                return "Not used yet"
            address = make_invitation_link(find_origin(request), invitation)
            return format_html('<code class="copy">{}</code>', address)

        return ["name", link, "expires_at"]

    def has_view_permission(self, request: HttpRequest, obj: Invitation | None = None) -> bool:
        return super().has_view_permission(request, obj) or self.has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Invitation | None = None) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [one.name for one in objs], {"invitations": len(objs)}, [], []

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = InviteForm(request.POST or None)
        if not settings.MAILERS:
            del form.fields["send"]
        if not form.is_valid():
            return render_page(self, request, "admin/invite.html", "Invite people", form=form)
        with changing():
            self._invite(request, form.cleaned_data["people"], form.cleaned_data.get("send", False))
        return redirect("admin:recsite_invitation_changelist")

    def _invite(self, request: HttpRequest, people: list[Invitation], should_send: bool) -> None:
        standing = Invitation.objects.usable() | Invitation.objects.exclude(account=None)
        invited = {one.email.lower() or one.name for one in standing}
        named = {one.email.lower() or one.name: one for one in people}
        new = [invitation for key, invitation in named.items() if key not in invited]
        for invitation in new:
            invitation.save()
            self.log_addition(request, invitation, "Invited.")
            if should_send and invitation.email:
                queue_mail(invitation.mails.create(origin=find_origin(request)).pk)
        report = f"Invited: {len(new)}."
        if known := len(people) - len(new):
            report += f" Left out, as that name or address is already invited: {known}."
        self.message_user(request, f"{report} Give each person their link, unless it is mailed.")
