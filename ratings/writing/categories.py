"""Staff's work on categories, which is recorded so that a later item file does not undo it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from django.db.models import QuerySet

from ratings.models import Category, CategoryEdit, FormerCategory, Item, Membership
from ratings.writing.bulk import create_missing
from ratings.writing.transactions import changing, editing_items

# When categories are given for an item, staff's work may be kept, set aside or undone for good.
Edits = Literal["keep", "ignore", "undo"]


def assign(category: Category, item_ids: Iterable[int]) -> None:
    pairs = [(item_id, category.pk) for item_id in item_ids]
    with editing_items() as edited:
        _add_members(pairs)
        record_edits(pairs)
        edited.described.update(item_id for item_id, _ in pairs)


def unassign(category: Category, items: QuerySet[Item]) -> None:
    members = Membership.objects.filter(category=category, item__in=items.values("pk"))
    with editing_items() as edited:
        record_edits(members.values_list("item_id", "category_id"))
        edited.described.update(members.values_list("item_id", flat=True))
        members.delete()


def record_edits(pairs: Iterable[tuple[int, int]]) -> None:
    """Note that staff have decided whether each item is in the category that it is paired with."""
    rows = [CategoryEdit(item_id=item_id, category_id=key) for item_id, key in pairs]
    CategoryEdit.objects.bulk_create(rows, batch_size=5000, ignore_conflicts=True)


@changing()
def rename_category(category: Category, name: str) -> None:
    stored = Category.objects.filter(pk=category.pk).exclude(name=name)
    _record_former(stored, category)
    stored.update(name=name)


@changing()
def merge_categories(categories: Sequence[Category], into: Category) -> None:
    others = Category.objects.filter(pk__in=[one.pk for one in categories if one != into])
    members = Membership.objects.filter(category__in=others).values_list("item_id", flat=True)
    edited = CategoryEdit.objects.filter(category__in=others).values_list("item_id", flat=True)
    _add_members((item_id, into.pk) for item_id in members)
    record_edits((item_id, into.pk) for item_id in edited)
    FormerCategory.objects.filter(successor__in=others).update(successor=into)
    _record_former(others, into)
    others.delete()


@changing()
def delete_categories(categories: QuerySet[Category]) -> None:
    _record_former(categories, None)
    categories.delete()


def resolve_categories(
    names_by_item: Mapping[int, list[str]], edits: Edits
) -> tuple[dict[int, set[int]], int]:
    """Return each item's categories, and for how many items staff's work made a difference.

    Unknown categories are created.
    """
    names = {name for names in names_by_item.values() for name in names}
    keys: dict[str, int | None] = {}
    if edits == "keep":
        former = FormerCategory.objects.filter(name__in=names)
        keys = dict(
            former.exclude(name__in=Category.objects.values("name")).values_list(
                "name", "successor"
            )
        )
    touched = {item for item, own in names_by_item.items() if not keys.keys().isdisjoint(own)}
    names -= keys.keys()
    create_missing(Category, "name", list(names))
    keys |= Category.objects.filter(name__in=names).values_list("name", "pk")
    wanted = {
        item: {key for name in own if (key := keys[name])} for item, own in names_by_item.items()
    }
    edited = CategoryEdit.objects.filter(item__in=names_by_item)
    if edits == "undo":
        edited.delete()
    if edits == "keep" and (pairs := list(edited.values_list("item", "category"))):
        stored = set(
            Membership.objects.filter(item__in=names_by_item).values_list("item", "category")
        )
        for item, key in pairs:
            if (key in wanted[item]) != ((item, key) in stored):
                wanted[item] ^= {key}
                touched.add(item)
    return wanted, len(touched)


def _add_members(pairs: Iterable[tuple[int, int]]) -> None:
    rows = [Membership(item_id=item_id, category_id=key) for item_id, key in pairs]
    Membership.objects.bulk_create(rows, batch_size=5000, ignore_conflicts=True)


def _record_former(categories: QuerySet[Category], successor: Category | None) -> None:
    FormerCategory.objects.bulk_create(
        [FormerCategory(name=category.name, successor=successor) for category in categories],
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=["successor"],
    )
