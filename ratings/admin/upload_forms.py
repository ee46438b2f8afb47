"""The forms on which staff send a file, and then check how it is read."""

from typing import Any

from django import forms
from django.http import HttpRequest

from ratings.admin.base import describe_missing
from ratings.errors import InputError
from ratings.importing.planning.layouts import Kind
from ratings.importing.planning.plans import ATTRIBUTE, list_meanings
from ratings.importing.uploads import MAX_STAFF_BYTES
from ratings.models import Scale, Upload

# A file can do what these permissions guard. Ratings create the raters and items that they name.
FOR_ITEMS = {"ratings.add_item", "ratings.change_item", "ratings.add_category"}
FOR_RATINGS = {
    "ratings.add_rating",
    "ratings.change_rating",
    "ratings.add_rater",
    "ratings.add_item",
}
NEEDED: dict[str, set[str]] = {
    Upload.Kind.ITEMS: FOR_ITEMS,
    Upload.Kind.RATINGS: FOR_RATINGS,
    Upload.Kind.DATASET: FOR_ITEMS | FOR_RATINGS,
}
ITEM_OPTIONS = ["url", "list_separator", "hide_missing", "hide_most", "replace_categories"]
RATING_OPTIONS = ["scale", "unrated", "date_order"]
UNDECIDED = "?"


class KindForm(forms.Form):
    kind = forms.ChoiceField(label="The file holds", choices=Upload.Kind.choices[:-1])

    def __init__(self, request: HttpRequest, **kwargs: Any) -> None:
        super().__init__(request.POST or None, request.FILES or None, **kwargs)
        self.request = request

    def clean_kind(self) -> str:
        kind = self.cleaned_data["kind"]
        if missing := describe_missing(self.request, NEEDED[kind]):
            raise forms.ValidationError(f"To import this, you also need permission to {missing}.")
        return kind

    def list_rights(self) -> dict[str, bool]:
        """Return the options that follow from the user's other permissions."""
        return {
            "may_set_scale": self.request.user.has_perm("ratings.change_scale"),
            "may_change_items": self.request.user.has_perm("ratings.change_item"),
        }


class UploadForm(KindForm):
    file = forms.FileField(
        max_length=255,
        help_text="CSV, Excel, JSON, Parquet or an XML product feed, also gzipped or zipped; "
        f"up to {MAX_STAFF_BYTES >> 20} MB.",
    )


class PlanForm(KindForm):
    """The options of the import commands, and a meaning for each of the file's columns."""

    scale = forms.CharField(required=False, help_text="Such as 0.5:5, if it is not the site's.")
    unrated = forms.FloatField(required=False, help_text="A number that stands for no rating.")
    date_order = forms.ChoiceField(
        required=False,
        choices={"": "Refuse ambiguous dates", "dmy": "Day first", "mdy": "Month first"},
    )
    list_separator = forms.ChoiceField(
        label="Categories are parted by",
        required=False,
        choices={"": "What the file shows", ",": "Commas", ";": "Semicolons", "|": "Bars only"},
    )
    url = forms.CharField(
        label="Addresses",
        required=False,
        help_text="Such as https://shop.example/products/{Handle}",
    )
    header = forms.NullBooleanField(
        label="The first row is",
        required=False,
        widget=forms.Select(choices=[("", "What it seems"), (True, "A header"), (False, "Data")]),
    )
    sheet = forms.CharField(required=False, help_text="Of a workbook with several.")
    encoding = forms.CharField(required=False, help_text="If it is not recognised, such as cp1250.")
    skip_invalid = forms.BooleanField(required=False, help_text="Store the good rows anyway.")
    hide_missing = forms.BooleanField(
        required=False, help_text="Hide the items that the file lacks, and show those that it has."
    )
    hide_most = forms.BooleanField(required=False, help_text="Do so even if that hides most items.")
    replace_categories = forms.BooleanField(
        required=False, help_text="Undo staff's changes to these items' categories."
    )

    def __init__(self, request: HttpRequest, upload: Upload) -> None:
        super().__init__(request, initial=upload.options | {"kind": upload.kind})
        self.upload = upload
        for name in RATING_OPTIONS if upload.kind == Upload.Kind.ITEMS else ITEM_OPTIONS:
            del self.fields[name]
        self.options = [self[name] for name in self.fields]
        self.columns = [
            (column, self._add_column(position, column))
            for position, column in enumerate(upload.plan.get("columns", []))
        ]

    def clean_scale(self) -> str:
        try:
            return self.cleaned_data["scale"] and Scale.parse(self.cleaned_data["scale"]).notation
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def list_options(self) -> dict[str, Any]:
        """Return the upload's new options. Meanings lapse if other columns are to be read."""
        data = self.cleaned_data
        options = {field.name: data[field.name] for field in self.options if field.name != "kind"}
        meanings = self.upload.options.get("meanings", {}) | {
            str(position): data[field.name]
            for position, (_, field) in enumerate(self.columns)
            if field.name in self.changed_data and data[field.name] != UNDECIDED
        }
        is_other_table = {"kind", "sheet"} & set(self.changed_data)
        return options | {"meanings": {} if is_other_table else meanings} | self.list_rights()

    def _add_column(self, position: int, column: dict[str, Any]) -> forms.BoundField:
        current = UNDECIDED if column["meaning"] is None else column["meaning"]
        names = [*list_meanings(Kind(self.upload.kind))]
        names += [ATTRIBUTE] if self.upload.kind == Upload.Kind.ITEMS else []
        choices = {"": "Not used"} | {
            name: name.replace("_", " ") for name in [*names, current] if name
        }
        if current == UNDECIDED:
            choices[UNDECIDED] = "Choose …"
        self.fields[f"column_{position}"] = forms.ChoiceField(
            choices=choices,
            required=False,
            initial=current,
            widget=forms.Select({"aria-label": f"Meaning of {column['name']}"}),
        )
        return self[f"column_{position}"]
