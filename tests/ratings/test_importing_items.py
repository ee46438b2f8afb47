import pytest
from django.core.management import CommandError

from ratings.models import Item, Revision
from tests.records import describe


@pytest.mark.parametrize(
    "content",
    [
        "Product\n\nitem,title,categories\n7,Alien,Film\n",
        "Movie: the full list,,\nitem,title,categories\n7,Alien,Film\n",
        "id,movie,genres\n7,Alien,Film\n",
        "product,sku,category\nAlien,7,Film\n",
        "7,Alien,Film\n",
    ],
)
def test_a_word_like_film_is_not_always_the_id_column(manage, write, content):
    manage("import_items", write(content))
    assert Item.objects.count() == 1 and describe("7") == ("Alien", ["Film"])


@pytest.mark.parametrize(
    "content",
    [
        "A1,Dune,Book\nA2,Alien,Film\nA3,Emma,Book\n",
        "tt01,Alien,Horror\ntt02,Up,Movie\ntt03,Heat,Crime\n",
        "alien,Alien,Horror\ndune,Dune,Book\nheat,Heat,Crime\n",
        "1,Film,Movie\n2,Alien,Horror\n",
    ],
)
def test_a_category_like_book_is_not_taken_for_a_header(manage, write, content):
    manage("import_items", write(content))
    rows = [line.split(",") for line in content.splitlines()]
    assert Item.objects.count() == len(rows)
    assert all(describe(id_) == (title, [category]) for id_, title, category in rows)


@pytest.mark.parametrize("first", ["#", ""])
def test_a_column_of_row_numbers_does_not_hide_the_header(manage, write, first):
    manage("import_items", write(f"{first},Product\n1,Soap\n2,Tea\n"))
    assert set(Item.objects.values_list("external_id", flat=True)) == {"Soap", "Tea"}


def test_a_blank_on_a_later_row_does_not_show_a_hidden_item(manage, write):
    manage("import_items", write("item,category,hidden\n1,Horror,yes\n1,Sci-Fi,\n"))
    assert Item.objects.get().hidden


@pytest.fixture(params=["colour", "level1"])
def doubtful_header(request, write):
    return write(f"{request.param},size,product\nred,large,hat\n")


def test_a_first_line_that_could_be_a_header_or_an_item_is_refused(manage, doubtful_header):
    with pytest.raises(CommandError, match="--header or --no-header"):
        manage("import_items", doubtful_header)


def test_the_column_option_settles_a_doubtful_header(manage, doubtful_header):
    manage("import_items", doubtful_header, "--column=item=product")
    assert Item.objects.get().external_id == "hat"


@pytest.fixture(params=[0, 1000], ids=["adjacent", "far apart"])
def item_on_two_rows(request, write):
    others = "".join(f"other{n},,,\n" for n in range(request.param))
    return write(f"item,title,category,year\n1,Alien,Horror,1978\n{others}1,,Sci-Fi,1979\n")


def test_an_item_on_several_rows_keeps_all_that_they_say(manage, item_on_two_rows):
    assert "Items with several rows: 1." in manage("import_items", item_on_two_rows)
    assert describe("1") == ("Alien", ["Horror", "Sci-Fi"])
    assert Item.objects.get(external_id="1").year == 1979


def test_importing_an_item_on_several_rows_again_changes_nothing(manage, item_on_two_rows):
    manage("import_items", item_on_two_rows)
    revision = str(Revision.load())
    assert "0 created, 0 updated" in manage("import_items", item_on_two_rows)
    assert str(Revision.load()) == revision


def test_updating_items_uses_up_no_keys(manage, write):
    for title in "abc":
        manage("import_items", write(f"item,title\n1,{title}\n"))
    manage("import_items", write("item,title\n1,d\n2,new\n"))
    first, second = Item.objects.order_by("pk")
    assert (first.title, second.pk) == ("d", first.pk + 1)


@pytest.mark.parametrize("header", ["", "item,title,categories\n"])
def test_a_short_row_erases_nothing(manage, write, header):
    manage("import_items", write("1,Alien,Horror\n"))
    manage("import_items", write(header + "1,Aliens\n"))
    assert describe("1") == ("Aliens", ["Horror"])


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("千と千尋の神隠し", "shift_jis"), ("霸王别姬", "gb18030"), ("살인의 추억", "euc_kr")],
)
def test_east_asian_encodings_are_recognised(manage, write, title, encoding):
    manage("import_items", write(f"item,title\n1,{title}\n", encoding=encoding))
    assert describe("1") == (title, [])


LIKE_WINDOWS_1252 = [("Człowiek z żelaza", "cp1250"), ("Babam ve Oğlum", "cp1254")]


@pytest.mark.parametrize(("title", "encoding"), LIKE_WINDOWS_1252)
def test_an_encoding_that_could_be_windows_1252_is_asked_for(manage, write, title, encoding):
    with pytest.raises(CommandError, match=f"could be in {encoding} or cp1252"):
        manage("import_items", write(f"item,title\n1,{title}\n", encoding=encoding))


@pytest.mark.parametrize(("title", "encoding"), LIKE_WINDOWS_1252)
def test_the_encoding_option_settles_a_doubtful_encoding(manage, write, title, encoding):
    path = write(f"item,title\n1,{title}\n", encoding=encoding)
    manage("import_items", path, f"--encoding={encoding}")
    assert describe("1") == (title, [])


def test_a_footer_is_not_an_item(manage, write):
    with pytest.raises(CommandError, match=r"line 3: .*'1 row exported'"):
        manage("import_items", write("item,title\n1,Alien\n1 row exported\n"))


@pytest.fixture
def update(manage, write):
    """A file that hides a stored item and omits its other columns."""
    manage("import_items", write("item,title,categories,year\n1,Alien,Horror|Sci-Fi,1979\n"))
    return write("item,hidden\n1,yes\n")


def test_updating_an_item_leaves_omitted_columns(manage, update):
    assert "0 created, 1 updated" in manage("import_items", update)
    assert describe("1") == ("Alien", ["Horror", "Sci-Fi"])
    assert Item.objects.filter(year=1979, hidden=True).exists()


def test_a_repeated_update_changes_nothing(manage, update):
    manage("import_items", update)
    revision = str(Revision.load())
    assert "1 unchanged" in manage("import_items", update)
    assert str(Revision.load()) == revision


def test_an_item_cannot_link_to_a_script(manage, write):
    with pytest.raises(CommandError, match="line 2: url"):
        manage("import_items", write("item,url\n1,javascript:alert(1)\n"))


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("genre", ["Drama, Romance"], ["Drama", "Romance"]),
        ("categories", ["Drama; Romance", "Drama"], ["Drama", "Romance"]),
        ("categories", ["Drama, Romance", "Action, Drama"], ["Drama", "Romance"]),
        ("categories", ["Food, Drink & Tobacco", "Toys"], ["Food, Drink & Tobacco"]),
        ("genres", ["['Action' 'Film noir']"], ["Action", "Film noir"]),
        ("genres", ['{Action,""Film noir""}'], ["Action", "Film noir"]),
        ("genres", ["Rock, Paper", "Rock|Pop"], ["Rock, Paper"]),
        ("genres", ["['Drama', 'Sword, Sandal']"], ["Drama", "Sword, Sandal"]),
        ("genres", ['[{""id"": 18, ""name"": ""Drama""}]'], ["Drama"]),
    ],
)
def test_lists_of_categories_as_people_write_them(manage, write, header, cells, expected):
    rows = "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    manage("import_items", write(f"item,{header}\n{rows}"))
    assert describe("0")[1] == expected


def test_the_list_separator_can_keep_commas_in_names(manage, write):
    manage("import_items", write('item,genre\n1,"Sword, Sandal"\n'), "--list-separator=|")
    assert describe("1")[1] == ["Sword, Sandal"]


def test_a_long_list_of_authors_is_shortened_to_whole_names(manage, write):
    names = ", ".join(["Ida Lund"] * 100)
    assert "creator was shortened" in manage("import_items", write(f'item,authors\n1,"{names}"\n'))
    assert Item.objects.get().creator == ", ".join(["Ida Lund"] * 50)


@pytest.mark.parametrize(
    "cell", ["year,c. 1900", "image,cover.jpg", "url,/p/1", "price,on request"]
)
def test_a_bad_optional_cell_is_left_out_with_a_note(manage, write, cell):
    header, text = cell.split(",")
    report = manage("import_items", write(f"item,title,{header}\n1,Alien,{text}\n"))
    assert "was left out: 1, such as item '1'" in report and describe("1")[0] == "Alien"


def test_an_isbn_adds_to_the_aliases_that_an_item_has(manage, write):
    manage("import_items", write("item,aliases\n1,goodreads:5\n"))
    manage("import_items", write("item,isbn\n1,0-306-40615-2\n"))
    assert set(map(str, Item.objects.get().aliases.all())) == {"goodreads:5", "isbn:0306406152"}


@pytest.mark.parametrize(
    "header",
    [
        "ID,Type,Name,Published,Genres",
        "id,handle,title,x,category",
        "id,link,title,availability,category",
    ],
)
def test_a_plain_catalogue_is_not_taken_for_a_shops_export(manage, write, header):
    manage("import_items", write(f"{header}\n1,https://x.example,Dune,1965,SF\n"))
    assert describe("1") == ("Dune", ["SF"]) and not Item.objects.get().hidden


def test_quotes_may_be_escaped_with_a_backslash(manage, write):
    manage("import_items", write('"id";"title"\n"1";"The \\"X\\" Men"\n'))
    assert describe("1") == ('The "X" Men', [])


def test_addresses_can_be_made_from_a_column(manage, write):
    manage("import_items", write("item,slug\n1,a b/c\n"), "--url=https://x.example/p/{Slug}")
    assert Item.objects.get().url == "https://x.example/p/a%20b%2Fc"
