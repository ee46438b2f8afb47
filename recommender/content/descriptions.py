"""From items' records to the arrays that the engine learns their content from."""

from collections.abc import Iterable

from django.conf import settings

from ratings.writing.catalogue import ItemRecord
from recommender.content.names import NO_VOLUME, build_names, list_creators, read_volume
from recommender.content.sentences import embed, to_sentence
from recommender.content.terms import collect_terms
from recommender.engine.content.learning import Descriptions


def describe_items(records: Iterable[tuple[int, ItemRecord]], item_count: int) -> Descriptions:
    """The records are read once and not kept, since descriptions may be long."""
    volumes, sentences = [NO_VOLUME] * item_count, [""] * item_count
    creators: list[tuple[str, ...]] = [()] * item_count

    def note(item: int, record: ItemRecord) -> tuple[int, ItemRecord]:
        title, group = record.get("title", ""), record.get("group", "")
        volumes[item] = read_volume(title, group, record.get("position"))
        creators[item] = list_creators(record.get("creator", ""))
        if settings.RECSITE_EMBEDDINGS:
            sentences[item] = to_sentence(record)
        return item, record

    terms = collect_terms(note(*pair) for pair in records)
    embeddings = embed(sentences, settings.RECSITE_EMBEDDINGS) if any(sentences) else None
    return Descriptions(terms, build_names(volumes, creators), embeddings)
