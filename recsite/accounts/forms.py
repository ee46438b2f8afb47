import re
from typing import Any

from django import forms
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User
from django.db.models import QuerySet

EMAIL_HELP = "Optional. Used only to sign in and to reset your password."
NAME_IS_TAKEN = "That username is taken."
WRONG_PASSWORD = "That name and password do not match an account."


def select_accounts(field: str, text: str) -> QuerySet[User]:
    """Match in any letter case. On SQLite, `iexact` would know only ASCII's."""
    return User.objects.filter(**{f"{field}__iregex": f"^{re.escape(text)}$"}).order_by("pk")


class SignInForm(AuthenticationForm):
    """Finds the username first, so that every spelling of it shares one lockout."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = "Username or e-mail address"
        self.error_messages = self.error_messages | {"invalid_login": WRONG_PASSWORD}

    def clean_username(self) -> str:
        typed = self.cleaned_data["username"]
        account = (
            User.objects.filter(username=typed).first()
            or select_accounts("username", typed).first()
            or select_accounts("email", typed).first()
        )
        return account.username if account else typed.lower()


class StaffSignInForm(SignInForm, AdminAuthenticationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.error_messages["invalid_login"] = "That is not a staff account and its password."


class SignUpForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "Letters, digits and . + - _", "email": EMAIL_HELP}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        if "@" in username:  # or it could take the place of someone's address at sign-in
            raise forms.ValidationError("Choose a name without @. You can sign in by address too.")
        if select_accounts("username", username).exists():
            raise forms.ValidationError(NAME_IS_TAKEN)
        return username


class PasswordCheckForm(forms.Form):
    """For changes that someone at an unlocked screen should not be able to make."""

    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


class EmailForm(PasswordCheckForm):
    email = forms.EmailField(
        label="E-mail address", max_length=254, required=False, help_text=EMAIL_HELP
    )
    field_order = ["email"]


class DeleteAccountForm(PasswordCheckForm):
    def clean(self) -> None:
        others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=self.user.pk)
        if self.user.is_superuser and not others.exists():
            raise forms.ValidationError("You are the only administrator. Appoint another first.")
