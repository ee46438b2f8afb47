"""Importing the item file again: what staff did stays, and what the file lacks can be hidden."""

import pytest
from django.core.management import CommandError

from ratings.models import Category, Item, Revision
from ratings.writing import categories
from tests.records import describe

FEED = "item,title,categories\na,Alien,Horror|SF\nb,Brazil,SF\nc,Carrie,Horror\n"


def category(name):
    return Category.objects.get_or_create(name=name)[0]


def items(*ids):
    return Item.objects.filter(external_id__in=ids)


def list_hidden():
    return sorted(Item.objects.filter(hidden=True).values_list("external_id", flat=True))


@pytest.fixture
def refresh(manage, write):
    def run(content=FEED, *options):
        return manage("import_items", write(content), *options)

    run()
    return run


WORK = {
    "rename": lambda: categories.rename_category(category("SF"), "Science fiction"),
    "merge": lambda: categories.merge_categories([category("SF")], into=category("Horror")),
    "delete": lambda: categories.delete_categories(Category.objects.filter(name="SF")),
    "add": lambda: categories.assign(category("Picks"), [items("a").get().pk]),
    "remove": lambda: categories.unassign(category("SF"), items("a")),
}


@pytest.mark.parametrize("first", WORK)
@pytest.mark.parametrize("second", ["add", "remove"])
def test_the_same_file_changes_nothing_after_staffs_work(refresh, first, second):
    WORK[second]()
    WORK[first]()
    revision = str(Revision.load())
    assert "3 unchanged" in refresh() and str(Revision.load()) == revision


@pytest.mark.parametrize("work", WORK)
def test_replacing_categories_undoes_staffs_work(refresh, work):
    WORK[work]()
    refresh(FEED, "--replace-categories")
    refresh()
    assert describe("a")[1] == ["Horror", "SF"]


def test_a_new_item_follows_a_rename_and_a_merge(refresh):
    WORK["rename"]()
    categories.merge_categories([category("Science fiction")], into=category("Speculative"))
    refresh("item,categories\nd,SF\n")
    assert describe("d")[1] == ["Speculative"]


def test_the_files_own_changes_still_apply(refresh):
    WORK["add"]()
    refresh("item,categories\na,Thriller\n")
    assert describe("a")[1] == ["Picks", "Thriller"]


def test_a_rename_in_the_admin_survives(refresh, admin_client):
    admin_client.post(f"/admin/ratings/category/{category('SF').pk}/change/", {"name": "Space"})
    refresh()
    assert describe("b")[1] == ["Space"]


def test_an_edit_on_an_items_page_in_the_admin_survives(refresh, admin_client):
    form = {"external_id": "b", "title": "Brazil", "categories": [category("Horror").pk]}
    form |= {"aliases-TOTAL_FORMS": 0, "aliases-INITIAL_FORMS": 0}
    admin_client.post(f"/admin/ratings/item/{items('b').get().pk}/change/", form)
    refresh()
    assert describe("b")[1] == ["Horror"]


def test_items_that_a_feed_lacks_are_hidden(refresh):
    assert "lacks them: 1." in refresh("item\na\nb\n", "--hide-missing")
    assert list_hidden() == ["c"]


def test_an_item_that_returns_to_the_feed_is_shown_again(refresh):
    refresh("item\na\nb\n", "--hide-missing")
    refresh(FEED, "--hide-missing")
    assert list_hidden() == []


def test_a_feed_that_would_hide_most_items_stores_nothing(refresh):
    with pytest.raises(CommandError, match=r"lacks 2 of the 3 .* --hide-most"):
        refresh("item,title\na,Changed\n", "--hide-missing")
    assert (list_hidden(), describe("a")[0]) == ([], "Alien")


def test_most_items_can_be_hidden_on_purpose(refresh):
    refresh("item\na\n", "--hide-most")
    assert list_hidden() == ["b", "c"]


@pytest.mark.parametrize("option", ["--skip-invalid", "--dry-run"])
def test_a_rejected_row_or_a_dry_run_hides_nothing(refresh, option):
    last = "c,perhaps\n" if option == "--skip-invalid" else ""
    refresh(f"item,hidden\na,\nb,\n{last}", "--hide-missing", option)
    assert list_hidden() == []


def test_a_rejected_row_whose_id_is_unclear_spares_every_item(refresh):
    refresh("title,item\nAlien,a\nBrazil,b\nCarrie, 1976,c\n", "--hide-missing", "--skip-invalid")
    assert list_hidden() == []
