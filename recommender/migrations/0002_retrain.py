from django.db import migrations


def call_for_retraining(apps, schema_editor):
    """Models in format 1 could rest on one person's ratings, and had other settings."""
    apps.get_model("recommender", "TrainingRun").objects.update(revision="", tuned_on=[])
    apps.get_model("recommender", "Publication").objects.update(active=None, pinned=False)
    running = apps.get_model("recommender", "TrainingRun").objects.filter(status="running")
    running.update(status="failed", error="Interrupted by an upgrade.")


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial")]
    operations = [migrations.RunPython(call_for_retraining, migrations.RunPython.noop)]
