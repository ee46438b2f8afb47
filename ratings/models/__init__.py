from ratings.models.catalogue import Alias, Category, Item
from ratings.models.events import Event, EventType
from ratings.models.opinions import Dismissal, Rater, Rating
from ratings.models.site import Revision, Scale, Singleton
from ratings.models.uploads import Upload, UploadChunk

__all__ = [
    "Alias",
    "Category",
    "Dismissal",
    "Event",
    "EventType",
    "Item",
    "Rater",
    "Rating",
    "Revision",
    "Scale",
    "Singleton",
    "Upload",
    "UploadChunk",
]
