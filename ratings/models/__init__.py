from ratings.models.catalogue import Alias, Category, Item
from ratings.models.opinions import Dismissal, Rater, Rating
from ratings.models.site import Revision, Scale, Singleton
from ratings.models.uploads import Upload, UploadChunk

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
    "Upload",
    "UploadChunk",
]
