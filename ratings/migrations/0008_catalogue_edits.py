from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0007_tabulate_rejections"),
    ]

    operations = [
        migrations.CreateModel(
            name="CatalogueEdit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("previous", models.BigIntegerField(db_index=True)),
                ("stamp", models.BigIntegerField()),
                ("restocked_ids", models.JSONField()),
                ("described_ids", models.JSONField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="revision",
            name="edits",
            field=models.BigIntegerField(default=0),
        ),
    ]
