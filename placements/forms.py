from typing import Any

from django import forms

from placements.models import Kind
from placements.serving import Showing
from ratings.errors import InputError
from ratings.models import Item
from recommender.serving.lists import Recommendation
from recommender.serving.people import Person
from recommender.serving.rules import build_query, read_rules

ABOUT_ITEMS = (Kind.SIMILAR, Kind.TOGETHER)


def find_fault(rules: str) -> str:
    """Return what is wrong with these rules in today's catalogue, or ""."""
    try:
        build_query(read_rules(rules))
    except InputError as error:
        return str(error)
    return ""


class PlacementForm(forms.ModelForm):
    def clean(self) -> Any:
        data = self.cleaned_data
        for name in ("rules", "held_back_rules"):
            if fault := find_fault(data.get(name, "")):
                self.add_error(name, fault)
        kind, other_kind = data.get("kind", self.instance.kind), data.get("held_back_kind")
        if data.get("held_back_percent") and other_kind in ABOUT_ITEMS and kind not in ABOUT_ITEMS:
            self.add_error("held_back_kind", "This needs an item, which the usual list does not.")
        return super().clean()


class PreviewForm(forms.Form):
    user = forms.CharField(required=False, strip=False, max_length=200, label="User’s id")
    item = forms.ModelChoiceField(
        Item.objects.all(),
        to_field_name="external_id",
        required=False,
        label="Item’s id",
        widget=forms.TextInput,
        error_messages={"invalid_choice": "There is no item with that id."},
    )

    def list_results(self, showing: Showing) -> list[Recommendation]:
        """Return what the user would get. Nothing is recorded."""
        user, item = self.cleaned_data["user"], self.cleaned_data["item"]
        query = build_query(showing.options)
        return showing.rank([item.pk] if item else [], Person.find(user), query).results
