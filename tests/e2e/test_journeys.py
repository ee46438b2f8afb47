import re

import pytest
from playwright.sync_api import expect

from tests.e2e.steps import audit, sign_in_as_admin, sign_up


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_a_new_person_goes_from_sign_up_to_a_changed_list(open_page, scheme, width):
    page = open_page(color_scheme=scheme, viewport={"width": width, "height": 900})
    for address in ("/", "/accounts/sign-in/", "/accounts/sign-up/"):
        page.goto(address)
        audit(page)
    sign_up(page, scheme)
    page.get_by_label("Animation").check()
    audit(page)
    page.get_by_role("button", name="Continue").click()
    for n in range(3):
        page.locator(".card").nth(n).get_by_label("5 out of 5").click()
        expect(page.get_by_text(f"{n + 1} rated")).to_be_visible()
    audit(page)
    page.get_by_role("link", name="See my picks").click()
    first = page.locator(".card").first
    expect(first).to_contain_text(re.compile("Because you rated|By the same creator as"))
    audit(page)

    title = first.locator("h3").text_content()
    first.get_by_label("Not interested").click()
    expect(first.locator("h3")).not_to_have_text(title)
    page.get_by_role("button", name="Undo").click()
    expect(first.locator("h3")).to_have_text(title)

    first.get_by_label("1 out of 5").focus()
    for pressed in ["ArrowRight"] * 3 + ["Enter"]:
        page.keyboard.press(pressed)
    expect(first.locator("h3")).not_to_have_text(title)
    expect(first).to_be_focused()

    title = first.locator("h3").text_content()
    first.get_by_label("Not interested").dblclick(delay=200)
    expect(first.locator("h3")).not_to_have_text(title)
    expect(page.locator(".toast")).to_contain_text("won’t be offered")

    first.locator("a").click()
    expect(page.get_by_text("chance that you’ll like it")).to_be_visible()
    audit(page)
    page.go_back()
    expect(page.get_by_role("link", name="My ratings")).to_be_visible()
    page.goto("/browse/")
    page.get_by_label("Search", exact=True).fill("godfather")
    expect(page.locator(".card").first).to_contain_text("Godfather")
    expect(page).to_have_url(re.compile("q=godfather"))
    audit(page)
    page.get_by_role("link", name="My ratings").click()
    expect(page.locator(".rows li").first.get_by_label("4 out of 5")).to_have_attribute(
        "aria-pressed", "true"
    )
    for address in ("/me/", "/me/not-interested/", "/accounts/"):
        page.goto(address)
        audit(page)


def test_everything_works_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    sign_up(page, "plain")
    page.goto("/browse/")
    page.get_by_label("Search", exact=True).fill("toy story")
    page.get_by_role("button", name="Apply").click()
    page.locator(".card").first.get_by_label("5 out of 5").click()
    expect(page).to_have_url(re.compile("q=toy"))
    page.goto("/")
    first = page.locator(".card").first
    expect(first).to_contain_text("Because you rated Toy Story")
    title = first.locator("h3").text_content()
    first.get_by_label("Not interested").click()
    page.get_by_role("button", name="Undo").click()
    expect(first.locator("h3")).to_have_text(title)


def test_staff_go_from_a_new_category_to_its_network(open_page, demo):
    page = open_page()
    sign_in_as_admin(page, demo)
    page.goto("/admin/ratings/category/add/")
    page.get_by_label("Name").fill("Miyazaki")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name="Miyazaki")).to_contain_text("None: no items")
    audit(page)

    page.goto("/admin/ratings/item/?q=miyazaki")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("add_to_category")
    page.get_by_role("button", name="Run").click()
    page.get_by_label("Category").select_option(label="Miyazaki")
    audit(page)
    page.get_by_role("button", name="Confirm").click()

    page.goto("/admin/")
    page.get_by_role("button", name="Retrain now").click()
    expect(page.get_by_role("heading", name="Model 2 is serving")).to_be_visible(timeout=90_000)
    audit(page)
    page.goto("/admin/ratings/category/")
    page.get_by_role("row", name="Miyazaki").get_by_role("link", name="edges").click()
    expect(page.locator("#graph canvas").first).to_be_visible()
    page.get_by_label("Item to rate").select_option(label="Spirited Away")
    page.get_by_role("button", name="Infer").click()
    expect(page.locator("#what-if table")).to_contain_text("Princess Mononoke")
    audit(page)


def test_the_api_docs_work_offline(open_page):
    page = open_page()
    page.goto("/api/docs/")
    page.get_by_text("/api/v1/similar/").click()
    expect(page.get_by_text("For repeat purchases.")).to_be_visible()


def test_back_shows_nothing_personal_after_signing_out(open_page):
    page = open_page()
    sign_up(page, "leaver")
    for link in ("My ratings", "Account"):
        page.get_by_role("link", name=link).click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    for earlier in ("/accounts/", "/me/"):
        page.evaluate("history.back()")  # go_back waits for a load, which a cached page skips
        expect(page).to_have_url(re.compile(f"/sign-in/.next={earlier}$"))
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
