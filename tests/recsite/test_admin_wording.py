"""The admin's states, confirmations and reports say what is so."""

import json
import re

import pytest
from django.contrib.admin.models import LogEntry
from pgmpy.models import LinearGaussianBayesianNetwork
from pgmpy.readwrite import BIFReader

from ratings.models import Category, Rater, Upload
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender.admin import network_page
from recommender.engine.data.mapping import OWN_NETWORKS
from recommender.exploring import OpenNetwork
from recommender.models import Publication, StoredNetwork
from recommender.training.runs import start_run, train
from recsite.models import ApiKey
from tests import club
from tests.club import key

pytestmark = pytest.mark.django_db
CONTROL = "/admin/recommender/trainingrun/control/"
CATEGORIES, ITEMS = "/admin/ratings/category/", "/admin/ratings/item/"
KEYS = "/admin/recsite/apikey/"


def explorer(name="horror"):
    network = StoredNetwork.objects.filter(name=name).first()
    return f"/admin/recommender/storednetwork/{network.pk}/change/"


def test_an_empty_site_is_led_to_imports_and_offered_no_model(admin_client):
    train(), train()
    text = admin_client.get("/admin/").text
    assert "Import a catalogue" in text and not re.search("is serving|Roll back", text)


def test_an_idle_dashboard_is_sent_again_only_once_a_run_starts(trained, admin_client):
    address = re.search(r'id="dashboard" hx-get="(.*?)"', admin_client.get("/admin/").text)[1]
    assert admin_client.get(address).status_code == 204
    start_run()
    assert "<progress" in admin_client.get(address).text


def test_switching_to_the_newest_model_ends_a_roll_back(trained, admin_client):
    for run in (trained, train()):
        admin_client.post(CONTROL, {"roll_back": run.pk})
    assert not Publication.load().pinned


def test_a_category_waits_for_training_after_a_first_rating(admin_client):
    store_items(club.ITEMS)
    train()
    assert "too few ratings" in admin_client.get(CATEGORIES).text
    store_ratings([("u", "horror0", 5, None)])
    assert "too few ratings" not in admin_client.get(CATEGORIES).text


def test_a_tag_whose_items_larger_categories_hold_says_so(admin_client):
    tags = [f"tag{n:03}" for n in range(OWN_NETWORKS + 1)]
    store_items([{"external_id": f"horror{n}", "categories": tags} for n in range(3)])
    store_ratings((f"u{user}", f"horror{n}", 5, None) for user in range(4) for n in range(3))
    train()
    assert "larger ones hold its items" in admin_client.get(CATEGORIES, {"q": tags[-1]}).text


def test_a_category_that_is_newer_than_a_roll_back_says_so(trained, admin_client):
    store_items([{"external_id": "horror0", "categories": ["Later"]}])
    train()
    admin_client.post(CONTROL, {"roll_back": trained.pk})
    assert "None in the model that the site is rolled back to" in admin_client.get(CATEGORIES).text


def test_the_explorer_says_when_it_draws_only_some_edges(trained, admin_client, monkeypatch):
    monkeypatch.setattr(network_page, "NEIGHBOURS", 1)
    focus = admin_client.get(explorer()).context["edges"][0].parent.position
    response = admin_client.get(explorer(), {"focus": focus})
    assert f"of its {len(response.context['edges'])} edges" in response.text


def test_what_if_lists_the_largest_moves_for_a_dislike(trained, admin_client):
    node = admin_client.get(explorer()).context["edges"][0].parent.position
    moves = admin_client.get(explorer(), {"node": node, "rating": 1}).context["moves"]
    sizes = [abs(move.after - move.before) for move in moves]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] >= 0.001


@pytest.mark.parametrize("engine", ["gaussian", "discrete"])
def test_what_if_offers_a_purchase_where_nothing_is_rated(admin_client, engine):
    store_items(club.ITEMS)
    store_ratings((user, item, None, at) for user, item, _, at in club.simulate())
    train(engine)
    node = admin_client.get(explorer()).context["members"][0].position
    context = admin_client.get(explorer(), {"node": node, "rating": "bought"}).context
    assert context["choices"] == ["bought"] and context["supposed"]
    assert engine == "discrete" or context["moves"][0].size > 0


@pytest.mark.parametrize("engine", ["gaussian", "discrete"])
def test_a_download_marks_context_and_still_opens_in_pgmpy(rated, engine, tmp_path):
    train(engine)
    network = OpenNetwork(StoredNetwork.objects.get(name="horror"))
    network.nodes[0] = network.nodes[0]._replace(is_member=False)
    network.write(path := tmp_path / f"network{network.suffix}")
    if engine == "gaussian":
        marked = set(json.loads(path.read_text())["context"])
        assert marked <= set(LinearGaussianBayesianNetwork.load(str(path)))
    else:
        properties = BIFReader(str(path), include_properties=True).variable_properties
        marked = {name for name, values in properties.items() if "context = true" in values}
    assert marked == {f"item_{node.external_id}" for node in network.nodes if not node.is_member}


def test_a_clusters_page_lists_its_members_and_offers_to_adopt_it(trained, admin_client):
    StoredNetwork.objects.update(category=None)
    text = admin_client.get(explorer()).text
    assert "<li>Horror 3</li>" in text and "Adopt as a category" in text


def test_reloading_the_page_of_a_new_key_makes_no_other(admin_client):
    for _ in range(2):
        admin_client.post(f"{KEYS}add/", {"name": "shop", "rate_limit": 60})
    assert ApiKey.objects.count() == 1


def test_a_revoked_key_cannot_be_revived(admin_client):
    (revoked := ApiKey(name="old", revoked=True)).issue()
    admin_client.post(f"{KEYS}{revoked.pk}/change/", {"name": "old", "rate_limit": 60})
    assert ApiKey.objects.get().revoked


@pytest.mark.parametrize("action", ["delete_selected", "merge"])
def test_a_confirmation_names_what_goes_and_how_much(rated, admin_client, action):
    keys = list(Category.objects.values_list("pk", flat=True))
    text = admin_client.post(CATEGORIES, {"action": action, "_selected_action": keys}).text
    assert "horror, which holds 12 items" in text


def test_a_confirmation_names_members_by_their_accounts(admin_client, owner, other):
    keys = [Rater.objects.of(account).pk for account in (owner, other)]
    data = {"action": "merge", "_selected_action": keys}
    assert "owner (account-" in admin_client.post("/admin/ratings/rater/", data).text


def test_a_bulk_action_reports_and_logs_only_what_changed(rated, admin_client):
    def hide(*items):
        data = {"action": "hide", "_selected_action": list(map(key, items))}
        return admin_client.post(ITEMS, data, follow=True).text

    assert "1 item hidden" in hide("horror0") and "1 item hidden" in hide("horror0", "horror1")
    assert "Nothing changed" in hide("horror1")
    assert sorted(LogEntry.objects.values_list("object_repr", flat=True)) == [
        "Horror 0",
        "Horror 1",
    ]


def test_staff_cancel_an_import_that_waits(admin_client, admin_user):
    upload = Upload.objects.create(kind="items", name="a.csv", owner=admin_user, is_confirmed=False)
    page = f"/admin/ratings/upload/{upload.pk}/change/"
    assert "<h2>Cancelled</h2>" in admin_client.post(page, {"cancel": ""}, follow=True).text
