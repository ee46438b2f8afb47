"""Steps that several journeys take."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.club import PASSWORD


def audit(page):
    expect(page.locator(".htmx-request")).to_have_count(0)
    for region in page.locator(".live").all():  # which is dimmed while it loads
        expect(region).to_have_css("opacity", "1")
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["html"][:200] for node in v["nodes"][:3]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def sign_up(page, name):
    page.goto("/accounts/sign-up/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password:", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Sign up").click()


def sign_in_as_admin(page, demo):
    page.goto("/admin/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(re.search(r"the password (\S+)", demo.log.read_text())[1])
    page.get_by_role("button", name="Log in").click()
