"""From items' records to the arrays that the engine learns their content from."""

from collections.abc import Iterable

from django.conf import settings

from ratings.models import Item
from ratings.writing.catalogue import ItemRecord
from recommender.content.names import NO_VOLUME, build_names, list_creators, read_volume
from recommender.content.records import read_records
from recommender.content.sentences import embed, to_sentence
from recommender.content.terms import collect_terms
from recommender.engine.content.learning import Descriptions
from recommender.engine.data.catalogue import ItemIndex


def describe_catalogue(index: ItemIndex) -> Descriptions:
    return describe_items(read_records(Item.objects.all(), index), len(index), cached=True)


def describe_items(
    records: Iterable[tuple[int, ItemRecord]], item_count: int, cached: bool = False
) -> Descriptions:
    """The records are read once and not kept, since descriptions may be long."""
    volumes, sentences = [NO_VOLUME] * item_count, [""] * item_count
    creators: list[tuple[str, ...]] = [()] * item_count
    model = settings.RECSITE_EMBEDDINGS

    def note(item: int, record: ItemRecord) -> tuple[int, ItemRecord]:
        title, group = record.get("title", ""), record.get("group", "")
        volumes[item] = read_volume(title, group, record.get("position"))
        creators[item] = list_creators(record.get("creator", ""))
        sentences[item] = to_sentence(record) if model else ""
        return item, record

    terms = collect_terms(note(*pair) for pair in records)
    embeddings = embed(sentences, model, cached) if any(sentences) else None
    return Descriptions(terms, build_names(volumes, creators), embeddings)
