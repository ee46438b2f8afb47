from django.db import migrations


def forget_unmatched_text(apps, schema_editor):
    """The unmatched rows of a person's history were kept whole, with their reviews and notes."""
    for upload in apps.get_model("ratings", "Upload").objects.filter(kind="history").iterator():
        upload.rejections = [[*row[:3], ""] for row in upload.rejections]
        upload.save(update_fields=["rejections"])


class Migration(migrations.Migration):
    dependencies = [("ratings", "0001_initial")]
    operations = [migrations.RunPython(forget_unmatched_text, migrations.RunPython.noop)]
