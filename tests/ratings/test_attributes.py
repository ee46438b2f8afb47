"""Items' attributes, groups and positions in files."""

import pytest
from django.core.management import CommandError

from ratings.models import Item


def read_attributes():
    return dict(Item.objects.values_list("external_id", "attributes"))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12", 12),
        ("12.50", 12.5),
        ('"12,5"', 12.5),
        ('"£1,299.00"', 1299),
        ('"1\u00a0299,99"', 1299.99),
        ("12.50 USD", 12.5),
        ("-£5.00", -5),
        (".5", 0.5),
        ("0", 0),
        ("TRUE", True),
        ("false", False),
        (" green ", "green"),
        ("gift | kitchen", ["gift", "kitchen"]),
        ("007", "007"),
        ("12E3", "12E3"),
        ("USB 3", "USB 3"),
        ("1.2.3", "1.2.3"),
        ("12345678901234567890", "12345678901234567890"),
    ],
)
def test_a_cell_becomes_the_kind_of_value_that_it_looks_like(manage, write, cell, value):
    manage("import_items", write(f"item,Size\na,{cell}\n"), "--attribute=size")
    assert repr(read_attributes()) == repr({"a": {"size": value}})


def test_a_file_changes_only_the_attributes_that_it_names(manage, write):
    options = ["--attribute=price", "--attribute=colour"]
    manage("import_items", write("item,price,colour\na,1,red\nb,2,blue\n"), *options)
    manage("import_items", write("item,price\na,5\nb,N/A\n"), options[0])
    assert read_attributes() == {"a": {"price": 5, "colour": "red"}, "b": {"colour": "blue"}}


def test_a_blank_on_a_later_row_leaves_an_attribute_and_a_position(manage, write):
    manage("import_items", write("item,stock,position\na,3,1\na,0,0\na,,\n"), "--attribute=stock")
    assert Item.objects.values_list("attributes", "position").get() == ({"stock": 0}, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,cost\na,1\n", "no column headed 'price'"),
        ("item,Price,PRICE\na,1,2\n", "several columns headed 'price'"),
        ('item,price\na,"1,299"\n', "could mark thousands or decimals"),
        ("item,price,attributes\na,1,red\n", "not a JSON object"),
        ('item,price,attributes\na,1,"{""x"": {}}"\n', "'x' must be a number"),
        ("item,price,position\na,1,first\n", "position 'first' is not a number"),
    ],
)
def test_a_bad_file_names_its_cause(manage, write, content, cause):
    with pytest.raises(CommandError, match=cause):
        manage("import_items", write(content), "--attribute=price")
    assert not Item.objects.exists()


def test_an_export_brings_them_back_exactly(manage, tmp_path):
    attributes = {"code": "12", "n": 1.5, "new": True, "tags": ["a|b", "é"], "none": []}
    Item.objects.create(external_id="a", group="Saga", position=2.5, attributes=attributes)
    manage("export_items", "--output", tmp_path / "items.csv")
    Item.objects.all().delete()
    manage("import_items", tmp_path / "items.csv")
    assert Item.objects.values_list("group", "position", "attributes").get() == (
        "Saga",
        2.5,
        attributes,
    )
