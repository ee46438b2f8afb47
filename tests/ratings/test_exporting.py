import random

import pytest

from ratings.catalogue import store_items
from ratings.models import Item, Rater, Rating, Scale
from ratings.writing import read_clock, store_ratings

TEXTS = ["007", "NA", "null", "=1+1", 'a,"b";c', "Ünï 名", "two\r\nlines", "item", "x\ty::z", "-"]
TEXTS += ["(no genres listed)"]


def describe_site():
    items = {
        item.external_id: (
            *(
                getattr(item, name)
                for name in ("title", "year", "creator", "description", "hidden")
            ),
            {*map(str, item.categories.all())},
            {*map(str, item.aliases.all())},
        )
        for item in Item.objects.all()
    }
    ratings = set(
        Rating.objects.values_list("rater__external_id", "item__external_id", "value", "timestamp")
    )
    return items, ratings, Scale.load().choices


@pytest.mark.parametrize("seed", range(3))
def test_an_export_is_read_back_without_loss(manage, tmp_path, seed):
    rng = random.Random(seed)
    Scale.parse("-10:10:2.5").save()
    ids = [*TEXTS, " padded "]
    store_items(
        {"external_id": id_, "year": rng.choice([None, 0, -400]), "hidden": rng.random() < 0.5}
        | {name: rng.choice(["", *TEXTS]) for name in ("title", "creator", "description")}
        | {name: rng.sample(TEXTS, rng.randrange(3)) for name in ("categories", "aliases")}
        for id_ in ids
    )
    values, times = [None, 0, -10, 10 / 3], [None, 0, 45_000, -86_400, read_clock()]
    store_ratings([tuple(map(rng.choice, (ids, ids, values, times))) for _ in range(60)])
    before = describe_site()
    for kind in ("items", "ratings"):
        manage(f"export_{kind}", "--output", tmp_path / kind)
        assert "0 created, 0 updated" in manage(f"import_{kind}", tmp_path / kind)

    for model in (Item, Rater, Scale):
        model.objects.all().delete()
    for kind in ("items", "ratings"):
        manage(f"import_{kind}", tmp_path / kind)
    assert describe_site() == before
