"""The steps of a run. Each does one part of the engine's `ModelFitter`, and stores its result."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import batched, count
from typing import Any

import numpy as np
from django.conf import settings
from django.utils import timezone

from ratings.jobs.attempts import SupersededError, finishing
from ratings.jobs.models import Status
from ratings.models import Category, Item, Revision, Scale
from recommender import storage
from recommender.content.descriptions import describe_catalogue
from recommender.engine.arrays import Array
from recommender.engine.blend import Blend
from recommender.engine.companions import learn_companions
from recommender.engine.content.learning import Content, learn_content
from recommender.engine.content.similarity import Similarity
from recommender.engine.data.catalogue import ItemIndex
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.fitting import ModelFitter
from recommender.engine.grouping import Group
from recommender.engine.selection.plan import make_plan
from recommender.engine.settings import Settings
from recommender.engine.stars.model import StarModel
from recommender.models import Step, StoredNetwork, TrainingRun
from recommender.records import Ragged
from recommender.training import memory, reuse
from recommender.training.inputs import Export, read_categories, read_items, read_log
from recommender.training.versions import activate

SMALL_GROUP = 20  # groups with fewer members share a task
SMALL_GROUPS_A_TASK = 25
TYPICAL = 5  # items named in a network's description


@dataclass(frozen=True)
class StoredStars:
    model: StarModel | None = None


def export(step: Step) -> None:
    run = step.run
    revision = Revision.load()  # read first: a change during the export then means another run
    index = read_items()
    log = read_log(index)
    categories = read_categories(index)
    fitter = ModelFitter(run.engine, log, list(categories.values()))
    groups = fitter.find_groups()
    networks = list(_describe(run, groups, list(categories), index.item_ids))
    data = Export(
        index.item_ids,
        log,
        len(Scale.load().choices),
        Ragged.join(list(categories.values())),
        Ragged.join([group.members for group in groups]),
    )
    with finishing(step):
        storage.save(run.pk, storage.EXPORT, data)
        StoredNetwork.objects.bulk_create(networks)
        Step.objects.bulk_create(_plan_learning(run, networks))
        run.revision, run.rating_count = str(revision), len(fitter.matrix.had)
        run.save(update_fields=["revision", "rating_count"])


def compare_items(step: Step) -> None:
    run, content = step.run, None
    run.embeddings, run.attributes = settings.RECSITE_EMBEDDINGS, reuse.hash_attributes()
    if not (
        reuse.may_reuse_content(run) and storage.is_whole(run.compared_in_id or 0, storage.CONTENT)
    ):
        data: Export = storage.load(run.pk, storage.EXPORT, Export)
        descriptions = describe_catalogue(ItemIndex(data.item_ids))
        content = learn_content(descriptions, RatingMatrix.from_log(data.log))
    with finishing(step):
        if content:
            storage.save(run.pk, storage.CONTENT, content)
            run.compared_in = run
        run.save(update_fields=["embeddings", "attributes", "compared_in"])


def tune(step: Step) -> None:
    run = step.run
    data, fitter = _load_export(run.pk, run.token)
    sizes = reuse.measure_sizes(fitter)
    if not (plan := reuse.find_plan(run, sizes)):
        plan = _validate(run, fitter, sizes, data.scale_steps)
    plan["settings"] |= {"scale_steps": data.scale_steps}
    with finishing(step):
        TrainingRun.objects.filter(pk=run.pk).update(**plan, sizes=sizes)


def learn_star_model(step: Step) -> None:
    _, fitter = _load_export(step.run_id, step.run.token)
    stars = StoredStars(fitter.learn_stars())
    with finishing(step):
        storage.save(step.run_id, storage.STARS, stars)


def learn(step: Step) -> None:
    run = step.run
    _, fitter = _load_export(run.pk, run.token)
    networks = list(fitter.learn_networks(Settings(**run.settings), step.groups))
    with finishing(step):
        for position, network in zip(step.groups, networks, strict=True):
            storage.save(run.pk, f"{storage.DRAFT}{position}", network)
            storage.save(run.pk, f"{storage.NETWORK}{position}", network.strip())
            ends = network.nodes[np.array(network.list_edges()[:2])]
            edge_count = np.isin(ends, network.members).all(axis=0).sum()  # between members
            run.networks.filter(position=position).update(edge_count=edge_count)


def publish(step: Step) -> None:
    run = step.run
    data, fitter = _load_export(run.pk, run.token)
    _load_export.cache_clear()
    fitter.forget_statistics()
    memory.give_back()
    companions = learn_companions(data.log)
    memory.give_back()
    fitter.stars = storage.load(run.pk, storage.STARS, StoredStars).model
    networks = (storage.load_network(run.pk, n, storage.DRAFT) for n in range(len(fitter.groups)))
    model = fitter.fit(Settings(**run.settings), networks)
    model = replace(
        fitter.add_starters(model), blend=Blend.from_dict(run.blend), trusted=run.trusted
    )
    # The similarity is stored with the content, which many versions may share.
    version = storage.Version(data.item_ids, replace(model, similarity=Similarity()), companions)
    with finishing(step):
        still_running = TrainingRun.objects.running().filter(pk=run.pk)
        if not still_running.update(status=Status.DONE, finished_at=timezone.now()):
            raise SupersededError
        storage.save(run.pk, storage.MODEL, version)
        activate(run)


WORK = {
    Step.Kind.EXPORT: export,
    Step.Kind.CONTENT: compare_items,
    Step.Kind.TUNE: tune,
    Step.Kind.STARS: learn_star_model,
    Step.Kind.LEARN: learn,
    Step.Kind.PUBLISH: publish,
}


@lru_cache(maxsize=1)
def _load_export(run_id: int, token: str) -> tuple[Export, ModelFitter]:
    """Load a run's data. The token is in the cache's key because a restore can reuse an id."""
    data: Export = storage.load(run_id, storage.EXPORT, Export)
    run = TrainingRun.objects.get(pk=run_id)
    content: Content = storage.load(run.compared_in_id or run_id, storage.CONTENT, Content)
    fitter = ModelFitter(run.engine, data.log, data.categories.split(), content)
    fitter.groups = data.groups.split()
    return data, fitter


def _validate(
    run: TrainingRun, fitter: ModelFitter, sizes: list[int], scale_steps: int
) -> dict[str, Any]:
    """Return a new plan as fields of the run. Settings that still hold are not tuned again."""
    tuned = reuse.find_tuning(run, sizes)
    start = Settings(**tuned.settings) if tuned else Settings()
    plan = make_plan(fitter, replace(start, scale_steps=scale_steps), retune=not tuned)
    gc.collect()  # the validation's arrays, which refer to one another
    tuned_on = tuned.tuned_on if tuned else sizes
    return dict(asdict(plan), validated_in=run, tuned_on=tuned_on if plan.validation_users else [])


def _describe(
    run: TrainingRun, groups: Sequence[Group], categories: Sequence[Category], item_ids: Array
) -> Iterator[StoredNetwork]:
    parts = Counter(group.category for group in groups)
    seen: Counter[int | None] = Counter()
    taken = {category.name for category in categories}
    cluster_names = (name for n in count(1) if (name := f"Cluster {n}") not in taken)
    for position, group in enumerate(groups):
        seen[group.category] += 1
        category = None if group.category is None else categories[group.category]
        name = category.name if category else next(cluster_names)
        if category and parts[group.category] > 1:
            name += f", part {seen[group.category]}"
        typical = Item.objects.in_bulk(keys := item_ids[group.members[:TYPICAL]].tolist())
        yield StoredNetwork(
            typical_items="; ".join(str(typical[key]) for key in keys if key in typical),
            run=run,
            position=position,
            name=name,
            category=category,
            member_count=len(group.members),
        )


def _plan_learning(run: TrainingRun, networks: Sequence[StoredNetwork]) -> Iterator[Step]:
    """Yield the steps that learn networks, the largest first so that workers end together."""
    by_size = sorted(networks, key=lambda network: -network.member_count)
    small = [network for network in by_size if network.member_count < SMALL_GROUP]
    tasks = [[network] for network in by_size if network.member_count >= SMALL_GROUP]
    for task in [*tasks, *batched(small, SMALL_GROUPS_A_TASK)]:
        label = f"Learn {task[0].name}" + (f" and {len(task) - 1} more" if len(task) > 1 else "")
        groups = [network.position for network in task]
        yield Step.plan(run, Step.Kind.LEARN, label, groups)
