from ratings.admin import catalogue  # noqa: F401
