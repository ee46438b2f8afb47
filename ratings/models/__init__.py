from ratings.models.catalogue import Alias, Category, Item
from ratings.models.opinions import Dismissal, Rater, Rating
from ratings.models.site import Revision, Scale, Singleton

__all__ = [
    "Alias",
    "Category",
    "Dismissal",
    "Item",
    "Rater",
    "Rating",
    "Revision",
    "Scale",
    "Singleton",
]
