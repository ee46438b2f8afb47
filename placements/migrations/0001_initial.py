import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ratings", "0009_former_ids"),
    ]

    operations = [
        migrations.CreateModel(
            name="LastCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("timestamp", models.FloatField(default=0)),
                ("seconds", models.FloatField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="LastErasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("timestamp", models.FloatField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Placement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Such as “product page”.", max_length=100, unique=True
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("recommendations", "For the person"),
                            ("similar", "Similar to an item"),
                            ("together", "Bought together with some items"),
                            ("trending", "Trending"),
                            ("popular", "Bestsellers"),
                        ],
                        default="recommendations",
                        max_length=20,
                    ),
                ),
                (
                    "rules",
                    models.TextField(
                        blank=True,
                        help_text="One a line, as in the API: limit=4, where=price<20, promote=Sale:2",
                    ),
                ),
                (
                    "rotate_after",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="An item gives way once a person has ignored it this many times in two weeks.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "held_back_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="The percentage of people who get the other list. 0 stops the experiment.",
                        validators=[django.core.validators.MaxValueValidator(90)],
                        verbose_name="hold back",
                    ),
                ),
                (
                    "held_back_kind",
                    models.CharField(
                        choices=[
                            ("recommendations", "For the person"),
                            ("similar", "Similar to an item"),
                            ("together", "Bought together with some items"),
                            ("trending", "Trending"),
                            ("popular", "Bestsellers"),
                        ],
                        default="popular",
                        max_length=20,
                        verbose_name="other kind",
                    ),
                ),
                (
                    "held_back_rules",
                    models.TextField(
                        blank=True, help_text="If not the same.", verbose_name="other rules"
                    ),
                ),
                (
                    "goal",
                    models.CharField(
                        choices=[
                            ("purchases", "Purchases"),
                            ("revenue", "Revenue"),
                            ("likes", "Likes"),
                            ("clicks", "Clicks"),
                        ],
                        default="purchases",
                        max_length=20,
                    ),
                ),
                ("started_at", models.FloatField(editable=False, null=True)),
                ("result", models.JSONField(default=dict, editable=False)),
                ("counters", models.JSONField(default=dict, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("lists", models.PositiveBigIntegerField(default=0)),
                ("clicked_lists", models.PositiveBigIntegerField(default=0)),
                ("clicks", models.PositiveBigIntegerField(default=0)),
                ("purchases", models.PositiveBigIntegerField(default=0)),
                ("revenue", models.FloatField(default=0)),
                ("likes", models.PositiveBigIntegerField(default=0)),
                (
                    "placement",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="totals",
                        to="placements.placement",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("placement", "day"), name="total_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="ServedList",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("timestamp", models.FloatField(db_index=True)),
                ("item_ids", models.JSONField()),
                ("is_first_page", models.BooleanField()),
                ("is_held_back", models.BooleanField()),
                (
                    "placement",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lists",
                        to="placements.placement",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lists",
                        to="ratings.rater",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["rater", "placement", "timestamp"], name="list_history")
                ],
            },
        ),
    ]
