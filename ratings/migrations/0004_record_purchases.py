from django.db import migrations

RECORD_PURCHASES = """
    INSERT INTO ratings_event (rater_id, item_id, type, "timestamp", "order", list, is_cancelled)
    SELECT rater_id, item_id, 'purchase', "timestamp", '', '', false
    FROM ratings_rating WHERE value IS NULL ORDER BY id
"""


class Migration(migrations.Migration):
    dependencies = [("ratings", "0003_events")]
    operations = [migrations.RunSQL(RECORD_PURCHASES, migrations.RunSQL.noop)]
