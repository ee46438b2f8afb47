from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recsite", "0002_reset_password"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="origins",
            field=models.TextField(
                blank=True,
                help_text="To make a public key for browsers, list the sites that may use it, such as https://shop.example, one a line.",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="signing_secret",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
