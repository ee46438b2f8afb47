import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0004_content"),
    ]

    operations = [
        migrations.AddField(
            model_name="trainingrun",
            name="attributes",
            field=models.CharField(
                blank=True, help_text="A hash of items' text ones.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="compared_in",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="recommender.trainingrun",
                verbose_name="items compared in",
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="embeddings",
            field=models.TextField(blank=True, help_text="The sentence model, if any."),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="sizes",
            field=models.JSONField(blank=True, default=list, help_text="How much data it read."),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="validated_in",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="recommender.trainingrun",
            ),
        ),
    ]
