from ratings.admin import catalogue, opinions  # noqa: F401
