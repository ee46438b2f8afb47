import pytest

from ratings.models import Item, Rater
from ratings.writing.opinions import rate
from tests.club import key


@pytest.fixture
def fan(owner, client, trained):
    rater = Rater.objects.of(owner)
    for item, value in [("horror0", 5), ("horror1", 5), ("comedy0", 4), ("western0", 1)]:
        rate(rater=rater, item=Item.objects.get(external_id=item), value=value)
    rater.dismissals.create(item_id=key("horror11"))
    client.force_login(owner)
    return rater
