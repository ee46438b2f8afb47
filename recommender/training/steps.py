"""The work of a run: export, learn each group's network, publish."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np
from django.utils import timezone

from jobs.attempts import SupersededError, finishing
from jobs.models import Status
from ratings.merging import batched
from ratings.models import Category, Revision, Scale
from recommender import storage
from recommender.engine import load_engine
from recommender.engine.fitting import assemble
from recommender.engine.grouping import Group, group_items
from recommender.engine.settings import Settings
from recommender.models import Publication, Step, StoredNetwork, TrainingRun
from recommender.training.export import Export, read_categories, read_items, read_matrix

SMALL_GROUP = 20  # groups with fewer members share a task
SMALL_GROUPS_A_TASK = 25


def export(step: Step) -> None:
    run = step.run
    revision = Revision.load()  # read first: a change during the export then means another run
    index = read_items()
    matrix = read_matrix(index)
    categories = read_categories(index)
    groups = group_items(matrix, list(categories.values()))
    settings = Settings(scale_steps=len(Scale.load().choices))
    networks = list(_describe(run, groups, list(categories)))
    starts = np.cumsum([0, *(len(group.members) for group in groups)])
    members = np.concatenate([np.empty(0, int), *(group.members for group in groups)])
    with finishing(step):
        storage.save(run.pk, storage.EXPORT, Export(index.item_ids, matrix, starts, members))
        StoredNetwork.objects.bulk_create(networks)
        Step.objects.bulk_create(_plan_learning(run, networks))
        TrainingRun.objects.filter(pk=run.pk).update(
            revision=str(revision), rating_count=len(matrix), settings=asdict(settings)
        )


def learn(step: Step) -> None:
    run = step.run
    data = _load_export(run.pk, run.token)
    engine, settings = load_engine(run.engine), Settings(**run.settings)
    networks = [engine.learn_network(data.matrix, data.members(n), settings) for n in step.groups]
    with finishing(step):
        for position, network in zip(step.groups, networks, strict=True):
            storage.save(run.pk, storage.network_bundle(position), network)
            run.networks.filter(position=position).update(edge_count=len(network.list_edges()[0]))


def publish(step: Step) -> None:
    run = step.run
    data = _load_export(run.pk, run.token)
    networks = [storage.load_network(run.pk, network.position) for network in run.networks.all()]
    model = assemble(load_engine(run.engine), networks, data.matrix, Settings(**run.settings))
    _load_export.cache_clear()
    with finishing(step):
        still_running = TrainingRun.objects.running().filter(pk=run.pk)
        if not still_running.update(status=Status.DONE, finished_at=timezone.now()):
            raise SupersededError
        storage.save(run.pk, storage.MODEL, storage.Version(data.item_ids, model))
        Publication.objects.filter(pk=Publication.load().pk).update(active=run)


WORK = {Step.Stage.EXPORT: export, Step.Stage.LEARN: learn, Step.Stage.PUBLISH: publish}


@lru_cache(maxsize=1)
def _load_export(run_id: int, token: str) -> Export:
    return storage.load(run_id, storage.EXPORT, Export)


def _describe(
    run: TrainingRun, groups: Sequence[Group], categories: Sequence[Category]
) -> Iterator[StoredNetwork]:
    parts = Counter(group.category for group in groups)
    seen: Counter[int | None] = Counter()
    for position, group in enumerate(groups):
        seen[group.category] += 1
        category = None if group.category is None else categories[group.category]
        name = category.name if category else f"Cluster {seen[None]}"
        if category and parts[group.category] > 1:
            name += f", part {seen[group.category]}"
        yield StoredNetwork(
            run=run,
            position=position,
            name=name,
            category=category,
            member_count=len(group.members),
        )


def _plan_learning(run: TrainingRun, networks: Sequence[StoredNetwork]) -> Iterator[Step]:
    """The largest come first, so that the workers finish together."""
    by_size = sorted(networks, key=lambda network: -network.member_count)
    small = [network for network in by_size if network.member_count < SMALL_GROUP]
    tasks = [[network] for network in by_size if network.member_count >= SMALL_GROUP]
    for task in [*tasks, *batched(small, SMALL_GROUPS_A_TASK)]:
        label = f"Learn {task[0].name}" + (f" and {len(task) - 1} more" if len(task) > 1 else "")
        groups = [network.position for network in task]
        yield Step(run=run, stage=Step.Stage.LEARN, label=label, groups=groups)
