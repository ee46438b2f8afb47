from recsite.admin import accounts, keys, mail  # noqa: F401
