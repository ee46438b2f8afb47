"""What staff see on the screen."""

import pytest
from playwright.sync_api import expect

from tests.e2e.steps import audit, sign_in_as_admin


@pytest.fixture(params=[1280, 360])
def page(open_page, demo, request):
    page = open_page(viewport={"width": request.param, "height": 800})
    sign_in_as_admin(page, demo)
    return page


def test_an_open_dashboard_follows_a_later_run_and_can_roll_it_back(open_page, demo):
    page = open_page(viewport={"width": 360, "height": 800})
    sign_in_as_admin(page, demo)
    expect(page.get_by_role("heading", name="is serving")).to_be_visible()
    demo.manage("shell", "-c", "from recommender.tasks import request_run; request_run()")
    ((number,),) = demo.sql("SELECT max(id) FROM recommender_trainingrun")
    expect(page.get_by_text(f"Model {number} is serving")).to_be_visible(timeout=90_000)
    button = page.get_by_role("button", name="Roll back").first
    assert button.bounding_box()["x"] + button.bounding_box()["width"] <= 360
    button.click()
    expect(page.get_by_text("Rolled back.")).to_be_visible()
    audit(page)
    page.get_by_role("button", name=f"Switch to {number}").click()
    expect(page.get_by_text(f"Model {number} is serving")).to_be_visible()
    expect(page.get_by_text("Rolled back.")).to_be_hidden()


def test_what_if_keeps_its_ratings_when_the_focus_changes(page):
    page.goto("/admin/recommender/storednetwork/?q=Drama")
    page.get_by_role("link", name="Drama", exact=True).click()
    page.get_by_label("Item to rate").select_option(label="The Godfather")
    page.get_by_label("Its rating").select_option("1")
    page.get_by_role("button", name="Infer").click()
    page.get_by_label("Focus on").select_option(label="The Godfather")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("heading", name="Parents and children")).to_be_visible()
    expect(page.get_by_label("Falls").first).to_be_visible()
    page.locator("summary").click()
    audit(page)


def test_a_confirmation_names_what_would_go(page):
    page.goto("/admin/ratings/item/?q=godfather")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("delete_selected")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".names li").first).to_contain_text("ratings")
    audit(page)


def test_the_api_reference_is_a_link_away_and_its_example_works(open_page, demo):
    page = open_page()
    sign_in_as_admin(page, demo)
    page.get_by_role("link", name="API reference").click()
    page.locator("#operations-similar-list_similar button").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("results")
