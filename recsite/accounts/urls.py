from django.contrib.auth import views as auth
from django.urls import path
from django.views.generic import TemplateView

from recsite.accounts import views
from recsite.accounts.forms import SignInForm
from recsite.accounts.throttling import throttled

guard_password = throttled("password", posts_an_hour=20)
# High enough for a club that signs up together from one address.
sign_up = throttled("sign-up", posts_an_hour=60)(views.sign_up)
sign_in = auth.LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm)

urlpatterns = [
    path("", guard_password(views.edit_account), name="account"),
    path("sign-up/", sign_up, name="sign_up"),
    path("invitation/<slug:token>/", sign_up, name="invitation"),
    path("sign-in/", sign_in, name="login"),
    path("sign-out/", auth.LogoutView.as_view(), name="logout"),
    path("password/", guard_password(views.ChangePassword.as_view()), name="password_change"),
    path("reset/", throttled("reset", 10)(views.request_reset), name="password_reset"),
    path(
        "reset/requested/",
        TemplateView.as_view(template_name="accounts/reset_requested.html"),
        name="reset_requested",
    ),
    path("reset/<uidb64>/<token>/", views.ConfirmReset.as_view(), name="password_reset_confirm"),
    path("delete/", guard_password(views.delete_account), name="delete_account"),
]
