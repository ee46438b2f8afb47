from recsite.admin import accounts, invitations, keys, mail, suggestions  # noqa: F401
