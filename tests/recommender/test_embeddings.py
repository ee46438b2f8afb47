"""With a real model, which is downloaded from Hugging Face."""

import shutil

import pytest

from ratings.writing.catalogue import store_items
from recommender.engine.ranking.filters import Query
from recommender.models import Embedding
from recommender.serving.lists import recommend
from recommender.training.runs import train
from tests.club import person

encoder = pytest.importorskip(
    "recommender.content.encoder", reason="the embeddings extra is not installed"
)
pytestmark = pytest.mark.django_db
MODEL = "Xenova/all-MiniLM-L6-v2"  # a fifth of the default's size
TITLES = {
    "spanner": "Adjustable wrench",
    "novel": "Victorian romance",
    "kettle": "Electric kettle",
    "puppy": "Puppy biscuits",
    "tent": "Mountain tent",
    "dog": "Dog treats",
    "blank": "",
}


@pytest.fixture(autouse=True)
def shop(settings):
    settings.RECSITE_EMBEDDINGS = MODEL
    store_items({"external_id": id_, "title": title} for id_, title in TITLES.items())


def offer_for_a_dog():
    run = train()
    assert run.status == "done", run.error
    best = recommend(person(dog=5), Query()).results[0]
    return best.item.external_id, best.source


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the model has been given."""
    texts, encode = [], encoder.Encoder.encode
    monkeypatch.setattr(
        encoder.Encoder, "encode", lambda self, batch: texts.extend(batch) or encode(self, batch)
    )
    return texts


def test_items_that_share_no_word_are_tied_by_their_meaning():
    assert offer_for_a_dog() == ("puppy", "subject")


def test_without_the_setting_no_model_is_used(settings, encoded):
    settings.RECSITE_EMBEDDINGS = ""
    assert offer_for_a_dog()[1] == "popular" and not encoded


def test_a_model_can_come_from_a_folder(settings, tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(encoder.hf_hub_download(MODEL, name), tmp_path / name)
    settings.RECSITE_EMBEDDINGS = str(tmp_path)
    assert offer_for_a_dog() == ("puppy", "subject")


def test_only_changed_text_is_encoded_again(encoded):
    train()
    encoded.clear()
    store_items([{"external_id": "tent", "title": "Family tent"}])
    store_items([{"external_id": "dog", "attributes": {"price": 3}}])
    train()
    assert encoded == ["family tent"] and Embedding.objects.count() == 6


def test_a_text_has_one_embedding_whatever_it_is_padded_to():
    model = encoder.Encoder(MODEL)
    assert model.encode(["tea", "word " * 1000])[0] == pytest.approx(
        model.encode(["tea"])[0], abs=1e-4
    )


def test_a_folder_without_a_model_fails_the_run_and_names_the_setting(settings, tmp_path):
    settings.RECSITE_EMBEDDINGS = str(tmp_path)
    assert "RECSITE_EMBEDDINGS" in train().error
