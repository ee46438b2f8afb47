from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(help_text="Who or what uses it.", max_length=100)),
                ("read_only", models.BooleanField(default=False)),
                ("revoked", models.BooleanField(default=False)),
                (
                    "rate_limit",
                    models.PositiveIntegerField(default=600000, help_text="Requests a minute."),
                ),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=10, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="FormPost",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=100)),
                ("at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="SiteOptions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="Recsite", max_length=40)),
                (
                    "private",
                    models.BooleanField(
                        default=False, help_text="Visitors must sign in to see anything."
                    ),
                ),
                (
                    "open_sign_up",
                    models.BooleanField(
                        default=True,
                        help_text="If not, staff make accounts under Users.",
                        verbose_name="anyone may sign up",
                    ),
                ),
                (
                    "uploads_add_items",
                    models.BooleanField(
                        default=False,
                        help_text="Rows of a person's uploaded history that match nothing become new items.",
                    ),
                ),
            ],
            options={
                "verbose_name": "site options",
                "verbose_name_plural": "site options",
            },
        ),
    ]
