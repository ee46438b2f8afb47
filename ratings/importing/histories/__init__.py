"""A person's own export from IMDb, Letterboxd, Goodreads or StoryGraph."""
