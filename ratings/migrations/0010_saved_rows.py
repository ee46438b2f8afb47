from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0009_former_ids"),
    ]

    operations = [
        migrations.AddField(
            model_name="uploadrow",
            name="is_saved",
            field=models.BooleanField(default=False),
        ),
    ]
