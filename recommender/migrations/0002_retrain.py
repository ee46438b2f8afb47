from django.db import migrations


def call_for_retraining(apps, schema_editor):
    """Models in format 1 could rest on one person's ratings, and are no longer served."""
    apps.get_model("recommender", "TrainingRun").objects.update(revision="")
    apps.get_model("recommender", "Publication").objects.update(active=None, pinned=False)


def rename_settings(apps, schema_editor):
    names = {"memory": "recency_scale", "fame": "popularity_exponent", "liking": "like_exponent"}
    for run in apps.get_model("recommender", "TrainingRun").objects.all():
        run.settings = {names.get(name, name): value for name, value in run.settings.items()}
        run.save(update_fields=["settings"])


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial")]
    operations = [
        migrations.RunPython(call_for_retraining, migrations.RunPython.noop),
        migrations.RunPython(rename_settings, migrations.RunPython.noop),
    ]
