from django.db import transaction

from ratings.importing.formats.sources import Source
from ratings.importing.pipeline import import_items
from ratings.importing.report import Report
from ratings.writing.opinions import store_ratings
from recsite.demo.simulation import FILMS, simulate_ratings
from recsite.demo.traffic import simulate_traffic


@transaction.atomic
def load_demo() -> None:
    import_items(Source(FILMS), Report())
    store_ratings(simulate_ratings())
    simulate_traffic()
