import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import ratings.jobs.models


class Migration(migrations.Migration):
    dependencies = [
        ("recsite", "0003_public_keys"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="siteoptions",
            name="open_sign_up",
            field=models.BooleanField(
                default=True,
                help_text="Unless the site is private. Otherwise staff make accounts under Users.",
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
        migrations.CreateModel(
            name="ResetMail",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "password e-mail",
                "ordering": ["-pk"],
                "default_permissions": (),
            },
        ),
    ]
