from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.debug import sensitive_post_parameters

from recsite.accounts.deletion import delete_accounts
from recsite.accounts.forms import DeleteAccountForm, EmailForm, SignUpForm
from recsite.pages.context import load_options


@sensitive_post_parameters()
def sign_up(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("home")
    if not load_options(request).open_sign_up:
        return render(request, "accounts/sign_up_closed.html", status=403)
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        login(request, form.save(), backend="django.contrib.auth.backends.ModelBackend")
        return redirect("welcome")
    return render(request, "accounts/sign_up.html", {"form": form})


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


class RequestReset(SuccessMessageMixin, auth.PasswordResetView):
    template_name = "accounts/request_reset.html"
    email_template_name = "accounts/reset_email.txt"
    subject_template_name = "accounts/reset_subject.txt"
    success_url = reverse_lazy("login")
    success_message = "If an account has that address, a link to reset its password is on its way."

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.MAILERS:
            return render(request, "accounts/no_mail.html")
        # The configured address, where there is one, so that a Host header cannot redirect it.
        origin = settings.SITE_URL or f"{request.scheme}://{request.get_host()}"
        self.extra_email_context = {"origin": origin, "name": load_options(request).name}
        return super().dispatch(request, *args, **kwargs)


class ConfirmReset(SuccessMessageMixin, auth.PasswordResetConfirmView):
    template_name = "accounts/confirm_reset.html"
    success_url = reverse_lazy("login")
    success_message = "Your password has been set. Sign in with it."
