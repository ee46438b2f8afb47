import pytest
from playwright.sync_api import expect

from tests.e2e.steps import audit, sign_in_as_admin, sign_up

HISTORY = """Date,Name,Year,Letterboxd URI,Rating
2020-01-02,The Matrix,1999,https://boxd.it/a,5
2020-01-02,Alien,1980,https://boxd.it/b,2
2020-01-02,Sen to Chihiro,2001,https://boxd.it/c,3
"""


@pytest.fixture(params=[1280, 360])
def width(request):
    return request.param


@pytest.fixture
def page(open_page, width):
    return open_page(viewport={"width": width, "height": 900})


def test_a_person_brings_their_history_and_settles_it(page, width, write):
    sign_up(page, f"collector{width}")
    page.get_by_role("link", name="bring your history").click()
    audit(page)
    page.get_by_label("Your export").set_input_files(write(HISTORY))
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("listitem").filter(has_text="Chihiro")).to_contain_text("No match")
    audit(page)
    page.get_by_role("button", name="This one").dblclick()
    page.get_by_role("link", name="Search for Sen to Chihiro").click()
    page.get_by_label("Words of its title").fill("spirited")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Spirited Away")).to_be_visible()
    audit(page)
    page.get_by_role("button", name="This one").click()
    expect(page.get_by_role("link", name="3 matched")).to_have_attribute("aria-current", "page")
    audit(page)
    page.get_by_role("link", name="See my picks").click()
    expect(page.locator(".card").first).to_contain_text("The Matrix")


def test_staff_answer_a_question_and_confirm_an_import(page, width, demo, write):
    sign_in_as_admin(page, demo)
    page.goto("/admin/ratings/upload/add/")
    page.get_by_label("File:").set_input_files(write(f"user;item;grade\nu{width};toy-story;2\n"))
    page.get_by_role("button", name="Check the file").click()
    expect(page.get_by_text("Does the column 'grade' hold ratings?")).to_be_visible()
    audit(page)
    page.get_by_label("Meaning of grade").select_option("rating")
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("New users: 1. New items: 0.")).to_be_visible()
    audit(page)
    page.get_by_role("button", name="Import").dblclick()
    expect(page.get_by_role("heading", name="Done")).to_be_visible()
    audit(page)
    page.goto(f"/admin/ratings/rating/?q=u{width}")
    expect(page.get_by_role("row", name="Toy Story").locator(".field-value")).to_have_text("2.0")
