import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import jobs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ratings", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TrainingRun",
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
                        default="running",
                        max_length=10,
                    ),
                ),
                ("engine", models.CharField(max_length=20)),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("token", models.CharField(default=uuid.uuid4, editable=False, max_length=36)),
                (
                    "revision",
                    models.CharField(
                        blank=True, help_text="Of the data that it read.", max_length=40
                    ),
                ),
                ("rating_count", models.PositiveIntegerField(default=0, verbose_name="ratings")),
                ("settings", models.JSONField(blank=True, default=dict)),
                (
                    "tuned_on",
                    models.JSONField(
                        blank=True, default=list, help_text="How much data chose them."
                    ),
                ),
                ("validation_users", models.PositiveIntegerField(default=0)),
                ("ndcg", models.FloatField(blank=True, null=True, verbose_name="NDCG@10")),
                (
                    "popularity_ndcg",
                    models.FloatField(blank=True, null=True, verbose_name="popularity's NDCG@10"),
                ),
                (
                    "trusted",
                    models.BooleanField(
                        default=True, help_text="If not, popularity ranks instead."
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "running")),
                        fields=("status",),
                        name="one_run_at_a_time",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Step",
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
                ("deadline", models.DateTimeField(default=jobs.models.next_deadline)),
                ("error", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("export", "Export the ratings"),
                            ("tune", "Validate and tune"),
                            ("stars", "Learn to predict ratings"),
                            ("learn", "Learn networks"),
                            ("publish", "Publish"),
                        ],
                        max_length=10,
                    ),
                ),
                ("stage", models.PositiveSmallIntegerField()),
                ("label", models.CharField(max_length=300)),
                (
                    "groups",
                    models.JSONField(
                        default=list, help_text="The positions of the networks to learn."
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="recommender.trainingrun",
                    ),
                ),
            ],
            options={
                "ordering": ["stage", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pinned", models.BooleanField(default=False, editable=False)),
                (
                    "automatic",
                    models.BooleanField(default=True, verbose_name="retrain automatically"),
                ),
                (
                    "interval",
                    models.PositiveIntegerField(
                        default=5,
                        help_text="A run starts only if ratings or the catalogue have changed.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="minutes between runs",
                    ),
                ),
                (
                    "active",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="recommender.trainingrun",
                    ),
                ),
            ],
            options={
                "verbose_name": "retraining schedule",
                "verbose_name_plural": "retraining schedule",
            },
        ),
        migrations.CreateModel(
            name="StoredNetwork",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveIntegerField(help_text="Its bit in the mapping table."),
                ),
                ("name", models.CharField(max_length=250)),
                ("member_count", models.PositiveIntegerField(verbose_name="items")),
                ("typical_items", models.TextField(blank=True)),
                ("edge_count", models.PositiveIntegerField(default=0, verbose_name="edges")),
                (
                    "category",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="networks",
                        to="ratings.category",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="networks",
                        to="recommender.trainingrun",
                    ),
                ),
            ],
            options={
                "verbose_name": "network",
                "ordering": ["-run_id", "position"],
                "constraints": [
                    models.UniqueConstraint(fields=("run", "position"), name="network_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bundle", models.CharField(max_length=30)),
                ("position", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="recommender.trainingrun",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "bundle", "position"), name="chunk_once")
                ],
            },
        ),
    ]
