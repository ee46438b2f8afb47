from ratings.admin import catalogue, opinions, uploads  # noqa: F401
