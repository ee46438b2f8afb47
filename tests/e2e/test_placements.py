import re

import pytest
from playwright.sync_api import expect

from tests.e2e.steps import audit, sign_in_as_admin, sign_up
from tests.sites import wait_for


@pytest.fixture(params=[1280, 390])
def staff(open_page, demo, request):
    page = open_page(viewport={"width": request.param, "height": 900})
    sign_in_as_admin(page, demo)
    return page


def test_the_demo_shows_a_month_of_traffic_and_two_experiments(staff):
    expect(staff.get_by_text("The usual list is better.")).to_be_visible()
    expect(staff.get_by_text("Too early to tell.")).to_be_visible()
    audit(staff)
    staff.get_by_role("link", name="film page (simulated)").click()
    expect(staff.get_by_text("95% interval")).to_be_visible()
    audit(staff)
    with staff.expect_download() as download:
        staff.get_by_role("link", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) > 30


def test_staff_make_a_placement_and_preview_it(staff):
    staff.goto("/admin/placements/placement/add/")
    staff.get_by_label("Name").fill(f"strip {staff.viewport_size['width']}")
    staff.get_by_label("Rules:", exact=True).fill("limit=3\nwhere=year<195O")
    staff.get_by_role("button", name="Save and continue").click()
    expect(staff.get_by_text("needs a number")).to_be_visible()
    audit(staff)
    staff.get_by_label("Rules:", exact=True).fill("limit=3\nwhere=year<1950")
    staff.get_by_role("button", name="Save and continue").click()
    staff.get_by_role("link", name="Preview").click()
    expect(staff.locator(".pair li")).to_have_count(3)
    audit(staff)


def test_a_members_click_on_a_shelf_is_counted(open_page, demo):
    member, staff = open_page(), open_page()
    sign_up(member, "clicker")
    member.goto("/browse/")
    member.locator(".card").first.get_by_label("5 out of 5").click()
    expect(member.locator(".toast")).to_be_visible()
    member.goto("/")
    member.locator(".card a").first.click()
    sign_in_as_admin(staff, demo)
    staff.goto("/admin/placements/placement/")
    staff.get_by_role("row", name="top picks").get_by_role("link", name="Results").click()
    wait_for(lambda: staff.reload() and not staff.get_by_text("Click rate 0.0%").count())
    expect(staff.locator("figcaption").nth(1)).to_have_text(re.compile(r"Click rate [1-9]"))
