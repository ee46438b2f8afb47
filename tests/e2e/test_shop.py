"""Follow docs/shop.md, with its own commands and snippets, from a page on another origin."""

import hmac
import re
import shlex
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.e2e.steps import audit
from tests.sites import Site, wait_for

GUIDE = (Path(__file__).parents[2] / "docs/shop.md").read_text()
STRIP, PERSONAL = re.findall(r"```html\n(.*?)```", GUIDE, re.S)
TITLES = {"pot": "Teapot", "strainer": "Strainer <img src=x onerror=alert(1)>", "cosy": "Tea cosy"}
TITLES |= {"saw": "Saw", "nails": "Nails", "glue": "Wood glue"}
ORDERS = [["pot", "strainer", "cosy"], ["saw", "nails", "glue"]]


def write_exports(folder):
    products = "".join(f"{id_},{title},{id_.upper()},5,12.50\n" for id_, title in TITLES.items())
    header = "Handle,Title,Variant SKU,Variant Inventory Qty,Variant Price\n"
    (folder / "products_export.csv").write_text(header + products)
    lines = "".join(
        f"#{n},c{n}@example.com,2024-03-{n + 1:02} 10:00:00 -0500,1,{id_.upper()}\n"
        for n in range(20)
        for id_ in ORDERS[n % 2]
    )
    header = "Name,Email,Created at,Lineitem quantity,Lineitem sku\n"
    (folder / "orders_export.csv").write_text(header + lines)


@pytest.fixture(scope="module")
def shop(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site, origin = Site(folder), f"http://localhost:{server.server_port}"
        write_exports(folder)
        site.manage("migrate")
        for line in re.search(r"```sh\n(.*?)```", GUIDE, re.S)[1].splitlines():
            done = site.manage(*shlex.split(line.replace("https://shop.example", origin))[2:])
        site.key = site.manage("create_api_key", "server").stdout.strip()
        site.run("web")
        key, secret = done.stdout.split()
        yield SimpleNamespace(site=site, origin=origin, key=key, secret=secret)
        site.close()
        server.shutdown()


@pytest.fixture
def visit(browser, shop):
    """Write a page of the shop from a snippet, and open it in one visitor's browser."""
    context = browser.new_context(viewport={"width": 360, "height": 700})
    page = context.new_page()

    def open_page(snippet, **values):
        html = snippet if "<script" in snippet else STRIP.splitlines()[0] + snippet
        values |= {
            "PUBLIC_KEY": shop.key,
            "https://recs.example": f"http://127.0.0.1:{shop.site.port}",
        }
        for name, value in values.items():
            html = html.replace(name, value)
        path = shop.site.folder / f"{time.time_ns()}.html"
        main = f'<main style="display: grid">{html}</main>'
        path.write_text(f'<!doctype html><html lang="en"><title>Shop</title>{main}')
        page.goto(f"{shop.origin}/{path.name}")
        return page

    yield open_page
    context.close()


def test_the_strip_shows_what_is_bought_together_with_titles_as_text(visit):
    page = visit(STRIP, SKU="POT")
    expect(page.get_by_role("heading", name="Often bought together")).to_be_visible()
    titles = page.locator("[part=title]").all_text_contents()
    assert len(titles) == 4 and set(titles[:2]) == {TITLES["strainer"], TITLES["cosy"]}
    expect(page.get_by_role("link").first).to_contain_text("£12.50")
    audit(page)


def test_a_click_leads_to_the_product_and_is_reported(visit, shop):
    page = visit(STRIP, SKU="SAW")
    page.get_by_role("link", name="Nails").press("Enter")
    expect(page).to_have_url(f"{shop.origin}/products/nails")
    (click,) = wait_for(lambda: shop.site.api("events/?item=NAILS&type=view")["results"])
    assert click["list"] == "together" and click["user"].startswith("visitor-")


def test_an_item_that_sells_out_leaves_the_next_strip(visit, shop):
    shop.site.api("items/", {"id": "GLUE", "attributes": {"in_stock": False}})
    page = visit(STRIP, SKU="SAW")
    expect(page.get_by_role("link").first).to_contain_text("Nails")
    expect(page.get_by_role("link", name="Wood glue")).to_have_count(0)


def test_a_visitors_view_follows_them_when_they_sign_in(visit, shop):
    expect(visit(STRIP, SKU="SAW").get_by_role("link").first).to_be_visible()
    user = "new+1@example.com"
    names = {"time": time, "hmac": hmac, "secret": shop.secret, "user": user}
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.S)[1], names)
    page = visit(PERSONAL, EMAIL=user, SIGNATURE=names["signature"])
    expect(page.get_by_role("link").first).to_have_text(re.compile("Saw|Nails|Wood glue"))
    assert shop.site.api("events/?user=new%2B1@example.com")["results"][0]["item"] == "SAW"


def test_a_forged_customer_gets_no_list(visit):
    page = visit("")
    with page.expect_console_message(lambda message: "Recsite-Signature" in message.text):
        visit(PERSONAL, EMAIL="c0@example.com", SIGNATURE="1.00")
    expect(page.get_by_role("heading")).to_be_hidden()


def test_an_anonymous_list_stores_nothing_in_the_browser(visit):
    page = visit(STRIP.replace("<recsite-list", "<recsite-list anonymous"), SKU="POT")
    expect(page.get_by_role("link").first).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_a_click_in_a_placement_names_its_list(visit, shop):
    shop.site.manage("shell", "-c", "Placement.objects.create(name='a strip', kind='together')")
    page = visit('<recsite-list key="PUBLIC_KEY" placement="a strip" item="POT"></recsite-list>')
    page.get_by_role("link", name="Tea cosy").click()
    (click,) = wait_for(lambda: shop.site.api("events/?item=COSY&type=view")["results"])
    wait_for(lambda: shop.site.sql("SELECT id FROM placements_servedlist") == [(click["list"],)])
