"""Sentence embeddings of items, kept in the database so that each text is encoded once."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import batched

import numpy as np

from ratings.importing.histories.titles import split_year
from ratings.writing.catalogue import ItemRecord
from recommender.content.terms import list_descriptive, read_description
from recommender.engine.arrays import Array
from recommender.models import Embedding

MAX_CHARACTERS = 600  # about what the model reads
BATCH_TEXTS = 500  # stored together, so that an interrupted run loses little


def to_sentence(record: ItemRecord) -> str:
    """Return what the model reads of an item, or "" if there is only its category to go by."""
    title, description = split_year(record.get("title", ""))[0], read_description(record)
    if not title and not description.strip():
        return ""
    values = [value for _, value in list_descriptive(record.get("attributes", {}))]
    parts = [title, record.get("creator", ""), *sorted(record.get("categories", ()))]
    text = ". ".join(filter(None, [*parts, description, *values]))
    return " ".join(text.lower().split())[:MAX_CHARACTERS]


def embed(texts: Sequence[str], model: str, cached: bool) -> Array:
    """Return (texts, dimensions) embeddings, with zeros for an empty text.

    The cache is for the site's whole catalogue: it forgets every other text.
    """
    from recommender.content.encoder import Encoder  # needs the `embeddings` extra

    encoder, keys = Encoder(model), {text: _to_key(model, text) for text in texts if text}
    vectors: dict[str, Array] = {}
    for batch in batched(sorted(keys, key=len), BATCH_TEXTS):  # equal lengths need no padding
        rows = Embedding.objects.in_bulk([keys[text] for text in batch]) if cached else {}
        if new := [text for text in batch if keys[text] not in rows]:
            encoded = zip(new, encoder.encode(new).astype("<f2"), strict=True)
            fresh = [Embedding(keys[text], vector.tobytes()) for text, vector in encoded]
            rows |= {row.key: row for row in fresh}
            if cached:
                Embedding.objects.bulk_create(fresh, ignore_conflicts=True)
        vectors |= {text: np.frombuffer(rows[keys[text]].vector, "<f2") for text in batch}
    if cached:
        _forget_all_but(set(keys.values()))
    blank = np.zeros_like(next(iter(vectors.values())))
    return np.array([vectors.get(text, blank) for text in texts])


def _forget_all_but(keys: set[str]) -> None:
    unused = set(Embedding.objects.values_list("key", flat=True)) - keys
    for batch in batched(unused, BATCH_TEXTS):
        Embedding.objects.filter(key__in=batch).delete()


def _to_key(model: str, text: str) -> str:
    return sha256(f"{model}\n{text}".encode()).hexdigest()
