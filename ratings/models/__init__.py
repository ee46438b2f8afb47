from ratings.models.catalogue import Alias, Category, CategoryEdit, FormerCategory, Item, Membership
from ratings.models.events import Event, EventType
from ratings.models.merged import FormerId
from ratings.models.opinions import Dismissal, Rater, Rating
from ratings.models.site import CatalogueEdit, Revision, Scale, Singleton
from ratings.models.uploads import Upload, UploadChunk, UploadRow

__all__ = [
    "Alias",
    "CatalogueEdit",
    "Category",
    "CategoryEdit",
    "Dismissal",
    "Event",
    "EventType",
    "FormerCategory",
    "FormerId",
    "Item",
    "Membership",
    "Rater",
    "Rating",
    "Revision",
    "Scale",
    "Singleton",
    "Upload",
    "UploadChunk",
    "UploadRow",
]
