import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import ratings.jobs.models
import recsite.models.accounts


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0010_saved_rows"),
        ("recsite", "0003_public_keys"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="siteoptions",
            name="open_sign_up",
            field=models.BooleanField(
                default=True,
                help_text="Unless the site is private. Otherwise staff invite people.",
                verbose_name="anyone may sign up",
            ),
        ),
        migrations.AlterField(
            model_name="siteoptions",
            name="private",
            field=models.BooleanField(
                default=False,
                help_text="Visitors must sign in to see anything, and cannot sign up.",
            ),
        ),
        migrations.AlterField(
            model_name="siteoptions",
            name="uploads_add_items",
            field=models.BooleanField(
                default=False,
                help_text="By hand, or as rows of an uploaded history that match nothing. If not, they suggest items for staff to approve.",
                verbose_name="members add items",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=254, verbose_name="for")),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="e-mail address"),
                ),
                (
                    "token",
                    models.CharField(
                        default=recsite.models.accounts.make_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "expires_at",
                    models.DateTimeField(
                        default=recsite.models.accounts.next_expiry, verbose_name="expires"
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="used by",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "default_permissions": ("add", "delete", "view"),
            },
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("deadline", models.DateTimeField(default=ratings.jobs.models.next_deadline)),
                ("error", models.TextField(blank=True)),
                ("origin", models.CharField(editable=False, max_length=300)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="asked for")),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "invitation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mails",
                        to="recsite.invitation",
                    ),
                ),
            ],
            options={
                "verbose_name": "e-mail",
                "ordering": ["-pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=500)),
                ("creator", models.CharField(blank=True, max_length=500)),
                (
                    "year",
                    models.SmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-9999),
                            django.core.validators.MaxValueValidator(9999),
                        ],
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("added", "Added"),
                            ("declined", "Declined"),
                        ],
                        default="waiting",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="suggested")),
                (
                    "account",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ratings.item",
                    ),
                ),
            ],
            options={
                "verbose_name": "suggested item",
                "ordering": ["-pk"],
                "default_permissions": (),
            },
        ),
    ]
