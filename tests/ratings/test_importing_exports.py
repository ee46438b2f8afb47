"""Other services' exports, made up after their documented layouts, and read with no options."""

import json

import pytest

from ratings.models import Item, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from tests.records import describe, stored, stored_events

NEW_YEAR = 1_704_067_200


def read(*fields):
    rows = Item.objects.values_list("external_id", *fields)
    return {id_: values[0] if len(values) == 1 else tuple(values) for id_, *values in rows}


def list_aliases(id_):
    return sorted(Item.objects.get(external_id=id_).aliases.values_list("name", flat=True))


SHOPIFY_HEADERS = {
    "older": "Handle,Title,Body (HTML),Vendor,Product Category,Type,Tags,Published,Option1 Name,"
    "Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Variant Barcode,Image Src,"
    "Variant Image,Status",
    "newer": "URL handle,Title,Description,Vendor,Product category,Type,Tags,"
    "Published on online store,Option1 name,Option1 value,SKU,Inventory quantity,Price,Barcode,"
    "Product image URL,Variant image URL,Status",
}
SHOPIFY_PRODUCTS = """
mug,Mug,<p>Tall &amp; thin</p><p>China</p>,Acme,,"Cups, Mugs","a, b",TRUE,Colour,Red,'001,4,9.50,,https://x.example/1.jpg,,active
mug,,,,,,,,,Blue,,0,10.00,,https://x.example/2.jpg,,
mug,,,,,,,,,Gold,003,1,20.00,,,https://x.example/gold.jpg,
mug,,,,,,,,,,,,,,https://x.example/3.jpg,,
atlas,Atlas,,Acme,Media > Books,,,TRUE,Title,Default Title,,,30.00,'9780306406157,,,draft
"""


@pytest.fixture(params=SHOPIFY_HEADERS)
def shopify(request, manage, write):
    manage("import_items", write(SHOPIFY_HEADERS[request.param] + SHOPIFY_PRODUCTS))


def test_shopify_variants_are_items_of_one_group(shopify):
    assert read("title", "group", "hidden") == {
        "001": ("Mug - Red", "mug", False),
        "mug/Blue": ("Mug - Blue", "mug", False),
        "003": ("Mug - Gold", "mug", False),
        "atlas": ("Atlas", "", True),
    }


def test_a_shopify_variant_has_its_products_details(shopify):
    assert read("creator", "description", "attributes")["mug/Blue"] == (
        "Acme",
        "Tall & thin\nChina",
        {"tags": ["a", "b"], "colour": "Blue", "price": 10, "stock": 0, "in_stock": False},
    )
    assert describe("mug/Blue")[1] == ["Cups, Mugs"]


def test_a_shopify_variant_has_its_own_image_or_else_the_first(shopify):
    images = read("image_url")
    assert [images[id_][18:] for id_ in ("mug/Blue", "003")] == ["1.jpg", "gold.jpg"]


def test_a_variant_that_is_untracked_or_sold_anyway_is_in_stock(manage, write):
    inventory = ",".join(f"Variant Inventory {name}" for name in ("Tracker", "Policy", "Qty"))
    header = f"Handle,Title,Vendor,{inventory}"
    rows = "a,A,,,deny,0\nb,B,,shopify,continue,-2\nc,C,,shopify,deny,0\nd,D,,shopify,deny,10\n"
    manage("import_items", write(f"{header}\n{rows}"))
    assert [id_ for id_, values in read("attributes").items() if not values["in_stock"]] == ["c"]


def test_a_barcode_that_is_an_isbn_becomes_an_alias(shopify):
    assert list_aliases("atlas") == ["isbn:9780306406157"]


def test_a_rejected_variant_takes_its_products_details_along(manage, write, tmp_path):
    content = "Handle,Title,Option1 Value,Variant SKU\nmug,Mug,Red,1\nmug,,Blue," + "2" * 201 + "\n"
    manage("import_items", write(content), "--skip-invalid", "--rejected", tmp_path / "bad.csv")
    manage("import_items", write((tmp_path / "bad.csv").read_text().replace("2" * 201, "2")))
    assert read("title") == {"1": "Mug - Red", "2": "Mug - Blue"}


ORDERS = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Total
#1,Pat@example.com,paid,2023-12-31 19:00:00 -0500,2,Mug - Red,9.50,001,,29
#1,,,,1,Mug - Blue,10.00,,,
#2,pat@example.com,refunded,2024-01-02 00:00:00 +0000,1,Tray,5.00,tray,,5
#2,pat@example.com,,2024-01-02 00:00:00 +0000,2,Mug - Red,9.50,001,,
#3,,pending,2024-01-03 00:00:00 +0000,1,Tray,5.00,tray,2024-01-04 00:00:00 +0000,5
"""  # noqa: E501


@pytest.fixture
def orders(manage, write):
    store_items(
        [
            {"external_id": "mug/Blue", "title": "Mug - Blue"},
            {"external_id": "001", "title": "Ours"},
        ]
    )
    manage("import_ratings", write(ORDERS))


def test_a_shopify_line_with_no_sku_is_the_item_of_its_name_in_its_order(orders):
    assert (
        EventRow("pat@example.com", "mug/Blue", "purchase", NEW_YEAR, "#1", 1, 10)
        in stored_events()
    )


def test_a_refunded_order_is_no_like_and_undoes_no_other(orders):
    assert {(item, time) for _, item, _, time in stored()} == {
        ("001", NEW_YEAR),
        ("mug/Blue", NEW_YEAR),
    }


def test_a_guests_cancelled_order_is_returned(orders):
    assert [event.type for event in stored_events() if not event.user] == ["purchase", "return"]


def test_orders_give_titles_only_to_items_that_have_none(orders):
    assert read("title") == {"001": "Ours", "mug/Blue": "Mug - Blue", "tray": "Tray"}


def test_a_librarys_returned_loan_is_not_a_refund(manage, write):
    manage("import_ratings", write("member,book,status\nu,Emma,returned\n"))
    assert stored() == {("u", "Emma", None, None)}


WOOCOMMERCE = r"""ID,Type,SKU,Name,Published,Visibility in catalog,Description,In stock?,Stock,Sale price,Regular price,Categories,Images,Parent,Position,Attribute 1 name,Attribute 1 value(s)
9,variation,,Cap - S,1,visible,,0,parent,"8,50",10,,,id:10,1,Size,S
10,variable,,Cap,1,visible,Warm\nand soft,1,7,,,"Wear > Hats\, Caps, Gifts &amp; More","https://x.example/1.jpg, https://x.example/2.jpg",,0,Size,"S, M"
11,variable,scarf,Scarf,'-1,visible,,1,,,,Wear,,,0,,
12,"variation, virtual",scarf-l,Scarf - L,1,visible,,1,2,,12,,https://x.example/l.jpg,scarf,2,,
13,simple,pin,Pin,1,hidden,,1,,,1,Wear,,,0,,
"""  # noqa: E501


@pytest.fixture
def woocommerce(manage, write):
    manage("import_items", write(WOOCOMMERCE, encoding="utf-8-sig"))


def test_woocommerce_variations_join_and_hide_with_their_parents(woocommerce):
    assert read("group", "hidden", "position") == {
        "9": ("10", False, None),
        "10": ("10", False, None),
        "scarf": ("scarf", True, None),
        "scarf-l": ("scarf", True, None),
        "pin": ("", True, None),
    }


def test_a_woocommerce_variation_has_its_parents_details(woocommerce):
    assert describe("9") == ("Cap - S", ["Gifts & More", "Wear > Hats, Caps"])
    assert read("description", "image_url", "attributes")["9"] == (
        "Warm\nand soft",
        "https://x.example/1.jpg",
        {"price": 10, "sale_price": 8.5, "stock": 7, "in_stock": False, "size": ["S"]},
    )


FIELDS = {
    "id": "t1",
    "title": "Teapot",
    "link": "https://x.example/t1",
    "image_link": "https://x.example/t1.jpg",
    "availability": "out of stock",
    "price": "1299.00 SEK",
    "item_group_id": "pots",
    "google_product_category": "Food, Beverages > Tea",
    "size": "38",
}
ELEMENTS = "".join(
    f"<g:{name}>{text.replace('>', '&gt;')}</g:{name}>" for name, text in FIELDS.items()
)
ELEMENTS += "<g:shipping><g:price>5 SEK</g:price></g:shipping>"
GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
FEEDS = {
    "tabs": "\t".join(FIELDS).replace("_", " ") + "\n" + "\t".join(FIELDS.values()) + "\n",
    "rss": f"<rss {GOOGLE}><channel><title>Shop</title><item>{ELEMENTS}</item></channel></rss>",
    "atom": f'<?xml version="1.0"?>\n<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}>'
    f"<entry>{ELEMENTS}<id>tag:x,1</id></entry></feed>",
}


@pytest.mark.parametrize("form", FEEDS)
def test_a_google_merchant_feed(manage, write, form):
    manage("import_items", write(FEEDS[form]))
    assert describe("t1") == ("Teapot", ["Food, Beverages > Tea"])
    assert read("group", "image_url", "attributes") == {
        "t1": ("pots", FIELDS["image_link"], {"price": 1299, "in_stock": False, "size": "38"})
    }


USER, ASIN = "A1BCDEFGH23456", "B000ABC123"
REVIEW = {
    "rating": 2.0,
    "title": "Meh",
    "asin": "B000VARIANT",
    "parent_asin": ASIN,
    "user_id": USER,
}
AMAZON = {
    "2014": json.dumps(
        {"reviewerID": USER, "asin": ASIN, "overall": 2.0, "unixReviewTime": NEW_YEAR}
    ),
    "2014, only ratings": f"{USER},{ASIN},2.0,{NEW_YEAR}\n",
    "2018, only ratings": f"{ASIN},{USER},2.0,{NEW_YEAR}\n",
    "2023": json.dumps(REVIEW | {"timestamp": NEW_YEAR * 1000, "verified_purchase": True}),
}


@pytest.mark.parametrize("year", AMAZON)
def test_amazons_reviews(manage, write, year):
    manage("import_ratings", write(AMAZON[year]))
    assert (stored(), read("title")) == ({(USER, ASIN, 2, NEW_YEAR)}, {ASIN: ""})


IMAGE = "https://x.example/l.jpg"
PRODUCTS = {
    "2014": repr(
        {
            "asin": ASIN,
            "title": "Q &amp; A",
            "price": 5.5,
            "imUrl": IMAGE,
            "categories": [["Toys, Games"]],
        }
    ),
    "2018": json.dumps(
        {
            "asin": ASIN,
            "title": "Q &amp; A",
            "price": "$5.50",
            "imageURL": [IMAGE],
            "category": ["Toys, Games"],
        }
    ),
    "2023": json.dumps(
        {
            "parent_asin": ASIN,
            "title": "Q & A",
            "price": 5.5,
            "categories": [],
            "main_category": "Toys, Games",
            "images": [{"thumb": "https://x.example/t.jpg", "large": IMAGE}],
        }
    ),
}


@pytest.mark.parametrize("year", PRODUCTS)
def test_amazons_products(manage, write, year):
    manage("import_items", write(PRODUCTS[year]))
    assert describe(ASIN) == ("Q & A", ["Toys, Games"])
    assert read("image_url", "attributes") == {ASIN: (IMAGE, {"price": 5.5})}


def test_recboles_items(manage, write):
    header = "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
    manage("import_items", write(f"{header}1\tLow Tide\t1995\tDrama Comedy\n2\tX\tunkonwn\t\n"))
    assert (describe("1"), read("year")) == (
        ("Low Tide", ["Comedy", "Drama"]),
        {"1": 1995, "2": None},
    )


def test_recboles_ratings(manage, write):
    header = "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    manage("import_ratings", write(f"{header}7\t1\t3\t{NEW_YEAR}\n"))
    assert stored() == {("7", "1", 3, NEW_YEAR)}


@pytest.mark.parametrize(
    ("command", "name"), [("import_dataset", ""), ("import_ratings", "ratings.dat")]
)
def test_movielens_10m_has_half_stars(manage, write, tmp_path, command, name):
    write("1::Low Tide (1995)::Drama\n", "movies.dat")
    write(f"7::1::3.5::{NEW_YEAR}\n", "ratings.dat")
    manage(command, tmp_path / name)
    assert (Scale.load().notation, stored()) == ("0.5:5:0.5", {("7", "1", 3.5, NEW_YEAR)})


@pytest.mark.parametrize("command", ["import_ratings", "import_items"])
def test_a_remark_in_online_retails_orders_is_not_a_title(manage, write, command):
    rows = "1,A,LANTERN,6,2.5,7\n2,A,LANTERN,1,2.5,\n3,A,damaged,-9,0,\n"
    manage(command, write(f"InvoiceNo,StockCode,Description,Quantity,UnitPrice,CustomerID\n{rows}"))
    assert read("title") == {"A": "LANTERN"}


@pytest.mark.parametrize("ids", ["book_id,goodreads_book_id", "id,book_id"])
def test_goodbooks_isbns_get_their_zeros_back(manage, write, ids):
    header = f"{ids},best_book_id,work_id,isbn,isbn13,authors,original_publication_year,title\n"
    manage(
        "import_items", write(f"{header}1,55,55,9,306406152,9.78030640616e+12,Lund,-720.0,Odes\n")
    )
    assert (read("year"), list_aliases("1")) == ({"1": -720}, ["goodreads:55", "isbn:0306406152"])
