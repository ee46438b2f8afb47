"""A small simulated site whose right answers are known: each member keeps to one genre."""

import numpy as np

from ratings.models import Item
from recommender.serving.people import Person

GENRES = ["horror", "comedy", "western"]
SIZE = 12
PASSWORD = "correct horse"
ITEMS = [
    {"external_id": f"{genre}{n}", "title": f"{genre.title()} {n}", "categories": [genre]}
    for genre in GENRES
    for n in range(SIZE)
]


def simulate(members=90):
    rng = np.random.default_rng(0)
    for member in range(members):
        own, other = GENRES[member % 3], GENRES[(member + 1 + member // 3 % 2) % 3]
        opinions = [(f"{own}{n}", rng.choice([4, 5])) for n in rng.permutation(SIZE)[:7]]
        opinions.insert(3, (f"{other}{rng.integers(SIZE)}", rng.choice([1, 2])))
        for order, (item, value) in enumerate(opinions):
            yield f"member{member}", item, float(value), 1.6e9 + member * 100 + order


def key(external_id):
    return Item.objects.get(external_id=external_id).pk


def person(**ratings):
    return Person([(key(item), value, None) for item, value in ratings.items()])


def ids(results):
    return [result.item.external_id for result in results]
