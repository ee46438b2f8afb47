import re

import pytest

from ratings.models import Item
from recommender.engine.ranking.filters import Query
from recommender.models import Publication
from recommender.serving.lists import recommend
from recommender.serving.people import Person
from recommender.training import runs, versions

pytestmark = pytest.mark.django_db
CONTROL = "/admin/recommender/trainingrun/control/"
NETWORKS = "/admin/recommender/storednetwork/"


@pytest.fixture
def newest(trained, admin_client):
    """The last of several runs that followed a roll-back to `trained`."""
    runs.train()
    admin_client.post(CONTROL, {"roll_back": trained.pk})
    return [runs.train() for _ in range(versions.KEPT_MODELS)][-1]


def test_a_roll_back_stays_until_released(trained, newest, admin_client):
    assert recommend(Person(), Query()).model == trained.pk
    admin_client.post(CONTROL, {"release": ""})
    assert recommend(Person(), Query()).model == newest.pk


@pytest.fixture
def retrained(newest, admin_client, django_capture_on_commit_callbacks):
    admin_client.post(CONTROL, {"release": ""})
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(CONTROL, {"retrain": ""})


def test_retraining_after_a_release_publishes_the_new_model(newest, retrained):
    assert Publication.load().active_id == newest.pk + 1


def test_a_roll_back_to_a_pruned_model_is_refused(trained, retrained, admin_client):
    response = admin_client.post(CONTROL, {"roll_back": trained.pk}, follow=True)
    assert "no longer kept" in response.text


@pytest.fixture(params=["gaussian", "discrete"])
def network_page(request, rated):
    """The address of the horror network, on a site whose titles look like markup."""
    Item.objects.update(title="</script><b>=")
    return f"{NETWORKS}{runs.train(request.param).networks.get(name='horror').pk}"


@pytest.fixture
def explored(network_page, admin_client):
    """A node, and the explorer's page when it is focused on that node and supposes a 5 for it."""
    page = f"{network_page}/change/"
    node = admin_client.get(page).context["members"][0].position
    return node, admin_client.get(page, {"focus": node, "node": node, "rating": "5"})


def test_the_explorer_infers_from_a_supposed_rating(explored):
    _, response = explored
    top = response.context["moves"][0]
    assert top.after > top.before


def test_the_explorer_keeps_titles_as_text(explored):
    _, response = explored
    assert "<b>=" not in response.text


def test_the_explorer_shows_only_the_edges_of_the_focused_item(explored):
    node, response = explored
    assert all(node in (e.parent.position, e.child.position) for e in response.context["edges"])


def test_a_network_can_be_downloaded(network_page, admin_client):
    assert b"item_horror0" in b"".join(admin_client.get(f"{network_page}/download/"))


def test_the_mapping_table_can_be_downloaded(network_page, admin_client):
    table = admin_client.get(f"{NETWORKS}mapping/?download").text
    assert re.search(r'"horror0",.*"010","horror"', table)
