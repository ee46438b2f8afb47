"""A small simulated shop whose right answers are known.

Each customer keeps to one aisle, and has a staple there that is in most of their orders. Every few
weeks another novelty is the craze.
"""

import numpy as np

from ratings.writing.events import EventRow

AISLES, SIZE = ["tea", "pan", "saw"], 25
DAY, DAYS, START = 86_400, 200, 1.6e9
END = START + DAYS * DAY
LAST_CRAZE = "novelty4"


def staple_of(customer):
    return f"{AISLES[customer % 3]}{customer // 3 % SIZE}"


def simulate(customers=240, orders=6):
    rng = np.random.default_rng(0)
    for customer in range(customers):
        for number, day in enumerate(np.sort(rng.uniform(0, DAYS, orders))):
            items = {f"{AISLES[customer % 3]}{n}" for n in rng.integers(SIZE, size=2)}
            items |= {staple_of(customer)} if number % 6 != 2 else set()
            items |= {f"novelty{int(day // 42)}"} if rng.random() < 0.4 else set()
            for item in sorted(items):
                time, order = round(START + day * DAY), f"{customer}-{number}"
                yield EventRow(f"customer{customer}", item, "purchase", time, order, 1, 2.5)
