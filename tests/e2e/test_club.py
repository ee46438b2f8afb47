"""An organiser and two invited members go from an empty private site to an agreed next book."""

import re

import pytest
from playwright.sync_api import expect

from tests.club import PASSWORD
from tests.e2e.steps import audit, sign_in_as_admin, sign_up
from tests.sites import Site

HEADER = "Book Id,Title,Author,My Rating,Date Added,Exclusive Shelf\n"
SHELVES = {
    "ann": """1,"A Wizard of Earthsea (Earthsea, #1)",Ursula K. Le Guin,5,2024/01/02,read
2,"The Tombs of Atuan (Earthsea, #2)",Ursula K. Le Guin,0,2024/01/03,to-read
3,The Dispossessed,Ursula K. Le Guin,0,2024/01/04,to-read
""",
    "bo": """4,The Left Hand of Darkness,Ursula K. Le Guin,5,2024/02/02,read
5,Middlemarch,George Eliot,0,2024/02/03,to-read
""",
}


@pytest.fixture
def club(browser, tmp_path):
    site, contexts = Site(tmp_path), []
    site.up()

    def open_page(width):
        address, viewport = f"http://127.0.0.1:{site.port}", {"width": width, "height": 900}
        contexts.append(browser.new_context(base_url=address, viewport=viewport))
        return contexts[-1].new_page()

    yield site, open_page
    for context in contexts:
        context.close()
    site.close()


def set_up(page):
    """Follow the checklist, and return the invitations' links."""
    audit(page)
    page.get_by_role("link", name="Name it").click()
    page.get_by_label("Name").fill("Tuesday Readers")
    page.get_by_label("Private").check()
    page.get_by_label("Members add items").check()
    page.get_by_role("button", name="Save", exact=True).click()
    page.goto("/admin/")
    page.get_by_role("link", name="Invite people").click()
    page.get_by_label("People").fill("Ann\nBo")
    audit(page)
    page.get_by_role("button", name="Invite").click()
    expect(page.locator(".copy")).to_have_count(2)
    audit(page)
    return page.locator(".copy").all_text_contents()


def accept(page, link, name, write):
    page.goto(link)
    expect(page.get_by_role("heading", name="You are invited to Tuesday Readers")).to_be_visible()
    page.get_by_label("Username").fill(name)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()
    if name == "ann":
        expect(page.get_by_text("The catalogue is still empty")).to_be_visible()
    page.goto("/me/import/")
    page.get_by_label("Your export").set_input_files(write(HEADER + SHELVES[name]))
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="See my picks").click()


def test_a_club_agrees_on_its_next_book(club, write):
    site, open_page = club
    organiser, ann, bo = map(open_page, (1280, 360, 1280))
    sign_in_as_admin(organiser, site)
    for page, link, name in zip((ann, bo), set_up(organiser), SHELVES, strict=True):
        accept(page, link, name, write)
    ann.reload()
    expect(ann.locator("#sequels")).to_contain_text("The Tombs of Atuan")
    ann.get_by_role("link", name="Saved").click()
    expect(ann.locator(".card")).to_have_count(2)
    audit(ann)

    organiser.goto("/browse/?q=Piranesi")
    organiser.get_by_role("link", name="Add it").click()
    audit(organiser)
    organiser.get_by_role("button", name="Add it").click()
    expect(organiser.get_by_role("heading", name="Piranesi", level=1)).to_be_visible()
    organiser.get_by_role("link", name="Groups").click()
    organiser.get_by_label("Name of a new group").fill("January")
    organiser.get_by_role("button", name="Start a group").click()
    link = organiser.get_by_label("can join by this link").input_value()
    for page in (ann, bo):
        page.goto(link)
        audit(page)
        page.get_by_role("button", name="Join").click()
    expect(bo.locator(".card").first).to_contain_text("The Dispossessed")
    expect(bo.locator(".card", has_text=re.compile("Earthsea|Left Hand"))).to_have_count(0)

    bo.get_by_role("button", name="Shortlist The Dispossessed").dblclick(delay=150)
    expect(bo.get_by_role("button", name="Voted")).to_have_count(1)
    audit(bo)
    for page in (ann, organiser):
        page.reload()
        page.get_by_role("button", name="Vote", exact=True).press("Enter")
        expect(page.get_by_role("button", name="Voted")).to_be_visible()
    organiser.get_by_text("Everyone agrees").wait_for()
    organiser.get_by_role("button", name="Make it our choice").click()
    expect(organiser.get_by_text("Our next choice")).to_be_visible()
    ann.reload()
    expect(ann.locator(".panel", has_text="Our next choice")).to_contain_text("The Dispossessed")
    audit(ann)


@pytest.mark.parametrize("width", [1280, 360])
def test_a_suggestion_leads_to_an_item_its_creator_and_the_saved_page(open_page, width):
    page = open_page(viewport={"width": width, "height": 900})
    sign_up(page, f"seeker{width}")
    page.get_by_label("Search the catalogue").press_sequentially("spirted aw")
    expect(page.locator("#suggestions a").first).to_contain_text("Spirited Away")
    audit(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Spirited Away", level=1)).to_be_visible()
    audit(page)
    page.locator(".byline").get_by_role("link", name="Hayao Miyazaki").click()
    bookmark = page.locator(".card").first.get_by_label("Save for later")
    bookmark.click()
    expect(bookmark).to_have_attribute("aria-pressed", "true")
    audit(page)
    page.get_by_role("link", name="Saved", exact=True).click()
    bookmark.click()
    expect(page.get_by_text("Nothing saved")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".card")).to_have_count(1)
