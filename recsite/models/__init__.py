from recsite.models.accounts import FormPost, Invitation, Mail
from recsite.models.keys import ApiKey, normalise_origins
from recsite.models.options import SiteOptions
from recsite.models.suggestions import Suggestion

__all__ = [
    "ApiKey",
    "FormPost",
    "Invitation",
    "Mail",
    "SiteOptions",
    "Suggestion",
    "normalise_origins",
]
