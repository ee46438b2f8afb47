"""The values that items have for one attribute, and the conditions that lists put on them."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from recommender.engine.arrays import Array

NO_TEXT = -1
ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(NamedTuple):
    """Such as price < 20. A value such as 38 is both a text and a number."""

    name: str
    operator: str  # "=", "!=" or one of ORDERINGS
    text: str
    number: float = math.nan


@dataclass(frozen=True, eq=False)
class Attribute:
    """Its arrays have an element for each value, and so several for an item that has a list."""

    item_ids: Array = field(default_factory=lambda: np.empty(0, np.int64))
    numbers: Array = field(default_factory=lambda: np.empty(0))  # NaN for a text that is not one
    codes: Array = field(default_factory=lambda: np.empty(0, np.int32))  # or NO_TEXT
    texts: Mapping[str, int] = field(default_factory=dict)  # each text's code

    def find_matches(self, condition: Condition) -> Array:
        """Return the ids of the items with a value that meets it, taking "!=" as "="."""
        compare = ORDERINGS.get(condition.operator)
        if compare is None:
            code = self.texts.get(condition.text, NO_TEXT - 1)
            return self.item_ids[(self.numbers == condition.number) | (self.codes == code)]
        if not math.isnan(condition.number):
            return self.item_ids[compare(self.numbers, condition.number)]
        length, texts = len(condition.text), list(self.texts.items())  # dates, by their first parts
        codes = [code for text, code in texts if compare(text[:length], condition.text)]
        return self.item_ids[np.isin(self.codes, codes)]

    def number_values(self) -> Array:
        """Return a number for each value, which is the same for equal ones."""
        ranks = np.unique(self.numbers, return_inverse=True)[1]
        return np.where(self.codes == NO_TEXT, self.codes.max(initial=0) + 1 + ranks, self.codes)
