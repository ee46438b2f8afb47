import random

import pytest
from django.core.management import CommandError

from ratings.models import Item, Rater, Rating, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import read_clock, store_ratings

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


@pytest.fixture(params=range(3))
def awkward_site(request, db):
    rng = random.Random(request.param)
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


@pytest.mark.parametrize("kind", ["items", "ratings"])
def test_importing_a_sites_own_export_changes_nothing(awkward_site, manage, tmp_path, kind):
    manage(f"export_{kind}", "--output", tmp_path / kind)
    assert "0 created, 0 updated" in manage(f"import_{kind}", tmp_path / kind)


def test_an_export_is_read_back_without_loss(awkward_site, manage, tmp_path):
    before = describe_site()
    for kind in ("items", "ratings"):
        manage(f"export_{kind}", "--output", tmp_path / kind)

    for model in (Item, Rater, Scale):
        model.objects.all().delete()
    for kind in ("items", "ratings"):
        manage(f"import_{kind}", tmp_path / kind)
    assert describe_site() == before


def test_an_export_stays_as_private_as_the_file_it_replaces(manage, write):
    path = write("earlier")
    path.chmod(0o600)
    write("left by a crash", ".partial-file.csv")
    manage("export_items", "--output", path)
    assert path.read_text().startswith("item,") and path.stat().st_mode & 0o777 == 0o600


def test_an_export_to_an_open_log_adds_to_it(manage, write):
    path = write("earlier\n")
    with path.open("a") as log:
        manage("export_items", "--output", f"/dev/fd/{log.fileno()}")
    assert path.read_text().startswith("earlier\nitem,")


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_command_never_writes_over_what_it_reads(manage, write, command):
    path = write("user,item\n")
    with pytest.raises(CommandError, match="overwrite"):
        manage(command, path, "--output", path)
    assert path.read_text() == "user,item\n"


def test_evaluate_spares_the_files_of_a_download(manage, write, tmp_path):
    with pytest.raises(CommandError, match="overwrite"):
        manage("evaluate", tmp_path, "--output", write("user,item\n", "ratings.csv"))
