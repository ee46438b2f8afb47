"""Staff upload a file, see its plan and effect, change them, and confirm."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from ratings.importing import uploads
from ratings.models import Item, Rating, Upload, UploadChunk
from ratings.writing.catalogue import store_items
from tests.records import describe, stored

pytestmark = pytest.mark.django_db
RATINGS = "user,item,rating\nu,a,4\nv,a,2\n"
ONE_BAD = "user;item;rating;Remark\nu;a;4,5;\n@v;b;good;=fine\n"


class Review:
    """Goes through the pages as a browser would, with a worker that acts at once."""

    def __init__(self, client, run_jobs, content, kind):
        self.client, self._run_jobs = client, run_jobs
        file = SimpleUploadedFile(
            "a.csv", content.encode() if isinstance(content, str) else content
        )
        self._post("/admin/ratings/upload/add/", {"kind": kind, "file": file})

    def fill_in(self):
        fields = {field.name: field.value() for field in self.page.context["form"]}
        given = {name: value for name, value in fields.items() if value not in (None, False)}
        return given | {"check": self.page.context["check"]}

    def press(self, button, form=None, **changes):
        self._post(self.address, (form or self.fill_in()) | changes | {button: "1"})
        return self.page.text

    def _post(self, address, data):
        with self._run_jobs(execute=True):
            self.page = self.client.post(address, data)
        if self.page.status_code == 302:
            self.address = self.page.url
            self.page = self.client.get(self.address)


@pytest.fixture
def review(admin_client, django_capture_on_commit_callbacks):
    return lambda content, kind="ratings": Review(
        admin_client, django_capture_on_commit_callbacks, content, kind
    )


def test_a_file_is_only_checked_until_staff_confirm(review):
    assert "New users: 2. New items: 1." in review(RATINGS).page.text
    assert not Item.objects.exists() and Upload.objects.get().stage == "Ready to import"


def test_confirming_imports_the_file(review):
    assert "Done" in review(RATINGS).press("import")
    assert stored() == {("u", "a", 4, None), ("v", "a", 2, None)}


def test_the_check_says_what_would_be_overwritten(review):
    store_items([{"external_id": "1", "title": "Alien"}])
    assert "Changed: the title of 1." in review("item,title\n1,Aliens\n", "items").page.text


def test_a_question_names_the_forms_fields_instead_of_options(review):
    page = review("user,item,grade\nu,a,1\n").page.text
    assert "choose “rating” for it below" in page and 'name="import"' not in page


@pytest.mark.parametrize(("meaning", "value"), [("rating", 1), ("", None)])
def test_a_columns_meaning_answers_the_question(review, meaning, value):
    steps = review("user,item,grade\nu,a,1\n")
    steps.press("again", column_2=meaning)
    steps.press("import")
    assert stored() == {("u", "a", value, None)}


def test_unknown_headers_can_all_be_given_meanings(review):
    steps = review("Artikel;Kunde;Note\na;7;8\n")
    steps.press("again", column_0="item", column_1="user", column_2="rating", scale="0:10")
    steps.press("import")
    assert stored() == {("7", "a", 8, None)}


def test_a_column_can_become_an_attribute(review):
    steps = review("item,colour\na,green\n", "items")
    steps.press("again", column_1="attribute")
    steps.press("import")
    assert Item.objects.get().attributes == {"colour": "green"}


def test_a_file_sent_as_the_wrong_kind_can_be_read_as_the_right_one(review):
    store_items([{"external_id": "1", "title": "Alien"}])
    steps = review("1,1,5\n1,2,3\n", "items")
    assert "looks like ratings" in steps.page.text
    steps.press("again", kind="ratings")
    steps.press("import")
    assert describe("1") == ("Alien", []) and Rating.objects.count() == 2


def test_a_changed_plan_is_checked_before_it_is_imported(review):
    assert "Nothing was imported yet" in review(RATINGS).press("import", column_2="quantity")
    assert not Rating.objects.exists()


def test_a_page_from_before_the_latest_check_confirms_nothing(review):
    steps = review(RATINGS)
    earlier = steps.fill_in()
    steps.press("again", column_2="quantity")
    assert "checked again since" in steps.press("import", earlier) and not Rating.objects.exists()


def test_a_second_click_on_import_does_not_repeat_it(review):
    steps = review(RATINGS)
    form = steps.fill_in()
    steps.press("import", form)
    assert "2 created" in steps.press("import", form)


def test_only_its_uploader_confirms_a_file(review, django_user_model):
    steps = review(RATINGS)
    steps.client.force_login(django_user_model.objects.create_superuser("second"))
    assert "has a day to confirm" in steps.press("import") and not Rating.objects.exists()


def test_a_bad_scale_is_refused_on_the_form(review):
    assert "is not a scale" in review(RATINGS).press("again", scale="five")


def test_a_file_with_a_bad_row_cannot_be_confirmed(review):
    assert "Nothing was stored" in review(ONE_BAD).press("import") and not Rating.objects.exists()


def test_bad_rows_can_be_skipped(review):
    steps = review(ONE_BAD)
    steps.press("again", skip_invalid="on")
    steps.press("import")
    assert stored() == {("u", "a", 4.5, None)}


@pytest.fixture
def rejected(review):
    steps = review(ONE_BAD)
    return steps.client.get(f"{steps.address}?rejected").content


def test_rejected_rows_download_under_their_header_with_no_formula(rejected):
    assert rejected.decode("utf-8-sig").splitlines() == [
        '"import_problem","user","item","rating","Remark"',
        """"line 3: the rating 'good' is not a number","'@v","b","good","'=fine\"""",
    ]


def test_corrected_rows_upload_as_they_are(rejected, review):
    review(rejected.replace(b'"good"', b"3")).press("import")
    assert stored() == {("@v", "b", 3, None)}


@pytest.mark.parametrize("button", ["import", "discard"])
def test_the_file_is_not_kept_after_the_last_step(review, button):
    review(RATINGS).press(button)
    assert not UploadChunk.objects.exists()


def test_a_file_that_nobody_confirms_is_dropped_after_a_day(review):
    review(RATINGS)
    Upload.objects.update(created_at=timezone.now() - timedelta(hours=25))
    uploads.prune()
    assert not UploadChunk.objects.exists() and Upload.objects.get().stage == "Not imported"
