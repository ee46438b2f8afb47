"""Model selection: hold ratings out, measure lists against them, and choose settings."""
