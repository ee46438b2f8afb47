from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login, logout
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from ratings.writing.transactions import changing
from recsite.accounts.deletion import delete_accounts
from recsite.accounts.forms import (
    NAME_IS_TAKEN,
    DeleteAccountForm,
    EmailForm,
    SignUpForm,
    select_accounts,
)
from recsite.accounts.mail import find_origin
from recsite.accounts.throttling import lift_lockout
from recsite.models import Invitation, Mail
from recsite.pages.context import find_next_page, load_options
from recsite.tasks import queue_mail

JUST_NOW = timedelta(minutes=1)


@sensitive_post_parameters()
def sign_up(request: HttpRequest, token: str | None = None) -> HttpResponse:
    """With an invitation's token, this works even where sign-up is closed."""
    heading_for = find_next_page(request)
    if request.user.is_authenticated:
        return redirect(heading_for or "home")
    if not token and not load_options(request).allows_sign_up:
        return render(request, "accounts/sign_up_closed.html", status=403)
    invitation = Invitation.objects.usable().filter(token=token).first() if token else None
    form = SignUpForm(request.POST or None, initial={"email": invitation and invitation.email})
    if (invitation or not token) and form.is_valid() and (account := _create(form, token)):
        login(request, account, backend="django.contrib.auth.backends.ModelBackend")
    elif request.method == "POST":
        newcomers = User.objects.filter(date_joined__gt=timezone.now() - JUST_NOW)
        _resume(request, newcomers, "password1")
    if request.user.is_authenticated:
        return redirect(heading_for or "welcome")
    if token and not Invitation.objects.usable().filter(token=token).exists():
        return render(request, "accounts/invitation_spent.html", status=404)
    context = {"form": form, "next": heading_for, "is_invited": bool(token)}
    return render(request, "accounts/sign_up.html", context)


def _create(form: SignUpForm, token: str | None) -> User | None:
    """Return None if another request has just taken the name or the invitation."""
    account = form.save(commit=False)  # which is slow, so it is done before taking the lock
    invitation = Invitation.objects.usable().filter(token=token)
    with changing():
        if select_accounts("username", account.username).exists():
            form.add_error("username", NAME_IS_TAKEN)
        elif not token or invitation.exists():
            account.save()
            invitation.update(account=account)
            return account
    return None


def _resume(request: HttpRequest, accounts: QuerySet[User], password_field: str) -> None:
    """Sign in the sender of a form's second post, whose browser dropped the first one's cookie."""
    username, password = (request.POST.get(name, "") for name in ("username", password_field))
    username = User.normalize_username(username.strip().replace("\0", ""))
    is_known = accounts.filter(username=username).exists()
    if is_known and (account := authenticate(request, username=username, password=password)):
        login(request, account)


@sensitive_post_parameters()
@login_required
def edit_account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = EmailForm(request.user, request.POST or None, initial={"email": request.user.email})
    if form.is_valid():
        request.user.email = form.cleaned_data["email"]
        request.user.save(update_fields=["email"])
        messages.success(request, "Saved your e-mail address.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@sensitive_post_parameters()
@login_required
def delete_account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = DeleteAccountForm(request.user, request.POST or None)
    if form.is_valid():
        delete_accounts(User.objects.filter(pk=request.user.pk))
        logout(request)
        messages.success(request, "Your account and your ratings have been deleted.")
        return redirect("home")
    return render(request, "accounts/delete.html", {"form": form})


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed."

    @method_decorator(sensitive_post_parameters())
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        old, new, again = map(request.POST.get, ["old_password", "new_password1", "new_password2"])
        if old != new == again and not request.user.is_authenticated:
            # The first of two posts ended the session that the second one names.
            _resume(request, User.objects.all(), "new_password1")
            if request.user.is_authenticated:
                messages.success(request, self.success_message)
                return redirect("account")
        return super().dispatch(request, *args, **kwargs)


def request_reset(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not an account has the address."""
    if not settings.MAILERS:
        return render(request, "accounts/no_mail.html")
    form = PasswordResetForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/request_reset.html", {"form": form})
    for account in form.get_users(form.cleaned_data["email"]):
        queue_mail(Mail.objects.create(account=account, origin=find_origin(request)).pk)
    return redirect("reset_requested")


class ConfirmReset(SuccessMessageMixin, auth.PasswordResetConfirmView):
    template_name = "accounts/confirm_reset.html"
    success_url = reverse_lazy("login")
    success_message = "Your password has been set. Sign in with it."

    def form_valid(self, form: Any) -> HttpResponse:
        lift_lockout(form.user.username)
        return super().form_valid(form)
