import pytest
from django.contrib.auth.models import Permission

from placements.models import TOP_PICKS, Placement, ServedList
from placements.recording import recorder
from ratings.writing.opinions import store_ratings
from recsite.demo.loading import load_demo

PAGE = "/admin/placements/placement/"
FORM = {"name": "strip", "kind": "recommendations", "held_back_kind": "popular"}
FORM |= {"held_back_percent": 0, "goal": "purchases"}


@pytest.fixture
def strip(rated, admin_client):
    admin_client.post(f"{PAGE}add/", FORM | {"held_back_percent": 10})
    return Placement.objects.get(name="strip")


@pytest.mark.parametrize(
    ("rules", "fault"),
    [("where=prize<3", "No item has"), ("limit=0", "is none of"), ("user=u", "is none of")],
)
def test_a_faulty_rule_is_refused(admin_client, rules, fault):
    assert fault in admin_client.post(f"{PAGE}add/", FORM | {"rules": rules}).text


@pytest.mark.parametrize(
    ("change", "is_same"),
    [({"name": "row"}, True), ({"held_back_percent": 0}, True), ({"rules": "limit=3"}, False)],
    ids=str,
)
def test_only_a_change_to_what_is_compared_restarts_an_experiment(
    strip, admin_client, change, is_same
):
    admin_client.post(f"{PAGE}{strip.pk}/change/", FORM | {"held_back_percent": 10} | change)
    assert (Placement.objects.get(pk=strip.pk).started_at == strip.started_at) == is_same


def test_an_ended_experiment_keeps_the_names_of_what_it_compared(strip, admin_client):
    admin_client.post(f"{PAGE}{strip.pk}/change/", FORM | {"held_back_percent": 20})
    adopted = {"held_back_percent": 0, "kind": "popular", "goal": "likes"}
    admin_client.post(f"{PAGE}{strip.pk}/change/", FORM | adopted)
    text = admin_client.get(f"{PAGE}{strip.pk}/results/").text
    assert "Usual: for the person" in text and "Purchases per person" in text


def test_a_preview_shows_both_lists_and_records_nothing(strip, admin_client):
    store_ratings([("u", "horror0", 5, None)])
    page = admin_client.get(f"{PAGE}{strip.pk}/preview/", {"user": "u"})
    recorder.flush()
    assert page.text.count("<ol>") == 2 and page.text.count("which this user gets") == 1
    assert not ServedList.objects.exists()


def test_previewing_a_user_takes_permission_to_view_ratings(strip, client, other):
    other.is_staff = True
    other.save()
    other.user_permissions.add(Permission.objects.get(codename="view_placement"))
    client.force_login(other)
    page = client.get(f"{PAGE}{strip.pk}/preview/", {"user": "u"})
    assert page.context["form"].cleaned_data["user"] == ""


@pytest.mark.parametrize("page", ["results/", "results/?csv", "preview/"])
def test_other_staff_see_nothing(strip, client, other, page):
    other.is_staff = True
    other.save()
    client.force_login(other)
    assert client.get(f"{PAGE}{strip.pk}/{page}").status_code == 403


def test_the_totals_download(strip, admin_client, api):
    api("GET", "recommendations/", placement="strip")
    recorder.flush()
    header, row = admin_client.get(f"{PAGE}{strip.pk}/results/?csv").text.splitlines()
    assert header.split(",")[1] == '"lists"' and row.split(",")[1] == "1"


def test_a_shelf_of_the_site_cannot_be_deleted(admin_client):
    shelf = Placement.objects.get(name=TOP_PICKS)
    assert admin_client.post(f"{PAGE}{shelf.pk}/delete/", {"post": "yes"}).status_code == 403


def test_the_demo_has_one_experiment_with_an_answer_and_one_without(admin_client):
    load_demo()
    overviews = admin_client.get("/admin/").context["overviews"]
    assert {one.placement.name: one.verdict.headline for one in overviews} == {
        "film page (simulated)": "The usual list is better",
        "newsletter (simulated)": "Too early to tell",
    }
