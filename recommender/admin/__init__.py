from recommender.admin import categories, networks, runs  # noqa: F401
