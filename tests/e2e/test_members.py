"""What a member sees on the screen after each thing that they do."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.club import PASSWORD
from tests.e2e.steps import audit, sign_up

LIT = ".choices [aria-pressed=true]"


@pytest.fixture
def join(open_page):
    """A new member who has given three films five stars."""

    def open_member(**options):
        page = open_page(**options)
        sign_up(page, uuid.uuid4().hex[:8])
        page.goto("/browse/")
        for n in range(3):
            card = page.locator(".card").nth(n)
            card.get_by_label("5 out of 5", exact=True).click()
            expect(card.locator(LIT)).to_have_count(1)
        return page

    return open_member


def test_undo_lights_the_earlier_stars(join):
    page = join()
    item = page.locator(".card a").first.get_attribute("href")
    for address in ("/browse/", "/me/", item):
        page.goto(address)
        control = page.locator(".opinion").first
        control.get_by_label("1 out of 5").click()
        expect(control.locator(LIT)).to_have_attribute("value", "1.0")
        page.get_by_role("button", name="Undo").click()
        expect(control.locator(LIT)).to_have_attribute("value", "5.0")


@pytest.mark.parametrize("has_scripts", [True, False])
@pytest.mark.parametrize("width", [1280, 390])
def test_a_shelf_stays_where_it_was(join, width, has_scripts):
    page = join(java_script_enabled=has_scripts, viewport={"width": width, "height": 700})
    page.goto("/")
    card = page.locator(".shelf").first.locator(".card").nth(3)
    card.get_by_label("Not interested").scroll_into_view_if_needed()
    title, before = card.locator("h3").text_content(), card.bounding_box()
    card.get_by_label("Not interested").click()
    expect(card.locator("h3")).not_to_have_text(title)
    expect(card).to_be_in_viewport()
    if has_scripts:
        assert [card.bounding_box()[n] for n in "xy"] == pytest.approx(
            [before[n] for n in "xy"], abs=2
        )
    page.get_by_role("button", name="Undo").click()
    expect(card.locator("h3")).to_have_text(title)
    expect(card).to_be_in_viewport()


def test_back_shows_a_rating_that_was_given_on_the_items_page(join):
    page = join()
    card = page.locator(".card").nth(4)
    card.locator("a").click()
    page.locator("#mine").get_by_label("2 out of 5").click()
    expect(page.get_by_text("You gave it 2")).to_be_visible()
    page.evaluate("history.back()")
    expect(card.locator(LIT)).to_have_attribute("value", "2.0")


def test_a_correction_while_the_first_rating_is_on_its_way_prevails(join):
    page = join()
    page.route("**/opinion/", lambda route: None, times=1)  # which is never answered
    card = page.locator(".card").nth(4)
    for value in (5, 2):
        card.get_by_label(f"{value} out of 5").click()
    expect(card.locator(LIT)).to_have_attribute("value", "2.0")


def test_back_from_the_next_page_shows_the_same_cards(join):
    page = join()
    page.goto("/browse/?sort=best")
    titles = page.locator(".card h3").all_text_contents()
    page.get_by_label("Not interested").first.click()
    expect(page.locator(".dismissed")).to_have_count(1)
    page.get_by_role("link", name="Next", exact=True).click()
    expect(page.get_by_text("page 2 of")).to_be_visible()
    page.evaluate("history.back()")
    expect(page.locator(".card h3")).to_have_text(titles)


def test_by_keyboard_a_second_enter_stores_nothing_and_undo_is_one_tab_away(join):
    page = join()
    page.goto("/")
    first = page.locator(".card").first
    title = first.locator("h3").text_content()
    first.get_by_label("Not interested").press("Enter")
    expect(first.locator("h3")).not_to_have_text(title)
    expect(first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_have_css("animation-name", "none")
    for key, focused in [("Tab", ".toast form button"), ("Tab", "#picks-1 a")]:
        page.keyboard.press(key)
        expect(page.locator(focused)).to_be_focused()
    page.get_by_role("button", name="Undo").press("Enter")
    expect(first.locator("h3")).to_have_text(title)
    expect(first).to_be_focused()
    page.goto("/me/")
    expect(page.locator(".rows li")).to_have_count(3)


@pytest.fixture(params=["stars", "halves"])
def control(request, demo):
    if request.param == "halves":
        demo.sql("UPDATE ratings_scale SET minimum = 0.5, step = 0.5")
    yield
    demo.sql("UPDATE ratings_scale SET minimum = 1, step = 1")


def test_a_small_phone_has_room_for_targets_and_reasons(control, join):
    page = join(viewport={"width": 320, "height": 640}, has_touch=True)
    for address in ("/", "/browse/", "/me/", page.locator(".card a").last.get_attribute("href")):
        page.goto(address)
        audit(page)
        widths = page.locator(".opinion button").evaluate_all("all => all.map(b => b.offsetWidth)")
        cut_off = "all => all.filter(p => p.scrollHeight > p.clientHeight + 1).length"
        assert min(widths) >= 24 and not page.locator(".because").evaluate_all(cut_off)


def test_rating_a_withdrawn_item_says_so(join, demo, problems):
    page = join()
    card = page.locator(".card").last
    key = re.search(r"\d+", card.locator("a").get_attribute("href"))[0]
    demo.sql(f"UPDATE ratings_item SET hidden = true WHERE id = {key}")
    card.get_by_label("4 out of 5").click()
    expect(page.locator(".toast")).to_contain_text("withdrawn")
    demo.sql(f"UPDATE ratings_item SET hidden = false WHERE id = {key}")
    assert all("404" in problem for problem in problems)
    problems.clear()


def test_dates_follow_the_browsers_time_zone(join):
    days = set()
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):  # 25 hours apart
        page = join(timezone_id=zone)
        page.goto("/me/")
        days.add(page.locator(".rows .soft").first.text_content())
    assert len(days) == 2


@pytest.mark.parametrize("has_scripts", [True, False])
def test_double_clicks_sign_up_and_change_a_password(open_page, has_scripts):
    def click_twice(name):
        box = page.get_by_role("button", name=name).bounding_box()
        page.mouse.dblclick(box["x"] + 9, box["y"] + 9, delay=60)

    page = open_page(java_script_enabled=has_scripts, viewport={"width": 900, "height": 1000})
    page.goto("/accounts/password/")
    page.get_by_role("link", name="Make an account").click()
    page.get_by_label("Username").fill(f"hasty{has_scripts}")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    click_twice("Sign up")
    page.get_by_label("Old password").fill(PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill("another one!")
    click_twice("Change password")
    expect(page.get_by_text("Signed in as")).to_be_visible()
