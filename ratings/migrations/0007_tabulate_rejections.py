from django.db import migrations


def tabulate(apps, schema_editor):
    """Rejected rows become a table to download, and a dry run an import that is not confirmed."""
    for upload in apps.get_model("ratings", "Upload").objects.iterator(chunk_size=10):
        rows = [[f"line {line}: {cause}", text] for _, line, cause, text in upload.rejections]
        upload.rejections = rows and [["import_problem", "text"], *rows]
        upload.is_confirmed = not upload.options.get("dry_run")
        upload.save(update_fields=["rejections", "is_confirmed"])


class Migration(migrations.Migration):
    dependencies = [("ratings", "0006_import_plans")]

    operations = [migrations.RunPython(tabulate)]
